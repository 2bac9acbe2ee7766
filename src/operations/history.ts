// `--history`: what this machine has recorded. It never connects to a cluster.
import { uniqueBy } from '../model/collections.js';
import type { HistoryMember } from '../model/documents.js';
import { EXIT } from '../model/error.js';
import { findSummary, listSummaries, type Summary } from '../runs/history.js';
import type { NamesEntry } from '../runs/journal.js';
import { historyReport, teardownReport } from '../ui/history-reports.js';
import type { Report } from '../ui/report.js';
import type { Host, Inspection } from './operation.js';

export interface HistoryRequest {
  readonly operation: 'history';
  /** An ID, or a start of one: that teardown is shown in full. */
  readonly id?: string;
  /** It narrows the list to what had a run in this context. */
  readonly context?: string;
}

export async function prepareHistory({ id, context }: HistoryRequest, host: Host): Promise<Inspection> {
  const all = await listSummaries(host);
  const report = id === undefined ? historyReport(all, context) : await inFull(findSummary(all, id), host);
  return { report, finish: () => EXIT.ok };
}

async function inFull(summary: Summary, { journals }: Host): Promise<Report> {
  const { entries, isDamaged = false } = await journals.readNames(summary.id);
  return teardownReport(summary, membersOf(entries), isDamaged);
}

function membersOf(entries: readonly NamesEntry[]): HistoryMember[] {
  const deleted = new Set(entries.flatMap((entry) => ('deleted' in entry ? entry.deleted : [])));
  const members = entries.flatMap((entry) => ('members' in entry ? entry.members : []));
  // An aggregated API may give its objects no UID, or one that another has.
  return uniqueBy(members, ({ kind, namespace, name, uid }) => `${kind} ${namespace} ${name} ${uid}`).map(
    ({ apiVersion, kind, namespace, name, uid }) => ({
      apiVersion,
      kind,
      namespace,
      name,
      uid,
      deleted: deleted.has(uid),
    }),
  );
}
