// The kept objects that a teardown puts at risk. They lose their references, and an owner's finalizer may delete them.
import { asDetached, type DetachedObject } from './manifest.js';
import { append, reachable } from '../model/collections.js';
import { type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';

/** Those that a member owns, and what those own in turn. */
export function keptAtRisk({ members, kept }: Plan): KubeObject[] {
  if (kept.length === 0) return [];
  const below = new Map<string, KubeObject[]>();
  for (const { object } of kept) for (const { uid } of object.owners) append(below, uid, object);
  const going = [...members.map(({ object }) => object.uid), ...kept.flatMap(({ detachFrom }) => detachFrom)];
  const dependentsOf = (uid: string): KubeObject[] => below.get(uid) ?? [];
  return [...reachable(going.flatMap(dependentsOf), ({ uid }) => dependentsOf(uid))];
}

/** Adds the plan's to those that are known. Gives the same list where there is nothing to add. */
export function withDetached(known: readonly DetachedObject[], plan: Plan): readonly DetachedObject[] {
  const byUid = new Map(known.map((entry) => [entry.uid, entry]));
  let hasNews = false;
  for (const object of keptAtRisk(plan)) {
    const { uid, owners } = object;
    const before = byUid.get(uid)?.ownerReferences ?? [];
    const added = owners.filter((owner) => !before.some((one) => one.uid === owner.uid));
    if (added.length === 0) continue;
    hasNews = true;
    byUid.set(uid, asDetached({ ...object, owners: [...before, ...added] }));
  }
  return hasNews ? [...byUid.values()] : known;
}
