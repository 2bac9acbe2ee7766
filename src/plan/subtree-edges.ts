import { reachable } from '../model/collections.js';
import { isContainer, isMarked, markedAt, type KubeObject } from '../model/object.js';
import { Strength } from './graph.js';
import type { Link } from './links.js';
import type { Placement } from './owner-edges.js';
import type { OrderContext } from './order-context.js';
import { stalledOrWaiting } from './timing.js';
import { atOrBelow, goTogether } from './tree.js';

/**
 * What an object waits for, everything below it waits for too, whoever marks it. Otherwise a Deployment that
 * somebody else deletes would let its Pods go, from under a finalizer that needs them.
 *
 * The one wait that is not passed down is for the owner's finalizer, which may be what marks the object, and may then
 * wait for it to go.
 */
export function addSubtreeEdges(context: OrderContext, { following }: Placement): void {
  const { steps, facts, tree } = context;
  const { graph } = steps;
  const { progress } = facts.request;
  const wasMarkedFirst = (object: KubeObject, owner: KubeObject): boolean =>
    progress?.markedEarly.get(object.uid)?.includes(owner.uid) === true ||
    (markedAt(object) ?? Infinity) < (markedAt(owner) ?? Infinity);

  graph.breakCycles();
  const linksFrom = (from: KubeObject): Link[] =>
    isContainer(from) && !from.gone
      ? []
      : (tree.down.get(from.uid) ?? []).filter((link) => !goTogether(tree, link));
  for (const link of tree.objects.flatMap(linksFrom)) {
    const { from, to } = link;
    if (following.has(link) && tree.down.has(to.uid))
      steps.beforeStart(
        steps.at(from, wasMarkedFirst(to, from) ? 'cleared' : 'marked'),
        to,
        Strength.Inherited,
      );
  }
  // The order of `tree.objects` would not do here: a shared object can come before one of its owners.
  const waiting = tree.objects.filter((object) => steps.startIfWaiting(object) !== undefined);
  const passing = reachable(waiting, (from) => linksFrom(from).map(({ to }) => to));
  for (const { from, to } of [...passing].flatMap(linksFrom))
    steps.beforeStart(steps.start(from), to, Strength.Inherited);

  // A stalled finalizer may be waiting for dependents that it has deleted. If this edge forms a cycle, their
  // inherited wait is dropped.
  const byUid = facts.membership.members;
  for (const uid of stalledOrWaiting(context)) {
    const stalled = byUid.get(uid);
    if (!stalled || stalled.gone || !tree.down.has(uid)) continue;
    for (const below of atOrBelow(tree, [uid])) {
      const object = byUid.get(below);
      if (below === uid || !object || object.gone || !isMarked(object)) continue;
      graph.connect(steps.finish(object), steps.at(stalled, 'cleared'), Strength.Suspected, {
        passive: true,
      });
    }
  }
}
