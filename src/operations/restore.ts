// `--undo` and `--restore`: brings back what a backup has.
import { resolve } from 'node:path';
import type { Cluster } from '../cluster/cluster.js';
import { identifyCluster } from '../cluster/identity.js';
import { whenAborted } from '../model/clock.js';
import { EXIT, withCode } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import type { DryRun, RunOptions } from '../model/options.js';
import type { Acceptance, Gap } from '../model/plan.js';
import { readLease } from '../leases/reader.js';
import { endUndone, refuseWhileRunning, undoneBy, type Undone } from '../leases/undo.js';
import { putBack } from '../protection/put-back.js';
import { chooseBackup } from '../runs/choose-backup.js';
import { isSameCluster, type Backup } from '../runs/manifest.js';
import { RunJournal } from '../runs/run-journal.js';
import { unsavedSince } from '../runs/unsaved.js';
import {
  hasWork,
  isExact,
  isFinished,
  isToDo,
  type RestoreEvent,
  type RestoreResult,
} from '../runs/restore/model.js';
import { planRestore, type PlannedRestore } from '../runs/restore/plan.js';
import { RestoreRun } from '../runs/restore/run.js';
import type { Display } from '../ui/report.js';
import { restoreFeed, restorePlanReport, restoreResultReport } from '../ui/restore-reports.js';
import { refuseOtherCluster, type Proposal } from '../verdict/stops.js';
import { combine, weigh } from '../verdict/verdict.js';
import { exitCodeOf, type Host, type Outcome, type Prepared } from './operation.js';

export interface RestoreRequest {
  readonly operation: 'restore';
  readonly reason?: string;
  /** A backup's path, or a teardown's ID. Without one, it is the latest teardown that has not been undone. */
  readonly directory?: string;
  readonly otherCluster: boolean;
  readonly acceptance: Acceptance;
  readonly dryRun?: DryRun;
  readonly skipRefused: boolean;
  readonly run: Pick<RunOptions, 'timeoutMs' | 'idleTimeoutMs' | 'stallAfterMs'>;
}

/** A backup without `backup.info` names no cluster. */
const UNKNOWN_CLUSTER: Gap = {
  code: 'unknown-cluster',
  message: 'This backup does not say which cluster it is from. Check the context above',
  fix: 'If this is the cluster to restore it to, add --other-cluster.',
};

export async function prepareRestore(request: RestoreRequest, host: Host): Promise<Prepared> {
  const cluster = await host.connect();
  const { id, isFromHere, unfinished, planned } = await readAndPlan(request, host, cluster);
  const { plan } = planned;
  const report = restorePlanReport(plan);
  const proposal = proposalOf(request, host, planned);
  if (request.dryRun) return { report, proposal, finish: () => (isExact(plan) ? EXIT.ok : EXIT.incomplete) };

  let display: Display<RestoreEvent> | undefined;
  let isStale = false;
  const carryOn = host.rerun();
  const run = new RestoreRun(
    { ...cluster, options: request.run, emit: (event) => display?.emit(event) },
    planned,
  );
  const journal = new RunJournal(cluster, host, request);
  const outcomeOf = async (result: RestoreResult): Promise<Outcome> => {
    const { ending, entries } = result;
    const exitCode = exitCodeOf(ending, ending === 'verified' && isExact(result));
    const doneCount = entries.filter(({ outcome }) => outcome === 'restored').length;
    const record = await journal.end({ ending, exitCode, doneCount, isUndone: isFinished(result) });
    return { report: restoreResultReport({ ...result, record }, carryOn), exitCode };
  };
  return {
    report,
    proposal,
    announce: () => report,
    async recheck(wasAsked) {
      isStale = wasAsked;
      if (wasAsked && unfinished) await refuseWhileRunning(cluster, host, unfinished);
    },
    async apply(stop) {
      const { directory, manifest } = plan.backup;
      // The restore wipes out the signs of what others did since the teardown stopped.
      if (isFromHere && manifest && (manifest.unfinished || plan.missing.length > manifest.missing.length))
        await host.backups.markFinished(directory, plan.missing).catch(() => {});
      cluster.client.actFor(id);
      await journal.begin({
        id,
        operation: 'restore',
        title: manifest?.title ?? directory,
        roots: [],
        objectCount: plan.entries.filter(isToDo).length,
        hazards: plan.hazards,
        backup: resolve(directory),
      });
      display = await host.ui.follow(restoreFeed(plan));
      whenAborted(stop, () => run.stop(stop.reason as StopSignal));
      const restored = await run.finish(isStale).finally(() => display?.close());
      const result = stop.aborted ? restored : await protectAgain(cluster, host, restored);
      if (unfinished && isFinished(result))
        for (const warning of await endUndone(cluster, unfinished)) host.warn(`Warning: ${warning}`);
      return outcomeOf(result);
    },
    abandon: (ending, why) => outcomeOf(run.result(ending, why)),
  };
}

