// Journals on disk. docs/history.md has their format.
import { randomBytes } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import pLimit from 'p-limit';
import { makePrivateDirectory } from '../files/private-file.js';
import { journalPath, lineOf } from './journal-file.js';
import type { JournalStore } from './journal.js';

/** The reader brings a validator, which a run that only writes can do without. */
const reader = (): Promise<typeof import('./journal-reader.js')> => import('./journal-reader.js');

/** Entries reach the disk in the order of the calls, and a long one is not split by another. */
const inTurn = pLimit(1);

export const journalStore: JournalStore = {
  newId: () => randomBytes(6).toString('hex'),
  now: () => new Date().toISOString(),
  add: (id, entry) => inTurn(() => append(journalPath(id, 'entries'), entry, true)),
  addNames: (id, entry) => inTurn(() => append(journalPath(id, 'names'), entry, false)),
  remove: (id) =>
    inTurn(async () => {
      for (const part of ['names', 'entries'] as const) await rm(journalPath(id, part), { force: true });
    }),
  read: async (id) => (await reader()).readJournal(id),
  readNames: async (id) => (await reader()).readNames(id),
  list: async () => (await reader()).listJournals(),
};

async function append(path: string, entry: object, syncs: boolean): Promise<void> {
  await makePrivateDirectory(dirname(path));
  const file = await open(path, 'a', 0o600);
  try {
    await file.appendFile(lineOf(entry));
    if (syncs) await file.sync();
  } finally {
    await file.close();
  }
}
