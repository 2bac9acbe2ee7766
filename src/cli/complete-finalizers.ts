import type { Discovery, KubeClient, Scope } from '../kube/client.js';
import {
  CRD,
  HOLD,
  isKind,
  NAMESPACE,
  NAMESPACE_FINALIZER,
  typeName,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import { expandType, isDeletable } from '../targets/types.js';
import { namedWords } from '../targets/words.js';

/** The finalizers on the named roots, and on what is terminating near them. With no root: in the namespace. */
export async function finalizersNear(
  words: readonly string[],
  client: KubeClient,
  discovery: Discovery,
): Promise<string[]> {
  const refs = namedRefs(words, client.cluster.namespace, discovery);
  const [roots, neighbours] = await Promise.all([
    fulfilledItems(refs.map(async (ref) => [(await client.get(ref)) ?? []].flat())),
    fulfilledItems(
      scopesNear(refs, client.cluster.namespace, discovery).map(async (scope) =>
        (await client.list(scope)).objects.filter(({ deletionTimestamp }) => deletionTimestamp),
      ),
    ),
  ]);
  const isStuckNamespace = (root: KubeObject): boolean => isKind(root, NAMESPACE) && !!root.deletionTimestamp;
  return [...roots, ...neighbours]
    .flatMap(({ finalizers }) => finalizers)
    .concat(roots.some(isStuckNamespace) ? [NAMESPACE_FINALIZER] : [])
    .filter((finalizer) => finalizer !== HOLD)
    .sort();
}

/** The items of the reads that succeeded. Those that were forbidden or too slow are left out. */
export async function fulfilledItems<T>(reads: readonly Promise<readonly T[]>[]): Promise<T[]> {
  return (await Promise.allSettled(reads)).flatMap((read) => (read.status === 'fulfilled' ? read.value : []));
}

function namedRefs(words: readonly string[], namespace: string, discovery: Discovery): ObjectRef[] {
  try {
    return namedWords(words).flatMap(({ type: word, name }) =>
      expandType(word, discovery)
        .flat()
        .map((type) => (type.namespaced ? { type, namespace, name } : { type, name })),
    );
  } catch {
    // The line is not finished, so its words need not name anything yet.
    return [];
  }
}

function scopesNear(refs: readonly ObjectRef[], current: string, { types }: Discovery): Scope[] {
  const homes = refs.map((ref) => (isKind(ref, NAMESPACE) ? ref.name : ref.namespace));
  const defined = refs.filter((ref) => isKind(ref, CRD)).map(({ name }) => name);
  // Events are many, and have no finalizers.
  const listed = types.filter((type) => isDeletable(type) && type.kind !== 'Event');
  return [...new Set(refs.length > 0 ? homes : [current])].flatMap((namespace) =>
    listed
      .filter((type) => type.namespaced === (namespace !== undefined) || defined.includes(typeName(type)))
      .map((type) => ({ type, namespace })),
  );
}
