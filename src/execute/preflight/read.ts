import type { KubeClient, Scope, WholeObject } from '../../kube/client.js';
import type { KubeObject } from '../../model/object.js';

/**
 * The whole objects of a scope, or else those of `known` that can be read one by one. These reads go past the
 * inventory, so that one that fails is no blind spot, and the run does not watch what they find.
 */
export async function readWholes(
  client: KubeClient,
  scope: Scope,
  known: readonly KubeObject[],
): Promise<{ wholes: WholeObject[]; complete: boolean }> {
  const listed = await client.listWhole(scope).catch(() => undefined);
  if (listed) return { wholes: listed, complete: true };
  const wholes = await Promise.all(known.map((object) => client.getWhole(object).catch(() => undefined)));
  return { wholes: wholes.filter((whole) => whole !== undefined), complete: false };
}
