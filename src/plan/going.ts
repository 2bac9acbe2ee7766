// What Kubernetes deletes unasked, given the deletion timestamps that it has. `--resume` may delete nothing else.
import { groupOf, isMarked, orphansDependents, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { containersOf, isCollectedWith, type Link } from './links.js';
import type { PlanRequest } from './request.js';

export const NOT_GOING: Reason = { text: 'nothing above it is terminating' };

export type GoingTest = (object: KubeObject) => boolean;

/**
 * An object is going if it is marked, or its Namespace or CRD is going, or all of its owners are going or gone. Objects
 * that own each other keep each other alive. One that `stays` takes nothing with it.
 */
export function goingTest(snapshot: Snapshot, stays: (uid: string) => boolean = () => false): GoingTest {
  const known = new Map<string, boolean>();
  const takesOthers = (object: KubeObject): boolean =>
    (isMarked(object) || !stays(object.uid)) && isGoing(object);

  function isCollected(object: KubeObject): boolean {
    return (
      object.owners.length > 0 &&
      object.owners.every((reference) => {
        const owner = snapshot.ownerOf(object, reference);
        if (typeof owner === 'object')
          return isCollectedWith(object, owner) && !orphansDependents(owner, false) && takesOthers(owner);
        const type = snapshot.type({ group: groupOf(reference.apiVersion), kind: reference.kind });
        return owner === 'gone' && type !== undefined && (object.namespace !== undefined || !type.namespaced);
      })
    );
  }

  function isGoing(object: KubeObject): boolean {
    if (object.gone ?? isMarked(object)) return true;
    if (!known.has(object.uid)) {
      known.set(object.uid, false);
      known.set(object.uid, containersOf(snapshot, object).some(takesOthers) || isCollected(object));
    }
    return known.get(object.uid)!;
  }
  return isGoing;
}

/** What a rule adds only in mid-run is its controller's to delete. */
export function leadsToGoing({ to, via }: Link, isGoing: GoingTest, { progress }: PlanRequest): boolean {
  return isGoing(to) && (via !== 'rule' || !progress || progress.planned.has(to.uid));
}
