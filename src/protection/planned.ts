// The protections that a teardown meets, and the writes that lift them. Pure.
import { groupBy, uniqueBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import { isAnnotated, isMarked, PROTECT, type KubeObject } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ProtectionWrite } from './changes.js';
import type { PlannedProtection, Protected, Protection, ProtectionRecord, SavedProtection } from './model.js';
import { annotatedProtection, mayBeCopy, protectedObject } from './protections.js';
import { placeOf, recordIn, recordsIn } from './record.js';

/** With `orphan`, an owner's delete takes nothing along. */
export function protectionsAmong(
  snapshot: Snapshot,
  members: readonly KubeObject[],
  orphan = false,
): PlannedProtection[] {
  const byUid = new Map(members.map((object) => [object.uid, object]));
  const namedBy = ({ protects, guards }: ProtectionRecord): string[] => [protects.uid, ...guards];
  // A record counts only for its own place, so that nobody can guard what they have no say over.
  const membersOf = (record: ProtectionRecord): KubeObject[] =>
    namedBy(record)
      .flatMap((uid) => byUid.get(uid) ?? [])
      .filter((object) => placeOf(object) === record.account.namespace);
  const records = [...new Set(members.map(placeOf))]
    .flatMap((place) => recordsIn(snapshot, place))
    .filter((record) => byUid.has(record.account.uid) || membersOf(record).length > 0);
  const recordsOf = groupBy(records, ({ protects }) => protects.uid);
  const all: Protection[] = [...members.flatMap((object) => annotatedProtection(object) ?? []), ...records];

  return uniqueBy(all, ({ protects }) => protects.uid).map(({ tag, protects, reason }) => {
    const own = recordsOf.get(protects.uid) ?? [];
    const member = byUid.get(protects.uid);
    const found = member ?? (snapshot.hasGone(protects.uid) ? 'gone' : protectedObject(snapshot, protects));
    const isGone = found === 'gone' || (typeof found === 'object' && isMarked(found));
    const takers = own.flatMap((record) =>
      membersOf(record).filter(({ uid }) => !orphan || !record.owners.includes(uid)),
    );
    return {
      tag,
      protects,
      reason: reason ?? own[0]?.reason,
      fate: isGone ? 'gone' : member ? 'goes' : 'stays',
      object: snapshot.byUid(protects.uid),
      guarded: [...new Set([...(member ? [member] : []), ...takers])].filter((one) => !isMarked(one)),
      records: own,
    };
  });
}

/**
 * What it still takes for the policy to admit the delete of one guarded member. The annotation gets another value, and
 * is not removed. So after a kill this tool still guards the object, and its backup shows that it was protected.
 */
export function liftingWrites(
  { protects, records }: PlannedProtection,
  { uid }: KubeObject,
  current: (uid: string) => KubeObject | undefined,
): ProtectionWrite[] {
  const object = current(uid);
  if (!object || isMarked(object)) return [];
  const writes = records
    .flatMap(({ account }) => current(account.uid) ?? [])
    .filter((account) => recordIn(account)?.guards.includes(uid))
    .map((account): ProtectionWrite => ({ kind: 'narrow', object: account, uids: [uid] }));
  const isOwn = uid === protects.uid && isAnnotated(object, PROTECT) && !mayBeCopy(object);
  return isOwn ? [...writes, { kind: 'lift', object }] : writes;
}

export function savedProtection({ protects, reason, records }: PlannedProtection): SavedProtection {
  const places = records.flatMap(({ account, places }) => [account.namespace!, ...places]);
  return { ...protects, reason, places: [...new Set(places)] };
}

export function commandFor(
  cluster: ClusterInfo,
  flag: '--protect' | '--unprotect',
  { type, namespace, name }: Protected,
): string {
  return kubectl(cluster, namespace, 'safe-delete', flag, `${type}/${name}`);
}
