// `--protect` and `--unprotect`.
import { join } from 'node:path';
import type { Cluster } from '../cluster/cluster.js';
import { whenAborted } from '../model/clock.js';
import { uniqueBy } from '../model/collections.js';
import type { EndingName } from '../model/documents.js';
import { EXIT, messageOf } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import { isMarked } from '../model/object.js';
import type { DryRun, RootOptions } from '../model/options.js';
import type { Acceptance } from '../model/plan.js';
import { planProtect, planUnprotect, type ProtectionEntry, type ProtectionPlan } from '../protection/plan.js';
import { recordIn, tagOf } from '../protection/record.js';
import { namedProtections } from '../protection/roots.js';
import { sendWrite } from '../protection/write.js';
import { RunJournal } from '../runs/run-journal.js';
import { notFoundError } from '../targets/not-found.js';
import { protectionPlanReport, protectionResultReport, titleOf } from '../ui/protection-reports.js';
import { weigh } from '../verdict/verdict.js';
import { exitCodeOf, type Host, type Outcome, type Prepared } from './operation.js';
import { findRoots } from './roots.js';

export interface ProtectRequest extends RootOptions {
  readonly operation: 'protect' | 'unprotect';
  readonly reason?: string;
  readonly acceptance: Acceptance;
  readonly dryRun?: DryRun;
}

export async function prepareProtection(request: ProtectRequest, host: Host): Promise<Prepared> {
  const { operation, acceptance } = request;
  const cluster = await host.connect();
  const plan = weigh(await readAndPlan(request, host, cluster), acceptance);
  const due = plan.entries.filter(({ writes }) => writes.length > 0);
  const report = protectionPlanReport(plan);
  const proposal = { findings: plan, acceptance, hasWork: due.length > 0, verb: `${operation}ed` };
  if (request.dryRun) return { report, proposal, finish: () => EXIT.ok };

  const journal = new RunJournal(cluster, host, request);
  const done = new Set<ProtectionEntry>();
  const failures = new Map<ProtectionEntry, string>();
  const outcomeOf = async (ending: EndingName): Promise<Outcome> => {
    const exitCode = exitCodeOf(ending, ending === 'verified');
    const record = await journal.end({ ending, exitCode, doneCount: done.size });
    const result = { plan, ending, done, failures, record, carryOn: host.rerun() };
    return { report: protectionResultReport(result), exitCode };
  };
  return {
    report,
    proposal,
    announce: () => report,
    recheck() {},
    async apply(stop) {
      if (due.length === 0) return outcomeOf('verified');
      const id = host.journals.newId();
      cluster.client.actFor(id);
      const roots = due.flatMap(({ ref }) => ref ?? []);
      await journal.begin({
        id,
        operation,
        title: titleOf(due),
        roots,
        objectCount: due.length,
        hazards: [],
      });
      whenAborted(stop, () => cluster.client.abortPending());
      const send = async (entry: ProtectionEntry): Promise<void> => {
        for (const write of entry.writes) {
          stop.throwIfAborted();
          await sendWrite(cluster, write);
        }
        done.add(entry);
      };
      await Promise.all(
        due.map((entry) =>
          send(entry).catch((error: unknown) => stop.aborted || failures.set(entry, messageOf(error))),
        ),
      );
      if (done.size === due.length) return outcomeOf('verified');
      return outcomeOf(stop.aborted ? (stop.reason as StopSignal) : 'failed');
    },
    abandon: outcomeOf,
  };
}

async function readAndPlan(request: ProtectRequest, host: Host, cluster: Cluster): Promise<ProtectionPlan> {
  const { targets, manager } = await findRoots(cluster, host, { ...request, purpose: 'lift' });
  const { found, missing, selections } = targets;
  const named =
    request.operation === 'unprotect' &&
    (await cluster.look((snapshot) => namedProtections(snapshot, targets)));
  const tags = new Set((named || []).map(({ tag }) => tag));
  const recorded = new Set(missing.filter((root) => tags.has(tagOf(root))).map(({ given }) => given));
  const unknown = missing.filter(({ given }) => !recorded.has(given));
  // What a release lists is no typo, and a failed install lacks some of its objects.
  if (unknown.length > 0 && !manager && !request.ignoreNotFound)
    throw await notFoundError(unknown, cluster.client);
  if (named) return planUnprotect(cluster, named, request);

  const selected = selections.flatMap(({ objects }) => objects).filter((object) => !isMarked(object));
  const roots = uniqueBy([...found, ...selected], ({ uid }) => uid).filter((object) => !recordIn(object));
  // A denial cannot have a line break.
  const reason = request.reason?.replace(/\s+/g, ' ').trim() || undefined;
  const policyFile = join(host.installedIn, 'deploy', 'protection.yaml');
  return planProtect(cluster, roots, { ...request, reason, policyFile });
}
