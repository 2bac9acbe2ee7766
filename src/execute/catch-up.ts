// Finds late arrivals for a run that has used up its scans, by watching every scope that a scan would list.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { KubeClient, Scope, WatchEnd, Watcher } from '../kube/client.js';
import { scopeKey, typeName } from '../model/object.js';
import type { Inventory } from '../snapshot/inventory.js';
import type { Scan } from '../snapshot/records.js';
import type { Clock } from './clock.js';
import type { Listed } from './core/messages.js';

/** A watch cannot be asked whether it is up to date, so it gets this long to deliver what has happened. */
const LAG_MS = 1000;
/** Scopes beyond this many are listed instead of watched. */
const MOST_WATCHES = 1000;

export class CatchUp {
  /** By `scopeKey`: `open`, or how the scope's last watch ended. */
  private readonly watches = new Map<string, 'open' | WatchEnd>();
  private readonly ending = new AbortController();
  private cancelWait?: () => void;

  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
    private readonly clock: Clock,
    /** How many watches are being opened at a time. */
    private readonly concurrency: number,
  ) {
    setMaxListeners(0, this.ending.signal);
  }

  /**
   * Updates the inventory with all that happened before this call. It lists each scope whose watch did not stay open
   * throughout, and all that `listed` names.
   */
  async read({ types, namespaces }: Listed): Promise<void> {
    const { inventory, watches } = this;
    const isInListedNamespace = ({ scope }: Scan): boolean => namespaces.includes(scope.namespace ?? '');
    // The user accepted the plan knowing which lists are forbidden, so those are tried again only for a Namespace that
    // is about to be marked, and by the closing scan.
    const scans = inventory
      .scanned()
      .filter(
        (scan) => isInListedNamespace(scan) || !('failure' in scan && scan.forbidden && !scan.wasReadable),
      );
    const watchable = scans.flatMap((scan) =>
      'resourceVersion' in scan && scan.resourceVersion && scan.scope.type.verbs.includes('watch')
        ? scan
        : [],
    );
    await pLimit(this.concurrency).map(watchable.slice(0, MOST_WATCHES), ({ scope, resourceVersion }) =>
      this.open(scope, resourceVersion),
    );
    if (this.ending.signal.aborted) return;
    await new Promise<void>(
      (resolve) => (this.cancelWait = this.clock.at(this.clock.now() + LAG_MS, resolve)),
    );

    const isCovered = (scan: Scan): boolean =>
      'resourceVersion' in scan &&
      watches.get(scopeKey(scan.scope)) === 'open' &&
      !types.includes(typeName(scan.scope.type)) &&
      !isInListedNamespace(scan);
    const uncovered = scans.filter((scan) => !isCovered(scan)).map(({ scope }) => scope);
    const parts = scans
      .filter((scan) => isCovered(scan) && scan.scope.type.namespaced && !scan.scope.namespace)
      .flatMap(({ scope }) => namespaces.map((namespace) => ({ ...scope, namespace })));
    await inventory.refreshOnly(uncovered, parts);
  }

  stop(): void {
    this.ending.abort();
    this.cancelWait?.();
  }

  /** Settles once the watch is open, or has ended. */
  private async open(scope: Scope, listedAt: string): Promise<void> {
    const { client, inventory, watches } = this;
    const key = scopeKey(scope);
    const last = watches.get(key);
    if (last === 'open' || last?.how === 'unwatchable') return;
    await new Promise<void>((resolve) => {
      const watcher: Watcher = {
        opened: () => (watches.set(key, 'open'), resolve()),
        changed: (object) => inventory.observe(object),
        deleted: ({ uid }) => inventory.remove(uid),
      };
      const from = last?.how === 'ended' ? last.resourceVersion : listedAt;
      void client.watchOnce(scope, from, watcher, this.ending.signal).then((end) => {
        watches.set(key, end);
        resolve();
      });
    });
  }
}
