import { reachable } from '../model/collections.js';
import { isCleared, isContainer, isMarked, markedAt, type KubeObject } from '../model/object.js';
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
export function addSubtreeEdges(context: OrderContext, placement: Placement): void {
  const { steps, facts, tree } = context;
  const { graph } = steps;
  const { following } = placement;

  graph.breakCycles();
  const linksFrom = (from: KubeObject): Link[] =>
    isContainer(from) && !from.gone
      ? []
      : (tree.down.get(from.uid) ?? []).filter((link) => !goTogether(tree, link));
  for (const link of tree.objects.flatMap(linksFrom)) {
    const { from, to } = link;
    // Timestamps are whole seconds, so a later plan may be unable to tell which of the two was marked first.
    if (isMarked(to) && !from.gone && !isMarked(from)) graph.waived.add(suspicionOf(link));
    if (!facts.request.progress && isMarked(to) && markedAt(to) === markedAt(from))
      graph.waived.add(tieOf(link));
    if (following.has(link) && tree.down.has(to.uid))
      steps.beforeStart(
        steps.at(from, wasMarkedFirst(context, link) ? 'cleared' : 'marked'),
        to,
        Strength.Inherited,
      );
  }
  // The order of `tree.objects` would not do here: a shared object can come before one of its owners.
  const waiting = tree.objects.filter((object) => steps.startIfWaiting(object) !== undefined);
  const passing = reachable(waiting, (from) => linksFrom(from).map(({ to }) => to));
  const deleted = belowDeleted(context, placement);
  for (const { from, to } of [...passing].flatMap(linksFrom))
    steps.beforeStart(
      steps.start(from),
      to,
      deleted.has(to.uid) ? Strength.BelowDeleted : Strength.Inherited,
    );

  // A finalizer may be waiting for dependents that it has deleted. If such an edge forms a cycle, their inherited wait
  // is dropped. It is certain enough of a child that was marked while the finalizer ran. For the rest it takes a stall.
  const suspect = (object: KubeObject, owner: KubeObject): unknown =>
    graph.connect(steps.finish(object), steps.at(owner, 'cleared'), Strength.Suspected, { passive: true });
  for (const { from, to } of deletedByFinalizers(context, placement)) suspect(to, from);
  const byUid = facts.membership.members;
  for (const uid of stalledOrWaiting(context)) {
    const stalled = byUid.get(uid);
    if (!stalled || stalled.gone || !tree.down.has(uid)) continue;
    for (const below of atOrBelow(tree, [uid])) {
      const object = byUid.get(below);
      if (below === uid || !object || object.gone || !isMarked(object)) continue;
      suspect(object, stalled);
    }
  }
}

/**
 * The links to the children that an `awaiting` owner's finalizer is taken to have deleted. A child that was marked in
 * the same second as its owner, before this run, may have been the first.
 */
function deletedByFinalizers(context: OrderContext, { following }: Placement): Link[] {
  const { tree, facts } = context;
  const { progress } = facts.request;
  return [...(progress?.awaiting ?? [])]
    .flatMap((uid) => tree.down.get(uid) ?? [])
    .filter(({ from, to }) => !from.gone && !isCleared(from) && !to.gone && isMarked(to))
    .filter((link) => following.has(link) && !wasMarkedFirst(context, link))
    .filter((link) => !progress?.shownOrder.waived.has(tieOf(link)));
}

/** The UIDs of those children, and of all that is below them. */
export function belowDeleted(context: OrderContext, placement: Placement): Set<string> {
  return atOrBelow(
    context.tree,
    deletedByFinalizers(context, placement).map(({ to }) => to.uid),
  );
}

function suspicionOf({ from, to }: Link): string {
  return `the finalizer of ${from.uid} waits for ${to.uid}`;
}

function tieOf({ from, to }: Link): string {
  return `${to.uid} was marked along with ${from.uid}`;
}

function wasMarkedFirst({ facts }: OrderContext, link: Link): boolean {
  const { from, to } = link;
  return (
    facts.request.progress?.shownOrder.waived.has(suspicionOf(link)) === true ||
    facts.request.progress?.markedEarly.get(to.uid)?.includes(from.uid) === true ||
    (markedAt(to) ?? Infinity) < (markedAt(from) ?? Infinity)
  );
}
