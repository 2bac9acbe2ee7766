import type { Config } from '@oclif/core/config';
import { readCommandLine } from '../cli/command-line.js';
import { rerunCommand, type RerunChange } from '../cli/rerun.js';
import type { Diagnoser } from '../diagnose/diagnoser.js';
import { systemClock, type Clock } from '../model/clock.js';
import { survey, type Survey } from '../execute/survey.js';
import { backupStore } from '../runs/backup-store.js';
import { removeExpiredStripCopies, saveCopy } from '../runs/strip-copy.js';
import {
  namingVariables,
  readHelmEnvironment,
  withDriver,
  type HelmEnvironment,
} from '../helm/environment.js';
import type { ConnectionOptions, Discovery, KubeClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { throughViews } from '../kube/views.js';
import type { BackupStore } from '../runs/manifest.js';
import { withCode } from '../model/error.js';
import type { JsonObject, KubeObject } from '../model/object.js';
import type { Options } from '../model/options.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { PlanRequest } from '../plan/request.js';
import { loadRules } from '../rules/load.js';
import { Inventory } from '../cluster/inventory.js';
import type { Ui } from '../ui/ui.js';
import { wireDiagnoser } from '../diagnose/wiring.js';
import type { Signals } from '../cli/signals.js';
import { filterWarnings } from '../cluster/warning-filter.js';

/** The stages, wired to one cluster and one terminal. */
export interface Stages {
  readonly options: Options;
  readonly concurrency: number;
  /** Empty without `--helm`: kubectl ignores Helm's variables. */
  readonly helmEnvironment: HelmEnvironment;
  readonly ui: Ui;
  readonly signals: Signals;
  readonly clock: Clock;
  /** Saves an object before a strip, and gives the path. */
  readonly saveCopy: (object: KubeObject, body: JsonObject) => Promise<string>;
  readonly backups: BackupStore;
  readonly client: KubeClient;
  readonly discovery: Discovery;
  readonly rules: RuleSet;
  readonly inventory: Inventory;
  readonly diagnoser: Diagnoser;
  /** `look` is `inventory.answer`, and `survey` makes a plan. Both show progress while the cluster is scanned. */
  look<T>(question: (snapshot: Snapshot) => T): Promise<T>;
  survey(request: PlanRequest): Promise<Survey>;
  /** This command as a line to paste, with some flags changed. */
  rerun(change?: Omit<RerunChange, 'context'>): string;
}

/** What differs between the command and a call of the library. */
export interface Caller extends Pick<Stages, 'ui' | 'signals'> {
  readonly argv: readonly string[];
  readonly config: Config;
  /** Where Helm's variables are read, if not from the process. */
  readonly environment?: NodeJS.ProcessEnv;
}

export async function wireStages(
  options: Options,
  connection: ConnectionOptions,
  { argv, config, ui, signals, environment = process.env }: Caller,
): Promise<Stages> {
  if ([...options.targets.files, options.planFile, ...options.rules].includes('-'))
    ui.useControllingTerminal();
  // A restore must not remove the copy that it was asked for. What cannot be removed now is left to a later run.
  if (!options.restore)
    await Promise.allSettled([backupStore.removeExpiredCopies(), removeExpiredStripCopies()]);
  const rules = await withCode('invalid-rules', loadRules(options.rules, config));
  const log = options.verbosity > 0 ? (line: string): void => ui.note(line) : undefined;
  const warnings = filterWarnings((text) => ui.note(`Warning: ${text}`));
  const helmEnvironment = readHelmEnvironment(
    options.targets.helmReleases === undefined ? {} : environment,
    readCommandLine(argv).flags.map(({ name }) => name),
    connection,
  );
  const connecting = connect({ ...connection, ...helmEnvironment.connection, log, warn: warnings.onWarning });
  const client = throughViews(
    await withCode('kubeconfig', connecting).catch((error: unknown) => {
      throw namingVariables(error, helmEnvironment);
    }),
    rules.views,
  );
  const discovery = await client.discover().catch((error: unknown) => {
    client.close();
    throw namingVariables(error, helmEnvironment);
  });
  const inventory = new Inventory(client, discovery, rules);

  let scans = 0;
  async function withProgress<T>(scan: () => Promise<T>): Promise<T> {
    scans++;
    inventory.onProgress = (progress) => ui.scanning(progress);
    try {
      return await scan();
    } finally {
      if (--scans === 0) {
        inventory.onProgress = undefined;
        ui.scanning(undefined);
      }
    }
  }

  return {
    options,
    concurrency: connection.concurrency,
    helmEnvironment,
    ui,
    signals,
    clock: systemClock,
    saveCopy: (object, body) => saveCopy(client.cluster, object, body),
    backups: backupStore,
    client,
    discovery,
    rules,
    inventory,
    diagnoser: wireDiagnoser(client, discovery, rules, inventory),
    look: (question) => withProgress(() => inventory.answer(question)),
    survey(request) {
      warnings.askedFor(request.roots.map(({ object }) => object.type));
      return withProgress(() => survey(inventory, rules, request));
    },
    rerun(change) {
      const pinned = [...helmEnvironment.flags, ...argv];
      return withDriver(
        rerunCommand(pinned, { ...change, context: client.cluster.context }),
        helmEnvironment,
      );
    },
  };
}
