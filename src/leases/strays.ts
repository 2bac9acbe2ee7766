// A member may have no label: a rule spares it, the label waits for its workloads, or a controller overwrites it. If its
// owner goes first, only the Lease or its own hold leads a later run to it.
import type { Cluster } from '../cluster/cluster.js';
import { reachable } from '../model/collections.js';
import { POD } from '../model/kinds.js';
import { isHeld, isKind, isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import type { Member, Plan } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Lease } from './lease.js';
import { idsOn, parentsIn } from './signs.js';
import { findNamed, mayHaveOtherRoots, type Extent, type Unfinished } from './unfinished.js';

/**
 * The members for the Lease to name. Once its owner has gone, only a finalizer or a Pod's time to stop makes one last.
 * Those that start with no label come first, should there be too many.
 */
export function possibleStrays({ members }: Plan): KubeObject[] {
  const rank = ({ takesNoLabel, labelsAfter }: Member): number => ((takesNoLabel ?? labelsAfter) ? 0 : 1);
  const mayLast = ({ object, takesNoLabel }: Member): boolean =>
    ownFinalizers(object).length > 0 || (takesNoLabel === true && isKind(object, POD));
  return members
    .filter((member) => member.object.owners.length > 0 && mayLast(member))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ object }) => object);
}

/** Anybody can write a Lease, so only what is going or held already counts. */
function isStray(snapshot: Snapshot, object: KubeObject): boolean {
  const gone = object.owners.filter((owner) => snapshot.ownerOf(object, owner) === 'gone').length;
  // The collector never takes a cluster-scoped object for the sake of a namespaced owner.
  const isTaken = isHeld(object) || object.namespace !== undefined;
  return gone > 0 && (isMarked(object) || (isTaken && gone === object.owners.length));
}

/** Those that the Lease names, besides those with these UIDs. */
export function namedStrays(snapshot: Snapshot, { strays }: Lease, uids: ReadonlySet<string>): KubeObject[] {
  return findNamed(snapshot, strays, uids).objects.filter((object) => isStray(snapshot, object));
}

/** Gives their UIDs, where the plan has all the rest of the teardown. */
export async function findStrays(
  { inventory }: Cluster,
  { plan, records }: Extent,
  unfinished: readonly Unfinished[],
): Promise<string[]> {
  if (unfinished.length === 0) return [];
  const inPlan = new Set(
    [...[...plan.members, ...plan.kept].map(({ object }) => object), ...records].map(({ uid }) => uid),
  );
  const outside = inventory.all().filter(({ uid, ownFields }) => ownFields && !inPlan.has(uid));
  return inventory.answer((snapshot) =>
    unfinished.flatMap(({ id, leases }) => {
      if (leases.some((lease) => mayHaveOtherRoots(snapshot, lease, inPlan))) return [];
      const signed = outside.filter((object) => idsOn(object).includes(id));
      const named = leases.flatMap((lease) => namedStrays(snapshot, lease, inPlan));
      // Only a rule tied it to a root. Without a Lease it could be a root itself, which this command does not name.
      const ruled = signed.filter(
        (object) => leases.length > 0 && isHeld(object) && object.owners.length === 0,
      );
      const strays = new Set(
        [...signed.filter((one) => isStray(snapshot, one)), ...named, ...ruled].map(({ uid }) => uid),
      );
      const goesWithStray = (object: KubeObject): boolean =>
        [...reachable([object], (one) => parentsIn(snapshot, one))].some(({ uid }) => strays.has(uid));
      return signed.every(goesWithStray) ? [...strays] : [];
    }),
  );
}
