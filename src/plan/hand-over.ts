import { isCleared, isContainer, isHeld, isMarked, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { Strength } from './graph.js';
import type { Placement } from './owner-edges.js';
import type { OrderContext } from './order-context.js';
import { atOrAbove } from './tree.js';

const HANDED_OVER: Reason = { text: 'the run has handed over to the cluster' };

/**
 * Adds the order of `kubectl delete`. Roots are marked at once, and the contents of a Namespace or CRD right
 * after it. Any other dependent waits for its owner's finalizers, as it would under the garbage collector, unless
 * that owner is overdue.
 */
export function addHandOverEdges(context: OrderContext): Placement {
  const { steps, facts, tree, ruled } = context;
  const { membership, request } = facts;
  const links = [...tree.down.values()].flat();
  for (const link of links) {
    const { from, to } = link;
    if (from.gone || membership.roots.has(to.uid)) continue;
    const container = membership.linksTo.get(to.uid)?.find(({ via }) => via === 'container')?.from;
    const isAwaited = link.via === 'rule' && !link.managed && ruled.recreated.has(to.uid);
    const waitsForMarkOnly = isContainer(from) || isAwaited || request.progress?.overdue.has(from.uid);
    const after = container
      ? steps.at(container, 'marked')
      : steps.at(from, waitsForMarkOnly ? 'marked' : 'cleared');
    steps.beforeMark(after, to, Strength.OwnerClears);
  }
  spareOperators(context);
  return { early: new Set(), following: new Set(), late: new Map(links.map((link) => [link, HANDED_OVER])) };
}

/**
 * Under kubectl an operator lasts while its owner's finalizer runs, and the other roots are marked at the start of that.
 * Where that finalizer has finished already, the operator waits for the roots that are only now being marked. A stall
 * brings a new plan, in which they are marked, and that ends the wait.
 */
function spareOperators({ steps, facts: { membership, operators }, tree }: OrderContext): void {
  const live = (uids: Iterable<string>): KubeObject[] =>
    [...uids].flatMap((uid) => membership.members.get(uid) ?? []).filter(({ gone }) => !gone);
  for (const { pods, served } of operators) {
    const line = live(atOrAbove(tree, pods));
    if (!line.some((object) => isHeld(object) && isCleared(object))) continue;
    for (const root of live(served).filter((one) => membership.roots.has(one.uid) && !isMarked(one))) {
      const cleared = steps.at(root, 'cleared');
      for (const object of line) {
        if (isMarked(object)) steps.graph.connect(cleared, steps.at(object, 'gone'), Strength.TierExit);
        else if (!membership.roots.has(object.uid)) steps.beforeMark(cleared, object, Strength.TierExit);
      }
    }
  }
}
