// What is left of a teardown. Its labels and its Lease say where to look, but never what may be deleted.
import type { Cluster } from '../cluster/cluster.js';
import { idsOn, parentsIn } from '../leases/signs.js';
import { findNamed } from '../leases/unfinished.js';
import { append, reachable, uniqueBy } from '../model/collections.js';
import { isHeld, isMarked, RUN_LABEL, type KubeObject } from '../model/object.js';
import type { PlanOptions } from '../model/options.js';
import type { Plan } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { goingTest } from '../plan/going.js';
import type { PlanRequest } from '../plan/request.js';
import { unusedTag } from '../plan/root-label.js';
import { rootTag } from '../runs/tags.js';
import { idsOf, type Trace } from './model.js';

export interface Remains {
  /** For all that the original command would still delete. */
  readonly request: PlanRequest;
  /** What the Leases name as roots, and what was found unused. A plan that lacks the command's flags may keep these. */
  readonly named: readonly KubeObject[];
  /** They name more, which could not be read. */
  readonly isPartial: boolean;
}

export function findRemains(
  cluster: Cluster,
  traces: readonly Trace[],
  options: PlanOptions,
): Promise<Remains> {
  const ids = idsOf(traces);
  const leases = traces.flatMap((trace) => trace.leases);
  const held = traces.flatMap(({ holds }) => holds).map(({ object }) => object);
  // An earlier version tied the roots of one command together only by this label.
  const runTags = new Set(ids.length === 0 ? held.flatMap(({ labels }) => labels[RUN_LABEL] ?? []) : []);
  const scopes = leases.flatMap(({ roots }) => [...roots.keys()]);
  const places = new Set([
    ...held.map(({ namespace }) => namespace),
    ...scopes.map((scope) => scope.split('/')[1] || undefined),
  ]);
  return cluster.look((snapshot) => {
    const near = [...places].flatMap((namespace) => snapshot.withinReachOf({ namespace }));
    const roots = leases.map((lease) => findNamed(snapshot, lease.roots, new Set()));
    const named = roots.flatMap(({ objects }) => objects);
    const isGoing = goingTest(snapshot);
    const traced = [
      ...named,
      ...leases.flatMap(({ strays }) => findNamed(snapshot, strays, new Set()).objects).filter(isGoing),
      ...held.flatMap(({ uid }) => snapshot.byUid(uid) ?? []),
      ...near.filter(({ labels }) => runTags.has(labels[RUN_LABEL] ?? '')),
      ...near.filter((object) => object.ownFields && idsOn(object).some((id) => ids.includes(id))),
    ];
    // An owner with no hold and no label may have a finalizer at work, which its dependents have to wait for.
    const above = reachable(traced, (object) => (isMarked(object) ? [] : ownersIn(snapshot, object)));
    const tops = topmost(snapshot, [...traced, ...[...above].filter(isGoing)]);
    const request = { cluster: cluster.client.cluster, roots: asRoots(tops), keep: [], strays: [], options };
    return {
      request,
      named: [...named, ...traced.filter(unusedTag)],
      isPartial: roots.some(({ isUnread }) => isUnread),
    };
  });
}

/** Narrows the request for the `whole` of a teardown to what Kubernetes would delete if the holds came off. */
export function narrowToGoing(
  { inventory }: Cluster,
  request: PlanRequest,
  whole: Plan,
): Promise<PlanRequest> {
  const kept = new Set(whole.kept.map(({ object }) => object.uid));
  return inventory.answer((snapshot) => {
    const isGoing = goingTest(snapshot, (uid) => kept.has(uid));
    const going = whole.members.flatMap(({ object }) => snapshot.byUid(object.uid) ?? []).filter(isGoing);
    return { ...request, roots: asRoots(topmost(snapshot, going)), onlyGoing: true };
  });
}

/** The teardown's holds on what is not going. */
export function otherHolds(traces: readonly Trace[], whole: Plan, going: Plan): KubeObject[] {
  const ids = idsOf(traces);
  const found = new Set(traces.flatMap(({ holds }) => holds).map(({ object }) => object.uid));
  const members = new Set(going.members.map(({ object }) => object.uid));
  return [...whole.members, ...whole.kept]
    .map(({ object }) => object)
    .filter((object) => isHeld(object) && !members.has(object.uid))
    .filter((object) => found.has(object.uid) || idsOn(object).some((id) => ids.includes(id)));
}

/** What only the original command can delete, as it is now. */
export function leftOver({ inventory }: Cluster, { named }: Remains, whole: Plan, going: Plan): KubeObject[] {
  const candidates = [...named, ...whole.members.map(({ object }) => object)];
  const members = new Set(going.members.map(({ object }) => object.uid));
  return uniqueBy(candidates, ({ uid }) => uid).flatMap(({ uid }) =>
    members.has(uid) ? [] : (inventory.get(uid) ?? []),
  );
}

function ownersIn(snapshot: Snapshot, object: KubeObject): KubeObject[] {
  return object.owners.map((one) => snapshot.ownerOf(object, one)).filter((one) => typeof one === 'object');
}

/** The fewest of them that lead to all the others. */
function topmost(snapshot: Snapshot, given: readonly KubeObject[]): KubeObject[] {
  const objects = uniqueBy(given, ({ uid }) => uid);
  const uids = new Set(objects.map(({ uid }) => uid));
  const children = new Map<string, KubeObject[]>();
  const tops = objects.filter((object) => {
    const parents = parentsIn(snapshot, object).filter(({ uid }) => uids.has(uid));
    for (const { uid } of parents) append(children, uid, object);
    return parents.length === 0;
  });
  // Objects that own each other have no top.
  const covered = reachable(tops, ({ uid }) => children.get(uid) ?? []);
  return [...tops, ...objects.filter((object) => !covered.has(object))];
}

function asRoots(objects: readonly KubeObject[]): PlanRequest['roots'] {
  return objects.map((object) => ({ object, tag: rootTag(object), origin: 'selected', keepable: true }));
}