async function protectAgain(cluster: Cluster, host: Host, result: RestoreResult): Promise<RestoreResult> {
  const { protections, backup, ending, warnings } = result;
  if (protections.length === 0) return result;
  const failures = await putBack(cluster, backup.manifest!.protections!, { isStale: true });
  if (failures.length === 0) return result;
  for (const failure of failures) host.warn(`Warning: ${failure}`);
  return {
    ...result,
    ending: ending === 'verified' ? 'failed' : ending,
    warnings: [...warnings, ...failures],
  };
}

async function readAndPlan(
  request: RestoreRequest,
  host: Host,
  cluster: Cluster,
): Promise<{ id: string; isFromHere: boolean; unfinished?: Undone; planned: PlannedRestore }> {
  const { directory, otherCluster, acceptance } = request;
  const here = await identifyCluster(cluster);
  const { id, backup, otherBackups } = await withCode('invalid-backup', chooseBackup(host, directory, here));
  if (backup.manifest && !otherCluster) {
    refuseOtherCluster('The backup is of', backup.manifest, here, [
      'Choose that cluster with --context. To restore it here all the same:',
      host.rerun({ add: ['--other-cluster'] }),
    ]);
  }
  const isFromHere = backup.manifest !== undefined && isSameCluster(backup.manifest, here);
  const teardown = undoneBy(id, backup);
  const hasLease = isFromHere && (await refuseWhileRunning(cluster, host, teardown));
  const unfinished = hasLease || (isFromHere && backup.manifest.unfinished) ? teardown : undefined;
  const found = await planRestore(cluster.client, cluster.discovery, {
    backup,
    otherBackups,
    missing: isFromHere ? await laterParts(cluster, host, backup) : [],
    dryRuns: request.dryRun === 'server',
    look: (question) => cluster.look(question),
    rules: cluster.rules,
    // Without --yes the user is asked about hazards, so they refuse no object.
    skipsHazards: request.skipRefused && acceptance.yes && !acceptance.allow.includes('data-loss'),
  });
  const gaps = backup.manifest || otherCluster ? [] : [UNKNOWN_CLUSTER];
  const plan = weigh(combine(found.plan, { gaps }), acceptance);
  return { id, isFromHere, unfinished, planned: { ...found, plan } };
}

/** `--skip-refused` sets aside the refusals of single objects. */
function proposalOf(
  { skipRefused, acceptance }: RestoreRequest,
  host: Host,
  { plan, skippable }: PlannedRestore,
): Proposal {
  const firm = plan.refusals.filter((refusal) => !skippable.includes(refusal));
  return {
    findings: skipRefused ? { ...plan, refusals: firm } : plan,
    acceptance,
    hasWork: hasWork(plan),
    verb: 'restored',
    otherwise:
      hasWork(plan) && firm.length === 0
        ? ['To restore the rest:', host.rerun({ add: ['--skip-refused'] })]
        : [],
  };
}

/** What a backup lacks of the runs that came after it. */
async function laterParts(cluster: Cluster, host: Host, backup: Backup): Promise<string[]> {
  const name = backup.manifest?.unfinished ? backup.manifest.run?.lease : undefined;
  const lease = name ? await readLease(cluster, name) : 'unreadable';
  const runCount = lease === 'unreadable' ? undefined : (lease?.number ?? 'ended');
  return unsavedSince(cluster, host.journals, backup, runCount);
}
