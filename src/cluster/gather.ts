import type { Probe } from '../diagnose/probe.js';
import type { Discovery, KubeClient, WholeObject } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { typeByKind, type KubeObject } from '../model/object.js';
import { shorten, some } from '../model/words.js';
import type { Evidence } from './evidence.js';
import { ReadCache } from './read-cache.js';

/** Runs a pure evaluation, reads what it asked for, and repeats until it asks for nothing new. */
export async function gather<T>(
  client: KubeClient,
  { types }: Discovery,
  evaluate: (evidence: Evidence) => T,
  probes: readonly Pick<Probe<never, unknown>, 'settled' | 'read' | 'dropQuestions'>[] = [],
): Promise<T> {
  const metadata = new ReadCache<KubeObject>({
    get: (ref) => client.get(ref),
    list: async (query) => (await client.list(query)).objects,
    refOf: (object) => object,
  });
  const wholes = new ReadCache<WholeObject>({
    get: (ref) => client.getWhole(ref),
    list: (query) => client.listWhole(query),
    refOf: (whole) => whole.object,
  });

  for (;;) {
    for (const probe of probes) probe.dropQuestions();
    const derived = new Map<string, unknown>();
    const failures = new Map([...metadata.failures, ...wholes.failures]);
    const result = evaluate({
      now: client.now(),
      types,
      type: (kind) => typeByKind(types, kind),
      find: (ref) => metadata.find(ref),
      whole: (ref) => wholes.find(ref),
      list: (query) => metadata.list(query),
      listWhole: (query) => wholes.list(query),
      failed: (query) => wholes.failed(query),
      settled: () => metadata.settled && wholes.settled,
      failures,
      unread: describeFailures(failures),
      once<V>(key: string, compute: () => V): V {
        if (!derived.has(key)) derived.set(key, compute());
        return derived.get(key) as V;
      },
    });
    const next = [[metadata, wholes], probes].find((sources) => sources.some(({ settled }) => !settled));
    if (!next) return result;
    await Promise.all(next.map((source) => source.read()));
  }
}

function describeFailures(failures: ReadonlyMap<string, string>): string[] {
  const byReason = groupBy([...failures.keys()].sort(), (type) => failures.get(type)!);
  return [...byReason]
    .slice(0, 3)
    .map(([why, types]) => `Could not read ${some(types, 12)}: ${shorten(why)}`);
}
