import type { KubeClient, Scope, WholeObject } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';

/**
 * Lists the whole objects of a scope. If that fails, gets those of `known` one by one. These reads bypass the
 * inventory, so that a failure is not a blind spot, and the run does not watch what they find.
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
