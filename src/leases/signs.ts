// What shows that an object is part of an unfinished teardown.
import { append, reachable } from '../model/collections.js';
import { HOLD, HOLD_NOTE, isHeld, isMarked, OWN_LABELS, type KubeObject } from '../model/object.js';
import { TEARDOWN_ID } from '../model/run.js';
import type { Snapshot } from '../model/snapshot.js';
import { containersOf } from '../plan/links.js';
import { fingerprint } from '../runs/tags.js';
import type { Lease } from './lease.js';

/** The IDs of the teardowns that have put a hold or a label on it, or have begun to uninstall its Helm record. */
export function idsOn({ ownFields = [], labels }: KubeObject): string[] {
  const isSign = (key: string): boolean =>
    key === HOLD || OWN_LABELS.includes(key) || (key === 'status' && labels.status === 'uninstalling');
  return ownFields.filter(({ key, by }) => isSign(key) && TEARDOWN_ID.test(by)).map(({ by }) => by);
}

/**
 * Gives a function that adds to `idsOn` the teardowns whose Leases name the object, or one of its owners, as a root.
 * For a terminating object, so do those that name it as a stray.
 */
export function signReader(leases: readonly Lease[]): (object: KubeObject) => string[] {
  if (leases.length === 0) return idsOn;
  const idsNaming = (list: 'roots' | 'strays'): Map<string, string[]> => {
    const ids = new Map<string, string[]>();
    for (const lease of leases)
      for (const one of [...lease[list].values()].flat()) append(ids, one, lease.id);
    return ids;
  };
  const [roots, strays] = [idsNaming('roots'), idsNaming('strays')];
  return (object) => [
    ...idsOn(object),
    ...[object, ...object.owners].flatMap(({ uid }) => roots.get(fingerprint(uid)) ?? []),
    ...((isMarked(object) && strays.get(fingerprint(object.uid))) || []),
  ];
}

/** Its owners, its Namespace and its CRD. */
export function parentsIn(snapshot: Snapshot, object: KubeObject): KubeObject[] {
  return [
    ...object.owners.flatMap(({ uid }) => snapshot.byUid(uid) ?? []),
    ...containersOf(snapshot, object),
  ];
}

/**
 * By a teardown's ID: the UIDs of those objects that have its sign, or have it above them. `ruledBy` has, by UID, the
 * objects that a rule makes one go with.
 */
export function objectsByTeardown(
  snapshot: Snapshot,
  objects: readonly KubeObject[],
  signsOn: (object: KubeObject) => string[],
  ruledBy?: ReadonlyMap<string, readonly KubeObject[]>,
): Map<string, Set<string>> {
  const children = new Map<string, string[]>();
  const signed = new Map<string, string[]>();
  const seen = new Map(objects.map((object) => [object.uid, object]));
  for (const object of seen.values()) {
    for (const id of signsOn(object)) append(signed, id, object.uid);
    for (const parent of [...parentsIn(snapshot, object), ...(ruledBy?.get(object.uid) ?? [])]) {
      append(children, parent.uid, object.uid);
      if (!seen.has(parent.uid)) seen.set(parent.uid, parent);
    }
  }
  return new Map([...signed].map(([id, uids]) => [id, reachable(uids, (uid) => children.get(uid) ?? [])]));
}

/** What the annotation of an earlier version says. Anybody can write one, so only words of the expected shape are taken. */
export function noteOn(object: KubeObject): { user?: string; at?: number; keeps: string[] } {
  const note = (isHeld(object) && object.annotations[HOLD_NOTE]) || '';
  const [, user, time = ''] = /^(?:Held|Being lifted) by (.+?) at (\d{4}-[\d-]+T[\d:]+Z)/.exec(note) ?? [];
  const keeps = [...note.matchAll(/ '?--keep=([^\s']+)/g)].map(([, pattern]) => pattern!);
  return { user, at: Date.parse(time) || undefined, keeps };
}
