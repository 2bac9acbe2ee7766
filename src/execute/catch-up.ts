// Finds late arrivals without a scan, by watching every scope that a scan would list.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { KubeClient, Scope, WatchEnd, Watcher } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { scopeKey, typeName } from '../model/object.js';
import type { Inventory } from '../cluster/inventory.js';
import type { Scan } from '../cluster/records.js';
import type { Clock } from '../model/clock.js';
import type { CaughtUp, Listed } from './core/messages.js';
import type { Watches } from './watches.js';

/** A watch cannot be asked whether it is up to date, so it gets this long to deliver what has happened. */
const LAG_MS = 1000;
/**
 * A new watch begins with all that has happened since its list. The server has that ready, unless it is recovering from
 * a failure. So it gets this long, or on a distant server twice as long as the watches took to open.
 */
const BACKLOG_MS = 100;
/** A proxy may hold back the answer to a watch. Scopes whose watch is not open by then are listed. */
const OPENING_MS = 2000;
/** Scopes beyond this many are listed instead of watched. */
const MOST_WATCHES = 1000;

type ListedScan = Extract<Scan, { resourceVersion: string }>;

export interface CatchUpSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  readonly clock: Clock;
  /** The watches of the types in the plan, which need no second one. */
  readonly planWatches: Pick<Watches, 'follows' | 'connectionOf'>;
  readonly onWatchEnd: () => void;
}

interface OwnWatch {
  /** Settles once the watch is open, or has ended. */
  readonly opening: Promise<void>;
  isOpen: boolean;
  /** It follows a watch that failed, and has not yet had `LAG_MS` to deliver what was missed. */
  isRecovering: boolean;
  end?: WatchEnd;
}

export class CatchUp {
  /** By `scopeKey`: the scope's latest watch. */
  private readonly watches = new Map<string, OwnWatch>();
  private readonly ending = new AbortController();
  private readonly cancelWaits = new Set<() => void>();

  constructor(private readonly setup: CatchUpSetup) {
    setMaxListeners(0, this.ending.signal);
  }

  /**
   * Updates the inventory with all that happened before this call. It lists each scope whose watch did not stay open
   * throughout, and all that `listed` names.
   */
  async read({ types, namespaces }: Listed): Promise<void> {
    const { inventory } = this.setup;
    const isInListedNamespace = ({ scope }: Scan): boolean => namespaces.includes(scope.namespace ?? '');
    // The user accepted the plan knowing which lists are forbidden, so those are tried again only for a Namespace that
    // is about to be marked, and by the closing scan.
    const scans = inventory
      .scanned()
      .filter(
        (scan) => isInListedNamespace(scan) || !('failure' in scan && scan.forbidden && !scan.wasReadable),
      );
    const watched = await this.watchFor(LAG_MS, scans.filter(wasListed));

    const isCovered = (scan: Scan): boolean =>
      watched.has(scan) && !types.includes(typeName(scan.scope.type)) && !isInListedNamespace(scan);
    const uncovered = scans.filter((scan) => !isCovered(scan)).map(({ scope }) => scope);
    const parts = scans
      .filter((scan) => isCovered(scan) && scan.scope.type.namespaced && !scan.scope.namespace)
      .flatMap(({ scope }) => namespaces.map((namespace) => ({ ...scope, namespace })));
    await inventory.refreshOnly(uncovered, parts);
  }

  /**
   * Opens the watches that are not open, and with `lists` lists the scopes that are still without one. It leaves out
   * the scopes whose last list failed, which the plan has as blind spots.
   */
  async keepUp(lists: boolean): Promise<CaughtUp> {
    const { inventory } = this.setup;
    const scans = inventory.scanned().filter(wasListed);
    const watched = await this.watchFor(BACKLOG_MS, scans);
    const unwatched = scans.filter((scan) => !watched.has(scan)).map(({ scope }) => scope);
    if (unwatched.length === 0) return { outcome: 'watched' };
    if (!lists) return { outcome: 'partly-watched' };
    try {
      await inventory.refreshOnly(unwatched);
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      return { outcome: 'failed', message: `The cluster could not be read: ${error.message}` };
    }
    const isBlind = unwatched.some((scope) => 'failure' in (inventory.scanOf(scope) ?? {}));
    return { outcome: isBlind ? 'blind' : 'listed' };
  }

  /** A plan can add scopes, and a watch can end. */
  isWatchingAll(): boolean {
    return this.setup.inventory.scanned().every((scan) => !wasListed(scan) || this.connectionOf(scan.scope));
  }

  stop(): void {
    this.ending.abort();
    for (const cancel of this.cancelWaits) cancel();
  }

  /** Opens what is not open, waits, and gives the scans whose watch stayed open throughout the wait. */
  private async watchFor(ms: number, scans: readonly ListedScan[]): Promise<Set<Scan>> {
    const { client, clock, planWatches } = this.setup;
    const begunAt = clock.now();
    const watchable = scans.filter(
      ({ scope, resourceVersion }) =>
        resourceVersion && scope.type.verbs.includes('watch') && !planWatches.follows(scope),
    );
    const opening = pLimit(client.watchConcurrency()).map(watchable.slice(0, MOST_WATCHES), (scan) =>
      this.open(scan),
    );
    await Promise.race([opening, this.wait(OPENING_MS)]);
    const before = scans.map(({ scope }) => this.connectionOf(scope));
    const recovering = [...this.watches.values()].filter((watch) => watch.isOpen && watch.isRecovering);
    await this.wait(
      recovering.length > 0 ? LAG_MS : Math.min(Math.max(ms, 2 * (clock.now() - begunAt)), LAG_MS),
    );
    for (const watch of recovering) watch.isRecovering = false;
    return new Set(scans.filter(({ scope }, at) => before[at] && before[at] === this.connectionOf(scope)));
  }

  /** It never ends once the run has. */
  private wait(ms: number): Promise<void> {
    const { clock } = this.setup;
    return new Promise((resolve) => {
      if (this.ending.signal.aborted) return;
      const cancel = clock.at(clock.now() + ms, () => (this.cancelWaits.delete(cancel), resolve()));
      this.cancelWaits.add(cancel);
    });
  }

  /** Stands for the open watch that covers a scope, if there is one. */
  private connectionOf(scope: Scope): object | undefined {
    const own = this.watches.get(scopeKey(scope));
    return own?.isOpen ? own : this.setup.planWatches.connectionOf(scope);
  }

  private open({ scope, resourceVersion: listedAt }: ListedScan): Promise<void> {
    const { client, inventory, onWatchEnd } = this.setup;
    const last = this.watches.get(scopeKey(scope));
    if (last && (!last.end || last.end.how === 'unwatchable')) return last.opening;

    let settle: () => void;
    const watch: OwnWatch = {
      opening: new Promise((resolve) => (settle = resolve)),
      isOpen: false,
      isRecovering: last !== undefined && last.end?.how !== 'ended',
    };
    this.watches.set(scopeKey(scope), watch);
    const watcher: Watcher = {
      opened: () => ((watch.isOpen = true), settle()),
      changed: (object) => inventory.observe(object),
      deleted: ({ uid }) => inventory.remove(uid),
    };
    const from = last?.end?.how === 'ended' ? last.end.resourceVersion : listedAt;
    void client.watchOnce(scope, from, watcher, this.ending.signal).then((end) => {
      Object.assign(watch, { isOpen: false, end });
      settle();
      onWatchEnd();
    });
    return watch.opening;
  }
}

function wasListed(scan: Scan): scan is ListedScan {
  return 'resourceVersion' in scan;
}
