import { isContainer } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { Strength } from './graph.js';
import type { Placement } from './owner-edges.js';
import type { OrderContext } from './order-context.js';

const HANDED_OVER: Reason = { text: 'the run has handed over to the cluster' };

/**
 * Adds the order of `kubectl delete`. Roots are marked at once, and the contents of a Namespace or CRD right
 * after it. Any other dependent waits for its owner's finalizers, as it would under the garbage collector, unless
 * that owner is overdue.
 */
export function addHandOverEdges({ steps, findings, tree, ruled }: OrderContext): Placement {
  const { membership, request } = findings;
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
  return { early: new Set(), following: new Set(), late: new Map(links.map((link) => [link, HANDED_OVER])) };
}
