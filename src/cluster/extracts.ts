// Lists whole objects, and keeps only what an extractor takes from each.
import { unlessCutOff } from '../kube/api-error.js';
import type { KubeClient, Scope } from '../kube/client.js';
import { append, groupBy } from '../model/collections.js';
import { isKind } from '../model/object.js';
import type { Extractor } from '../model/snapshot.js';
import { extractKey, failureOf, scanOf, type Extract, type MissingExtract, type Records } from './records.js';

/** A request costs about as much as this many more objects in a list. */
const REQUEST_COST = 20;

export async function readExtracts(
  client: KubeClient,
  records: Records,
  questions: readonly MissingExtract[],
): Promise<void> {
  const byType = groupBy(questions, ({ extractor, scope }) => extractKey(extractor, { type: scope.type }));
  await Promise.all(
    [...byType.values()]
      .flatMap((alike) => fewestLists(records, alike))
      .map((question) => readOnce(client, records, question)),
  );
}

/** Stages that run side by side may ask for the same list. */
function readOnce(
  client: KubeClient,
  records: Records,
  { scope, extractor }: MissingExtract,
): Promise<unknown> {
  const key = extractKey(extractor, scope);
  const reading =
    records.extractsUnderWay.get(key) ??
    read(client, scope, extractor)
      .then((extract) => records.extracts.set(key, extract))
      .finally(() => records.extractsUnderWay.delete(key));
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

async function read(client: KubeClient, scope: Scope, extractor: Extractor<unknown>): Promise<Extract> {
  try {
    const parts = await client.listParts(scope, ({ object, body }) => ({
      namespace: object.namespace,
      part: extractor.take(object, body),
    }));
    const taken = new Map<string | undefined, unknown[]>();
    for (const { namespace, part } of parts) if (part !== undefined) append(taken, namespace, part);
    return { taken };
  } catch (error) {
    return failureOf(unlessCutOff(error));
  }
}
