// Finds the members that go only because they are inside a CRD, or inside the Namespace of a manifest.
import { append, compareText, groupBy, reachable } from '../model/collections.js';
import type { InstancesImpact } from '../model/impact.js';
import { CRD, isKind, isMarked, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import type { Member } from '../model/plan.js';
import type { PlanRequest } from './request.js';

type Origin = Pick<PlanRequest, 'fromManifests'>;

/** The unmarked members that the roots lead to only through `containers`. `also` gives further ways to lead on. */
export function onlyWithin(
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

/** Whoever names a Namespace asks for its contents. A manifest that has one asks only for what it lists. */
export function manifestNamespaces(members: readonly Member[], { fromManifests }: Origin): KubeObject[] {
  return members
    .filter(({ root, object }) => fromManifests && root && isKind(object, NAMESPACE) && !isMarked(object))
    .map(({ object }) => object);
}

function definitionsAmong(members: readonly Member[]): KubeObject[] {
  return members.map(({ object }) => object).filter((object) => isKind(object, CRD));
}

export function onlyWithDefinitions(members: readonly Member[], origin: Origin): KubeObject[] {
  const definitions = definitionsAmong(members);
  if (definitions.length === 0) return [];
  const namespaces = manifestNamespaces(members, origin);
  const onlyInNamespaces = new Set(onlyWithin(members, namespaces));
  return onlyWithin(members, [...definitions, ...namespaces]).filter(
    (object) => !onlyInNamespaces.has(object),
  );
}

export function unnamedInstances(members: readonly Member[], origin: Origin): InstancesImpact[] {
  const unnamed = groupBy(onlyWithDefinitions(members, origin), ({ type }) => typeName(type));
  return definitionsAmong(members).flatMap((object) => {
    const instances = unnamed.get(object.name) ?? [];
    const counts = [...groupBy(instances, ({ namespace }) => namespace)]
      .map(([namespace, group]) => ({ namespace, count: group.length }))
      .sort((a, b) => b.count - a.count || compareText(a.namespace ?? '', b.namespace ?? ''));
    return counts.length > 0 ? { type: 'instances', object, counts, objects: instances } : [];
  });
}
