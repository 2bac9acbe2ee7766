import { ApiError } from '../kube/api-error.js';
import type { KubeClient, Query } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { MissingRoot } from '../model/target.js';
import { some } from '../model/words.js';
import { similar } from '../model/similar.js';

/** A directory of manifests can miss thousands of objects, and each hint costs requests. */
const MOST_SHOWN = 5;

export async function notFoundError(
  missing: readonly MissingRoot[],
  client: KubeClient,
): Promise<SafeDeleteError> {
  const roots = [...groupBy(missing, ({ given }) => given).values()];
  const shown = await Promise.all(
    roots.slice(0, MOST_SHOWN).map(async (candidates) => ({
      sentence: sentence(candidates),
      hints: [...new Set((await Promise.all(candidates.map((root) => hints(root, client)))).flat())],
    })),
  );
  const where = client.cluster.context ? ` (context ${client.cluster.context})` : '';
  const [first] = shown;
  if (first && roots.length === 1) {
    const next = first.hints.length > 0 ? first.hints : ['Check the name, the namespace and the context.'];
    return new SafeDeleteError(first.sentence + where, next, 'not-found');
  }
  return new SafeDeleteError(
    `${roots.length} roots were not found${where}`,
    [
      ...shown.flatMap((root) => [root.sentence, ...root.hints.map((hint) => `  ${hint}`)]),
      ...(roots.length > MOST_SHOWN ? [`and ${roots.length - MOST_SHOWN} more`] : []),
      'To go on without them, add --ignore-not-found.',
    ],
    'not-found',
  );
}

/** Unlike `notFoundError`, it suggests no other object: whoever looks for leftovers does not mean one that is alive. */
export function noLeftoversText(missing: readonly MissingRoot[]): string {
  const roots = [...groupBy(missing, ({ given }) => given).values()];
  const [subject, it] =
    roots.length === 1 ? [sentence(missing), 'it'] : [`${roots.length} roots were not found`, 'one'];
  return (
    `${subject}. Nothing names ${it} as an owner, or is tied to ${it} by a rule or an earlier run. ` +
    `What ${roots.length === 1 ? 'it' : 'they'} only used, such as a Secret or a claim, cannot be traced: delete that by name`
  );
}

function sentence(candidates: readonly MissingRoot[]): string {
  const names = new Set(candidates.map(objectName));
  const namespaces = new Set(candidates.flatMap(({ namespace }) => namespace ?? []));
  const [subject] = names.size === 1 ? names : candidates.map(({ given }) => given);
  return `${subject} was not found${namespaces.size > 0 ? ` in namespace ${some([...namespaces], MOST_SHOWN)}` : ''}`;
}

async function hints({ type, namespace, name }: MissingRoot, client: KubeClient): Promise<string[]> {
  if (type.verbs.length === 0) return ['Its type is not served. Check its apiVersion and kind.'];
  const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
  const [neighbours, namesakes] = await Promise.all([
    listIfAllowed({ type, namespace }, client),
    type.namespaced ? listIfAllowed({ type, fieldSelector }, client) : [],
  ]);
  const near = similar(
    name,
    neighbours.map((object) => object.name),
  );
  const elsewhere = namesakes.flatMap((object) => object.namespace ?? []);
  return [
    ...(elsewhere.length > 0
      ? [`There is one in namespace ${some(elsewhere, MOST_SHOWN)}. Choose it with -n.`]
      : []),
    ...(near.length > 0 ? [`Did you mean ${near.join(' or ')}?`] : []),
  ];
}

/** Gives nothing if the list fails. It is only for a hint, and its failure must not hide the original error. */
export async function listIfAllowed(query: Query, client: KubeClient): Promise<KubeObject[]> {
  try {
    return (await client.list(query)).objects;
  } catch (error) {
    if (error instanceof ApiError) return [];
    throw error;
  }
}
