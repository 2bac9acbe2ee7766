// Gathers what a plan would break, disrupt or clean up, and judges it.
import { groupBy, uniqueBy } from '../model/collections.js';
import { beyondConsent, describeHazard, refuseIfChanged } from '../verdict/consent.js';
import { gather } from '../cluster/gather.js';
import { operatorsInUse, withoutRuled } from '../diagnose/operators-in-use.js';
import type { Survey } from '../execute/survey.js';
import { isHarmful, userOf, type Impact } from '../model/impact.js';
import { kubectl } from '../model/kubectl.js';
import { isMarked, nameKey, objectName, typeName, type KubeObject } from '../model/object.js';
import type { Acceptance, Findings, Hazard, Plan, ReviewedPlan } from '../model/plan.js';
import { combine, isUnread, NO_FINDINGS } from '../verdict/verdict.js';
import { some } from '../model/words.js';
import { blindSpotHazard } from '../plan/blind-spots.js';
import { judgeCleanUps } from '../plan/clean-ups.js';
import { findDisruptions } from '../plan/disruption.js';
import { findImpacts } from '../plan/impacts.js';
import { withoutStillRunning } from '../plan/orphan.js';
import type { PlanRequest } from '../plan/request.js';
import { findUnused } from '../plan/unused.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Reviewer } from './reviewer.js';

/** A command with more names than this is too long to check before pasting. */
const MOST_NAMES = 12;

export type ImpactReview = Findings &
  Pick<ReviewedPlan, 'impacts' | 'unchecked' | 'unused'> & {
    /** The UIDs of the users that are best deleted too. */
    readonly toDeleteToo: ReadonlySet<string>;
  };

interface ImpactOptions {
  /** Also finds what the members leave unused. */
  readonly listsUnused?: boolean;
  /** The search for operators reads the cluster afresh each time, so a run that is under way asks for it only at need. */
  readonly underWay?: { readonly shown: ReviewedPlan; readonly seeksOperators: boolean };
}

export async function impactsOf(
  cluster: Cluster,
  request: PlanRequest,
  survey: Survey,
  { listsUnused, underWay }: ImpactOptions = {},
): Promise<ImpactReview> {
  const { rules } = cluster;
  const { plan } = survey;
  if (plan.members.length === 0)
    return { ...NO_FINDINGS, impacts: [], unchecked: [], toDeleteToo: new Set() };
  const members = plan.members.map(({ object }) => object);
  const membership = { members: new Map(members.map((object) => [object.uid, object])), kept: plan.kept };
  const [found, operators] = await Promise.all([
    cluster.look((snapshot) => ({
      disruptions: findDisruptions(snapshot, rules, plan),
      cleanUps: judgeCleanUps(snapshot, rules, plan, survey.destroying),
      ...findImpacts(snapshot, rules, request, survey, underWay?.shown),
      blindSpots: snapshot.blindSpots(),
      // It comes last, since what it cannot read only keeps an object off a list.
      unused:
        !listsUnused || request.options.withUnused || request.options.orphan || request.onlyGoing
          ? undefined
          : findUnused(snapshot, rules, request, membership).taken,
    })),
    gather(
      cluster.client,
      cluster.discovery,
      operatorsInUse(rules, underWay?.seeksOperators === false ? [] : members),
    ),
  ]);
  const impacts = withoutStillRunning(plan, [
    ...found.impacts,
    ...withoutRuled(operators.impacts, found.impacts, plan),
  ]).filter((impact) => !('user' in impact && impact.user && request.manager?.isIdle(impact.user)));
  const unread = new Set(found.unchecked.map(({ subject }) => subject));
  const known = new Set([...plan.hazards, ...plan.gaps.filter(isUnread)].map(({ spot }) => spot?.subject));
  return {
    ...combine(NO_FINDINGS, found.cleanUps, {
      hazards: [...inUse(impacts), ...found.disruptions],
      gaps: found.blindSpots
        .filter(({ subject }) => !known.has(subject))
        .map((spot) => blindSpotHazard(spot, 'hazards')),
    }),
    impacts,
    unused: found.unused,
    toDeleteToo: found.toDeleteToo,
    unchecked: [...found.unchecked, ...operators.unchecked.filter(({ subject }) => !unread.has(subject))],
  };
}

