import type { KubeClient, Scope } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { typeName, scopeKey, type KubeObject } from '../model/object.js';
import type { Inventory } from '../snapshot/inventory.js';

/** One watch for each type in the plan. Each starts at the resourceVersion of the list that the plan was made from. */
export class Watches {
  private readonly following = new Set<string>();
  private readonly ending = new AbortController();

  /**
   * `onBlindChange` gets the `scopeKey` when a scope can be neither watched nor listed, and when a list works again.
   */
  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
    private readonly onBlindChange: (scope: string, blind: boolean) => void,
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
    const { inventory, onBlindChange } = this;
    this.client.follow(
      scope,
      this.listedAt(scope) || undefined,
      {
        changed: (object) => inventory.observe(object),
        deleted: ({ uid }) => inventory.remove(uid),
        relisted: (listing) => (onBlindChange(key, false), inventory.takeListing(scope, listing)),
        blind: () => onBlindChange(key, true),
      },
      this.ending.signal,
    );
  }
}
