import type { Cluster } from '../cluster/cluster.js';
import { isKind, NAMESPACE } from '../model/object.js';
import { COMMON_NAMESPACE, type LeaseReader } from './reader.js';
import { topsOf, type Extent } from './unfinished.js';

/**
 * The namespace for the Lease, if the user has the rights in one. It is never a member, which would take the Lease with
 * it. `current` is where the Lease is, if there is one.
 */
export async function homeOf(
  { client, inventory }: Cluster,
  reader: LeaseReader,
  { plan, records }: Extent,
  current: string | undefined,
): Promise<string | undefined> {
  const { type } = reader;
  const going = new Set(plan.members.flatMap(({ object }) => (isKind(object, NAMESPACE) ? object.name : [])));
  const own = [...new Set([...topsOf(plan), ...records].flatMap(({ namespace }) => namespace ?? []))];
  // A run that has only one of several namespaces would not look in the others.
  const wanted = [current, own.length > 1 ? COMMON_NAMESPACE : undefined, own[0], ...reader.placesWith([])];
  const candidates = [...new Set(wanted)].filter((one) => one !== undefined && !going.has(one)) as string[];
  const mayDoAnything = await inventory.answer((snapshot) => snapshot.mayDoAnything());
  const isUsable = async (namespace: string): Promise<boolean> => {
    if (!type || !(await reader.canRead(namespace))) return false;
    const asked = mayDoAnything ? [] : ['create', 'patch', 'delete'];
    const answers = asked.map((verb) => client.may(verb, { type, namespace }).catch(() => false));
    return (await Promise.all(answers)).every(Boolean);
  };
  const usable = await Promise.all(candidates.map(isUsable));
  return candidates.find((_, index) => usable[index]);
}
