import { groupBy } from '../../model/collections.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { HOLD, isMarked, type KubeObject } from '../../model/object.js';
import type { Hold } from '../../model/overview.js';
import { shorten, some } from '../../model/words.js';
import { withDescendants, type DiagnosisContext } from '../context.js';
import { builtIn } from '../controller.js';
import { liftWithKubectl, safeDeleteCommands, someObjects } from '../wording.js';

const SUMMARIES: Record<Hold['run'], string> = {
  alive: 'a run of kubectl safe-delete is still going, and lifts its hold once the dependents have gone',
  stopped: 'a run of kubectl safe-delete stopped, and its hold is still on',
  unknown: 'an earlier run of kubectl safe-delete stopped, or is still going, and its hold is still on',
};

/** The holds of an earlier version have no ID, and can share a command if they keep the same. */
export function byTeardown(holds: readonly Hold[]): Hold[][] {
  return [...groupBy(holds, ({ teardown, keeps }) => teardown ?? keeps.join(' ')).values()];
}

/** Reports one teardown's holds, which were found outside its run. */
export function holdsLeft(context: DiagnosisContext, holds: readonly Hold[]): Diagnosis {
  const { cluster } = context;
  const { run, keeps, keepsAny } = holds[0]!;
  const held = holds.map(({ object }) => object);
  const tops = topmost(context, holds);
  const carryOn = safeDeleteCommands(cluster, tops, ...keeps);
  const release = safeDeleteCommands(cluster, tops, ...keeps, '--release');
  const advice =
    run === 'alive'
      ? 'Wait for it. --release stops it, and leaves the rest to the cluster'
      : 'Run the same command again to finish in order, or add --release to leave the rest to the cluster';
  return {
    cause: 'hold',
    objects: held,
    finalizer: HOLD,
    summary: SUMMARIES[run],
    controller: builtIn('kubectl safe-delete'),
    evidence: [...runEvidence(holds), advice, ...unharmedEvidence(context, holds, '--release')],
    fixes:
      run === 'alive'
        ? release
        : [
            ...(tops.every(isMarked) ? [...carryOn, ...release] : [...release, ...carryOn]),
            // After a plain kubectl patch, the garbage collector would delete what was to be kept.
            ...held.slice(0, keepsAny ? 0 : 3).map((object) => liftWithKubectl(cluster, object)),
          ],
    ifForced: 'a terminating owner goes at once, and the collector deletes its dependents in no order',
    offerStrip: false,
  };
}

export function runEvidence(holds: readonly Hold[]): string[] {
  const { teardown, run, command } = holds[0]!;
  const users = some([...new Set(holds.flatMap(({ user }) => (user ? shorten(user) : [])))]);
  const who = [users, teardown && `teardown ${teardown}`].filter(Boolean).join(', in ');
  const lease = {
    alive: 'Its Lease is being renewed',
    stopped: 'No run renews its Lease',
    unknown: 'No Lease was found',
  };
  return [
    who ? `Held by ${who}. ${lease[run]}` : 'Nothing says who placed the hold',
    // It is no advice: anybody can write a Lease.
    ...(command ? [`The Lease says that its command was: ${shorten(command)}`] : []),
  ];
}

export function unharmedEvidence(context: DiagnosisContext, holds: readonly Hold[], flag: string): string[] {
  const unmarked = topmost(context, holds).filter((object) => !isMarked(object));
  return unmarked.length > 0 ? [`Not deleted yet, and unharmed by ${flag}: ${someObjects(unmarked)}`] : [];
}

/** The commands name these. The roots will not do, since a root may be something that nobody meant to delete. */
function topmost({ tree }: DiagnosisContext, holds: readonly Hold[]): KubeObject[] {
  const held = holds.map(({ object }) => object);
  const children = held.flatMap(({ uid }) => tree.below(uid).flatMap((below) => tree.live.get(below) ?? []));
  const covered = new Set(withDescendants(tree, children).map((object) => object.uid));
  const uncovered = held.filter((object) => !covered.has(object.uid));
  return uncovered.length > 0 ? uncovered : held;
}
