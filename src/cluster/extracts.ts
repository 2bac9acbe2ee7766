// Lists whole objects, and keeps only what an extractor takes from each.
import { digest } from '../files/cache.js';
import { unlessCutOff } from '../kube/api-error.js';
import type { KubeClient, Scope } from '../kube/client.js';
import type { Cache } from '../model/cache.js';
import { append, groupBy } from '../model/collections.js';
import { isKind, type KubeObject } from '../model/object.js';
import type { Extractor } from '../model/snapshot.js';
import { extractKey, failureOf, scanOf, type Extract, type MissingExtract, type Records } from './records.js';

/** A request costs about as much as this many more objects in a list. */
const REQUEST_COST = 20;

interface Source {
  readonly client: KubeClient;
  readonly records: Records;
  readonly cache?: Cache;
  /** The objects that the scan has found in a scope, or is about to. It sends no request. */
  readonly listed: (scope: Scope) => Promise<readonly KubeObject[] | undefined>;
}

interface CachedExtract {
  readonly stamp: string;
  readonly parts: readonly unknown[];
}

export async function readExtracts(source: Source, questions: readonly MissingExtract[]): Promise<void> {
  const byType = groupBy(questions, ({ extractor, scope }) => extractKey(extractor, { type: scope.type }));
  await Promise.all(
    [...byType.values()]
      .flatMap((alike) => fewestLists(source.records, alike))
      .map((question) => readOnce(source, question)),
  );
}

/** Stages that run side by side may ask for the same list. */
function readOnce(source: Source, { scope, extractor }: MissingExtract): Promise<unknown> {
  const { records } = source;
  const key = extractKey(extractor, scope);
  // A list that was forgotten on its way may be older than the change that it was forgotten for.
  const isWanted = (): boolean => records.extractsUnderWay.get(key) === reading;
  const reading: Promise<unknown> =
    records.extractsUnderWay.get(key) ??
    read(source, scope, extractor)
      .then((extract) => isWanted() && records.extracts.set(key, extract))
      .finally(() => isWanted() && records.extractsUnderWay.delete(key));
  records.extractsUnderWay.set(key, reading);
  return reading;
}

/** A cluster-wide list covers the namespaces; they are asked for again if it fails. */
function fewestLists(records: Records, alike: readonly MissingExtract[]): readonly MissingExtract[] {
  const { scope, extractor } = alike[0]!;
  const everywhere = { scope: { type: scope.type }, extractor };
  if (alike.some((question) => !question.scope.namespace)) return [everywhere];
  const scan = scanOf(records, everywhere.scope);
  if (alike.length === 1 || !scan || 'failure' in scan) return alike;
  if (records.extracts.has(extractKey(extractor, everywhere.scope))) return alike;
  const total = [...records.objects.values()].filter((object) => isKind(object, scope.type)).length;
  const apart = alike.reduce((sum, { size = 0 }) => sum + size + REQUEST_COST, 0);
  return total + REQUEST_COST < apart ? [everywhere] : alike;
}

async function read(source: Source, scope: Scope, extractor: Extractor<unknown>): Promise<Extract> {
  const { name, basis, most } = extractor;
  const cache = basis && source.cache;
  const cached = cache?.read(name) as CachedExtract | undefined;
  const listed = cached && (await source.listed(scope));
  if (listed && cached.stamp === stampOf(extractor, listed.map(versionOf)))
    return { taken: new Map([[undefined, cached.parts]]) };
  try {
    const parts = await source.client.listParts({ ...scope, most }, ({ object, body }) => ({
      namespace: object.namespace,
      version: cache && versionOf(object),
      part: extractor.take(object, body),
    }));
    const taken = new Map<string | undefined, unknown[]>();
    for (const { namespace, part } of parts) if (part !== undefined) append(taken, namespace, part);
    const versions = parts.flatMap(({ version }) => version ?? []);
    cache?.write(name, { stamp: stampOf(extractor, versions), parts: taken.get(undefined) ?? [] });
    return { taken };
  } catch (error) {
    return failureOf(unlessCutOff(error));
  }
}

function versionOf({ uid, resourceVersion }: KubeObject): string {
  return `${uid} ${resourceVersion}`;
}

function stampOf({ basis }: Extractor<unknown>, versions: readonly string[]): string {
  return digest(JSON.stringify([basis?.(), versions.toSorted()]));
}
