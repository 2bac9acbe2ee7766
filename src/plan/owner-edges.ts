import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { Strength, type Edge } from './graph.js';
import type { Link } from './links.js';
import type { OrderContext } from './order-context.js';
import { deadlockTest, earlyChildTest, type LinkTest } from './timing.js';
import { atOrAbove, atOrBelow, goTogether } from './tree.js';

/**
 * When each link's dependent goes, relative to its owner. Normally that is after the owner has cleared, and
 * before the owner is gone.
 */
export interface Placement {
  /** The dependent does not wait for the owner to clear. */
  readonly early: ReadonlySet<Link>;
  /** The dependent waits for the owner to clear. */
  readonly following: ReadonlySet<Link>;
  /** The owner does not wait for the dependent, although it could take a hold. The value says why. */
  readonly late: ReadonlyMap<Link, Reason>;
}

const SHARED: Reason = { text: 'a controller waits for that owner, and this cannot go yet' };

export function addOwnerEdges(context: OrderContext): Placement {
  const links = [...context.tree.down.values()].flat();
  addContainerEdges(context);
  context.steps.graph.breakCycles();
  const isEarly = earlyChildTest(context);
  const wouldDeadlock = deadlockTest(context, isEarly);
  const late = addOutlivingEdges(context, links, wouldDeadlock);
  return { late, ...addMarkingEdges(context, links, (link) => isEarly(link) && !wouldDeadlock(link)) };
}

/**
 * Marking a Namespace or CRD deletes its contents at once, so they go before it is marked, unless a `delegate`
 * rule leaves them to it.
 */
function addContainerEdges({ steps, facts, tree, ruled, left }: OrderContext): void {
  for (const object of tree.objects) {
    if (left.reasons.has(object.uid)) continue;
    for (const { from, via } of facts.membership.linksTo.get(object.uid) ?? []) {
      if (!isContainer(from) || from.gone || facts.membership.members.get(from.uid) === undefined) continue;
      const reason = { text: `it goes before its ${from.type.kind}` };
      if (!isMarked(from) && !ruled.leads(from, object))
        steps.beforeMark(steps.finish(object), from, Strength.Firm, reason);
      else if (via === 'container') {
        steps.graph.connect(steps.finish(object), steps.at(from, 'gone'), Strength.Firm, {
          passive: true,
          reason,
        });
      }
    }
  }
}

/** Makes each owner outlive its dependents. Gives the links for which that is not possible, with the reason. */
function addOutlivingEdges(
  context: OrderContext,
  links: readonly Link[],
  wouldDeadlock: LinkTest,
): Map<Link, Reason> {
  const { steps, facts, tree, left } = context;
  const { graph } = steps;
  const stalled = facts.request.progress?.stalled ?? new Set<string>();

  const together = (cycle: readonly KubeObject[]): number =>
    steps.gate(`together ${cycle[0]?.uid}`, (gate) => {
      const step = cycle.some(({ uid }) => stalled.has(uid)) ? 'marked' : 'cleared';
      for (const object of cycle) {
        graph.connect(steps.at(object, step), gate, Strength.OwnerOutlives);
        graph.connect(gate, steps.finish(object), Strength.OwnerOutlives, {
          passive: !steps.canHold(object),
        });
      }
    });
  for (const cycle of new Set(tree.cycles.values())) together(cycle);

  const waived = facts.request.progress?.shownOrder.waived;
  const late = new Map<Link, Reason>();
  const edges = new Map<Link, Edge>();
  for (const link of links) {
    const { from, to } = link;
    if ((isContainer(from) && !from.gone) || goTogether(tree, link)) continue;
    const name = `${from.uid} outlives ${to.uid}`;
    const reason =
      left.reasons.get(to.uid) ?? (wouldDeadlock(link) || waived?.has(name) ? SHARED : undefined);
    if (reason === SHARED) graph.waived.add(name);
    const cycle = tree.cycles.get(from.uid);
    if (reason) late.set(link, reason);
    else
      edges.set(
        link,
        graph.connect(steps.finish(to), cycle ? together(cycle) : steps.finish(from), Strength.OwnerOutlives),
      );
  }
  graph.breakCycles();
  for (const [link, { droppedFor }] of edges) if (droppedFor) late.set(link, droppedFor);
  return late;
}

