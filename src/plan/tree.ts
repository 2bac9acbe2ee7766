import { append, reachable } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';
import type { Link } from './links.js';
import type { ResolvedMembers } from './members.js';

/** The members, joined by just those links that bear on the order. Keys are UIDs. */
export interface MemberTree {
  /** Each after its parent. A gone member is here only while something below it lives. */
  readonly objects: readonly KubeObject[];
  /** The link by which each member was first reached. */
  readonly entry: ReadonlyMap<string, Link>;
  readonly up: ReadonlyMap<string, readonly Link[]>;
  readonly down: ReadonlyMap<string, readonly Link[]>;
  /** For objects that own each other: all of them. Only the links that lead away from the roots are kept. */
  readonly cycles: ReadonlyMap<string, readonly KubeObject[]>;
}

export function buildTree(membership: ResolvedMembers): MemberTree {
  const links = new Map<string, Link[]>();
  for (const object of membership.members.values()) {
    for (const link of orderingLinks(object, membership)) append(links, link.from.uid, link);
  }
  const { found, entry } = traverse(membership, links);

  const position = new Map([...found.keys()].map((uid, index) => [uid, index]));
  const cycles = findCycles(
    [...found.values()].filter(({ uid }) => links.has(uid)),
    links,
  );
  const up = new Map<string, Link[]>();
  for (const link of [...links.values()].flat()) {
    const { from, to } = link;
    if (!goTogether({ cycles }, link) || (position.get(from.uid) ?? 0) < (position.get(to.uid) ?? 0))
      append(up, to.uid, link);
  }

  const live = [...found.values()].filter(({ gone }) => !gone).map(({ uid }) => uid);
  const relevant = atOrAbove({ up }, live);
  const objects = [...found.values()].filter(({ uid }) => relevant.has(uid));
  const down = new Map<string, Link[]>();
  for (const { uid } of objects) for (const link of up.get(uid) ?? []) append(down, link.from.uid, link);
  return { objects, entry, up, down, cycles };
}

export function atOrAbove({ up }: Pick<MemberTree, 'up'>, uids: Iterable<string>): Set<string> {
  return reachable(uids, (uid) => (up.get(uid) ?? []).map(({ from }) => from.uid));
}

export function atOrBelow({ down }: Pick<MemberTree, 'down'>, uids: Iterable<string>): Set<string> {
  return reachable(uids, (uid) => (down.get(uid) ?? []).map(({ to }) => to.uid));
}

/**
 * Gives a test of whether a member, in its place under `parent`, cannot finish until one of `uids` has. That is
 * true of those members, their ancestors, and a dependent that they share with another owner. It is not true of
 * their own dependents.
 */
export function heldUpBy(
  tree: Pick<MemberTree, 'up' | 'down'>,
  uids: Iterable<string> = [],
): (object: KubeObject, parent: KubeObject) => boolean {
  const [above, below] = [atOrAbove(tree, uids), atOrBelow(tree, uids)];
  const aboveShared = atOrAbove(tree, below);
  return ({ uid }, parent) => above.has(uid) || (aboveShared.has(uid) && !below.has(parent.uid));
}

export function goTogether({ cycles }: Pick<MemberTree, 'cycles'>, { from, to }: Link): boolean {
  return cycles.has(from.uid) && cycles.get(from.uid) === cycles.get(to.uid);
}

/**
 * The links that decide an object's place in the order. Owner links win over rule links. A Namespace or CRD
 * counts only for an object that has no parent inside it.
 */
function orderingLinks({ uid }: KubeObject, { linksTo }: ResolvedMembers): readonly Link[] {
  const links = linksTo.get(uid) ?? [];
  if (links.length === 1 && links[0]?.via !== 'earlier') return links;
  const owned = links.some(({ via, from }) => via === 'owner' && !from.gone);
  const parents = links.filter(({ via }) => via === 'owner' || (via === 'rule' && !owned));
  // A member that has gone is in no list of contents, but what it leaves behind keeps its place below it.
  const linksIfGone = ({ uid, gone }: KubeObject): readonly Link[] => (gone ? (linksTo.get(uid) ?? []) : []);
  const isInside = (parent: KubeObject, container: KubeObject): boolean =>
    [...reachable([parent], (object) => linksIfGone(object).map(({ from }) => from))].some(({ uid, gone }) =>
      linksTo.get(uid)?.some(({ via, from }) => (via === 'container' || gone) && from.uid === container.uid),
    );
  const containers = links.filter(
    ({ via, from }) => via === 'container' && !parents.some((parent) => isInside(parent.from, from)),
  );
  // Keep one link from each member, and prefer a managed one.
  const ranked = [...parents, ...containers].sort((a, b) => Number(b.managed) - Number(a.managed));
  const seen = new Set<string>();
  return ranked.filter(({ from }) => !seen.has(from.uid) && seen.add(from.uid));
}

/** Breadth first from the roots. Where ordering links do not reach a member, another link is added to them. */
function traverse(
  { members, roots, linksTo }: ResolvedMembers,
  links: Map<string, Link[]>,
): { found: Map<string, KubeObject>; entry: Map<string, Link> } {
  const found = new Map<string, KubeObject>();
  const entry = new Map<string, Link>();
  const spread = (starts: readonly KubeObject[]): void => {
    const queue = [...starts];
    for (const object of starts) found.set(object.uid, object);
    for (const object of queue) {
      for (const link of links.get(object.uid) ?? []) {
        if (found.has(link.to.uid)) continue;
        found.set(link.to.uid, link.to);
        entry.set(link.to.uid, link);
        queue.push(link.to);
      }
    }
  };

  const dependents = new Set([...links.values()].flat().map(({ to }) => to.uid));
  spread([...members.values()].filter(({ uid }) => roots.has(uid) && !dependents.has(uid)));
  for (const object of members.values()) {
    if (found.has(object.uid)) continue;
    const link = roots.has(object.uid)
      ? undefined
      : linksTo.get(object.uid)?.find(({ from }) => found.has(from.uid));
    if (link) {
      append(links, link.from.uid, link);
      entry.set(object.uid, link);
    }
    spread([object]);
  }
  return { found, entry };
}

/** Kosaraju's algorithm, without recursion: a chain of owners can be thousands deep. */
function findCycles(
  objects: readonly KubeObject[],
  links: ReadonlyMap<string, readonly Link[]>,
): Map<string, KubeObject[]> {
  const children = new Map<string, KubeObject[]>();
  const parents = new Map<string, KubeObject[]>();
  for (const { from, to, via } of [...links.values()].flat()) {
    if (via === 'container' || from.gone || to.gone || !links.has(to.uid)) continue;
    append(children, from.uid, to);
    append(parents, to.uid, from);
  }

  const finished: KubeObject[] = [];
  const unvisited = new Set(objects.map(({ uid }) => uid));
  for (const start of objects) {
    const path = unvisited.delete(start.uid) ? [start] : [];
    for (let object = path.at(-1); object; object = path.at(-1)) {
      const child = children.get(object.uid)?.pop();
      if (!child) finished.push(...path.splice(-1));
      else if (unvisited.delete(child.uid)) path.push(child);
    }
  }

  const cycles = new Map<string, KubeObject[]>();
  const unplaced = new Set(objects.map(({ uid }) => uid));
  for (const start of finished.reverse()) {
    const component = unplaced.delete(start.uid) ? [start] : [];
    for (const { uid } of component) {
      for (const parent of parents.get(uid) ?? []) if (unplaced.delete(parent.uid)) component.push(parent);
    }
    if (component.length > 1) for (const { uid } of component) cycles.set(uid, component);
  }
  return cycles;
}
