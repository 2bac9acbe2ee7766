// What the writer and the reader of a journal's files agree on.
import { join } from 'node:path';
import { stateDirectory } from '../files/private-file.js';
import { jsonText } from '../model/safe-text.js';
import { TEARDOWN_ID } from '../model/run.js';

export const JOURNAL_FORMAT = 1;

/** Every line starts so, and nothing inside one does. So a reader finds the entry that follows one which was cut short. */
export const LINE_START = '{"journal":';

export const SUFFIXES = { entries: '.jsonl', names: '.names.jsonl' } as const;

export function historyDirectory(): string {
  return join(stateDirectory(), '@history');
}

/** An ID may have been read from a cluster, where anybody can write one. */
export function journalPath(id: string, part: keyof typeof SUFFIXES): string {
  if (!TEARDOWN_ID.test(id)) throw new Error(`"${id}" is not the ID of a teardown`);
  return join(historyDirectory(), id + SUFFIXES[part]);
}

export function lineOf(entry: object): string {
  return `${jsonText({ journal: JOURNAL_FORMAT, ...entry })}\n`;
}
