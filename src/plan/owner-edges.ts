import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Findings } from './findings.js';
import { Strength, type Edge } from './graph.js';
import type { LeftToCluster } from './left-to-cluster.js';
import type { Link } from './links.js';
import type { Ruled } from './rule-edges.js';
import type { Steps } from './steps.js';
import { atOrAbove, atOrBelow, type Tree } from './tree.js';

/** All that the edges between owners and dependents depend on. */
export interface Setting {
  readonly steps: Steps;
  readonly findings: Findings;
  readonly tree: Tree;
  readonly ruled: Ruled;
  readonly left: LeftToCluster;
  /** The UIDs of the members with a foreign finalizer at or below them. */
  readonly busy: ReadonlySet<string>;
}

/** Where each link leaves its dependent. One that is in neither goes between its owner's clearing and going. */
export interface Placement {
  /** It does not wait for the owner to clear. */
  readonly early: ReadonlySet<Link>;
  /** The owner does not wait for it, although it could take a hold; and why not. */
  readonly late: ReadonlyMap<Link, Reason>;
}

const SHARED: Reason = { text: 'a controller waits for that owner, and this cannot go yet' };

export function addOwnerEdges(setting: Setting): Placement {
  const links = [...setting.tree.down.values()].flat();
  addContainerEdges(setting);
  setting.steps.graph.breakCycles();
  const late = addOutlivingEdges(setting, links);
  return { late, early: addMarkingEdges(setting, links) };
}

export function goTogether({ cycles }: Tree, { from, to }: Link): boolean {
  return cycles.has(from.uid) && cycles.get(from.uid) === cycles.get(to.uid);
}

/** A Namespace or CRD takes no hold, so all that goes with it is gone before it is marked. */
function addContainerEdges({ steps, findings, tree, left }: Setting): void {
  for (const object of tree.objects) {
    if (left.reasons.has(object.uid)) continue;
    for (const { from, via } of findings.census.linksTo.get(object.uid) ?? []) {
      if (!isContainer(from) || from.gone || findings.census.members.get(from.uid) === undefined) continue;
      const reason = { text: `it goes before its ${from.type.kind}` };
      if (!isMarked(from)) steps.beforeMark(steps.finish(object), from, Strength.Firm, reason);
      else if (via === 'container') {
        steps.graph.connect(steps.finish(object), steps.at(from, 'gone'), Strength.Firm, {
          passive: true,
          reason,
        });
      }
    }
  }
}

/** Dependent gone → owner gone. Gives the links where that does not hold. */
function addOutlivingEdges(setting: Setting, links: readonly Link[]): Map<Link, Reason> {
  const { steps, findings, tree, ruled, left } = setting;
  const { graph } = steps;
  const stalled = findings.request.progress?.stalled ?? new Set<string>();
  const belowStall = atOrBelow(
    tree,
    [...stalled].flatMap((uid) => (tree.down.get(uid) ?? []).map(({ to }) => to.uid)),
  );

  // A controller deletes this owner and may wait for it before it lets the dependent's other owner clear.
  const wouldDeadlock = ({ from, to }: Link): boolean => {
    const awaited = ruled.delegated.has(from.uid) || (isMarked(from) && belowStall.has(from.uid));
    const shared =
      (tree.up.get(to.uid) ?? []).filter((link) => link.via !== 'container' && !link.from.gone).length > 1;
    const ruledFirst = ruled.first.has(to.uid);
    return awaited && !isMarked(to) && !ruledFirst && (shared || ruled.later.has(to.uid));
  };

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

  const late = new Map<Link, Reason>();
  const edges = new Map<Link, Edge>();
  for (const link of links) {
    const { from, to } = link;
    if ((isContainer(from) && !from.gone) || goTogether(tree, link)) continue;
    const reason = left.reasons.get(to.uid) ?? (wouldDeadlock(link) ? SHARED : undefined);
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

/** Owner cleared → child marked; or, for an early child, child gone → its ancestors marked. */
function addMarkingEdges(setting: Setting, links: readonly Link[]): Set<Link> {
  const { steps, tree, ruled } = setting;
  const { graph } = steps;
  const isEarly = earliness(setting);
  const early = new Set(links.filter(isEarly));

  const edges = new Map<Link, Edge | undefined>();
  for (const link of links) {
    const { from, to } = link;
    if (early.has(link) || from.gone) continue;
    // The rule holds it back until its source is marked, whose finalizer may be waiting for it to go.
    if (link.via === 'rule' && !link.managed && ruled.recreated.has(to.uid)) continue;
    const after = isContainer(from)
      ? steps.opening(from)
      : (ruled.sweepGate(from, to) ?? steps.at(from, 'cleared'));
    edges.set(link, steps.beforeStart(after, to, Strength.OwnerClears));
  }
  graph.breakCycles();

  // One gate for each ancestor passes the wait up the tree, so that a deep chain needs few edges.
  const earlyOnesGone = ({ uid }: KubeObject): number => steps.gate(`early ${uid}`);
  for (const { from, to } of early) graph.connect(steps.finish(to), earlyOnesGone(from), Strength.Early);
  const ancestors = atOrAbove(
    tree,
    [...early].map(({ from }) => from.uid),
  );
  for (const object of tree.objects.filter(({ uid }) => ancestors.has(uid))) {
    for (const { from } of tree.up.get(object.uid) ?? []) {
      graph.connect(earlyOnesGone(object), earlyOnesGone(from), Strength.Early);
    }
    steps.beforeMark(earlyOnesGone(object), object, Strength.Early);
  }
  graph.breakCycles();

  for (const [link, edge] of edges) if (edge?.droppedFor) early.add(link);
  return early;
}

function earliness({ steps, findings, tree, ruled, left, busy }: Setting): (link: Link) => boolean {
  const { options, progress } = findings.request;
  const stalled = atOrAbove(tree, progress?.stalled ?? []);
  const overdue = atOrAbove(tree, progress?.overdue ?? []);
  return (link) => {
    const { from, to } = link;
    if (isContainer(from) || goTogether(tree, link)) return false;
    if (ruled.controlled.has(to.uid) || left.reasons.has(to.uid)) return false;
    // A stalled child may be waiting for its owner. Marking an owner that takes no hold is the last resort.
    if ((steps.canHold(from) ? stalled : overdue).has(to.uid)) return false;
    return options.childrenFirst || (!link.managed && busy.has(to.uid));
  };
}
