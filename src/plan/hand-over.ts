import { isCleared, isContainer, isHeld, isMarked, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { Strength } from './graph.js';
import { liveAmong } from './members.js';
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
  leaveOperatorsToCollector(context);
  return { early: new Set(), following: new Set(), late: new Map(links.map((link) => [link, HANDED_OVER])) };
}

/**
 * The collector takes one level at a time, which leaves an operator a moment for the finalizers that it marks meanwhile.
 * This tool's own deletes would be quicker, so they wait for those finalizers.
 */
function leaveOperatorsToCollector({ steps, facts: { membership, operators }, tree }: OrderContext): void {
  const isCollected = ({ uid, namespace }: KubeObject): boolean =>
    namespace !== undefined &&
    !membership.roots.has(uid) &&
    (membership.linksTo.get(uid) ?? []).some(({ via }) => via === 'owner');
  for (const { pods, served } of operators) {
    const line = atOrAbove(tree, pods);
    const gate = steps.graph.add();
    for (const object of liveAmong(membership, served))
      if (!isMarked(object) && !line.has(object.uid) && isCollected(object))
        steps.graph.connect(steps.at(object, 'cleared'), gate, Strength.TierEntry);
    for (const object of liveAmong(membership, line).filter(isCollected))
      steps.beforeMark(gate, object, Strength.TierExit);
  }
}

/**
 * Under kubectl an operator lasts while its owner's finalizer runs, and the other roots are marked at the start of that.
 * Where that finalizer has finished already, the operator waits for the roots that are only now being marked. A stall
 * brings a new plan, in which they are marked, and that ends the wait.
 */
function spareOperators({ steps, facts: { membership, operators }, tree }: OrderContext): void {
  for (const { pods, served } of operators) {
    const line = liveAmong(membership, atOrAbove(tree, pods));
    if (!line.some((object) => isHeld(object) && isCleared(object))) continue;
    for (const root of liveAmong(membership, served).filter(
      (one) => membership.roots.has(one.uid) && !isMarked(one),
    )) {
      const cleared = steps.at(root, 'cleared');
      for (const object of line) {
        if (isMarked(object)) steps.graph.connect(cleared, steps.at(object, 'gone'), Strength.TierExit);
        else if (!membership.roots.has(object.uid)) steps.beforeMark(cleared, object, Strength.TierExit);
      }
    }
  }
}
