// Matches references with the objects that they mean.
import { append, groupBy, once } from '../model/collections.js';
import { POD } from '../model/kinds.js';
import { field, isKind, isMarked, typeName, type KubeObject } from '../model/object.js';
import { means, type Holder, type Reference, type Use } from '../model/references.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Holders } from './holders.js';
import { hasPodTemplate } from './pod-templates.js';

/** Every use of these objects, by whatever exists. A selector is a use of each that it selects. */
export function findUses(snapshot: Snapshot, holders: Holders, targets: readonly KubeObject[]): Use[] {
  const meant = targetFinder(targets);
  const named = holders
    .around(targets)
    .flatMap(({ object, references }) =>
      references
        .filter(({ reverse }) => !reverse)
        .flatMap((reference) => meant(reference).map((used) => ({ user: object, used, reference }))),
    );
  const reversed = holders
    .among(targets, [])
    .flatMap(({ object, references }) =>
      references
        .filter(({ reverse }) => reverse)
        .flatMap((reference) =>
          resolve(snapshot, reference).map((user) => ({ user, used: object, reference })),
        ),
    );
  return [...named, ...reversed].filter(({ user, used }) => user.uid !== used.uid);
}

/** The selectors that would match the Pods of these workloads, which may have none now. */
export function selectedWorkloads(
  snapshot: Snapshot,
  holders: Holders,
  objects: readonly KubeObject[],
): Use[] {
  const workloads = holders.among(
    objects.filter((one) => hasPodTemplate(one.type)),
    snapshot.types.map((type) => ({ type })),
  );
  const byUid = new Map(objects.map((object) => [object.uid, object]));
  return findUses(snapshot, holders, templatePods(snapshot, workloads)).map((use) => ({
    ...use,
    used: byUid.get(use.used.uid)!,
  }));
}

/** Stand-ins for the Pods that these would make, each with its workload's UID. */
function templatePods(snapshot: Snapshot, workloads: readonly Holder[]): KubeObject[] {
  const type = snapshot.type(POD);
  return workloads.flatMap(({ object, podLabels }) =>
    type && podLabels ? { ...object, type, name: '', labels: podLabels } : [],
  );
}

/**
 * Gives a function that finds what a selector selects, with the workloads whose Pods it would. That gives nothing where
 * some of those cannot be read.
 */
export function selectionFinder(
  snapshot: Snapshot,
  holders: Holders,
): (reference: Reference) => KubeObject[] | undefined {
  const finders = new Map<string, (reference: Reference) => KubeObject[] | undefined>();
  function finderFor({ types, namespace }: Reference): (reference: Reference) => KubeObject[] | undefined {
    const workloads = types.some((type) => isKind({ type }, POD)) ? holders.workloadsIn(namespace) : [];
    if (!workloads || !types.every((type) => snapshot.canList(type, namespace))) return () => undefined;
    const byUid = new Map(workloads.map(({ object }) => [object.uid, object]));
    const meant = targetFinder([
      ...types.flatMap((type) => snapshot.list(type, namespace)),
      ...templatePods(snapshot, workloads),
    ]);
    return (reference) => meant(reference).map((object) => byUid.get(object.uid) ?? object);
  }
  return (reference) => {
    const key = `${reference.types.map(typeName).join()} ${reference.namespace}`;
    if (!finders.has(key)) finders.set(key, finderFor(reference));
    return finders.get(key)!(reference);
  };
}

/** The uses by name whose two ends are both among these objects. */
export function usesAmong(holders: Holders, objects: readonly KubeObject[]): Use[] {
  if (objects.length < 2) return [];
  const byUid = new Map(objects.map((object) => [object.uid, object]));
  const meant = targetFinder(objects);
  const usesOf = ({ object, references }: Holder): Use[] => {
    const holder = byUid.get(object.uid) ?? object;
    return references
      .filter(({ selector }) => selector === undefined)
      .flatMap((reference) =>
        meant(reference).map((other) =>
          reference.reverse
            ? { user: other, used: holder, reference }
            : { user: holder, used: other, reference },
        ),
      );
  };
  return holders
    .among(objects, objects)
    .flatMap(usesOf)
    .filter(({ user, used }) => user.uid !== used.uid);
}

/** The live objects that a reference means. */
export function resolve(snapshot: Snapshot, reference: Reference): KubeObject[] {
  const { types, namespace, name } = reference;
  return types
    .flatMap((type) =>
      name !== undefined && (namespace ?? !type.namespaced)
        ? (snapshot.find({ type, namespace: type.namespaced ? namespace : undefined, name }) ?? [])
        : snapshot.list(type, namespace),
    )
    .filter((object) => means(reference, object));
}

/** The object and its controllers, nearest first, for as long as they live and `climbs` allows. */
export function controllersOf(
  snapshot: Snapshot,
  object: KubeObject,
  climbs: (owner: KubeObject) => boolean = () => true,
): KubeObject[] {
  const chain = new Map([[object.uid, object]]);
  for (const below of chain.values()) {
    const reference = below.owners.find(({ controller }) => controller);
    const owner = reference && snapshot.ownerOf(below, reference);
    if (typeof owner === 'object' && !isMarked(owner) && climbs(owner)) chain.set(owner.uid, owner);
  }
  return [...chain.values()];
}

/** Whether a controller above the member stays, and so may make it again. One that cannot be read counts. */
export function stayingController(
  snapshot: Snapshot,
  member: KubeObject,
  members: ReadonlyMap<string, KubeObject>,
): boolean {
  const chain = new Set([member]);
  for (const below of chain) {
    const reference = below.owners.find(({ controller }) => controller);
    if (!reference) return false;
    const going = members.get(reference.uid);
    if (going) chain.add(going);
    else {
      const owner = snapshot.ownerOf(below, reference);
      return owner === 'unknown' || (typeof owner === 'object' && !isMarked(owner));
    }
  }
  return false;
}

export function targetFinder(targets: readonly KubeObject[]): (reference: Reference) => KubeObject[] {
  const byName = groupBy(targets, ({ name }) => name);
  const byType = groupBy(targets, ({ type }) => typeName(type));
  const byPlace = new Map<string, Map<string | undefined, KubeObject[]>>();
  const inPlace = (name: string, namespace: string | undefined): KubeObject[] => {
    const all = byType.get(name) ?? [];
    if (namespace === undefined || all[0]?.namespace === undefined) return all;
    const places = byPlace.get(name) ?? groupBy(all, (object) => object.namespace);
    byPlace.set(name, places);
    return places.get(namespace) ?? [];
  };
  const byLabel = once(() => {
    const index = new Map<string, KubeObject[]>();
    for (const object of targets)
      for (const pair of Object.entries(object.labels)) append(index, pair.join('='), object);
    return index;
  });
  // Matching each selector with each Pod would take minutes in a namespace of thousands of workloads.
  const fewestFor = ({ types, namespace, selector }: Reference): KubeObject[] => {
    const placed = types.map((type) => inPlace(typeName(type), namespace));
    return Object.entries(field(selector, 'matchLabels') ?? {})
      .map((pair) => byLabel().get(pair.join('=')) ?? [])
      .reduce((a, b) => (b.length < a.length ? b : a), placed.length === 1 ? placed[0]! : placed.flat());
  };
  return (reference) => {
    const candidates =
      reference.name === undefined ? fewestFor(reference) : (byName.get(reference.name) ?? []);
    return candidates.filter((object) => means(reference, object));
  };
}
