// A terminating owner may have dependents that are not in the backup: they could not be read, or came later. Lifting
// its hold would have the garbage collector delete them for good.
import { isMadeByFinalizer } from '../made-by-finalizer.js';
import { asDetached, type DetachedObject } from '../manifest.js';
import { uniqueBy } from '../../model/collections.js';
import { isMarked, type KubeObject } from '../../model/object.js';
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
      return snapshot
        .dependentsOf(owner)
        .filter((object) => !isMadeByFinalizer(object, { saved: saved.outline, seen: owner }, true));
    }),
  );
  const isStranger = (object: KubeObject): boolean =>
    !isMarked(object) &&
    !contents.named(`${object.type.group}/${object.type.kind}`, object.namespace, object.name);
  return uniqueBy(found.filter(isStranger), ({ uid }) => uid).map(asDetached);
}