/**
 * Makes each child wait until its owner has cleared. An early child is the reverse: it is gone before any of its
 * ancestors is marked.
 */
function addMarkingEdges(
  context: OrderContext,
  links: readonly Link[],
  isEarly: LinkTest,
): Omit<Placement, 'late'> {
  const { steps, ruled } = context;
  const { graph } = steps;
  const early = new Set(links.filter(isEarly));

  // kubectl would have deleted these together with their owner, and its finalizer may count on that. So they stop
  // waiting once the owner is overdue.
  const { membership, request } = context.facts;
  const skipsOverdueOwner: LinkTest = ({ from, to }) =>
    (request.progress?.overdue.has(from.uid) ?? false) &&
    (membership.roots.has(to.uid) ||
      (membership.linksTo.get(to.uid) ?? []).some(({ via }) => via === 'container'));

  const edges = new Map<Link, Edge | undefined>();
  for (const link of links) {
    const { from, to } = link;
    if (early.has(link) || from.gone || skipsOverdueOwner(link)) continue;
    // A `recreates` rule already makes it wait until its source is marked. It must not wait for the source to
    // clear, since that finalizer may be waiting for it to go.
    if (link.via === 'rule' && !link.managed && ruled.recreated.has(to.uid)) continue;
    const after = isContainer(from)
      ? steps.start(from)
      : (ruled.sweepGate(from, to) ?? steps.at(from, 'cleared'));
    const wait = isContainer(from) ? 'beforeStart' : 'beforeOwnTurn';
    edges.set(link, steps[wait](after, to, Strength.OwnerClears));
  }
  graph.breakCycles();

  addEarlyEdges(context, [...early]);
  graph.breakCycles();

  for (const [link, edge] of edges) if (edge?.droppedFor) early.add(link);
  return { early, following: new Set([...edges.keys()].filter((link) => !early.has(link))) };
}

/** Makes each ancestor's mark wait for the early children below it. */
function addEarlyEdges({ steps, facts, tree, uses }: OrderContext, early: readonly Link[]): void {
  const { graph } = steps;
  const { stalled = [], overdue = [] } = facts.request.progress ?? {};
  const connect = (from: number, to: number, name: string): void =>
    steps.unlessWaived(name, () => graph.connect(from, to, Strength.Early));
  const [aboveStalled, aboveOverdue] = [atOrAbove(tree, stalled), atOrAbove(tree, overdue)];
  const ancestorsOf = (links: readonly Link[]): KubeObject[] => {
    const uids = atOrAbove(
      tree,
      links.map(({ from }) => from.uid),
    );
    return tree.objects.filter(({ uid }) => uids.has(uid));
  };

  // A child may be unable to finish until a stalled member has, because that also owns or uses something below it.
  // The stalled member may be waiting for its own ancestors to be marked, so those do not wait for such a child.
  const belowStalled = atOrBelow(tree, stalled);
  const usedByStalled = uses.flatMap(({ user, used }) => (belowStalled.has(user.uid) ? used.uid : []));
  const sharing = atOrAbove(tree, [...belowStalled, ...usedByStalled]);
  const isHeldUp = ({ to }: Link): boolean => sharing.has(to.uid) && !aboveStalled.has(to.uid);
  for (const link of early.filter(isHeldUp)) {
    for (const object of ancestorsOf([link])) {
      if (!(steps.canHold(object) ? aboveStalled : aboveOverdue).has(object.uid))
        steps.beforeMark(steps.finish(link.to), object, Strength.Early);
    }
  }

  // One gate for each ancestor passes the wait up the tree, so that a deep chain needs few edges.
  const others = early.filter((link) => !isHeldUp(link));
  const earlyOnesGone = ({ uid }: KubeObject): number => steps.gate(`early ${uid}`);
  for (const { from, to } of others)
    connect(steps.finish(to), earlyOnesGone(from), `${to.uid} is early under ${from.uid}`);
  for (const object of ancestorsOf(others)) {
    for (const { from } of tree.up.get(object.uid) ?? [])
      connect(
        earlyOnesGone(object),
        earlyOnesGone(from),
        `${from.uid} waits for early ones under ${object.uid}`,
      );
    if (!object.gone && !isMarked(object))
      connect(earlyOnesGone(object), steps.at(object, 'marked'), `${object.uid} waits for early ones`);
  }
}
