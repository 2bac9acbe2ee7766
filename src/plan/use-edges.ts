// Among members, a user goes before what it uses.
import { uniqueBy } from '../model/collections.js';
import { isContainer, type KubeObject } from '../model/object.js';
import type { Use } from '../model/references.js';
import type { Facts } from './facts.js';
import { Strength } from './graph.js';
import type { LeftToCluster } from './left-to-cluster.js';
import type { OrderContext } from './order-context.js';
import { atOrAbove, atOrBelow, heldUpBy, type MemberTree } from './tree.js';

/**
 * The uses that affect the order. Those between an owner and its dependent, or with a Namespace or CRD, are
 * ordered by other edges.
 */
export function orderingUses(facts: Facts, tree: MemberTree, left: LeftToCluster): Use[] {
  const isOrdered = (object: KubeObject): boolean => !isContainer(object) && !left.reasons.has(object.uid);
  const isAbove = (owner: KubeObject, { uid }: KubeObject): boolean =>
    tree.down.has(owner.uid) && atOrAbove(tree, [uid]).has(owner.uid);
  const mayBlock = blocksOverdue(facts, tree);
  const binding = facts.uses.filter((use) => {
    const { user, used, reference } = use;
    if (reference.optional || ![user, used].every(isOrdered)) return false;
    return !isAbove(user, used) && !isAbove(used, user) && !mayBlock(use);
  });
  return uniqueBy(binding, ({ user, used }) => `${user.uid} ${used.uid}`);
}

/**
 * Gives a test of whether a use may be what blocks an overdue finalizer, which may be waiting for the used object
 * to go. Uses that lie wholly below the overdue object cannot, since they wait for the finalizer anyway.
 */
function blocksOverdue({ request, membership }: Facts, tree: MemberTree): (use: Use) => boolean {
  const overdue = request.progress?.overdue ?? new Set<string>();
  const below = atOrBelow(tree, overdue);
  const isHeldUp = heldUpBy(tree, overdue);
  return ({ user, used }) => {
    if (isHeldUp(user, user)) return true;
    if (!below.has(user.uid)) return false;
    if (membership.roots.has(used.uid)) return true;
    const aboveUsed = atOrAbove(tree, [used.uid]);
    return [...atOrAbove(tree, [user.uid])].some((uid) => overdue.has(uid) && !aboveUsed.has(uid));
  };
}

/** Call it before waits are passed down, so that what is below a used object will wait too. */
export function prepareUseEdges({ steps, tree, uses }: OrderContext): void {
  for (const { used } of uses) if (tree.down.has(used.uid)) steps.start(used);
}

/** These give way to every other edge. Where it is safe, the tiers have made room for them. */
export function addUseEdges({ steps, uses }: OrderContext): void {
  if (uses.length > 0) steps.graph.breakCycles();
  for (const { user, used } of uses) steps.beforeStart(steps.finish(user), used, Strength.Use);
}
