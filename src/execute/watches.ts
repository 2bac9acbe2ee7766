import { hasStatus } from '../kube/api-error.js';
import type { KubeClient, Scope } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { isKind, NAMESPACE, typeName, scopeKey, type KubeObject } from '../model/object.js';
import type { Inventory } from '../snapshot/inventory.js';

const POLL_MS = 1000;

/** One watch for each type in play, each going on from the list that the plan was made from. */
export class Watches {
  private readonly following = new Set<string>();
  private readonly blind = new Set<string>();
  private polledAt = 0;
  private readonly ending = new AbortController();

  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
    private readonly onLockedOut: (object: KubeObject, error: unknown) => void,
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

  /** Where a type can be neither listed nor watched, only a read of each object shows a change. */
  poll(members: () => readonly KubeObject[]): void {
    if (this.blind.size === 0 || performance.now() - this.polledAt < POLL_MS) return;
    this.polledAt = Infinity;
    const isBlind = (object: KubeObject): boolean =>
      this.blind.has(scopeKey(object)) || this.blind.has(scopeKey({ type: object.type }));
    const read = (object: KubeObject): Promise<unknown> =>
      this.inventory.reread(object, object.uid).catch((error: unknown) => {
        // Rights that were granted in a Namespace go with it. Its own end then speaks for its contents.
        const contained = members().some(
          (other) => isKind(other, NAMESPACE) && other.name === object.namespace,
        );
        if (hasStatus(error, 401, 403) && !contained && this.inventory.get(object.uid))
          this.onLockedOut(object, error);
      });
    void Promise.all(members().filter(isBlind).map(read)).then(() => (this.polledAt = performance.now()));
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
    const { inventory, blind } = this;
    this.client.follow(
      scope,
      this.listedAt(scope) || undefined,
      {
        changed: (object) => inventory.observe(object),
        deleted: ({ uid }) => inventory.remove(uid),
        relisted: (listing) => (blind.delete(key), inventory.absorb(scope, listing)),
        blind: () => blind.add(key),
      },
      this.ending.signal,
    );
  }
}
