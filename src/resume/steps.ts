// What a resumed run does besides deleting its members: it first lifts the holds on what is not going.
import type { Cluster } from '../cluster/cluster.js';
import { liftUnmarked } from '../execute/lift-holds.js';
import { releasedOf, resultOf } from '../execute/result.js';
import { Writer } from '../execute/writer.js';
import { whenAborted } from '../model/clock.js';
import { isFinish, type Ending, type Result } from '../model/event.js';
import { isHeld, objectName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Manager } from '../targets/manager.js';

/** They come off first, since a member's finalizer may delete one of them and wait for it to go. */
export function liftingFirst(cluster: Cluster, whole: Plan, lifts: readonly KubeObject[]): Manager {
  const { inventory, diagnoser } = cluster;
  return {
    records: [],
    review: (plan) => Promise.resolve({ ...plan, lifts }),
    diagnose: () => Promise.resolve([]),
    recheck: () => Promise.resolve({}),
    async surround(deleteMembers, { plan, stop }): Promise<Result> {
      const writer = new Writer({
        ...cluster,
        saveCopy: () => Promise.reject(new Error('A resumed run strips nothing')),
        explainRejection: (error, object) => diagnoser.rejection(error, object),
      });
      const unlisten = whenAborted(stop, () => writer.abort());
      const failures = await liftUnmarked(whole, lifts, { ...cluster, writer, stop }).finally(unlisten);
      const result = stop.aborted
        ? resultOf(plan, inventory, { ending: stop.reason as Ending })
        : await deleteMembers();
      const stillHeld = lifts.flatMap(({ uid }) => inventory.get(uid) ?? []).filter(isHeld);
      const warnings = stillHeld.map(
        (object) =>
          `The hold on ${objectName(object)} could not be taken off: ${failures.get(object.uid) ?? 'it was put back'}`,
      );
      const held = new Set(stillHeld.map(({ uid }) => uid));
      return {
        ...result,
        plan: { ...result.plan, warnings: [...result.plan.warnings, ...warnings] },
        ending: held.size > 0 && isFinish(result.ending) ? 'failed' : result.ending,
        held: [...result.held.filter(({ uid }) => !held.has(uid)), ...stillHeld],
        released: releasedOf(lifts, { held: stillHeld }),
      };
    },
  };
}
