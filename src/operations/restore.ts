// `--undo` and `--restore`: brings back what a backup has.
import type { Cluster } from '../cluster/cluster.js';
import { identifyCluster } from '../cluster/identity.js';
import { whenAborted } from '../model/clock.js';
import { EXIT, SafeDeleteError, withCode } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import type { DryRun, RunOptions } from '../model/options.js';
import type { Acceptance, Gap } from '../model/plan.js';
import { COPY_DAYS, type BackupStore, type ClusterIdentity } from '../runs/manifest.js';
import { isExact, isToDo, type RestoreEvent, type RestoreResult } from '../runs/restore/model.js';
import { planRestore, type PlannedRestore, type RestoreInput } from '../runs/restore/plan.js';
import { RestoreRun } from '../runs/restore/run.js';
import type { Display } from '../ui/report.js';
import { restoreFeed, restorePlanReport, restoreResultReport } from '../ui/restore-reports.js';
import { refuseOtherCluster, type Proposal } from '../verdict/stops.js';
import { combine, weigh } from '../verdict/verdict.js';
import { exitCodeOf, type Host, type Outcome, type Prepared } from './operation.js';

export interface RestoreRequest {
  readonly operation: 'restore';
  readonly reason?: string;
  /** Without one, it is the latest copy. */
  readonly directory?: string;
  readonly otherCluster: boolean;
  readonly acceptance: Acceptance;
  readonly dryRun?: DryRun;
  readonly skipRefused: boolean;
  readonly run: Pick<RunOptions, 'timeoutMs' | 'stallAfterMs'>;
}

/** A backup without `backup.info` names no cluster. */
const UNKNOWN_CLUSTER: Gap = {
  code: 'unknown-cluster',
  message: 'This backup does not say which cluster it is from. Check the context above',
  fix: 'If this is the cluster to restore it to, add --other-cluster.',
};

export async function prepareRestore(request: RestoreRequest, host: Host): Promise<Prepared> {
  const cluster = await host.connect();
  const planned = await readAndPlan(request, host, cluster);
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
  const outcomeOf = (result: RestoreResult): Outcome => ({
    report: restoreResultReport(result, carryOn),
    exitCode: exitCodeOf(result.ending, result.ending === 'verified' && isExact(result)),
  });
  return {
    report,
    proposal,
    announce: () => report,
    recheck: (wasAsked) => void (isStale = wasAsked),
    async apply(stop) {
      // A later teardown of the same roots starts from what is restored, and not from this backup.
      if (proposal.hasWork && plan.backup.manifest?.unfinished)
        await host.backups.markFinished(plan.backup.directory).catch(() => {});
      display = await host.ui.follow(restoreFeed(plan));
      whenAborted(stop, () => run.stop(stop.reason as StopSignal));
      return outcomeOf(await run.finish(isStale).finally(() => display?.close()));
    },
    abandon: (ending, why) => outcomeOf(run.result(ending, why)),
  };
}

async function readAndPlan(request: RestoreRequest, host: Host, cluster: Cluster): Promise<PlannedRestore> {
  const { directory, otherCluster, acceptance } = request;
  const here = await identifyCluster(cluster);
  const { backup, otherBackups } = await withCode(
    'invalid-backup',
    chooseBackup(host.backups, directory, here),
  );
  if (backup.manifest && !otherCluster) {
    refuseOtherCluster('The backup is of', backup.manifest, here, [
      'Choose that cluster with --context. To restore it here all the same:',
      host.rerun({ add: ['--other-cluster'] }),
    ]);
  }
  const found = await planRestore(cluster.client, cluster.discovery, {
    backup,
    otherBackups,
    dryRuns: request.dryRun === 'server',
    look: (question) => cluster.look(question),
    // Without --yes the user is asked about hazards, so they refuse no object.
    skipsHazards: request.skipRefused && acceptance.yes && !acceptance.allow.includes('data-loss'),
  });
  const gaps = backup.manifest || otherCluster ? [] : [UNKNOWN_CLUSTER];
  return { ...found, plan: weigh(combine(found.plan, { gaps }), acceptance) };
}

/** `--skip-refused` sets aside the refusals of single objects. */
function proposalOf(
  { skipRefused, acceptance }: RestoreRequest,
  host: Host,
  { plan, skippable }: PlannedRestore,
): Proposal {
  const hasWork = plan.entries.some(isToDo);
  const firm = plan.refusals.filter((refusal) => !skippable.includes(refusal));
  return {
    findings: skipRefused ? { ...plan, refusals: firm } : plan,
    acceptance,
    hasWork,
    verb: 'restored',
    otherwise:
      hasWork && firm.length === 0 ? ['To restore the rest:', host.rerun({ add: ['--skip-refused'] })] : [],
  };
}

async function chooseBackup(
  backups: BackupStore,
  directory: string | undefined,
  here: ClusterIdentity,
): Promise<Pick<RestoreInput, 'backup' | 'otherBackups'>> {
  const listed = await backups.list(directory ?? here);
  const chosen = directory ?? listed[0]?.directory;
  if (chosen === undefined) {
    throw new SafeDeleteError(
      `There is no copy to restore for ${here.context ? `context ${here.context}` : here.server}`,
      [
        `A run that is confirmed at a terminal saves one, for ${COPY_DAYS} days, on that machine. A run with --yes does not.`,
        'For what --backup DIR saved, use --restore DIR.',
      ],
    );
  }
  const otherBackups = listed.filter((other) => other.directory !== chosen);
  const backup = await backups.read(chosen).catch((error: unknown) => {
    if (!(error instanceof SafeDeleteError) || directory !== undefined || otherBackups.length === 0)
      throw error;
    const others = otherBackups.map((other) => `${other.directory} (${other.manifest?.title ?? 'damaged'})`);
    throw new SafeDeleteError(error.message, [
      ...error.suggestions,
      'Earlier copies, for --restore:',
      ...others,
    ]);
  });
  return { backup, otherBackups };
}
