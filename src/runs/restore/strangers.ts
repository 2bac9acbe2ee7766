// A terminating owner may have dependents that are not in the backup: they could not be read, or came later. Lifting
// its hold would have the garbage collector delete them for good.
import { hasOwnFinalizer } from '../../model/body.js';
import { asDetached, type DetachedObject } from '../manifest.js';
import { uniqueBy } from '../../model/collections.js';
import { isMarked, secondsAfterMark, type KubeObject } from '../../model/object.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Assessment } from './assessment.js';

export type Look = <T>(question: (snapshot: Snapshot) => T) => Promise<T>;

/** It scans the cluster, but only if an owner that is to be restored is still terminating. */
export async function findStrangers(now: Assessment, look: Look): Promise<DetachedObject[]> {
  const { contents, seen, doomed } = now;
  const owners = [...doomed].filter((saved) => now.isWanted(saved) && seen.live(saved)?.uid === saved.uid);
  if (owners.length === 0) return [];
  const found = await look((snapshot) =>
    owners.flatMap((saved) => {
      const owner = seen.live(saved)!;
      const hadFinalizer = hasOwnFinalizer(saved.body);
      // What its finalizer has made belongs to the teardown.
      return snapshot
        .dependentsOf(owner)
        .filter((object) => !(hadFinalizer && secondsAfterMark(object, owner) >= 0));
    }),
  );
  const isStranger = (object: KubeObject): boolean =>
    !isMarked(object) &&
    !contents.named(`${object.type.group}/${object.type.kind}`, object.namespace, object.name);
  return uniqueBy(found.filter(isStranger), ({ uid }) => uid).map(asDetached);
}
