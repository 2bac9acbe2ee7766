// Finds the unfinished teardowns that a plan meets, however its roots were spelled.
import type { Cluster } from '../cluster/cluster.js';
import { append, compareText } from '../model/collections.js';
import { isHeld, isKind, isMarked, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { fingerprint } from '../runs/tags.js';
import { KEPT_DATA_LABEL } from '../volumes/model.js';
import type { Lease, Named } from './lease.js';
import type { LeaseReader } from './reader.js';
import { idsOn, objectsByTeardown, signReader } from './signs.js';

/** What a run acts on. */
export interface Extent {
  readonly plan: Plan;
  /** See `Manager`. */
  readonly records: readonly KubeObject[];
}

export interface Unfinished {
  readonly id: string;
  /** The latest first. There are two only if a run was killed as it moved one. */
  readonly leases: readonly Lease[];
  /** The UIDs of what it shares with the plan. */
  readonly shared: readonly string[];
  /** The plan has all that is left of it, so it ends with this run. */
  readonly isCovered: boolean;
  /** The plan is a part of it, or it is a part of the plan. Otherwise they only have something in common. */
  readonly isSame: boolean;
  readonly keepsData: boolean;
}

/** The roots that go, and what roots that have gone have left. */
export function topsOf({ members }: Plan): KubeObject[] {
  const uids = new Set(members.map(({ object }) => object.uid));
  return members.filter(({ root, parent = '' }) => root || !uids.has(parent)).map(({ object }) => object);
}

export function namespacesOf({ plan, records }: Extent): Set<string> {
  const objects = [...[...plan.members, ...plan.kept].map(({ object }) => object), ...records];
  return new Set(objects.flatMap((one) => (isKind(one, NAMESPACE) ? one.name : (one.namespace ?? []))));
}

/** Those that have most in common with the plan come first. `taken` is a Lease that this run has just written. */
export async function findUnfinished(
  { inventory, rules }: Cluster,
  reader: LeaseReader,
  extent: Extent,
  taken?: Lease,
): Promise<Unfinished[]> {
  const { plan, records } = extent;
  const namespaces = namespacesOf(extent);
  const leases = (await reader.read(namespaces)).toSorted((a, b) => b.number - a.number);
  const known = inventory.all();
  if (leases.every((lease) => lease === taken) && !known.some(({ ownFields }) => ownFields)) return [];

  const [members, kept] = [plan.members, plan.kept].map((list) =>
    list.map(({ object }) => inventory.get(object.uid) ?? object),
  ) as [KubeObject[], KubeObject[]];
  const objects = [...members, ...kept.filter(isHeld), ...records];
  const inPlan = new Set([...members, ...kept, ...records].map(({ uid }) => uid));
  // A run that does not wait leaves to the cluster whatever is terminating.
  const isOpen = (object: KubeObject): boolean => !(plan.noWait && isMarked(object) && !isHeld(object));
  const heldOutside = known.filter(
    (one) => isHeld(one) && !inPlan.has(one.uid) && (!one.namespace || namespaces.has(one.namespace)),
  );
  const tops = [...topsOf(plan), ...records];
  // A Lease elsewhere could be the work of anybody, so it counts only if the objects themselves have its ID.
  const places = reader.placesWith(namespaces);
  const marked = new Set(known.flatMap(idsOn));
  const signsOn = signReader(
    leases.filter(({ id, object }) => places.has(object.namespace!) || marked.has(id)),
  );

  const found = await inventory.answer((snapshot) =>
    [...objectsByTeardown(snapshot, objects, signsOn, ruledBy(rules.on(snapshot), heldOutside))].map(
      ([id, within]): Unfinished => {
        const own = leases.filter((lease) => lease.id === id);
        const shared = objects.filter(({ uid }) => within.has(uid));
        // What only names a root that has gone is the collector's to take, and no reason for the teardown to go on.
        const isCovered =
          !own.some((lease) => mayHaveOtherRoots(snapshot, lease, inPlan, isOpen)) &&
          !known.some((object) => !inPlan.has(object.uid) && isOpen(object) && idsOn(object).includes(id));
        // One manifest's ClusterRole is the same in every namespace, and the rest of the other teardown may be out of sight.
        const isNear = shared.some(isPlaced) || !tops.some(isPlaced);
        return {
          id,
          leases: own,
          shared: shared.map(({ uid }) => uid),
          isCovered: isCovered && (isNear || own.length > 0),
          isSame: (isCovered && isNear) || tops.every(({ uid }) => within.has(uid)),
          keepsData:
            own.some(({ keepsData }) => keepsData) ||
            known.some(({ ownFields }) =>
              ownFields?.some(({ key, by }) => key === KEPT_DATA_LABEL && by === id),
            ),
        };
      },
    ),
  );
  return found.sort((a, b) => b.shared.length - a.shared.length || compareText(a.id, b.id));
}

/** A member that only a rule ties to a held one gets no label, so the rule is all that leads from it to its teardown. */
function ruledBy(matcher: RuleMatcher, held: readonly KubeObject[]): Map<string, KubeObject[]> {
  const sources = new Map<string, KubeObject[]>();
  for (const source of held)
    for (const { object } of matcher.membersOf(source)) append(sources, object.uid, source);
  return sources;
}

function isPlaced(object: KubeObject): boolean {
  return object.namespace !== undefined || isKind(object, NAMESPACE);
}

/** Whether a root that the Lease names may exist, besides those with these UIDs. */
export function mayHaveOtherRoots(
  snapshot: Snapshot,
  lease: Lease,
  uids: ReadonlySet<string>,
  counts: (root: KubeObject) => boolean = () => true,
): boolean {
  const { objects, isUnread } = findNamed(snapshot, lease.roots, uids);
  return isUnread || objects.some(counts);
}

/** What a Lease names, besides those with these UIDs. `isUnread` says that there may be more. */
export function findNamed(
  snapshot: Snapshot,
  named: Named,
  uids: ReadonlySet<string>,
): { objects: KubeObject[]; isUnread: boolean } {
  const accounted = new Set([...uids].map(fingerprint));
  let isUnread = false;
  const objects = [...named].flatMap(([scope, fingerprints]) => {
    const others = new Set(fingerprints.filter((one) => !accounted.has(one)));
    const [name, given] = scope.split('/');
    const [type, namespace] = [snapshot.types.find((one) => typeName(one) === name), given || undefined];
    if (others.size === 0 || !type) return [];
    const listed = snapshot.list(type, namespace);
    isUnread ||= !snapshot.canList(type, namespace);
    return listed.filter(({ uid }) => others.has(fingerprint(uid)));
  });
  return { objects, isUnread };
}
