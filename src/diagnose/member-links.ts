import { append, reachable } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';

/** Which members go with which. It may have cycles, since objects can own each other. */
export interface MemberLinks {
  readonly members: ReadonlyMap<string, KubeObject>;
  above(uid: string): readonly string[];
  below(uid: string): readonly string[];
  /** The kept objects that name this owner. */
  keptUnder(uid: string): readonly KubeObject[];
  readonly goneRoots: ReadonlyMap<string, KubeObject>;
}

export interface LiveLinks extends MemberLinks {
  /** By UID: the objects in question and the members below them, as they are now. */
  readonly live: ReadonlyMap<string, KubeObject>;
}

export function linksOf(plan: Plan): MemberLinks {
  const above = new Map(plan.members.map((member) => [member.object.uid, member.goesWith]));
  const below = new Map<string, string[]>();
  for (const [uid, sources] of above) for (const source of sources) append(below, source, uid);
  const kept = new Map<string, KubeObject[]>();
  for (const { object } of plan.kept) for (const owner of object.owners) append(kept, owner.uid, object);
  return {
    members: new Map(plan.members.map(({ object }) => [object.uid, object])),
    above: (uid) => above.get(uid) ?? [],
    below: (uid) => below.get(uid) ?? [],
    keptUnder: (uid) => kept.get(uid) ?? [],
    goneRoots: new Map(plan.roots.filter((root) => root.gone).map((root) => [root.uid, root])),
  };
}

/** The objects, and then every member below them. */
export function withDescendants(links: MemberLinks, objects: readonly KubeObject[]): KubeObject[] {
  const given = new Map(objects.map((object) => [object.uid, object]));
  const uids = reachable(given.keys(), (uid) => links.below(uid));
  return [...uids].flatMap((uid) => given.get(uid) ?? links.members.get(uid) ?? []);
}

export function ancestorsOf(links: MemberLinks, objects: readonly KubeObject[]): Set<string> {
  const parents = objects.flatMap((object) => links.above(object.uid));
  return reachable(parents, (uid) => links.above(uid));
}

export function childrenOf(tree: LiveLinks, object: KubeObject): KubeObject[] {
  return tree.below(object.uid).flatMap((uid) => tree.live.get(uid) ?? []);
}
