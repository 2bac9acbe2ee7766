import { append } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';
import type { OrderNode } from '../model/plan.js';
import { hasForeignFinalizer } from '../model/rules.js';
import { Strength } from './graph.js';
import type { OrderContext } from './order-context.js';
import type { Placement } from './owner-edges.js';
import { belowDeleted } from './subtree-edges.js';
import { stalledOrWaiting } from './timing.js';
import { atOrAbove, atOrBelow } from './tree.js';

/**
 * Keeps the order that the user was shown. Parts of the tree have gone since, so a later plan may no longer find
 * the reason for a wait. Waits that involve a stalled member are left out.
 */
export function addShownEdges(context: OrderContext, placement: Placement): void {
  const { steps, facts, tree, left, busy } = context;
  const { progress } = facts.request;
  if (!progress) return;
  const { graph } = steps;
  const { nodes, edges, shortcuts } = progress.shownOrder;
  const live = new Map(tree.objects.filter(({ gone }) => !gone).map((object) => [object.uid, object]));
  if (live.size === 0) return;
  const { stalled, overdue } = progress;
  const around = (uids: Iterable<string>): Set<string> => atOrAbove(tree, atOrBelow(tree, uids));
  // Members above or below a stalled one stop waiting. Once it is overdue, nothing waits for them either.
  const [freed, yielding] = [around(stalled), around(overdue)];

  // After a stall, the shown order becomes weaker than the newly planned one. So it does for the branches that a new
  // dependent with a finalizer has moved to an earlier tier.
  const isNewWork = (object: KubeObject): boolean =>
    !progress.wasShown(object.uid) && object.owners.length > 0 && hasForeignFinalizer(facts.rules, object);
  const wasBusy = atOrAbove(
    tree,
    [...progress.finalizers.keys()].filter((uid) => progress.wasShown(uid)),
  );
  const busyNow = atOrAbove(
    tree,
    [...live.values()].filter(isNewWork).map(({ uid }) => uid),
  );
  const moved = atOrBelow(
    tree,
    [...busyNow].filter((uid) => !wasBusy.has(uid)),
  );
  // A stall is no reason for another branch with a finalizer to go sooner, unless a controller may be waiting for it.
  const awaited = atOrBelow(tree, stalledOrWaiting(context));
  const givesWayToStall = (uid: string): boolean => stalled.size > 0 && (!busy.has(uid) || awaited.has(uid));
  const deleted = belowDeleted(context, placement);
  const strengthFor = ({ uid }: KubeObject): Strength => {
    if (deleted.has(uid)) return Strength.BelowDeleted;
    return givesWayToStall(uid) || moved.has(uid) ? Strength.Inherited : Strength.Shown;
  };

  const gates = new Map<number, number>();
  /** A member that went too early becomes a gate, so that whatever waited for it still waits for its dependents. */
  const isGate = (node?: OrderNode): boolean =>
    node?.uid === undefined || (node.step === 'gone' && !live.has(node.uid));
  /**
   * Gives the node in this plan for a node of the shown order, or `undefined` for a step that is no longer waited
   * for.
   */
  const nodeNow = (index: number): number | undefined => {
    const node = nodes[index];
    if (node?.uid !== undefined && yielding.has(node.uid)) return undefined;
    if (node?.uid === undefined || isGate(node))
      return gates.get(index) ?? gates.set(index, graph.add()).get(index);
    const object = live.get(node.uid);
    return object && steps.at(object, node.step);
  };
  const shortcutsTo = new Map<number, (number | undefined)[]>();
  for (const [from, gate] of shortcuts) append(shortcutsTo, gate, nodeNow(from));

  // Somebody else has deleted these before their turn. What they have left behind still waits for that turn.
  const goneEarly = new Map(
    tree.objects
      .filter(({ uid, gone }) => gone && progress.markedEarly.get(uid)?.length && !freed.has(uid))
      .map((object) => [object.uid, object]),
  );

  graph.breakCycles();
  for (const [gate, sources] of shortcutsTo)
    for (const from of sources) if (from !== undefined) graph.shortcut(from, nodeNow(gate)!);
  for (const [source, target] of edges) {
    const [from, to, node] = [nodeNow(source), nodeNow(target), nodes[target]];
    if (from === undefined || shortcutsTo.get(target)?.includes(undefined)) continue;
    const object = node?.uid !== undefined && node.step === 'marked' ? live.get(node.uid) : undefined;
    if (object && !left.reasons.has(object.uid) && !freed.has(object.uid))
      steps.beforeMark(from, object, strengthFor(object));
    else if (to !== undefined && isGate(node)) graph.connect(from, to, Strength.Fact);
    const overtaken = node?.uid !== undefined && node.step === 'marked' && goneEarly.get(node.uid);
    if (overtaken) steps.beforeStart(from, overtaken, Strength.Inherited);
  }
}
