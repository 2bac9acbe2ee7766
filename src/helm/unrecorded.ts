// A release that includes its own Namespace loses its records with that, before the teardown has ended.
import type { Discovery, KubeClient } from '../kube/client.js';
import { hasStatus } from '../kube/api-error.js';
import { isMarked, NAMESPACE, RUN_LABEL, typeByKind, type KubeObject } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import { belongsTo } from './keeps.js';

/** Whether the Namespace of the records is gone, or a run has begun on it. It is false where that cannot be read. */
export async function isNamespaceGoing(client: KubeClient, { types }: Discovery): Promise<boolean> {
  const type = typeByKind(types, NAMESPACE);
  if (!type) return false;
  try {
    const namespace = await client.get({ type, name: client.cluster.namespace });
    return !namespace || isBegun(namespace);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return false;
  }
}

/** The objects of these releases that an earlier run has labelled as its roots, or has begun to delete. */
export function unfinishedRoots(
  snapshot: Snapshot,
  names: readonly string[],
  namespace: string,
): KubeObject[] {
  return snapshot
    .everythingIn()
    .filter((object) => names.some((name) => belongsTo(object, { name, namespace })))
    .filter((object) => object.owners.length === 0 && isBegun(object));
}

/** A Namespace is emptied before it is marked, so the label may be the only sign. */
function isBegun(object: KubeObject): boolean {
  return RUN_LABEL in object.labels || isMarked(object);
}
