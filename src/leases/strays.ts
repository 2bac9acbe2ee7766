// A member that a rule spares has no label. If its owner goes first, only the Lease leads a later run to it.
import type { Cluster } from '../cluster/cluster.js';
import { isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { findNamed, type Unfinished } from './unfinished.js';

/** The members for the Lease to name. Without a finalizer, the collector soon takes one whose owner has gone. */
export function possibleStrays({ members }: Plan): KubeObject[] {
  return members.flatMap(({ object, takesNoLabel }) =>
    takesNoLabel && object.owners.length > 0 && ownFinalizers(object).length > 0 ? object : [],
  );
}

/**
 * Gives their UIDs, where the plan has all the rest of the teardown. Anybody can write a Lease, so only what is
 * terminating already counts.
 */
export async function findStrays(
  { inventory }: Cluster,
  { members, kept }: Plan,
  unfinished: readonly Unfinished[],
): Promise<string[]> {
  const leases = unfinished.flatMap(({ leases, isCovered }) => (isCovered ? leases : []));
  if (leases.length === 0) return [];
  const inPlan = new Set([...members, ...kept].map(({ object }) => object.uid));
  return inventory.answer((snapshot) => {
    const isStray = (object: KubeObject): boolean =>
      isMarked(object) && object.owners.some((owner) => snapshot.ownerOf(object, owner) === 'gone');
    const named = leases.flatMap(({ strays }) => findNamed(snapshot, strays, inPlan).objects);
    return named.filter(isStray).map(({ uid }) => uid);
  });
}
