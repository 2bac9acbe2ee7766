// What the journals and the copies on this machine say of each teardown. `--history` shows it, and a restore chooses by it.
import { createHash } from 'node:crypto';
import { basename, resolve } from 'node:path';
import { timeInName } from '../files/private-file.js';
import { compareText } from '../model/collections.js';
import type { UndoObstacle } from '../model/documents.js';
import { SafeDeleteError, usageError } from '../model/error.js';
import { some } from '../model/words.js';
import {
  beginnings,
  type Began,
  type Ended,
  type Journal,
  type JournalStore,
  type Stripped,
} from './journal.js';
import { isSameCluster, type BackupStore, type ClusterIdentity, type ListedBackup } from './manifest.js';

export interface Stores {
  readonly journals: JournalStore;
  readonly backups: BackupStore;
}

/** One command. */
export interface RecordedRun {
  readonly began: Began;
  readonly strips: readonly Stripped[];
  /** Absent where it was killed, or is still running. */
  readonly ended?: Ended;
  /** It is made up from a copy that no journal names. So its user, roots, counts, hazards and ending are unknown. */
  readonly isFromCopy?: true;
}

export interface Summary {
  readonly id: string;
  /** The oldest first. There is none only where it `isDamaged`. */
  readonly runs: readonly RecordedRun[];
  /** Absent where this machine has only restored it, or lifted its holds. */
  readonly lastTeardown?: RecordedRun;
  /** When that run began, or else the last of any kind. Only damage leaves this and the next two unknown. */
  readonly at?: string;
  readonly cluster?: ClusterIdentity;
  readonly title?: string;
  /** The latest directory that it was saved to, or else restored from. */
  readonly backup?: string;
  /** The numbers of the runs before its last that this machine has no record of. */
  readonly missingRuns: readonly number[];
  readonly isUndone: boolean;
  readonly isDamaged: boolean;
  /** Why it cannot be undone whole. Absent where it can. */
  readonly obstacle?: UndoObstacle;
}

/** A Lease counts the runs, and anybody can write any number there. */
const MOST_MISSING_RUNS = 100;

/** Of every cluster, the newest first by `at`. */
export async function listSummaries({ journals, backups }: Stores): Promise<Summary[]> {
  const byId = new Map((await journals.list()).map((journal) => [journal.id, journal]));
  const recorded = new Set([...byId.values()].flatMap(directoriesOf));
  const copies = new Map((await backups.listCopies(recorded)).map((copy) => [idOfBackup(copy), copy]));
  const summaries = [...new Set([...byId.keys(), ...copies.keys()])].map((id) =>
    summaryOf(byId.get(id) ?? { id, entries: [] }, copies.get(id), backups),
  );
  return (await Promise.all(summaries))
    .filter(({ runs, isDamaged }) => runs.length > 0 || isDamaged)
    .sort((a, b) => compareText(b.at ?? '', a.at ?? '') || compareText(b.id, a.id));
}

/** By its ID, or by a start of it that no other shares. */
export function findSummary(summaries: readonly Summary[], given: string): Summary {
  const found = summaries.filter(({ id }) => id.startsWith(given.toLowerCase()));
  if (found.length === 1) return found[0]!;
  if (found.length > 1) {
    const ids = found.map(({ id }) => id);
    throw usageError(`"${given}" starts several IDs: ${some(ids, 5)}`, 'Give more of the one that you mean.');
  }
  throw new SafeDeleteError(
    `The history has no teardown with the ID "${given}"`,
    ['It has only what this user ran on this machine. To list that: kubectl safe-delete --history'],
    'not-found',
  );
}

/** A backup by release 0.1.0 names no teardown, so its directory gives it an ID. */
export function idOfBackup({ directory, manifest }: ListedBackup): string {
  return manifest?.teardown ?? idOfDirectory(directory);
}

function idOfDirectory(directory: string): string {
  return createHash('sha256').update(resolve(directory)).digest('hex').slice(0, 12);
}

/** Those whose whole story the journal has. One that gave the journal its ID was written before it. */
function directoriesOf(journal: Journal): string[] {
  return beginnings(journal)
    .flatMap(({ operation, backup }) => (operation === 'teardown' && backup) || [])
    .filter((directory) => idOfDirectory(directory) !== journal.id);
}