/** Something may have come to use a member while the question was on the screen. */
export async function recheckImpacts(
  cluster: Cluster,
  request: PlanRequest,
  shown: Plan,
  acceptance: Acceptance,
): Promise<void> {
  const found = await impactsOf(cluster, request, await cluster.survey(request));
  refuseIfChanged(beyondConsent(shown, found, acceptance).hazards.map(describeHazard));
}

/** It is too late to spare a member that is terminating already. */
function inUse(impacts: readonly Impact[]): Hazard[] {
  const open = impacts.filter((impact) => isHarmful(impact) && !isMarked(impact.object));
  return [...groupBy(open, ({ object }) => object.uid)].map(([uid, own]) => {
    const affected = own.flatMap((impact) => ('objects' in impact ? impact.objects : (userOf(impact) ?? [])));
    return {
      type: 'in-use',
      uid,
      message: `${objectName(own[0]!.object)} ${clausesOf(own).join('; ')}`,
      ...(affected.length > 0 && { affects: [...new Set(affected.map(nameKey))] }),
    };
  });
}

function clausesOf(impacts: readonly Impact[]): string[] {
  const users = [...new Set(impacts.flatMap((impact) => userOf(impact) ?? []).map(objectName))];
  const others = impacts.flatMap((impact) => {
    if (impact.type === 'rule' && !impact.user) return `is relied on: ${impact.effect}`;
    if (impact.type === 'instances') return `takes instances that were not named: ${impact.objects.length}`;
    if (impact.type !== 'strangers') return [];
    return `takes what others have put in it: ${some(impact.objects.map(objectName))}`;
  });
  return [...(users.length > 0 ? [`is used by ${some(users)}`] : []), ...others];
}

/** Where a user is best deleted too, its impact gets the command that does so. */
export function withFixes(reviewer: Reviewer, plan: Plan, { impacts, toDeleteToo }: ImpactReview): Impact[] {
  const goesToo = (impact: Impact): impact is Impact & { user: KubeObject } =>
    impact.type === 'reference' && toDeleteToo.has(impact.user.uid);
  const more = uniqueBy(
    impacts.filter(goesToo).map(({ user }) => user),
    ({ uid }) => uid,
  );
  const fix = more.length > 0 ? commandWith(reviewer, plan, more) : undefined;
  return impacts.map((impact) => (goesToo(impact) ? { ...impact, fix } : impact));
}

/**
 * The user's command with `more` added as roots. Where flags cannot express that, a command that deletes only those.
 */
function commandWith({ caller, options }: Reviewer, plan: Plan, more: readonly KubeObject[]): string {
  const { targets, planFile, planning } = options;
  const word = ({ type, name }: KubeObject): string => `${typeName(type)}/${name}`;
  const homeOf = (objects: readonly KubeObject[]): string[] => [
    ...new Set(objects.flatMap(({ namespace }) => namespace ?? [])),
  ];
  const [home] = homeOf(more);
  const alone = kubectl(plan.cluster, home, 'safe-delete', ...more.map(word));
  if ((planFile ?? targets.helm) !== undefined || planning.leftovers) return alone;
  if (targets.files.length > 0 && !targets.files.includes('-') && targets.labelSelector === undefined)
    return `${kubectl(plan.cluster, home, 'get', ...more.map(word), '-o', 'yaml')} | ${caller.rerun({ add: ['-f', '-'] })}`;

  // A name overrides a keep, so a root that is kept is left out.
  const roots = [...plan.members.filter(({ root }) => root).map(({ object }) => object), ...more];
  const homes = homeOf(roots);
  if (roots.length > MOST_NAMES || homes.length > 1) return alone;
  return caller.rerun({
    words: roots.map(word),
    add: homes.flatMap((namespace) => ['-n', namespace]),
    drop: [
      'filename',
      'recursive',
      'kustomize',
      'older-than',
      'selector',
      'field-selector',
      'all',
      'all-namespaces',
    ],
  });
}
