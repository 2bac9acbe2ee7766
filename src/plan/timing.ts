import { reachable } from '../model/collections.js';
import { secondsAfterMark, isCleared, isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Link } from './links.js';
import type { OrderContext } from './order-context.js';
import { atOrAbove, atOrBelow, goTogether, heldUpBy } from './tree.js';

export type LinkTest = (link: Link) => boolean;

/** Whether a child is gone before its owner is marked. */
export function earlyChildTest({ steps, facts, tree, ruled, left, sparing, busy }: OrderContext): LinkTest {
  const { options, progress } = facts.request;
  const isAbove = (uids: Iterable<string> = []): LinkTest => {
    const [above, isHeldUp] = [atOrAbove(tree, uids), heldUpBy(tree, uids)];
    return ({ from, to }) => above.has(from.uid) && isHeldUp(to, from);
  };
  const [isAboveStalled, isAboveOverdue] = [isAbove(progress?.stalled), isAbove(progress?.overdue)];
  return (link) => {
    const { from, to } = link;
    if (isContainer(from) || goTogether(tree, link)) return false;
    if (!options.childrenFirst && (link.managed || !busy.has(to.uid))) return false;
    // Its place stays as it was shown, though the member whose rule gave it that place may have gone since.
    const name = `${to.uid} is early`;
    if (ruled.controlled.has(to.uid)) steps.graph.waived.add(name);
    if (ruled.controlled.has(to.uid) || progress?.shownOrder.waived.has(name)) return false;
    if (left.reasons.has(to.uid) || sparing.waits(to)) return false;
    // A stalled child may be waiting for its owner to be marked, so the owner stops waiting for it. An owner
    // without a hold would go at once, so it waits until the child is overdue.
    if ((steps.canHold(from) ? isAboveStalled : isAboveOverdue)(link)) return false;
    // What appears while the owner's finalizer runs may be its work, such as a last backup.
    const isNew = progress?.wasShown(to.uid) === false || secondsAfterMark(to, from) > 0;
    const inUse = isNew && isMarked(from) && !isCleared(from);
    return options.childrenFirst === true || !inUse;
  };
}

/** The UIDs of the members whose finalizers may be waiting for something that this run holds back. */
export function stalledOrWaiting({ facts: { request } }: OrderContext): Set<string> {
  return new Set([...(request.progress?.stalled ?? []), ...(request.progress?.aboveOverdue ?? [])]);
}

/**
 * Whether an owner must not wait for a dependent, because a controller waits for that owner to go while the
 * dependent waits for that controller. A rule says so beforehand; otherwise it shows as a stall.
 */
export function deadlockTest(context: OrderContext, isEarly: LinkTest): LinkTest {
  const { facts, tree, ruled } = context;
  const awaitsClearing: LinkTest = (link) =>
    link.via !== 'container' && !link.from.gone && !isCleared(link.from) && !isEarly(link);
  const underDelegation: LinkTest = (link) => {
    const { from, to } = link;
    if (!ruled.delegated.has(from.uid) || ruled.first.has(to.uid)) return false;
    return (
      ruled.later.has(to.uid) ||
      (tree.up.get(to.uid) ?? []).some((other) => other !== link && awaitsClearing(other))
    );
  };

  const stalled = stalledOrWaiting(context);
  const linksFrom = (uid: string): readonly Link[] => tree.down.get(uid) ?? [];
  const blocked = reachable(stalled, (uid) =>
    linksFrom(uid).flatMap((link) => (awaitsClearing(link) && !isMarked(link.to) ? link.to.uid : [])),
  );
  // These are marked although this tool would not mark them during the stall, so a controller deleted them and
  // may be waiting for them.
  const deleted = [...atOrBelow(tree, stalled)]
    .flatMap(linksFrom)
    .filter((link) => isMarked(link.to) && !isEarly(link));
  const awaited = atOrBelow(
    tree,
    deleted.map(({ to }) => to.uid),
  );
  const isAwaited = ({ uid }: KubeObject): boolean => awaited.has(uid) && !blocked.has(uid);
  const underStall: LinkTest = ({ from, to }) => isAwaited(from) && blocked.has(to.uid);

  // Its finalizer may be waiting for something under its other owner, which cannot go until this one has. With kubectl
  // it would not have been marked before both had gone.
  const isOverdueUnderBoth: LinkTest = ({ from, to }) =>
    (facts.request.progress?.overdue.has(to.uid) ?? false) &&
    isAwaited(from) &&
    (tree.up.get(to.uid) ?? []).some((other) => blocked.has(other.from.uid) && !isMarked(other.from));

  return (link) => (isMarked(link.to) ? isOverdueUnderBoth(link) : underDelegation(link) || underStall(link));
}
