// Finds the members that go only because they are inside a CRD or a Namespace.
import { append, compareText, groupBy, reachable } from '../model/collections.js';
import type { InstancesImpact, StrangersImpact } from '../model/impact.js';
import { LEASE } from '../model/kinds.js';
import { CRD, isKind, isMarked, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import type { Member, Plan } from '../model/plan.js';
import type { Use } from '../model/references.js';
import type { RuleSet } from '../model/rules.js';
import { compareObjects } from './links.js';
import type { PlanRequest } from './request.js';

const INSTANCE = 'app.kubernetes.io/instance';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const RELEASE = 'meta.helm.sh/release-name';

/** The unmarked members that the roots lead to only through `containers`. `also` gives further ways to lead on. */
function onlyWithin(
  members: readonly Member[],
  containers: readonly KubeObject[],
  also: readonly (readonly [string, string])[] = [],
): KubeObject[] {
  if (containers.length === 0) return [];
  const uids = new Set(members.map(({ object }) => object.uid));
  const ends = new Set(containers.map(({ uid }) => uid));
  const next = new Map<string, string[]>();
  for (const { object, goesWith } of members)
    for (const uid of goesWith) if (!ends.has(uid)) append(next, uid, object.uid);
  for (const [from, to] of also) append(next, from, to);
  const starts = members.filter(({ root, goesWith }) => root || goesWith.some((uid) => !uids.has(uid)));
  const asked = reachable(
    starts.map(({ object }) => object.uid),
    (uid) => next.get(uid) ?? [],
  );
  return members.map(({ object }) => object).filter((object) => !asked.has(object.uid) && !isMarked(object));
}

function definitionsAmong(members: readonly Member[]): KubeObject[] {
  return members.map(({ object }) => object).filter((object) => isKind(object, CRD));
}

export function onlyWithDefinitions(members: readonly Member[]): KubeObject[] {
  return onlyWithin(members, definitionsAmong(members));
}

export function unnamedInstances({ members }: Plan): InstancesImpact[] {
  const unnamed = groupBy(onlyWithDefinitions(members), ({ type }) => typeName(type));
  return definitionsAmong(members).flatMap((object) => {
    const instances = unnamed.get(object.name) ?? [];
    const counts = [...groupBy(instances, ({ namespace }) => namespace)]
      .map(([namespace, group]) => ({ namespace, count: group.length }))
      .sort((a, b) => b.count - a.count || compareText(a.namespace ?? '', b.namespace ?? ''));
    return counts.length > 0 ? { type: 'instances', object, counts, objects: instances } : [];
  });
}

/**
 * What others have put in a Namespace that a manifest or a release has. Its own objects make things without owning them,
 * such as a Lease, or a Secret that they mount. `usesAmong` is called only if there is such a Namespace.
 */
export function strangers(
  plan: Plan,
  { fromManifests, helm }: PlanRequest,
  rules: RuleSet,
  usesAmong: (objects: readonly KubeObject[]) => readonly Use[],
): StrangersImpact[] {
  const { members } = plan;
  const roots = members.filter(({ root }) => root).map(({ object }) => object);
  const namespaces = roots.filter(
    (object) => fromManifests && isKind(object, NAMESPACE) && !isMarked(object),
  );
  if (namespaces.length === 0) return [];

  const names = new Set(roots.filter((root) => !isKind(root, NAMESPACE)).map(({ name }) => name));
  const instances = new Set(roots.flatMap(({ labels }) => labels[INSTANCE] ?? []));
  const releases = new Set(roots.flatMap(({ annotations }) => annotations[RELEASE] ?? []));
  const begun = hasBegun(plan);
  const isOwn = (object: KubeObject): boolean =>
    isKind(object, LEASE) ||
    (helm !== undefined && isOfRelease(object, releases)) ||
    names.has(object.labels[MANAGED_BY] ?? '') ||
    // Once the workloads have gone, nothing shows which of the Secrets and the like they used.
    (rules.isPassive(object) && (begun || instances.has(object.labels[INSTANCE] ?? '')));
  const objects = members.map(({ object }) => object);
  const leadsTo = [
    ...objects.filter(isOwn).map(({ uid }) => [namespaces[0]!.uid, uid] as const),
    ...usesAmong(objects)
      .filter(({ used }) => rules.isPassive(used))
      .map(({ user, used }) => [user.uid, used.uid] as const),
  ];
  const others = onlyWithin(members, namespaces, leadsTo).filter((object) => !rules.isRegenerated(object));
  const uids = new Set(others.map(({ uid }) => uid));
  const topmost = groupBy(
    members
      .filter(({ object, goesWith }) => uids.has(object.uid) && !goesWith.some((uid) => uids.has(uid)))
      .map(({ object }) => object)
      .sort((a, b) => Number(rules.isPassive(a)) - Number(rules.isPassive(b)) || compareObjects(a, b)),
    ({ namespace }) => namespace,
  );
  return namespaces.flatMap((object) => {
    const found = topmost.get(object.name);
    return found ? { type: 'strangers', object, objects: found } : [];
  });
}

/** A record, a hook's object, or what only an earlier revision had. */
function isOfRelease({ labels, annotations }: KubeObject, releases: ReadonlySet<string>): boolean {
  const name = labels.owner === 'helm' ? labels.name : annotations[RELEASE];
  return name === undefined ? 'helm.sh/hook' in annotations : releases.has(name);
}

/** Whether this run or an earlier one has deleted something of the plan. */
export function hasBegun({ roots }: Plan): boolean {
  return roots.some((root) => root.gone ?? isMarked(root));
}
