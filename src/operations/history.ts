// `--history`: what this machine has recorded. It never connects to a cluster.
import { uniqueBy } from '../model/collections.js';
import type { HistoryMember } from '../model/documents.js';
import { EXIT } from '../model/error.js';
import { findSummary, listSummaries } from '../runs/history.js';
import type { NamesEntry } from '../runs/journal.js';
import { historyReport, teardownReport } from '../ui/history-reports.js';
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
  const chosen = id === undefined ? undefined : findSummary(all, id);
  const report = chosen
    ? teardownReport(chosen, membersOf(await host.journals.readNames(chosen.id)))
    : historyReport(all, context);
  return { report, finish: () => EXIT.ok };
}

function membersOf(entries: readonly NamesEntry[]): HistoryMember[] {
  const deleted = new Set(entries.flatMap((entry) => ('deleted' in entry ? entry.deleted : [])));
  const members = entries.flatMap((entry) => ('members' in entry ? entry.members : []));
  // An aggregated API may give its objects no UID, or one that another has.
  return uniqueBy(members, ({ kind, namespace, name, uid }) => `${kind} ${namespace} ${name} ${uid}`).map(
    (member) => ({ ...member, deleted: deleted.has(member.uid) }),
  );
}
