// Planning and explaining, for the command and the library alike. teardown.ts and restore.ts have the two that write.
import type { Survey } from '../execute/survey.js';
import type { SavedPlan } from '../runs/saved-plan.js';
import type { Explanation } from '../model/diagnosis.js';
import type { Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { reviewPlan } from '../review/review.js';
import { type RootChoice } from '../targets/choice.js';
import { chooseRoots } from '../targets/roots.js';
import type { Stages } from './stages.js';

export interface PlannedTeardown {
  readonly choice: RootChoice;
  readonly request: PlanRequest;
  readonly shown: Survey;
  /** No list behind the plan began before this time. */
  readonly scannedAt: number;
}

/** Finds the roots, and what goes with them. */
export async function surveyRoots(stages: Stages): Promise<{ choice: RootChoice; survey: Survey }> {
  const { helmReleases } = stages.options.targets;
  const choice = await (helmReleases === undefined
    ? chooseRoots(stages)
    : (await import('../helm/choose.js')).chooseReleases(stages, helmReleases));
  return { choice, survey: await stages.survey(choice.request) };
}

/** With `approved`, anything that the approved plan did not show is a refusal. */
export async function planTeardown(stages: Stages, approved?: SavedPlan): Promise<PlannedTeardown> {
  // The review needs the answer, which arrives while the cluster is scanned.
  void stages.client.whoAmI();
  const scannedAt = stages.clock.now();
  const { choice, survey } = await surveyRoots(stages);
  const { request, shown } = await reviewPlan(stages, choice, survey, approved ?? choice.saved);
  await traceIfAsked(stages, request, shown.plan);
  return { choice, request, shown, scannedAt };
}

export async function explainRoots(stages: Stages): Promise<{ plan: Plan; explanation: Explanation }> {
  const { choice, survey } = await surveyRoots(stages);
  const { plan, blocks } = survey;
  await traceIfAsked(stages, choice.request, plan);
  const explanation = await stages.diagnoser.explain(plan, blocks);
  const diagnoses = [...((await choice.release?.diagnose()) ?? []), ...explanation.diagnoses];
  return { plan, explanation: { ...explanation, diagnoses } };
}

async function traceIfAsked(stages: Stages, request: PlanRequest, plan: Plan): Promise<void> {
  if (!stages.options.traceRules) return;
  const { showTrace } = await import('../rules/trace/show.js');
  await showTrace(stages, request, plan);
}
