import { backendOf } from '../diagnose/backend.js';
import { gather } from '../cluster/gather.js';
import { runPreflight, type PreflightSetup } from '../admission/preflight.js';
import type { Survey } from '../execute/survey.js';
import type { SavedPlan } from '../runs/saved-plan.js';
import { isHeld, objectName } from '../model/object.js';
import { hasWork, type Plan } from '../model/plan.js';
import { combine, isUnread, weigh } from '../verdict/verdict.js';
import { mayHaveLeftovers } from '../plan/blind-spots.js';
import type { PlanRequest } from '../plan/request.js';
import { aggregatedWarnings } from './aggregated.js';
import { explainEmptyPlan } from './empty-plan.js';
import { impactsOf } from './impacts.js';
import { retentionRefusals } from '../volumes/keep-data.js';
import type { RootChoice } from '../targets/choice.js';
import { withoutRefused, type Reviewed } from '../verdict/skip-refused.js';
import type { Stages } from '../operations/stages.js';
import { commandTag } from '../runs/tags.js';
import { reviewWorkloadClusters } from './workload-clusters.js';

/**
 * Completes a plan before it is shown, with the checks that need more than the snapshot: dry runs, impacts and the
 * like.
 */
export async function reviewPlan(
  stages: Stages,
  choice: RootChoice,
  first: Survey,
  approved?: SavedPlan,
): Promise<Reviewed> {
  const reviewed = await reviewOnce(stages, choice, first, true, approved);
  if (!stages.options.skipRefused) return reviewed;
  return withoutRefused(stages, choice.request, reviewed, async (request) =>
    reviewOnce(stages, { ...choice, request }, await stages.survey(request), false, approved),
  );
}

async function reviewOnce(
  stages: Stages,
  choice: RootChoice,
  first: Survey,
  hasAllRoots: boolean,
  approved: SavedPlan | undefined,
): Promise<Reviewed> {
  const { release } = choice;
  const [{ request, survey, refusals }, firstImpacts, ...warnings] = await Promise.all([
    runPreflight(preflightOf(stages), choice.request, first),
    impactsOf(stages, choice.request, first),
    stages.diagnoser.warnings(first.plan),
    aggregatedWarnings(stages, first.plan),
  ]);
  const { plan } = survey;
  const impacts = survey === first ? firstImpacts : await impactsOf(stages, request, survey);
  const nothing =
    plan.members.length === 0 && hasAllRoots && !release ? await explainEmptyPlan(stages, choice, plan) : {};
  const outside = await reviewWorkloadClusters(stages, plan);
  const unretained =
    stages.options.mode === 'dry-run' ? [] : await retentionRefusals(stages, plan, commandTag(request));
  const checked = combine(
    { ...plan, impacts: impacts.impacts, unchecked: impacts.unchecked },
    { refusals, warnings: warnings.flat() },
    impacts,
    outside,
    { refusals: unretained },
    nothing,
    { warnings: leftHolds(stages, plan) },
  );
  const whole = (await release?.review(checked)) ?? checked;
  const unreviewed = approved ? (await import('../runs/saved-plan.js')).uncovered(approved, whole) : [];
  const found = combine(withoutMoot(whole, request), { refusals: unreviewed });
  return { request, shown: { ...survey, plan: weigh(found, stages.options) } };
}

/** With nothing to delete, a blind spot hides no risk. Where there may be leftovers, it may hide all that there is to find. */
function withoutMoot(plan: Plan, request: PlanRequest): Plan {
  if (hasWork(plan) || mayHaveLeftovers(request, plan.kept)) return plan;
  return { ...plan, hazards: [], gaps: plan.gaps.filter((gap) => !isUnread(gap)) };
}

function preflightOf(stages: Stages): PreflightSetup {
  const { options, client, discovery, inventory, diagnoser } = stages;
  return {
    client,
    inventory,
    dryRuns: options.mode === 'dry-run' ? 'none' : options.mode === 'run' ? 'roots' : 'members',
    survey: (request) => stages.survey(request),
    explainRejection: (error, object) => diagnoser.rejection(error, object),
    areUnserved: (configs) =>
      gather(client, discovery, (evidence) =>
        configs.map((config) => backendOf(evidence, client.cluster, config).dead),
      ),
  };
}

/** A run takes an earlier run's holds off what is kept. With nothing to delete, there is no run. */
function leftHolds(stages: Stages, { members, kept }: Plan): string[] {
  const held = members.length === 0 ? kept.filter(({ object }) => isHeld(object)) : [];
  const command = (): string => stages.rerun({ add: ['--release'] });
  return held.map(
    ({ object }) => `${objectName(object)} stays, and still has this tool's hold. To lift it: ${command()}`,
  );
}
