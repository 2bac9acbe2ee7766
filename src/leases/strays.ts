// A member may have no label: a rule spares it, the label waits for its workloads, or a controller overwrites it. If its
// owner goes first, only the Lease or its own hold leads a later run to it.
import type { Cluster } from '../cluster/cluster.js';
import { reachable } from '../model/collections.js';
import { isHeld, isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import type { Member, Plan } from '../model/plan.js';
import { idsOn, parentsIn } from './signs.js';
import { findNamed, mayHaveOtherRoots, type Extent, type Unfinished } from './unfinished.js';

/**
 * The members for the Lease to name. Without a finalizer, the collector soon takes one whose owner has gone. Those
 * that start with no label come first, should there be too many.
 */
export function possibleStrays({ members }: Plan): KubeObject[] {
  const rank = ({ takesNoLabel, labelsAfter }: Member): number => ((takesNoLabel ?? labelsAfter) ? 0 : 1);
  return members
    .filter(({ object }) => object.owners.length > 0 && ownFinalizers(object).length > 0)
    .sort((a, b) => rank(a) - rank(b))
    .map(({ object }) => object);
}

/**
 * Gives their UIDs, where the plan has all the rest of the teardown. Anybody can write a Lease, so only what is going
 * or held already counts.
 */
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
  return inventory.answer((snapshot) => {
    const isStray = (object: KubeObject): boolean => {
      const gone = object.owners.filter((owner) => snapshot.ownerOf(object, owner) === 'gone').length;
      return gone > 0 && (isMarked(object) || (isHeld(object) && gone === object.owners.length));
    };
    return unfinished.flatMap(({ id, leases }) => {
      if (leases.some((lease) => mayHaveOtherRoots(snapshot, lease, inPlan))) return [];
      const signed = outside.filter((object) => idsOn(object).includes(id));
      const named = leases.flatMap(({ strays }) => findNamed(snapshot, strays, inPlan).objects);
      // Only a rule tied it to a root. Without a Lease it could be a root itself, which this command does not name.
      const ruled = signed.filter(
        (object) => leases.length > 0 && isHeld(object) && object.owners.length === 0,
      );
      const strays = new Set([...[...signed, ...named].filter(isStray), ...ruled].map(({ uid }) => uid));
      const goesWithStray = (object: KubeObject): boolean =>
        [...reachable([object], (one) => parentsIn(snapshot, one))].some(({ uid }) => strays.has(uid));
      return signed.every(goesWithStray) ? [...strays] : [];
    });
  });
}
