// Among members, a user goes before what it uses.
import { uniqueBy } from '../model/collections.js';
import { isContainer, type KubeObject } from '../model/object.js';
import type { Use } from '../model/references.js';
import type { Findings } from './findings.js';
import { Strength } from './graph.js';
import type { LeftToCluster } from './left-to-cluster.js';
import type { Setting } from './setting.js';
import { atOrAbove, atOrBelow, type Tree } from './tree.js';

/** The uses that bear on the order. Owners and containers have one of their own. */
export function orderingUses({ uses, request }: Findings, tree: Tree, left: LeftToCluster): Use[] {
  // An overdue finalizer may be waiting for the very thing that its object names.
  const overdue = atOrAbove(tree, atOrBelow(tree, request.progress?.overdue ?? []));
  const isOrdered = (object: KubeObject): boolean => !isContainer(object) && !left.reasons.has(object.uid);
  const owns = (owner: KubeObject, { uid }: KubeObject): boolean =>
    tree.up.get(uid)?.some(({ from }) => from.uid === owner.uid) ?? false;
  const binding = uses.filter(
    ({ user, used, reference }) =>
      !reference.optional &&
      !overdue.has(user.uid) &&
      [user, used].every(isOrdered) &&
      !owns(user, used) &&
      !owns(used, user),
  );
  return uniqueBy(binding, ({ user, used }) => `${user.uid} ${used.uid}`);
}

/** Call it before waits are passed down, so that what is below a used object will wait too. */
export function prepareUseEdges({ steps, tree, uses }: Setting): void {
  for (const { used } of uses) if (tree.down.has(used.uid)) steps.start(used);
}

/** These give way to every other edge. Where it is safe, the tiers have made room for them. */
export function addUseEdges({ steps, uses }: Setting): void {
  if (uses.length > 0) steps.graph.breakCycles();
  for (const { user, used } of uses) steps.beforeStart(steps.finish(user), used, Strength.Use);
}
