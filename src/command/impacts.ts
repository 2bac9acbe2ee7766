// Gathers what a plan would break, and makes a hazard of it.
import { groupBy, uniqueBy } from '../model/collections.js';
import { beyondConsent, describeHazard, refuseIfChanged } from '../execute/consent.js';
import { gather } from '../diagnose/gather.js';
import { operatorsInUse, withoutRuled } from '../diagnose/operators-in-use.js';
import type { Survey } from '../execute/survey.js';
import type { Impact } from '../model/impact.js';
import { kubectl } from '../model/kubectl.js';
import { isMarked, objectName, typeName, type KubeObject } from '../model/object.js';
import type { Hazard, Plan } from '../model/plan.js';
import { blindSpotHazard } from '../plan/hazards.js';
import { findImpacts } from '../plan/impacts.js';
import type { PlanRequest } from '../plan/request.js';
import type { Stages } from './stages.js';

const USERS_NAMED = 3;
/** A command with more names than this is too long to check before pasting. */
const MOST_NAMES = 12;

export async function impactsOf(
  stages: Stages,
  { helm }: PlanRequest,
  { plan, breakages }: Survey,
): Promise<Pick<Plan, 'impacts' | 'unchecked' | 'hazards'>> {
  if (plan.members.length === 0) return { impacts: [], unchecked: [], hazards: [] };
  const members = plan.members.map(({ object }) => object);
  const [found, operators] = await Promise.all([
    stages.look((snapshot) => ({
      ...findImpacts(snapshot, stages.rules, plan, breakages),
      blindSpots: snapshot.blindSpots(),
    })),
    gather(stages.client, stages.discovery, operatorsInUse(stages.rules, members)),
  ]);
  const isHarmful = (impact: Impact): impact is Impact & { user: KubeObject } =>
    impact.type === 'reference' && found.harmful.has(impact.user.uid);
  const harmful = uniqueBy(
    found.impacts.filter(isHarmful).map(({ user }) => user),
    ({ uid }) => uid,
  );
  const fix = harmful.length > 0 ? commandWith(stages, plan, harmful) : undefined;
  const impacts = [
    ...found.impacts.map((impact) => (isHarmful(impact) ? { ...impact, fix } : impact)),
    ...withoutRuled(operators.impacts, found.impacts, plan),
  ].filter((impact) => !('user' in impact && impact.user && helm?.isHook(impact.user)));
  const unread = new Set(found.unchecked.map(({ subject }) => subject));

  const known = new Set(plan.hazards.map(({ spot }) => spot?.subject));
  const blind = found.blindSpots.filter(({ subject }) => !known.has(subject)).map(blindSpotHazard);
  return {
    impacts,
    unchecked: [...found.unchecked, ...operators.unchecked.filter(({ subject }) => !unread.has(subject))],
    hazards: [...inUse(impacts), ...blind].map((hazard) => ({ ...hazard, advisory: true })),
  };
}

/** Something may have come to use a member while the question was on the screen. */
export async function recheckImpacts(stages: Stages, request: PlanRequest, shown: Plan): Promise<void> {
  stages.inventory.forgetExtracts();
  const survey = await stages.survey(request);
  const { hazards } = await impactsOf(stages, request, survey);
  refuseIfChanged(beyondConsent(shown, { ...shown, hazards }, stages.options).hazards.map(describeHazard));
}

/** It is too late to spare a member that is terminating already. */
function inUse(impacts: readonly Impact[]): Hazard[] {
  const open = impacts.filter(({ object }) => !isMarked(object));
  return [...groupBy(open, ({ object }) => object.uid)].map(([uid, own]) => ({
    type: 'in-use',
    uid,
    message: `${objectName(own[0]!.object)} ${clausesOf(own).join('; ')}`,
  }));
}

function clausesOf(impacts: readonly Impact[]): string[] {
  const users = [
    ...new Set(impacts.flatMap((impact) => ('user' in impact && impact.user ? objectName(impact.user) : []))),
  ];
  const more = users.length > USERS_NAMED ? ` and ${users.length - USERS_NAMED} more` : '';
  const others = impacts.flatMap((impact) => {
    if (impact.type === 'rule' && !impact.user) return `is relied on: ${impact.effect}`;
    if (impact.type !== 'instances') return [];
    return `takes instances that were not named: ${impact.counts.reduce((sum, { count }) => sum + count, 0)}`;
  });
  return [
    ...(users.length > 0 ? [`is used by ${users.slice(0, USERS_NAMED).join(', ')}${more}`] : []),
    ...others,
  ];
}

/**
 * The user's command with `more` added as roots. Where flags cannot express that, a command that deletes only those.
 */
function commandWith(stages: Stages, plan: Plan, more: readonly KubeObject[]): string {
  const { targets, planFile, planning } = stages.options;
  const word = ({ type, name }: KubeObject): string => `${typeName(type)}/${name}`;
  const homeOf = (objects: readonly KubeObject[]): string[] => [
    ...new Set(objects.flatMap(({ namespace }) => namespace ?? [])),
  ];
  const [home] = homeOf(more);
  const alone = kubectl(plan.cluster, home, 'safe-delete', ...more.map(word));
  if ((planFile ?? targets.helmRelease) !== undefined || planning.leftovers) return alone;
  if (targets.files.length > 0 && !targets.files.includes('-'))
    return `${kubectl(plan.cluster, home, 'get', ...more.map(word), '-o', 'yaml')} | ${stages.rerun({ add: ['-f', '-'] })}`;

  // A name overrides a keep, so a root that is kept is left out.
  const roots = [...plan.members.filter(({ root }) => root).map(({ object }) => object), ...more];
  const homes = homeOf(roots);
  if (roots.length > MOST_NAMES || homes.length > 1) return alone;
  return stages.rerun({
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
