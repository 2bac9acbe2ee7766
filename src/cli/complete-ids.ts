import { printable } from '../model/safe-text.js';
import { backupStore } from '../runs/backup-store.js';
import { listSummaries } from '../runs/history.js';
import { journalStore } from '../runs/journal-store.js';

/** Each with its title, which the shell shows beside it. `--restore` is offered those that can be undone. */
export async function teardownIds(flag: 'history' | 'restore', start: string): Promise<string[]> {
  return (await listSummaries({ journals: journalStore, backups: backupStore }))
    .filter(({ id, obstacle }) => id.startsWith(start) && (flag === 'history' || !obstacle))
    .map(({ id, title = '' }) => `${id}\t${printable(title)}`);
}