async function summaryOf(
  journal: Journal,
  copy: ListedBackup | undefined,
  backups: BackupStore,
): Promise<Summary> {
  const recorded = runsOf(journal);
  const hasFirstRun = recorded.some((run) => isTeardown(run) && (run.began.number ?? 1) === 1);
  const runs = hasFirstRun ? recorded : [...(copy ? runOfCopy(copy) : []), ...recorded];
  const teardowns = runs.filter(isTeardown);
  const lastTeardown = teardowns.at(-1);
  const latest = (lastTeardown ?? runs.at(-1))?.began;
  // A restore to another cluster takes nothing back.
  const undoneAt = runs.findLastIndex(
    ({ began, ended }) => ended?.isUndone && latest && isSameCluster(began.cluster, latest.cluster),
  );
  const standing = runs.slice(undoneAt + 1).filter(isTeardown);
  const saving = (lastTeardown ? teardowns : runs).findLast(({ began }) => began.backup !== undefined);
  const summary = {
    id: journal.id,
    runs,
    lastTeardown,
    at: latest?.at ?? (copy && timeOfCopy(copy)),
    cluster: latest?.cluster,
    title: (standing[0]?.began ?? teardowns[0]?.began ?? latest)?.title,
    backup: saving?.began.backup ?? copy?.directory,
    missingRuns: missingRuns(teardowns),
    isUndone: undoneAt >= 0 && standing.length === 0,
    isDamaged: journal.isDamaged === true || (copy !== undefined && !copy.manifest),
  };
  return { ...summary, obstacle: await obstacleOf(summary, standing, backups) };
}

/** `standing` are the teardown's runs that no restore has taken back. */
async function obstacleOf(
  { isDamaged, runs, lastTeardown, isUndone, backup, missingRuns }: Summary,
  standing: readonly RecordedRun[],
  backups: BackupStore,
): Promise<UndoObstacle | undefined> {
  if (isDamaged) return 'damaged';
  if (runs.some(({ began }) => ['protect', 'unprotect'].includes(began.operation))) return 'protection';
  if (isUndone) return 'undone';
  if (!lastTeardown) return 'elsewhere';
  const saving = standing.filter(({ began }) => began.backup !== undefined);
  if (backup === undefined || saving.length === 0) return 'names-only';
  const absence = await backups.whyAbsent(backup);
  if (absence) return absence;
  if (missingRuns.length > 0) return 'partly-elsewhere';
  return saving.length < standing.length ? 'partly-names-only' : undefined;
}

function isTeardown({ began }: RecordedRun): boolean {
  return began.operation === 'teardown';
}

function runsOf({ entries }: Journal): RecordedRun[] {
  const runs: { began: Began; strips: Stripped[]; ended?: Ended }[] = [];
  for (const entry of entries) {
    const last = runs.findLast(({ ended }) => !ended);
    if (entry.type === 'began') runs.push({ began: entry, strips: [] });
    else if (entry.type === 'stripped') last?.strips.push(entry);
    else if (last) last.ended = entry;
  }
  return runs;
}

function missingRuns(teardowns: readonly RecordedRun[]): number[] {
  const numbers = new Set(teardowns.map(({ began }) => began.number ?? 1));
  const last = Math.max(0, ...numbers);
  const missing: number[] = [];
  for (let number = 1; number < last && missing.length < MOST_MISSING_RUNS; number++)
    if (!numbers.has(number)) missing.push(number);
  return missing;
}

function runOfCopy({ directory, manifest }: ListedBackup): RecordedRun[] {
  if (!manifest) return [];
  const { context, server, clusterUid, savedAt, title } = manifest;
  const began: Began = {
    type: 'began',
    at: new Date(savedAt).toISOString(),
    operation: 'teardown',
    cluster: { context, server, clusterUid },
    consent: 'prompt',
    title,
    roots: [],
    rootCount: 0,
    objectCount: 0,
    hazards: [],
    hazardCount: 0,
    backup: directory,
  };
  return [{ began, strips: [], isFromCopy: true }];
}

function timeOfCopy({ directory }: ListedBackup): string | undefined {
  const time = timeInName(basename(directory));
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}
