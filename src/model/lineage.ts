import { append, reachable } from './collections.js';
import type { Plan } from './plan.js';

/**
 * Walks from some objects of a plan to all their ancestors or descendants, by UID. Ancestors include roots that
 * are gone.
 */
export interface Lineage {
  above(uids: Iterable<string>): Set<string>;
  below(uids: Iterable<string>): Set<string>;
}

export function lineageOf({ members, kept }: Plan): Lineage {
  const up = new Map<string, readonly string[]>([
    ...members.map(({ object, goesWith }) => [object.uid, goesWith] as const),
    ...kept.map(
      ({ object, parent, detachFrom }) => [object.uid, [...detachFrom, ...(parent ? [parent] : [])]] as const,
    ),
  ]);
  const down = new Map<string, string[]>();
  for (const [uid, parents] of up) for (const parent of parents) append(down, parent, uid);
  return {
    above: (uids) => reachable(uids, (uid) => up.get(uid) ?? []),
    below: (uids) => reachable(uids, (uid) => down.get(uid) ?? []),
  };
}
