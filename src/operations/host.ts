// The host of the command and of the library: a real cluster, the system's clock and the state directory.
import { clusterOf, type Cluster } from '../cluster/cluster.js';
import { filterWarnings } from '../cluster/warning-filter.js';
import { namingVariables, withDriver } from '../helm/environment.js';
import type { KubeClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { throughViews } from '../kube/views.js';
import type { RerunChange } from '../model/caller.js';
import { systemClock } from '../model/clock.js';
import { withCode } from '../model/error.js';
import { loadRules } from '../rules/load.js';
import { backupStore } from '../runs/backup-store.js';
import { journalStore } from '../runs/journal-store.js';
import type { Host, Setting } from './operation.js';
import type { Request } from './perform.js';

interface Frontend extends Pick<Host, 'ui' | 'signals'> {
  /** Spells the request as a command, after these further flags. */
  spell(change: RerunChange & { readonly context: string }, first?: readonly string[]): string;
}

export function openHost(request: Request, setting: Setting, frontend: Frontend): Host & { close(): void } {
  const { connection, packs, config } = setting;
  // For a release, Helm's variables choose what the connection's options leave open.
  const environment = 'targets' in request ? request.targets.helm?.environment : undefined;
  const { ui, signals } = frontend;
  let client: KubeClient | undefined;
  let opening: Promise<Cluster> | undefined;

  async function open(): Promise<Cluster> {
    const rules = await withCode('invalid-rules', loadRules(packs, config));
    const warnings = filterWarnings((text) => ui.warn(`Warning: ${text}`));
    try {
      const connecting = connect({ ...connection, ...environment?.connection, warn: warnings.onWarning });
      client = throughViews(await withCode('kubeconfig', connecting), rules.views);
      const discovery = await client.discover();
      return clusterOf(
        {
          client,
          discovery,
          rules,
          clock: systemClock,
          concurrency: connection.concurrency,
          log: connection.log,
        },
        {
          scanning: (progress) => ui.scanning(progress),
          planning: ({ roots }) => warnings.askedFor(roots.map(({ object }) => object.type)),
        },
      );
    } catch (error) {
      throw environment ? namingVariables(error, environment) : error;
    }
  }

  return {
    ui,
    signals,
    backups: backupStore,
    journals: journalStore,
    note: (message) => ui.note(message),
    warn: (message) => ui.warn(message),
    connect: () => (opening ??= open()),
    close: () => client?.close(),
    rerun(change) {
      const command = frontend.spell(
        { ...change, context: client?.cluster.context ?? '' },
        environment?.flags,
      );
      return environment ? withDriver(command, environment) : command;
    },
  };
}
