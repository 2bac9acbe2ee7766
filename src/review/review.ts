import { backendOf } from '../diagnose/backend.js';
import { gather } from '../cluster/gather.js';
import { runPreflight, type PreflightSetup } from '../admission/preflight.js';
import type { Survey } from '../execute/survey.js';
import { findOrphans } from '../helm/orphans.js';
import type { SavedPlan } from '../runs/saved-plan.js';
import type { Cluster } from '../cluster/cluster.js';
import type { DryRun } from '../model/options.js';
import { hasWork, type Plan, type ReviewedPlan } from '../model/plan.js';
import { mayHaveLeftovers } from '../plan/blind-spots.js';
import type { PlanRequest } from '../plan/request.js';
import { hasMarksLeft } from '../plan/root-label.js';
import { commandTag } from '../runs/tags.js';
import type { RootChoice } from '../targets/roots.js';
import { rivalRefusals } from '../verdict/rivals.js';
import { withoutRefused, type Reviewed } from '../verdict/skip-refused.js';
import { combine, isUnread, weigh } from '../verdict/verdict.js';
import { retentionRefusals } from '../volumes/keep-data.js';
import { aggregatedWarnings } from './aggregated.js';
import { explainEmptyPlan } from './empty-plan.js';
import { impactsOf, withFixes } from './impacts.js';
import { reviewProtection } from './protection.js';
import type { Reviewer } from './reviewer.js';
import { reviewWorkloadClusters } from './workload-clusters.js';

/** Makes the checks that need more than a snapshot: dry runs, impacts and the like. */
export async function reviewPlan(
  reviewer: Reviewer,
  choice: RootChoice,
  first: Survey,
  approved?: SavedPlan,
): Promise<Reviewed> {
  const { cluster, options } = reviewer;
  const reviewed = await reviewOnce(reviewer, choice, first, true, approved);
  if (!options.skipRefused) return reviewed;
  return withoutRefused(options.acceptance, choice.request, reviewed, async (request) =>
    reviewOnce(reviewer, { ...choice, request }, await cluster.survey(request), false, approved),
  );
}

async function reviewOnce(
  reviewer: Reviewer,
  choice: RootChoice,
  first: Survey,
  hasAllRoots: boolean,
  approved: SavedPlan | undefined,
): Promise<Reviewed> {
  const { cluster, options } = reviewer;
  const { manager } = choice;
  const hasReader = !options.acceptance.yes || options.dryRun !== undefined;
  const dryRun = reviewer.sendsNoDryRun ? 'client' : options.dryRun;
  const [{ request, survey, refusals, guarded }, firstImpacts, ...warnings] = await Promise.all([
    runPreflight(preflightOf(cluster, dryRun), choice.request, first),
    impactsOf(cluster, { ...choice.request, hasReader }, first, { listsUnused: true }),
    cluster.diagnoser.warnings(first.plan),
    aggregatedWarnings(cluster, first.plan, options.dryRun),
  ]);
  const { plan } = survey;
  const impacts =
    survey === first
      ? firstImpacts
      : await impactsOf(cluster, { ...request, hasReader }, survey, { listsUnused: true });
  const nothing =
    plan.members.length === 0 && hasAllRoots && !manager
      ? await explainEmptyPlan(reviewer, choice, plan)
      : {};
  const outside = await reviewWorkloadClusters(reviewer, plan);
  const unretained =
    options.dryRun === 'client' ? [] : await retentionRefusals(cluster, plan, commandTag(request));
  const checked = combine(
    {
      ...plan,
      impacts: withFixes(reviewer, plan, impacts),
      unchecked: impacts.unchecked,
      unused: impacts.unused,
      ...onlyLifts(plan),
    },
    { refusals: rivalRefusals(choice.rivals ?? [], plan, hasAllRoots, cluster.client.now()) },
    { refusals, warnings: warnings.flat() },
    impacts,
    outside,
    { refusals: unretained },
    nothing,
  );
  const orphans = await findOrphans(cluster, plan, manager?.records);
  const managed = { ...((await manager?.review(checked, request.keep)) ?? checked), orphans };
  const whole = await reviewProtection(cluster, managed, {
    denied: guarded,
    mayLift: !request.onlyGoing,
    sendsDryRuns: dryRun !== 'client',
  });
  const unreviewed = approved ? (await import('../verdict/coverage.js')).uncovered(approved, whole) : [];
  const found = combine(withoutMoot(whole, request), { refusals: unreviewed });
  return { request, shown: { ...survey, plan: weigh(found, options.acceptance) } };
}

/** With nothing to delete, a blind spot hides no risk. Where there may be leftovers, it may hide all that there is to find. */
function withoutMoot(plan: ReviewedPlan, request: PlanRequest): ReviewedPlan {
  if (hasWork(plan) || mayHaveLeftovers(request, plan.kept)) return plan;
  return { ...plan, hazards: [], gaps: plan.gaps.filter((gap) => !isUnread(gap)) };
}

function preflightOf(cluster: Cluster, dryRun: DryRun | undefined): PreflightSetup {
  const { client, discovery, inventory, diagnoser } = cluster;
  return {
    client,
    inventory,
    dryRuns: dryRun === 'client' ? 'none' : dryRun === 'server' ? 'members' : 'roots',
    survey: (request) => cluster.survey(request),
    explainRejection: (error, object) => diagnoser.rejection(error, object),
    areUnserved: (configs) =>
      gather(client, discovery, (evidence) =>
        configs.map((config) => backendOf(evidence, client.cluster, config).dead),
      ),
  };
}

/** Any run takes an earlier run's holds and labels off what is kept. With nothing to delete, that is all that it does. */
function onlyLifts({ members, kept }: Plan): Pick<ReviewedPlan, 'lifts'> {
  const lifts = members.length === 0 ? kept.filter(hasMarksLeft).map(({ object }) => object) : [];
  return lifts.length > 0 ? { lifts } : {};
}
