// The host of the command and of the library: a real cluster, the system's clock and the state directory.
import { join } from 'node:path';
import type { Cluster } from '../cluster/cluster.js';
import { openCluster, type Rehearsal } from '../cluster/open.js';
import { filterWarnings } from '../cluster/warning-filter.js';
import { cacheIn, digest } from '../files/cache.js';
import { cacheDirectory } from '../files/private-file.js';
import { namingVariables, withDriver } from '../helm/environment.js';
import type { KubeClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { throughViews } from '../kube/views.js';
import type { RerunChange } from '../model/caller.js';
import { systemClock } from '../model/clock.js';
import { once } from '../model/collections.js';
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
  const clients: KubeClient[] = [];
  const loadOnce = once(() => withCode('invalid-rules', loadRules(packs, config)));
  let opening: Promise<Cluster> | undefined;

  async function open(rehearsal?: Rehearsal): Promise<Cluster> {
    const rules = await loadOnce();
    const warnings = filterWarnings((text) => ui.warn(`Warning: ${text}`));
    try {
      const connecting = connect({ ...connection, ...environment?.connection, warn: warnings.onWarning });
      const client = throughViews(await withCode('kubeconfig', connecting), rules.views);
      clients.push(client);
      const { cacheDir } = connection;
      // A gateway may serve several clusters at one address.
      const place = digest(`${client.cluster.server} ${client.cluster.context}`);
      return await openCluster(
        {
          client,
          cache:
            cacheDir === ''
              ? undefined
              : cacheIn(join(cacheDirectory(cacheDir), 'servers', place), config.version),
          rules,
          clock: systemClock,
          concurrency: connection.concurrency,
          log: connection.log,
        },
        {
          scanning: (progress) => ui.scanning(progress),
          planning: ({ roots }) => warnings.askedFor(roots.map(({ object }) => object.type)),
        },
        rehearsal,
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
    connect: (rehearsal) => (opening ??= open(rehearsal)),
    connectAgain: () => open(),
    installedIn: config.root,
    close: () => clients.forEach((client) => client.close()),
    rerun(change) {
      const command = frontend.spell(
        { ...change, context: clients[0]?.cluster.context ?? '' },
        environment?.flags,
      );
      return environment ? withDriver(command, environment) : command;
    },
  };
}
