// What `--history` prints. schemas/history.schema.json publishes the document, and the text is made from it.
import { compareText } from '../model/collections.js';
import {
  API_VERSION,
  type HistoryDocument,
  type HistoryEntry,
  type HistoryMember,
  type HistoryRun,
} from '../model/documents.js';
import type { RecordedRun, Summary } from '../runs/history.js';
import { emptyLines, fullLines, listLines } from './history-text.js';
import type { Report } from './report.js';

/** The latest to have had a run of any kind comes first, so a restore brings its teardown to the top. */
export function historyReport(all: readonly Summary[], context: string | undefined): Report {
  const latest = ({ runs, at = '' }: Summary): string => runs.at(-1)?.began.at ?? at;
  const contextsOf = ({ runs }: Summary): string[] => runs.map(({ began }) => began.cluster.context);
  // One that is too damaged to name its context may be of this one.
  const entries = all
    .filter((one) => context === undefined || one.runs.length === 0 || contextsOf(one).includes(context))
    .sort((a, b) => compareText(latest(b), latest(a)))
    .map(entryFields);
  return reportOf(entries, (style) =>
    entries.length > 0 ? listLines(entries, style) : emptyLines(context, all.flatMap(contextsOf), style),
  );
}

export function teardownReport(
  summary: Summary,
  members: readonly HistoryMember[],
  areDamaged: boolean,
): Report {
  const entry = { ...entryFields(summary), members };
  const isUnended = summary.runs.some(
    ({ began, ended, isFromCopy }) => began.operation === 'teardown' && !ended && !isFromCopy,
  );
  const warnings = [
    ...(areDamaged ? ['The list of members is damaged. What could not be read is left out'] : []),
    ...(isUnended
      ? [
          'A run notes what it deleted when it ends, and one has not. More may have been deleted than is shown',
        ]
      : []),
  ];
  return reportOf([entry], (style) => fullLines(entry, warnings, style), warnings);
}

function reportOf(
  teardowns: readonly HistoryEntry[],
  lines: Report['lines'],
  more: readonly string[] = [],
): Report {
  const warnings = teardowns
    .filter(({ whyNoUndo }) => whyNoUndo === 'damaged')
    .map(({ id }) => `The record of ${id} is damaged. What could not be read is left out`)
    .concat(more);
  const document: HistoryDocument = { apiVersion: API_VERSION, kind: 'History', teardowns, warnings };
  return { type: 'history', value: document, lines, document: () => document };
}

function entryFields({ id, title, cluster, backup, obstacle, missingRuns, runs }: Summary): HistoryEntry {
  return {
    id,
    title,
    ...cluster,
    backup,
    canUndo: obstacle === undefined,
    whyNoUndo: obstacle,
    missingRuns,
    runs: runs.map(runFields),
  };
}

function runFields({ began, strips, ended, isFromCopy }: RecordedRun): HistoryRun {
  const { operation, at, cluster, backup, number, user, reason, consent } = began;
  const known = { operation, startedAt: at, ...cluster, backup };
  if (isFromCopy) return { ...known, fromCopy: true };
  const { roots, rootCount, objectCount, hazards, hazardCount } = began;
  return {
    ...known,
    number,
    user,
    reason,
    consent,
    roots,
    rootCount,
    objectCount,
    hazards,
    hazardCount,
    strips: strips.map(({ at: time, object, finalizer }) => ({ time, object, finalizer })),
    endedAt: ended?.at,
    ending: ended?.ending,
    exitCode: ended?.exitCode,
    doneCount: ended?.doneCount,
  };
}
