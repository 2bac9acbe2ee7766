import type { Diagnosis } from '../../model/diagnosis.js';
import { HOLD, isHeld, isMarked } from '../../model/object.js';
import { withDescendants, type DiagnosisContext } from '../context.js';
import { builtIn } from '../controller.js';
import { liftWithKubectl, safeDeleteCommands, someObjects } from '../wording.js';

/**
 * Reports holds that are found outside a run, since nothing will lift them. `keeps` are the `--keep` flags that
 * the suggested commands have to repeat.
 */
export function holdsLeft(
  { tree, cluster }: DiagnosisContext,
  held = [...tree.live.values()].filter(isHeld),
  keeps: readonly string[] = [],
): Diagnosis[] {
  if (held.length === 0) return [];
  // The commands name the topmost held objects. The roots will not do, since a root may be something that nobody
  // meant to delete.
  const children = held.flatMap(({ uid }) => tree.below(uid).flatMap((below) => tree.live.get(below) ?? []));
  const covered = new Set(withDescendants(tree, children).map((object) => object.uid));
  const uncovered = held.filter((object) => !covered.has(object.uid));
  const tops = uncovered.length > 0 ? uncovered : held;
  const carryOn = safeDeleteCommands(cluster, tops, ...keeps);
  const release = safeDeleteCommands(cluster, tops, ...keeps, '--release');
  const unmarked = tops.filter((object) => !isMarked(object));
  return [
    {
      cause: 'hold',
      objects: held,
      finalizer: HOLD,
      summary: 'an earlier run of kubectl safe-delete stopped, or is still going, and its hold is still on',
      controller: builtIn('kubectl safe-delete'),
      evidence: [
        'Run the same command again to finish in order, or add --release to leave the rest to the cluster',
        ...(unmarked.length > 0
          ? [`Not deleted yet, and unharmed by --release: ${someObjects(unmarked)}`]
          : []),
      ],
      fixes: [
        ...(unmarked.length > 0 ? [...release, ...carryOn] : [...carryOn, ...release]),
        // With `--keep`, offer no plain kubectl patch: after it, the garbage collector would delete what was to
        // be kept.
        ...held.slice(0, keeps.length > 0 ? 0 : 3).map((object) => liftWithKubectl(cluster, object)),
      ],
      ifForced: 'a terminating owner goes at once, and the collector deletes its dependents in no order',
      offerStrip: false,
    },
  ];
}
