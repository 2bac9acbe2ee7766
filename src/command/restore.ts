// `--undo` and `--restore`: choose a backup, plan, get consent, restore, and verify.
import { clusterDifference, COPY_DAYS, isSameCluster, type ClusterIdentity } from '../model/backup.js';
import { EXIT, SafeDeleteError } from '../model/error.js';
import { STOP_SIGNALS } from '../model/event.js';
import type { Options } from '../model/options.js';
import { isToDo, type RestorePlan } from '../model/restore.js';
import { prepareRestore, type RestoreRequest } from '../restore/plan.js';
import { RestoreRun } from '../restore/run.js';
import { identifyCluster } from './cluster-identity.js';
import { checkConsent, nobodyToAsk } from './consent.js';
import type { Stages } from './stages.js';

type Asked = NonNullable<Options['restore']>;

const UNKNOWN_CLUSTER = 'This backup does not say which cluster it is from';

/** Gives the exit code. */
export async function restoreBackup(stages: Stages, asked: Asked): Promise<number> {
  const { options, client, discovery, backups } = stages;
  const ui = await stages.ui.restoring();
  const here = await identifyCluster(stages);
  const { backup, otherBackups } = await chooseBackup(stages, asked, here);
  if (backup.manifest && !isSameCluster(backup.manifest, here) && !asked.otherCluster) {
    const advice = [
      'Choose that cluster with --context. To restore it here all the same:',
      stages.rerun({ add: ['--other-cluster'] }),
    ];
    const lines = [...clusterDifference(backup.manifest, here), ...advice];
    throw new SafeDeleteError('The backup is of another cluster. Nothing was changed.', lines, EXIT.refused);
  }
  const dryRuns = options.mode === 'server-dry-run';
  const found = await prepareRestore(client, discovery, { backup, otherBackups, dryRuns });
  const plan = backup.manifest || asked.otherCluster ? found.plan : ofUnknownCluster(found.plan, options);
  const isRefused = plan.refusals.length > (options.skipRefused ? found.plan.refusals.length : 0);

  if (options.mode !== 'run') {
    await ui.printPlan(plan);
    return isRefused ? EXIT.refused : plan.refusals.length > 0 ? EXIT.incomplete : EXIT.ok;
  }
  const hasWork = plan.entries.some(isToDo);
  const cannotAsk = hasWork && !options.yes && !stages.ui.interactive;
  if (isRefused || cannotAsk) {
    await (options.output === 'json' || options.output === 'yaml'
      ? ui.printPlan(plan)
      : ui.presentPlan(plan));
    if (!isRefused) throw nobodyToAsk(stages);
    const rest =
      hasWork && found.refused.size > 0
        ? ['To restore the rest:', stages.rerun({ add: ['--skip-refused'] })]
        : [];
    throw new SafeDeleteError(
      'Not restored, for the reasons under "Refused". Nothing was changed.',
      rest,
      EXIT.refused,
    );
  }
  await ui.presentPlan(plan);
  if (hasWork && !options.yes) checkConsent(await ui.confirm(plan));
  // A later teardown of the same roots starts from what is restored, and not from this backup.
  if (hasWork && backup.manifest?.unfinished) await backups.markFinished(backup.directory).catch(() => {});

  const view = await ui.follow(plan);
  const run = new RestoreRun(
    { ...stages, options: options.run, emit: (event) => view.emit(event) },
    { ...found, plan },
  );
  stages.signals.onNext((signal) => run.stop(signal));
  const result = await run.finish(hasWork && !options.yes).finally(() => view.close());
  await ui.printResult(result, stages.rerun());
  const signal = STOP_SIGNALS.find((name) => name === result.ending);
  if (signal) return EXIT[signal];
  return result.ending === 'verified' && found.refused.size === 0 ? EXIT.ok : EXIT.incomplete;
}

async function chooseBackup(
  { backups }: Stages,
  { directory }: Asked,
  here: ClusterIdentity,
): Promise<Omit<RestoreRequest, 'dryRuns'>> {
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
  const refusal = {
    message: UNKNOWN_CLUSTER,
    fix: 'If this is the cluster to restore it to, add --other-cluster.',
  };
  return { ...plan, refusals: [refusal, ...plan.refusals] };
}
