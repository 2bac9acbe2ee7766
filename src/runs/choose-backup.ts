// Which backup `--undo` and `--restore` take. Neither ever passes over a teardown to take an earlier one.
import type { UndoObstacle } from '../model/documents.js';
import { SafeDeleteError } from '../model/error.js';
import { timeText } from '../model/words.js';
import { refuseUndo } from '../verdict/stops.js';
import { findSummary, idOfBackup, listSummaries, type Stores, type Summary } from './history.js';
import {
  BACKUP_FILES,
  COPY_DAYS,
  isSameCluster,
  type Backup,
  type ClusterIdentity,
  type ListedBackup,
} from './manifest.js';

export interface Choice {
  /** The teardown's. */
  readonly id: string;
  readonly backup: Backup;
  readonly otherBackups: readonly ListedBackup[];
}

const START_OF_ID = /^[\da-f]{4,12}$/i;
const HISTORY = 'kubectl safe-delete --history';

/** Each follows the teardown's name. The other obstacles leave a part that can be restored. */
const NOTHING_SAVED: Partial<Record<UndoObstacle, string>> = {
  'names-only': 'saved nothing but names, since it had no terminal and no --backup, or had --no-backup',
  elsewhere: 'was run on another machine, or by another user of this one',
  expired: `is more than ${COPY_DAYS} days old, so its copy has been removed`,
  protection: 'only changed protection. --protect and --unprotect take each other back',
  gone: 'was saved to a directory that no longer holds its backup',
};

/** `given` is a path or an ID. Without it, this cluster's latest teardown that has not been undone is taken. */
export async function chooseBackup(
  stores: Stores,
  given: string | undefined,
  here: ClusterIdentity,
): Promise<Choice> {
  const { backups } = stores;
  const located = given === undefined ? undefined : await backups.locate(given);
  if (given !== undefined && (located !== undefined || !START_OF_ID.test(given))) {
    const backup = await backups.read(located ?? given);
    const others = await backups.list(given.endsWith(BACKUP_FILES.manifest) ? backup.directory : given);
    return { id: idOfBackup(backup), backup, otherBackups: without(others, backup.directory) };
  }

  const summaries = await listSummaries(stores);
  const summary = given === undefined ? latest(summaries, here) : findSummary(summaries, given);
  const name = `${given === undefined ? 'The last teardown' : 'That teardown'}, ${nameOf(summary)},`;
  const advice = [`To restore another, give its ID to --restore. To list them: ${HISTORY}`];
  const why = summary.obstacle && NOTHING_SAVED[summary.obstacle];
  if (why || summary.backup === undefined) {
    const moved =
      summary.obstacle === 'gone' ? [`If ${summary.backup} was moved, give --restore its new place.`] : [];
    refuseUndo(`${name} ${why ?? 'has no backup that its record names'}.`, [...moved, ...advice]);
  }
  const backup = await backups.read(summary.backup).catch((error: unknown) => {
    if (!(error instanceof SafeDeleteError)) throw error;
    throw new SafeDeleteError(error.message, [...error.suggestions, ...advice]);
  });
  if (idOfBackup(backup) !== summary.id)
    refuseUndo(`${name} was saved to ${summary.backup}, which now holds another teardown.`, advice);
  if (summary.isDamaged) {
    throw new SafeDeleteError(`${name} has a damaged record, so its backup may not be all of it`, [
      `Nothing was changed. To restore that backup all the same, give --restore its directory: ${summary.backup}`,
    ]);
  }
  const ids = new Map(summaries.map(({ id, backup: directory }) => [directory, id]));
  const copies = (await backups.list(here)).map((copy) => ({ ...copy, id: ids.get(copy.directory) }));
  return { id: summary.id, backup, otherBackups: without(copies, backup.directory) };
}

function latest(summaries: readonly Summary[], here: ClusterIdentity): Summary {
  const begun = summaries.filter(
    ({ cluster, runs, isDamaged, obstacle }) =>
      obstacle !== 'protection' &&
      (cluster ? isSameCluster(cluster, here) : isDamaged) &&
      (isDamaged || runs.some(({ began }) => began.operation !== 'restore')),
  );
  const found = begun.find(({ isUndone }) => !isUndone);
  if (found) return found;
  const place = here.context ? `context ${here.context}` : here.server;
  throw new SafeDeleteError(
    begun.length > 0
      ? `There is no copy left to restore for ${place}: every teardown has been undone`
      : `There is no copy to restore for ${place}`,
    [
      `A run at a terminal saves one, for ${COPY_DAYS} days, on that machine. To list the teardowns: ${HISTORY}`,
      'For what --backup DIR saved on another machine, use --restore DIR.',
    ],
  );
}

function nameOf({ id, title, at }: Summary): string {
  return `${id}${title ? ` of ${title}` : ''}${at ? ` at ${timeText(at)}` : ''}`;
}

function without(listed: readonly ListedBackup[], directory: string): ListedBackup[] {
  return listed.filter((other) => other.directory !== directory);
}
