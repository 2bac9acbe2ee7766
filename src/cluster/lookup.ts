import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { scopeKey, type KubeObject, type ObjectRef } from '../model/object.js';

/** From this many names of one type in one namespace, a list is cheaper than a read of each. */
const WORTH_A_LIST = 16;

export type Lookup = (ref: ObjectRef) => Promise<KubeObject | undefined>;

/** Reads any of these objects, with few requests. */
export function createLookup(refs: readonly ObjectRef[], client: KubeClient): Lookup {
  const scopes = groupBy(refs, scopeKey);
  const listings = new Map<string, Promise<Map<string, KubeObject> | undefined>>();

  async function list({ type, namespace }: ObjectRef): Promise<Map<string, KubeObject> | undefined> {
    try {
      const { objects } = await client.list({ type, namespace });
      return new Map(objects.map((object) => [object.name, object]));
    } catch (error) {
      // A role can grant named objects without granting the list.
      if (hasStatus(error, 403, 404, 405)) return undefined;
      throw error;
    }
  }

  return async (ref) => {
    if (ref.type.verbs.length === 0) return undefined;
    const key = scopeKey(ref);
    if (!listings.has(key) && (scopes.get(key)?.length ?? 0) >= WORTH_A_LIST) listings.set(key, list(ref));
    const listed = await listings.get(key);
    return listed ? listed.get(ref.name) : client.get(ref);
  };
}
