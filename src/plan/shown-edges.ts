import { append } from '../model/collections.js';
import { hasForeignFinalizer } from '../model/rules.js';
import { Strength } from './graph.js';
import type { Setting } from './setting.js';
import { atOrAbove, atOrBelow } from './tree.js';

/**
 * A later plan sees a tree from which parts have gone, and may find no reason for a wait that the user was shown. So
 * each mark keeps those waits, but for those on something that a stall involves.
 */
export function addShownEdges({ steps, findings, tree, left }: Setting): void {
  const { progress } = findings.request;
  if (!progress) return;
  const { graph } = steps;
  const { nodes, edges, shortcuts } = progress.shownOrder;
  const live = new Map(tree.objects.filter(({ gone }) => !gone).map((object) => [object.uid, object]));
  if (live.size === 0) return;
  const yielding = new Set([...atOrAbove(tree, progress.stalled), ...atOrBelow(tree, progress.stalled)]);

  // A stall, or a finalizer that has turned up since, is a better reason than the order that was shown.
  const hasNews =
    progress.stalled.size > 0 ||
    [...live.values()].some(
      (object) => !progress.wasShown(object.uid) && hasForeignFinalizer(findings.rules, object),
    );
  const strength = hasNews ? Strength.Inherited : Strength.Shown;

  const gates = new Map<number, number>();
  /** Nothing for the step of a member that has gone, or is kept. */
  const nodeNow = (index: number): number | undefined => {
    const node = nodes[index];
    if (node?.uid === undefined) return gates.get(index) ?? gates.set(index, graph.add()).get(index);
    const object = yielding.has(node.uid) ? undefined : live.get(node.uid);
    return object && steps.at(object, node.step);
  };
  const shortcutsTo = new Map<number, (number | undefined)[]>();
  for (const [from, gate] of shortcuts) append(shortcutsTo, gate, nodeNow(from));

  graph.breakCycles();
  for (const [gate, sources] of shortcutsTo)
    for (const from of sources) if (from !== undefined) graph.shortcut(from, nodeNow(gate)!);
  for (const [source, target] of edges) {
    const [from, to] = [nodeNow(source), nodes[target]];
    if (from === undefined || shortcutsTo.get(target)?.includes(undefined)) continue;
    if (to?.uid === undefined) graph.connect(from, nodeNow(target)!, Strength.Fact);
    else if (to.step === 'marked' && live.has(to.uid) && !left.reasons.has(to.uid))
      steps.beforeMark(from, live.get(to.uid)!, strength);
  }
}
