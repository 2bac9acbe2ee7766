import { hasStatus } from '../kube/api-error.js';
import type { Query } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import { nameKey, typeName, type ObjectRef, type ResourceType } from '../model/object.js';

/** Up to this many objects are read one by one, and up to this many namespaces are listed one by one. */
const FEW = 20;

export interface Reader<T> {
  get(ref: ObjectRef): Promise<T | undefined>;
  list(query: Query): Promise<readonly T[]>;
  refOf(item: T): ObjectRef;
}

/** Caches reads of one form, metadata or whole objects, and collects the requests that have yet to be read. */
export class ReadCache<T> {
  /** By type: why a read failed. */
  readonly failures = new Map<string, string>();
  private readonly items = new Map<string, T | 'gone' | undefined>();
  private readonly lists = new Map<string, readonly T[] | undefined>();
  private readonly openRefs = new Map<string, ObjectRef>();
  private readonly openQueries = new Map<string, Query>();

  constructor(private readonly source: Reader<T>) {}

  get settled(): boolean {
    return this.openRefs.size + this.openQueries.size === 0;
  }

  find(ref: ObjectRef): T | 'gone' | undefined {
    const key = nameKey(ref);
    if (this.items.has(key)) return this.items.get(key);
    const { type, namespace } = ref;
    if (this.lists.get(keyOf({ type, namespace })) ?? this.lists.get(keyOf({ type }))) return 'gone';
    this.openRefs.set(key, ref);
    return undefined;
  }

  list(query: Query): readonly T[] | undefined {
    const key = keyOf(query);
    if (!this.lists.has(key)) this.openQueries.set(key, query);
    return this.lists.get(key);
  }

  failed(query: Query): boolean {
    return this.lists.has(keyOf(query)) && !this.lists.get(keyOf(query));
  }

  /** Reads everything that has been requested. Lists come first, since they may contain the single objects. */
  async read(): Promise<void> {
    const queries = groupBy(this.openQueries.values(), (query) => keyOf({ ...query, namespace: undefined }));
    const refs = groupBy(this.openRefs.values(), (ref) => typeName(ref.type));
    await Promise.all([...queries.values()].map((alike) => this.readLists(alike)));
    await Promise.all([...refs.values()].map((alike) => this.readItems(alike)));
    this.openQueries.clear();
    this.openRefs.clear();
  }

  /** The queries differ only in their namespace. */
  private async readLists(queries: readonly Query[]): Promise<void> {
    if (queries.length <= FEW) {
      await Promise.all(queries.map((query) => this.readList(query)));
      return;
    }
    const all = await this.readList({ ...queries[0]!, namespace: undefined });
    const byNamespace = all && groupBy(all, (item) => this.source.refOf(item).namespace);
    for (const query of queries) {
      if (query.namespace) this.lists.set(keyOf(query), all && (byNamespace?.get(query.namespace) ?? []));
    }
  }

  private async readList(query: Query): Promise<readonly T[] | undefined> {
    const key = keyOf(query);
    if (this.lists.has(key)) return this.lists.get(key);
    const items = await this.attempt(query.type, () => this.source.list(query));
    this.lists.set(key, items);
    for (const item of items ?? []) this.items.set(nameKey(this.source.refOf(item)), item);
    return items;
  }

  /** The objects are of one type. */
  private async readItems(asked: readonly ObjectRef[]): Promise<void> {
    const refs = asked.filter((ref) => this.find(ref) === undefined);
    if (refs.length > FEW) {
      const scopes = new Map(refs.map(({ type, namespace }) => [namespace, { type, namespace }]));
      await this.readLists([...scopes.values()]);
      for (const ref of refs) this.items.set(nameKey(ref), this.find(ref));
      return;
    }
    await Promise.all(
      refs.map(async (ref) => {
        const item = await this.attempt(
          ref.type,
          async () => (await this.source.get(ref)) ?? ('gone' as const),
        );
        this.items.set(nameKey(ref), item);
      }),
    );
  }

  private async attempt<V>(type: ResourceType, read: () => Promise<V>): Promise<V | undefined> {
    try {
      return await read();
    } catch (error) {
      this.failures.set(typeName(type), hasStatus(error, 403) ? 'forbidden' : messageOf(error));
      return undefined;
    }
  }
}

function keyOf({ type, namespace, labelSelector, fieldSelector }: Query): string {
  return `${typeName(type)}\n${namespace ?? ''}\n${labelSelector ?? ''}\n${fieldSelector ?? ''}`;
}
