// `--undo` and `--restore`: choose a backup, plan, get consent, restore, and verify.
import { clusterDifference, COPY_DAYS, isSameCluster, type ClusterIdentity } from '../runs/manifest.js';
import { EXIT, SafeDeleteError, withCode } from '../model/error.js';
import { STOP_SIGNALS } from '../model/event.js';
import type { Gap } from '../model/plan.js';
import { isToDo, type RestoreResult } from '../runs/restore/model.js';
import { combine, weigh } from '../verdict/verdict.js';
import { prepareRestore, type PreparedRestore, type RestoreRequest } from '../runs/restore/plan.js';
import { RestoreRun } from '../runs/restore/run.js';
import { identifyCluster } from '../cluster/identity.js';
import { checkConsent, checkDryRun, stopError, verdictFor, type Proposal } from '../verdict/stops.js';
import type { Stages } from './stages.js';

/** A backup without `backup.info` names no cluster. */
const UNKNOWN_CLUSTER: Gap = {
  code: 'unknown-cluster',
  message: 'This backup does not say which cluster it is from. Check the context above',
  fix: 'If this is the cluster to restore it to, add --other-cluster.',
};

/** For the command: plans, and prints the plan or carries it out. Gives the exit code. */
export async function restoreCommand(stages: Stages): Promise<number> {
  const ui = await stages.ui.restoring();
  const planned = await planRestore(stages);
  const finished = planned.plan.refusals.length > 0 ? EXIT.incomplete : EXIT.ok;
  if (stages.options.mode !== 'run') {
    await ui.printPlan(planned.plan);
    const proposal = proposalOf(stages, planned);
    checkDryRun(stages, proposal);
    return proposal.findings.refusals.length > 0 ? EXIT.refused : finished;
  }
  const result = await restoreBackup(stages, planned);
  await ui.printResult(result, stages.rerun());
  const signal = STOP_SIGNALS.find((name) => name === result.ending);
  return signal ? EXIT[signal] : result.ending === 'verified' ? finished : EXIT.incomplete;
}

export async function planRestore(stages: Stages): Promise<PreparedRestore> {
  const { options, client, discovery } = stages;
  const { directory, otherCluster = false } = options.restore ?? {};
  const here = await identifyCluster(stages);
  const { backup, otherBackups } = await withCode('invalid-backup', chooseBackup(stages, directory, here));
  if (backup.manifest && !isSameCluster(backup.manifest, here) && !otherCluster) {
    const lines = [
      ...clusterDifference(backup.manifest, here),
      'Choose that cluster with --context. To restore it here all the same:',
      stages.rerun({ add: ['--other-cluster'] }),
    ];
    throw new SafeDeleteError(
      'The backup is of another cluster. Nothing was changed.',
      lines,
      'other-cluster',
    );
  }
  const dryRuns = options.mode === 'server-dry-run';
  const found = await prepareRestore(client, discovery, {
    backup,
    otherBackups,
    dryRuns,
    look: (question) => stages.look(question),
    // Without --yes the user is asked about hazards, so they refuse no object.
    skipsHazards: options.skipRefused && options.yes && !options.allow.includes('data-loss'),
  });
  const gaps = backup.manifest || otherCluster ? [] : [UNKNOWN_CLUSTER];
  return { ...found, plan: weigh(combine(found.plan, { gaps }), options) };
}

/** `--skip-refused` sets aside the refusals of single objects. */
function proposalOf(stages: Stages, { plan, skippable }: PreparedRestore): Proposal {
  const hasWork = plan.entries.some(isToDo);
  const firm = plan.refusals.filter((refusal) => !skippable.includes(refusal));
  return {
    findings: stages.options.skipRefused ? { ...plan, refusals: firm } : plan,
    hasWork,
    verb: 'restored',
    otherwise:
      hasWork && firm.length === 0 ? ['To restore the rest:', stages.rerun({ add: ['--skip-refused'] })] : [],
  };
}

/** Shows the plan, gets consent, and runs it. */
export async function restoreBackup(stages: Stages, planned: PreparedRestore): Promise<RestoreResult> {
  const { options, backups } = stages;
  const { plan } = planned;
  const ui = await stages.ui.restoring();
  const proposal = proposalOf(stages, planned);
  const verdict = verdictFor(stages, proposal);
  if (verdict.action === 'stop') {
    await (options.output === 'json' || options.output === 'yaml'
      ? ui.printPlan(plan)
      : ui.presentPlan(plan));
    throw stopError(stages, proposal, verdict);
  }
  await ui.presentPlan(plan);
  if (verdict.action === 'ask') checkConsent(await ui.confirm(plan, verdict.typed));
  // A later teardown of the same roots starts from what is restored, and not from this backup.
  if (proposal.hasWork && plan.backup.manifest?.unfinished)
    await backups.markFinished(plan.backup.directory).catch(() => {});

  const view = await ui.follow(plan);
  const run = new RestoreRun({ ...stages, options: options.run, emit: (event) => view.emit(event) }, planned);
  stages.signals.onNext((signal) => run.stop(signal));
  return run.finish(verdict.action === 'ask').finally(() => view.close());
}

async function chooseBackup(
  { backups }: Stages,
  directory: string | undefined,
  here: ClusterIdentity,
): Promise<Pick<RestoreRequest, 'backup' | 'otherBackups'>> {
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
