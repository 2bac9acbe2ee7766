// `--undo` and `--restore`: choose a backup, plan, get consent, restore, and verify.
import { clusterDifference, COPY_DAYS, isSameCluster, type ClusterIdentity } from '../model/backup.js';
import { EXIT, SafeDeleteError, withCode } from '../model/error.js';
import { STOP_SIGNALS } from '../model/event.js';
import type { Options } from '../model/options.js';
import type { Refusal } from '../model/plan.js';
import { isToDo, type RestorePlan, type RestoreResult } from '../model/restore.js';
import { prepareRestore, type PreparedRestore, type RestoreRequest } from '../restore/plan.js';
import { RestoreRun } from '../restore/run.js';
import { identifyCluster } from './cluster-identity.js';
import { checkConsent, nobodyToAsk } from './consent.js';
import type { Stages } from './stages.js';

const UNKNOWN_CLUSTER = 'This backup does not say which cluster it is from';

export interface PlannedRestore extends PreparedRestore {
  /** It has refusals that `--skip-refused` does not set aside. */
  readonly isRefused: boolean;
}

/** For the command: plans, and prints the plan or carries it out. Gives the exit code. */
export async function restoreCommand(stages: Stages): Promise<number> {
  const ui = await stages.ui.restoring();
  const planned = await planRestore(stages);
  const finished = planned.plan.refusals.length > 0 ? EXIT.incomplete : EXIT.ok;
  if (stages.options.mode !== 'run') {
    await ui.printPlan(planned.plan);
    return planned.isRefused ? EXIT.refused : finished;
  }
  const result = await restoreBackup(stages, planned);
  await ui.printResult(result, stages.rerun());
  const signal = STOP_SIGNALS.find((name) => name === result.ending);
  return signal ? EXIT[signal] : result.ending === 'verified' ? finished : EXIT.incomplete;
}

export async function planRestore(stages: Stages): Promise<PlannedRestore> {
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
    acceptsDataLoss: options.allow.includes('data-loss'),
  });
  const plan = backup.manifest || otherCluster ? found.plan : ofUnknownCluster(found.plan, options);
  return {
    ...found,
    plan,
    isRefused: plan.refusals.length > (options.skipRefused ? found.skippable : 0),
  };
}

/** Shows the plan, gets consent, and runs it. */
export async function restoreBackup(stages: Stages, planned: PlannedRestore): Promise<RestoreResult> {
  const { options, backups } = stages;
  const { plan, isRefused, skippable } = planned;
  const ui = await stages.ui.restoring();
  const hasWork = plan.entries.some(isToDo);
  const asks = hasWork && !options.yes;
  if (isRefused || (asks && !stages.ui.interactive)) {
    await (options.output === 'json' || options.output === 'yaml'
      ? ui.printPlan(plan)
      : ui.presentPlan(plan));
    if (!isRefused) throw nobodyToAsk(stages);
    const rest =
      hasWork && plan.refusals.length === skippable
        ? ['To restore the rest:', stages.rerun({ add: ['--skip-refused'] })]
        : [];
    throw new SafeDeleteError(
      'Not restored, for the reasons under "Refused". Nothing was changed.',
      rest,
      'refused',
    );
  }
  await ui.presentPlan(plan);
  if (asks) checkConsent(await ui.confirm(plan));
  // A later teardown of the same roots starts from what is restored, and not from this backup.
  if (hasWork && plan.backup.manifest?.unfinished)
    await backups.markFinished(plan.backup.directory).catch(() => {});

  const view = await ui.follow(plan);
  const run = new RestoreRun({ ...stages, options: options.run, emit: (event) => view.emit(event) }, planned);
  stages.signals.onNext((signal) => run.stop(signal));
  return run.finish(asks).finally(() => view.close());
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

/** Release 0.1.0 did not record the cluster. */
function ofUnknownCluster(plan: RestorePlan, { strict }: Options): RestorePlan {
  if (!strict)
    return { ...plan, warnings: [`${UNKNOWN_CLUSTER}. Check the context above`, ...plan.warnings] };
  const refusal: Refusal = {
    code: 'unknown-cluster',
    message: UNKNOWN_CLUSTER,
    fix: 'If this is the cluster to restore it to, add --other-cluster.',
  };
  return { ...plan, refusals: [refusal, ...plan.refusals] };
}
