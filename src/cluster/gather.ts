// Reads for one diagnosis. Unlike the inventory it starts from nothing, and a run neither watches nor lists again what
// it has read.
import { hasStatus } from '../kube/api-error.js';
import type { Discovery, KubeClient, Query } from '../kube/client.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import { nameKey, scopeKey, typeByKind, typeName, type ObjectRef } from '../model/object.js';
import { shorten, some } from '../model/words.js';
import { askUntilAnswered, type Readers } from './asking.js';
import { bodyForm, metadataForm, MOST_SINGLE_READS, type Form } from './bodies.js';
import type { Evidence } from './evidence.js';

/** A lookup that costs more than a read, such as a dry run. It is made only if it is still asked for after all reads. */
export interface Probe<Q, A> {
  /** It must be unique among all probes. */
  keyOf(question: Q): string;
  /** Gives the answers in the order of the questions. */
  answerAll(questions: readonly Q[]): Promise<readonly A[]>;
}

/** Like a method of `Evidence`, it gives `undefined` until the answer has been fetched. */
export type AskProbe = <Q, A>(probe: Probe<Q, A>, question: Q) => A | undefined;

type Read = { readonly query: Query } | { readonly ref: ObjectRef };

interface Questions {
  metadata: Read;
  wholes: Read;
  probes: { readonly probe: Probe<unknown, unknown>; readonly question: unknown };
}

/** Runs a pure evaluation, with what it asks for. A read that fails is part of the evidence, and is never thrown. */
export function gather<T>(
  client: KubeClient,
  { types }: Discovery,
  evaluate: (evidence: Evidence, ask: AskProbe) => T,
): Promise<T> {
  const [metadata, wholes] = [new Answers(metadataForm(client)), new Answers(bodyForm(client))];
  const probed = new Map<string, unknown>();
  const readers: Readers<Questions> = {
    metadata,
    wholes,
    probes: {
      after: ['metadata', 'wholes'],
      read: (asked) =>
        Promise.all(
          [...groupBy(asked, ({ probe }) => probe)].map(async ([probe, own]) => {
            const answers = await probe.answerAll(own.map(({ question }) => question));
            own.forEach(({ question }, index) => probed.set(probe.keyOf(question), answers[index]));
          }),
        ),
    },
  };

  return askUntilAnswered(readers, (missing) => {
    const derived = new Map<string, unknown>();
    const failures = new Map([...metadata.failures, ...wholes.failures]);
    const evidence: Evidence = {
      now: client.now(),
      types,
      type: (kind) => typeByKind(types, kind),
      find: (ref) => metadata.find(ref, missing.metadata),
      whole: (ref) => wholes.find(ref, missing.wholes),
      list: (query) => metadata.list(query, missing.metadata),
      listWhole: (query) => wholes.list(query, missing.wholes),
      failed: (query) => wholes.failed(query),
      settled: () => missing.metadata.size + missing.wholes.size === 0,
      failures,
      unread: describeFailures(failures),
      once<V>(key: string, compute: () => V): V {
        if (!derived.has(key)) derived.set(key, compute());
        return derived.get(key) as V;
      },
    };
    const result = evaluate(evidence, <Q, A>(probe: Probe<Q, A>, question: Q) => {
      const key = probe.keyOf(question);
      if (!probed.has(key)) missing.probes.set(key, { probe, question });
      return probed.get(key) as A | undefined;
    });
    return () => result;
  });
}

/** What has been read in one form. `undefined` is stored for a read that failed. */
class Answers<T> {
  /** By type: why a read failed. */
  readonly failures = new Map<string, string>();
  private readonly items = new Map<string, T | 'gone' | undefined>();
  private readonly lists = new Map<string, readonly T[] | undefined>();

  constructor(private readonly form: Form<T>) {}

  find(ref: ObjectRef, missing?: Map<string, Read>): T | 'gone' | undefined {
    const key = nameKey(ref);
    if (this.items.has(key)) return this.items.get(key);
    const { type, namespace } = ref;
    if (this.lists.get(keyOf({ type, namespace })) ?? this.lists.get(keyOf({ type }))) return 'gone';
    return void missing?.set(key, { ref });
  }

  list(query: Query, missing: Map<string, Read>): readonly T[] | undefined {
    const key = keyOf(query);
    if (!this.lists.has(key)) missing.set(key, { query });
    return this.lists.get(key);
  }

  failed(query: Query): boolean {
    return this.lists.has(keyOf(query)) && !this.lists.get(keyOf(query));
  }

  /** Lists come first, since they may contain the single objects. */
  async read(reads: readonly Read[]): Promise<void> {
    const queries = reads.flatMap((read) => ('query' in read ? read.query : []));
    const byType = groupBy(queries, (query) => keyOf({ ...query, namespace: undefined }));
    await Promise.all([...byType.values()].map((alike) => this.readLists(alike)));
    const refs = reads.flatMap((read) => ('ref' in read && !this.find(read.ref) ? read.ref : []));
    await Promise.all(
      [...groupBy(refs, ({ type }) => typeName(type)).values()].map((all) => this.readItems(all)),
    );
  }

  /** The queries differ only in their namespace. */
  private async readLists(queries: readonly Query[]): Promise<unknown> {
    if (queries.length <= MOST_SINGLE_READS) return Promise.all(queries.map((query) => this.readList(query)));
    const all = await this.readList({ ...queries[0]!, namespace: undefined });
    const byNamespace = groupBy(all ?? [], (item) => this.form.objectOf(item).namespace);
    for (const query of queries)
      if (query.namespace) this.lists.set(keyOf(query), all && (byNamespace.get(query.namespace) ?? []));
  }

  private async readList(query: Query): Promise<readonly T[] | undefined> {
    const key = keyOf(query);
    if (this.lists.has(key)) return this.lists.get(key);
    const items = await this.form.list(query, (item) => item).catch((error) => this.fail(query, error));
    this.lists.set(key, items);
    for (const item of items ?? []) this.items.set(nameKey(this.form.objectOf(item)), item);
    return items;
  }

  /** The objects are of one type. */
  private async readItems(refs: readonly ObjectRef[]): Promise<unknown> {
    const get = async (ref: ObjectRef): Promise<unknown> => {
      const item = await this.form.get(ref).then(
        (found) => found ?? ('gone' as const),
        (error) => this.fail(ref, error),
      );
      return this.items.set(nameKey(ref), item);
    };
    if (refs.length <= MOST_SINGLE_READS) return Promise.all(refs.map(get));
    await this.readLists(uniqueBy(refs, scopeKey).map(({ type, namespace }) => ({ type, namespace })));
    for (const ref of refs) this.items.set(nameKey(ref), this.find(ref));
  }

  private fail({ type }: Query, error: unknown): undefined {
    this.failures.set(typeName(type), hasStatus(error, 403) ? 'forbidden' : messageOf(error));
  }
}

function keyOf({ type, namespace, labelSelector, fieldSelector }: Query): string {
  return `${typeName(type)}\n${namespace ?? ''}\n${labelSelector ?? ''}\n${fieldSelector ?? ''}`;
}

function describeFailures(failures: ReadonlyMap<string, string>): string[] {
  const byReason = groupBy([...failures.keys()].sort(), (type) => failures.get(type)!);
  return [...byReason]
    .slice(0, 3)
    .map(([why, types]) => `Could not read ${some(types, 12)}: ${shorten(why)}`);
}
