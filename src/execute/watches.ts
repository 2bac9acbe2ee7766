import type { KubeClient, Scope } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { typeName, scopeKey, type KubeObject } from '../model/object.js';
import { detachedOwners } from '../model/plan.js';
import type { Inventory } from '../cluster/inventory.js';
import type { Survey } from './survey.js';

interface WatchListener {
  /** Gets the `scopeKey` when a scope can be neither watched nor listed, and when a list works again. */
  onBlindChange(scope: string, blind: boolean): void;
  onWatchEnd(): void;
}

/** The objects whose changes can change a plan. */
export function objectsToWatch({ plan, judged }: Survey): KubeObject[] {
  const detaching = plan.kept.filter((kept) => detachedOwners(kept).length > 0);
  return [...plan.members, ...detaching, ...judged.values()].map(({ object }) => object);
}

/** One watch for each type in the plan. Each starts at the resourceVersion of the list that the plan was made from. */
export class Watches {
  private readonly following = new Set<string>();
  /** By `scopeKey`: a new value each time that the scope's watch opens, and none while it is closed. */
  private readonly connections = new Map<string, object>();
  private readonly ending = new AbortController();
  private listener?: WatchListener;
  private readonly backlog: ((listener: WatchListener) => void)[] = [];

  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
  ) {}

  /** Until this is called, what the watches bring is kept back, so that it cannot change a plan under review unnoticed. */
  deliverTo(listener: WatchListener): void {
    this.listener = listener;
    for (const deliver of this.backlog.splice(0)) deliver(listener);
  }

  cover(objects: readonly KubeObject[]): void {
    for (const group of groupBy(objects, ({ type }) => typeName(type)).values()) {
      const type = group[0]?.type;
      if (!type || this.following.has(scopeKey({ type }))) continue;
      const namespaces = new Set(group.map(({ namespace }) => namespace));
      const everywhere = namespaces.size > 1 && this.listedAt({ type }) !== undefined;
      for (const namespace of everywhere ? [undefined] : namespaces) this.follow({ type, namespace });
    }
  }

  follows(scope: Scope): boolean {
    return keysCovering(scope).some((key) => this.following.has(key));
  }

  /** Stands for the open watch that covers a scope, if there is one. */
  connectionOf(scope: Scope): object | undefined {
    return keysCovering(scope)
      .map((key) => this.connections.get(key))
      .find(Boolean);
  }

  stop(): void {
    this.ending.abort();
  }

  private listedAt(scope: Scope): string | undefined {
    const scan = this.inventory.scanOf(scope);
    return scan && 'resourceVersion' in scan ? scan.resourceVersion : undefined;
  }

  private follow(scope: Scope): void {
    const key = scopeKey(scope);
    if (this.following.has(key)) return;
    this.following.add(key);
    const { inventory, connections } = this;
    const pass = (deliver: (listener: WatchListener) => void): void =>
      this.listener ? deliver(this.listener) : void this.backlog.push(deliver);
    this.client.follow(
      scope,
      this.listedAt(scope) || undefined,
      {
        changed: (object) => pass(() => inventory.observe(object)),
        deleted: ({ uid }) => pass(() => inventory.remove(uid)),
        relisted: (listing) =>
          pass((listener) => (listener.onBlindChange(key, false), inventory.takeListing(scope, listing))),
        blind: () => pass((listener) => listener.onBlindChange(key, true)),
        opened: () => connections.set(key, {}),
        closed: () => (connections.delete(key), this.listener?.onWatchEnd()),
      },
      this.ending.signal,
    );
  }
}

function keysCovering(scope: Scope): string[] {
  return [scopeKey(scope), scopeKey({ type: scope.type })];
}
