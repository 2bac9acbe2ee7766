// Reads journals. The reads are synchronous, which for a thousand small files is several times as fast.
import { readdirSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { toSource, unreadable } from '../files/text.js';
import { STOP_SIGNALS } from '../model/event.js';
import { HAZARD_TYPES } from '../model/plan.js';
import { TEARDOWN_ID } from '../model/run.js';
import { historyDirectory, JOURNAL_FORMAT, journalPath, LINE_START, SUFFIXES } from './journal-file.js';
import type { Entry, Journal, Names, NamesEntry } from './journal.js';

interface Lines<T> {
  readonly entries: T[];
  readonly isDamaged?: true;
}

const text = z.string();
const count = z.int().min(0);
const at = z.iso.datetime();
const flag = z.boolean().optional();
const uids = z.array(text);
const savedName = z.object({ apiVersion: text, kind: text, namespace: text.optional(), name: text });

const entrySchema: z.ZodType<Entry> = z.discriminatedUnion('type', [
  z.looseObject({
    type: z.literal('began'),
    at,
    operation: z.enum(['teardown', 'release', 'restore', 'protect', 'unprotect']),
    user: text.optional(),
    cluster: z.object({ context: text, server: text, clusterUid: text.optional() }),
    reason: text.optional(),
    consent: z.enum(['prompt', 'yes']),
    title: text,
    roots: z.array(savedName),
    rootCount: count,
    objectCount: count,
    hazards: z.array(z.object({ type: z.enum(HAZARD_TYPES), message: text })),
    hazardCount: count,
    number: count.optional(),
    lease: z.object({ namespace: text, name: text }).optional(),
    backup: text.optional(),
  }),
  z.looseObject({ type: z.literal('stripped'), at, object: savedName, finalizer: text }),
  z.looseObject({
    type: z.literal('ended'),
    at,
    ending: z.enum(['verified', 'accepted', 'released', 'timeout', 'stopped', 'failed', ...STOP_SIGNALS]),
    exitCode: count,
    doneCount: count,
    isUndone: z.boolean().optional(),
  }),
]);

const namesSchema: z.ZodType<NamesEntry> = z.union([
  z.looseObject({
    members: z.array(
      savedName.extend({
        uid: text,
        isLeftToCluster: flag,
        goesWith: uids.optional(),
        takesOthers: flag,
        isHeld: flag,
      }),
    ),
  }),
  z.looseObject({ deleting: uids }),
  z.looseObject({ lifting: uids }),
  z.looseObject({ deleted: uids, lifted: uids }),
]);

export function readJournal(id: string): Journal | undefined {
  const found = readEntries(journalPath(id, 'entries'), entrySchema);
  return found && { id, ...found };
}

export function readNames(id: string): Names {
  return readEntries(journalPath(id, 'names'), namesSchema) ?? { entries: [] };
}

export function listJournals(): Journal[] {
  return namesIn(historyDirectory()).flatMap((name) => {
    const id = name.slice(0, -SUFFIXES.entries.length);
    return (name.endsWith(SUFFIXES.entries) && TEARDOWN_ID.test(id) && readJournal(id)) || [];
  });
}

function readEntries<T>(path: string, schema: z.ZodType<T>): Lines<T> | undefined {
  try {
    return parseEntries(toSource(readFileSync(path), path).text, schema);
  } catch (error) {
    return isAbsent(error) ? undefined : { entries: [], isDamaged: true };
  }
}

function parseEntries<T>(content: string, schema: z.ZodType<T>): Lines<T> {
  const entries: T[] = [];
  let isDamaged = false;
  for (const line of linesOf(content)) {
    try {
      const { journal, ...entry } = JSON.parse(line) as { journal?: unknown };
      if (journal === JOURNAL_FORMAT) entries.push(schema.parse(entry));
      else isDamaged = true;
    } catch (error) {
      const wasCutShort = error instanceof SyntaxError && line.startsWith('{') && !line.endsWith('\n');
      isDamaged ||= !wasCutShort;
    }
  }
  return { entries, ...(isDamaged && { isDamaged }) };
}

/** Each keeps its line end. One that a kill cut short has none, and the next addition follows it directly. */
function linesOf(content: string): string[] {
  return content
    .split(LINE_START)
    .flatMap((part, index) => (index === 0 ? part : LINE_START + part).match(/[^\n]+\n?/g) ?? [])
    .filter((line) => line.trim() !== '');
}

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (isAbsent(error)) return [];
    throw unreadable(directory, error);
  }
}

function isAbsent(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
}
