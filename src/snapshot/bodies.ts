import type { KubeClient, WholeObject } from '../kube/client.js';
import { isKind, type JsonObject, type KubeObject } from '../model/object.js';
import { failureOf, type Records } from './records.js';

/** Beyond this many objects, one list is cheaper than a request for each. */
const MOST_SINGLE_READS = 20;

/** Reads whole objects of one type and namespace. One that has gone, or cannot be read, keeps the body that it had. */
export async function readBodies(
  client: KubeClient,
  { bodies }: Records,
  objects: readonly KubeObject[],
): Promise<void> {
  const [first] = objects;
  if (!first) return;
  try {
    const wholes =
      objects.length > MOST_SINGLE_READS
        ? await client.listWhole({ type: first.type, namespace: first.namespace })
        : await Promise.all(objects.map((object) => client.getWhole(object)));
    const byUid = new Map(wholes.map((whole) => [whole?.object.uid, whole]));
    for (const { uid } of objects) {
      const whole = byUid.get(uid);
      bodies.set(uid, { body: whole ? withoutSecrets(whole) : bodies.get(uid)?.body });
    }
  } catch (error) {
    for (const { uid } of objects) bodies.set(uid, { body: bodies.get(uid)?.body, ...failureOf(error) });
  }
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
