// What the runs on this machine left in a state that only another run, or a person, would change.
import { append, reachable, uniqueBy } from '../model/collections.js';
import type { NamedObject, NamesEntry } from './journal.js';

export interface Left {
  readonly member: NamedObject;
  /** One that is `held` stays for as long as nobody lifts its hold. */
  readonly as: 'unmarked' | 'held';
}

/** A killed run may have sent each write that it had noted. One that ended says what came of them. */
export function leftByLastRun(names: readonly NamesEntry[]): Left[] {
  const members = new Map<string, NamedObject>();
  const done = { deleted: new Set<string>(), lifted: new Set<string>() };
  const noted = { deleting: new Set<string>(), lifting: new Set<string>() };
  const addAll = (set: Set<string>, uids: readonly string[]): void => uids.forEach((uid) => set.add(uid));
  for (const entry of names) {
    if ('deleting' in entry) addAll(noted.deleting, entry.deleting);
    else if ('lifting' in entry) addAll(noted.lifting, entry.lifting);
    else if ('members' in entry) {
      for (const member of entry.members) {
        members.set(member.uid, member);
        for (const set of [done.deleted, done.lifted, noted.deleting, noted.lifting]) set.delete(member.uid);
      }
    } else {
      addAll(done.deleted, entry.deleted);
      addAll(done.lifted, entry.lifted);
      for (const uid of entry.lifted) noted.deleting.delete(uid);
    }
  }

  const isDeleted = ({ uid, isLeftToCluster }: NamedObject): boolean =>
    isLeftToCluster === true || done.deleted.has(uid) || noted.deleting.has(uid);
  const isLifted = ({ uid }: NamedObject): boolean => done.lifted.has(uid) || noted.lifting.has(uid);
  const below = new Map<string, string[]>();
  for (const { uid, goesWith = [] } of members.values())
    for (const owner of goesWith) append(below, owner, uid);
  const dependentsOf = (uid: string): string[] => below.get(uid) ?? [];
  const loose = [...members.values()].filter((one) => isDeleted(one) && (one.takesOthers ?? isLifted(one)));
  const mayFollow = reachable(
    loose.flatMap(({ uid }) => dependentsOf(uid)),
    dependentsOf,
  );
  return [...members.values()].flatMap((member): Left[] => {
    if (!isDeleted(member) && !mayFollow.has(member.uid)) return [{ member, as: 'unmarked' }];
    return member.isHeld && !isLifted(member) ? [{ member, as: 'held' }] : [];
  });
}

/** The members whose deletes a run that saves objects has noted. */
export function deletedMembers(names: readonly NamesEntry[]): NamedObject[] {
  const deleting = new Set(names.flatMap((entry) => ('deleting' in entry ? entry.deleting : [])));
  const members = names.flatMap((entry) => ('members' in entry ? entry.members : []));
  return uniqueBy(members, ({ uid }) => uid).filter(
    ({ uid, isLeftToCluster }) => deleting.has(uid) && !isLeftToCluster,
  );
}
