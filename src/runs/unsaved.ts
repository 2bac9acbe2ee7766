// The parts of a teardown that happened after its backup was last written: in a later run here, or on another machine.
import type { Cluster } from '../cluster/cluster.js';
import { createLookup } from '../cluster/lookup.js';
import { groupOf, isMarked, objectName, typeByKind } from '../model/object.js';
import { someOf, timeText } from '../model/words.js';
import { beginnings, type JournalStore } from './journal.js';
import { deletedMembers, leftByLastRun, type Left } from './left-by-run.js';
import type { Backup, SavedName } from './manifest.js';

/** How many runs a teardown has had, by its Lease. It has `ended` if that has gone. Without a Lease nobody knows. */
export type RunCount = number | 'ended' | undefined;

const LOST = 'What it deleted may be missing here, or older than it was then';

/** A sentence for each part. */
export async function unsavedSince(
  cluster: Cluster,
  journals: JournalStore,
  { manifest, objects }: Backup,
  runCount: RunCount,
): Promise<string[]> {
  if (!manifest) return [];
  const { teardown, run, savedAt, unfinished, madeByFinalizers, missing } = manifest;
  const journal = teardown === undefined ? undefined : await journals.read(teardown);
  const later = beginnings(journal).filter(({ at }) => at > (run?.beganAt ?? savedAt));
  const [next] = later.filter(({ operation }) => operation === 'teardown');
  if (next) {
    const where = next.backup === undefined ? 'saved only names' : `is in ${next.backup}`;
    return [`the run by ${next.user ?? 'an unknown user'} at ${timeText(next.at)}, which ${where}. ${LOST}`];
  }
  // A restore has settled this, and has wiped out the signs.
  if (!teardown || !run || later.some(({ operation }) => operation === 'restore')) return [];

  const isReleasedHere = later.length > 0;
  const isCounted = runCount === 'ended' ? !isReleasedHere : (runCount ?? 0) > run.number;
  const noted = await journals.readNames(teardown);
  const left = leftByLastRun(noted.entries).filter(({ member }) => !madeByFinalizers.includes(member.uid));
  const names = await goneOf(cluster, left);
  const which = names.length > 0 ? `: ${someOf(names, 60)}` : '';
  const since = `after the run of ${timeText(run.beganAt)} stopped`;
  if (unfinished && run.lease && isCounted)
    return [`the part that was carried on elsewhere ${since}${which}. ${LOST}`];
  if (unfinished && noted.isDamaged) return [`whatever was deleted ${since}: its list of members is damaged`];
  if (names.length > 0) return [`the last state of what something else deleted ${since}${which}`];

  // Without a Lease, two runs can be going at once, each with a backup of its own.
  const runs = beginnings(journal).filter(({ operation }) => operation === 'teardown');
  if (runs.length < 2 || runs.every(({ lease }) => lease)) return [];
  const endings = journal!.entries.filter(({ type, at }) => type === 'ended' && at > run.beganAt).length;
  if (endings > 1 + later.length) return [`the run that went on here at the same time. ${LOST}`];
  const saved = new Set(
    objects.map(({ outline }) => nameOf({ kind: outline.kind as string, ...(outline.metadata as object) })),
  );
  const others = deletedMembers(noted.entries).filter(
    (one) => !saved.has(nameOf(one)) && !madeByFinalizers.includes(one.uid),
  );
  const lacking = others.map(({ kind, name }) => `${kind}/${name}`);
  return lacking.length > 0 && missing.length === 0
    ? [`${someOf(lacking, 60)}, which another run deleted at the same time`]
    : [];
}

/** For a run that carries on, and has no backup to build on. */
export async function unsavedBefore(journals: JournalStore, id: string, number: number): Promise<string[]> {
  const earlier = beginnings(await journals.read(id)).findLast(({ operation }) => operation === 'teardown');
  if (!earlier) return number > 1 ? ['whatever was deleted before this machine carried the teardown on'] : [];
  const why = earlier.backup === undefined ? 'it saved only names' : `${earlier.backup} cannot be read`;
  return [
    `whatever the run by ${earlier.user ?? 'an unknown user'} at ${timeText(earlier.at)} deleted: ${why}`,
  ];
}

async function goneOf({ client, discovery }: Cluster, left: readonly Left[]): Promise<string[]> {
  const members = left.map(({ member, as }) => {
    const type = typeByKind(discovery.types, { group: groupOf(member.apiVersion), kind: member.kind });
    return { member, as, ref: type && { type, namespace: member.namespace, name: member.name } };
  });
  const lookUp = createLookup(
    members.flatMap(({ ref }) => ref ?? []),
    client,
  );
  const gone = members.map(async ({ member, as, ref }) => {
    const object = ref && (await lookUp(ref));
    if (object?.uid === member.uid && (as === 'held' || !isMarked(object))) return [];
    return [ref ? objectName(ref) : `${member.kind}/${member.name}`];
  });
  return (await Promise.all(gone)).flat();
}

function nameOf({ kind, namespace, name }: Partial<SavedName>): string {
  return `${kind} ${namespace} ${name}`;
}
