import type { KubeClient, WholeObject } from '../kube/client.js';
import { isKind, type JsonObject, type KubeObject } from '../model/object.js';

/** Beyond this many objects, one list is cheaper than a request for each. */
export const MOST_SINGLE_READS = 20;

/** Reads whole objects of one type and namespace. Gives those that still exist, by UID, without a Secret's data. */
export async function readBodies(
  client: KubeClient,
  objects: readonly KubeObject[],
): Promise<Map<string, WholeObject>> {
  const [first] = objects;
  const wholes =
    first && objects.length > MOST_SINGLE_READS
      ? await client.listWhole({ type: first.type, namespace: first.namespace })
      : await Promise.all(objects.map((object) => client.getWhole(object)));
  const wanted = new Set(objects.map(({ uid }) => uid));
  return new Map(
    wholes.flatMap((whole) =>
      whole && wanted.has(whole.object.uid)
        ? [[whole.object.uid, { ...whole, body: withoutSecrets(whole) }]]
        : [],
    ),
  );
}

function withoutSecrets({ object, body }: WholeObject): JsonObject {
  const metadata = {
    ...(body.metadata as JsonObject),
    annotations: object.annotations,
    managedFields: undefined,
  };
  const secret = isKind(object, { group: '', kind: 'Secret' });
  return { ...body, metadata, ...(secret && { data: undefined, stringData: undefined }) };
}
