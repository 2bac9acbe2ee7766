// What `--release` does to the teardowns whose holds it lifts.
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import { KEPT_LABEL } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { allowingFor } from './allowance.js';
import { endTeardowns } from './end.js';
import { EVENTS_MS, sendEvents, type EventSubject } from './events.js';
import { removeLabel } from './labels.js';
import { countRun } from './take.js';
import type { Unfinished } from './unfinished.js';

/** Takes each Lease from its holder, who stops at the next renewal. */
export async function stopRuns(cluster: Cluster, unfinished: readonly Unfinished[]): Promise<void> {
  await Promise.allSettled(
    unfinished.flatMap(({ leases }) => leases).map((lease) => countRun(cluster, lease)),
  );
}

/** A teardown that was released only in part goes on, and its keeps still bind. Gives warnings. */
export async function endReleased(
  cluster: Cluster,
  caller: Caller,
  { roots }: Plan,
  unfinished: readonly Unfinished[],
  subject: EventSubject | undefined,
): Promise<string[]> {
  const ended = unfinished.filter(({ isCovered }) => isCovered);
  const leases = ended.flatMap((one) => one.leases);
  // Nothing else may be left of the teardown that labelled a root as kept.
  const strays = roots.filter(({ labels }) => !unfinished.some(({ id }) => id === labels[KEPT_LABEL]));
  const [warnings] = await Promise.all([
    endTeardowns(
      cluster,
      ended.map(({ id }) => id),
      leases,
    ),
    Promise.allSettled(strays.map((root) => removeLabel(cluster, root, KEPT_LABEL))),
    subject && allowingFor(cluster, EVENTS_MS, sendEvents(cluster, subject, 'released')),
  ]);
  for (const warning of warnings) caller.warn(`Warning: ${warning}`);
  for (const { id, isCovered } of unfinished)
    caller.note(
      isCovered ? `Teardown ${id} has ended.` : `Teardown ${id} has more roots, so it is still unfinished.`,
    );
  return warnings;
}
