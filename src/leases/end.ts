// Takes out of the cluster what a teardown put there for later runs.
import type { Cluster } from '../cluster/cluster.js';
import { messageOf } from '../model/error.js';
import { KEPT_LABEL, objectName } from '../model/object.js';
import { removeLabel } from './labels.js';
import type { Lease } from './lease.js';
import type { LeaseReader } from './reader.js';
import { signReader } from './signs.js';
import { mayHaveOtherRoots, namespacesOf, type Extent } from './unfinished.js';

/**
 * Removes the keep labels of these teardowns from all that has been read, and then their Leases. It never throws, and
 * gives a warning for each label that is left. A Lease that is left binds nobody, since its roots have gone.
 */
export async function endTeardowns(
  cluster: Cluster,
  ids: readonly string[],
  leases: readonly Lease[],
): Promise<string[]> {
  const labelled = cluster.inventory.all().filter(({ labels }) => ids.includes(labels[KEPT_LABEL] ?? ''));
  const warnings = await Promise.all(
    labelled.map((object) =>
      removeLabel(cluster, object, KEPT_LABEL).then(
        () => [],
        (error) => `${objectName(object)} stays, and still has the label ${KEPT_LABEL}: ${messageOf(error)}`,
      ),
    ),
  );
  await Promise.allSettled(leases.map(({ object }) => cluster.client.delete(object, { anyVersion: true })));
  return warnings.flat();
}

/**
 * Ends the teardowns beside a run's `own` of which nothing is left: kubectl finished them, or a run was killed after its
 * last delete. It considers only those that the run's scans have covered.
 */
export async function removeOutdatedLeases(
  cluster: Cluster,
  reader: LeaseReader,
  extent: Extent,
  own: Lease,
): Promise<void> {
  const { inventory } = cluster;
  const scanned = new Set(['', ...namespacesOf(extent)]);
  const idle = (await reader.read([own.object.namespace!])).filter(
    ({ id, object, isAlive, roots }) =>
      id !== own.id &&
      !isAlive &&
      object.namespace === own.object.namespace &&
      [...roots.keys()].every((scope) => scanned.has(scope.split('/')[1] ?? '')),
  );
  if (idle.length === 0) return;
  const signed = new Set(inventory.all().flatMap(signReader(idle)));
  const outdated = await inventory.answer((snapshot) =>
    idle.filter((lease) => !signed.has(lease.id) && !mayHaveOtherRoots(snapshot, lease, new Set())),
  );
  await endTeardowns(
    cluster,
    outdated.map(({ id }) => id),
    outdated,
  );
}
