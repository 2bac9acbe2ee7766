import type { KubeClient, Scope } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { typeName, scopeKey, type KubeObject } from '../model/object.js';
import type { Inventory } from '../cluster/inventory.js';

/** One watch for each type in the plan. Each starts at the resourceVersion of the list that the plan was made from. */
export class Watches {
  private readonly following = new Set<string>();
  /** By `scopeKey`: a new value each time that the scope's watch opens, and none while it is closed. */
  private readonly connections = new Map<string, object>();
  private readonly ending = new AbortController();

  /**
   * `onBlindChange` gets the `scopeKey` when a scope can be neither watched nor listed, and when a list works again.
   */
  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
    private readonly onBlindChange: (scope: string, blind: boolean) => void,
    private readonly onWatchEnd: () => void,
  ) {}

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
    const { inventory, connections, onBlindChange, onWatchEnd } = this;
    this.client.follow(
      scope,
      this.listedAt(scope) || undefined,
      {
        changed: (object) => inventory.observe(object),
        deleted: ({ uid }) => inventory.remove(uid),
        relisted: (listing) => (onBlindChange(key, false), inventory.takeListing(scope, listing)),
        blind: () => onBlindChange(key, true),
        opened: () => connections.set(key, {}),
        closed: () => (connections.delete(key), onWatchEnd()),
      },
      this.ending.signal,
    );
  }
}

function keysCovering(scope: Scope): string[] {
  return [scopeKey(scope), scopeKey({ type: scope.type })];
}
