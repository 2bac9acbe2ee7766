import { backendOf } from '../diagnose/backend.js';
import { gather } from '../diagnose/gather.js';
import { runPreflight, type PreflightSetup } from '../execute/preflight.js';
import type { Survey } from '../execute/survey.js';
import type { SavedPlan } from '../files/saved-plan.js';
import { isHeld, objectName, typeName } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { RootSelection } from '../model/target.js';
import { notFoundError } from '../targets/not-found.js';
import { aggregatedWarnings } from './aggregated.js';
import { impactsOf } from './impacts.js';
import { retentionRefusals } from './keep-data.js';
import type { RootChoice } from './choice.js';
import { withoutRefused, type Reviewed } from './skip-refused.js';
import type { Stages } from './stages.js';
import { commandTag } from './tags.js';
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
  const { impacts, unchecked, hazards } =
    survey === first ? firstImpacts : await impactsOf(stages, request, survey);
  const uncovered = approved
    ? (await import('../files/saved-plan.js')).uncovered(approved, plan, stages.options.strict)
    : [];
  const nothing =
    plan.members.length === 0 && hasAllRoots && !release
      ? await explainEmptyPlan(stages, choice, plan)
      : undefined;
  const outside = await reviewWorkloadClusters(stages, plan);
  const reviewed = {
    ...plan,
    impacts,
    unchecked,
    hazards: [...plan.hazards, ...hazards, ...outside.hazards],
    refusals: [
      ...plan.refusals,
      ...uncovered,
      ...refusals,
      ...outside.refusals,
      ...(stages.options.mode === 'dry-run'
        ? []
        : await retentionRefusals(stages, plan, commandTag(request))),
      ...(nothing?.refusals ?? []),
    ],
    warnings: [
      ...plan.warnings,
      ...warnings.flat(),
      ...outside.warnings,
      ...(nothing?.warnings ?? []),
      ...leftHolds(stages, plan),
    ],
  };
  return { request, shown: { ...survey, plan: (await release?.review(reviewed)) ?? reviewed } };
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

/** The refusals or warnings for a plan with no members, so that a typo does not look like success. */
async function explainEmptyPlan(
  stages: Stages,
  { targets, planning, saved }: RootChoice,
  plan: Plan,
): Promise<{ refusals?: Refusal[]; warnings?: readonly string[] }> {
  const { found, missing, selections } = targets;
  if (planning.leftovers && found[0]) {
    const message = `${objectName(found[0])} still exists, and no earlier object of that name has left anything behind`;
    return {
      refusals: [
        { code: 'nothing-to-delete', message, fix: `To delete it: ${stages.rerun({ drop: ['leftovers'] })}` },
      ],
    };
  }
  const hasRoots = found.length > 0 || selections.some(({ objects }) => objects.length > 0);
  if (hasRoots && plan.kept.length > 0 && !planning.leftovers) {
    // What a rule keeps is meant to stay, so a job that finds nothing else has done its work.
    const byRule = plan.kept.some(({ parent, reasons }) => parent === undefined && reasons[0]?.rule);
    const message = `${byRule ? 'Every root is kept' : '--keep covers every root'}, so there is nothing to delete`;
    if (byRule && !stages.options.strict) return { warnings: [message] };
    return { refusals: [{ code: 'nothing-to-delete', message, fix: byRule ? undefined : 'Narrow --keep.' }] };
  }
  if (selections.length > 0 && missing.length === 0) return { warnings: selections.map(noMatch) };
  if (missing.length === 0 || stages.options.ignoreNotFound) return {};
  const error = await notFoundError(missing, stages.client);
  if (saved && !planning.leftovers) throw error;
  // What it left behind is listed as kept.
  if (plan.kept.length > 0) return {};
  return { warnings: [[`${error.message}, and has left nothing behind.`, ...error.suggestions].join(' ')] };
}

function noMatch({ type, namespace, labelSelector, fieldSelector, olderThanMs }: RootSelection): string {
  const selector = [labelSelector, fieldSelector].filter(Boolean).join(',');
  return `No ${typeName(type)}${olderThanMs === undefined ? '' : ' of that age'} ${selector ? `match ${selector}` : 'were found'}${namespace ? ` in namespace ${namespace}` : ''}`;
}
