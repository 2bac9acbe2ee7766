// The first step of every operation that has roots.
import type { Cluster } from '../cluster/cluster.js';
import type { Survey } from '../execute/survey.js';
import type { Caller } from '../model/caller.js';
import type { Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { chooseRoots, type RootChoice, type RootsRequest } from '../targets/roots.js';

/** Finds the roots, and what goes with them. */
export async function surveyRoots(
  cluster: Cluster,
  caller: Caller,
  asked: RootsRequest,
): Promise<{ choice: RootChoice; survey: Survey }> {
  const { helm } = asked.targets;
  const choice = await (helm
    ? (await import('../helm/choose.js')).chooseReleases(cluster, caller, asked, helm)
    : chooseRoots(cluster, caller, asked));
  return { choice, survey: await cluster.survey(choice.request) };
}

export async function traceRules(cluster: Cluster, request: PlanRequest, plan: Plan): Promise<void> {
  await (await import('../rules/trace/show.js')).showTrace(cluster, request, plan);
}
