// Takes out of the cluster what a teardown put there for later runs.
import type { Cluster } from '../cluster/cluster.js';
import { messageOf } from '../model/error.js';
import { KEPT_LABEL, objectName, type KubeObject } from '../model/object.js';
import type { LeaseName } from '../model/run.js';
import { removeLabel } from './labels.js';
import { leaseName } from './lease.js';
import { LeaseReader } from './reader.js';

/**
 * Removes the keep labels of these teardowns from all that has been read, and then their Leases. It never throws, and
 * gives a warning for each label that is left. A Lease that is left binds nobody, since its roots have gone.
 */
export async function endTeardowns(
  cluster: Cluster,
  ids: readonly string[],
  leases: readonly KubeObject[],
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
  await Promise.allSettled(leases.map((lease) => cluster.client.delete(lease, { anyVersion: true })));
  return warnings.flat();
}

/**
 * For a teardown that has been undone. `namespaces` are those of its objects, with `undefined` for one that is
 * cluster-scoped. It scans them, so it is not for a teardown that is known to have finished. Gives warnings.
 */
export async function endUndoneTeardown(
  cluster: Cluster,
  { id, lease }: { readonly id: string; readonly lease?: LeaseName },
  namespaces: Iterable<string | undefined>,
): Promise<string[]> {
  const scopes = [...new Set(namespaces)];
  const [leases] = await Promise.all([
    new LeaseReader(cluster).read([...scopes, lease?.namespace].filter((one) => one !== undefined)),
    cluster.inventory.answer((snapshot) => scopes.map((namespace) => snapshot.everythingIn(namespace))),
  ]);
  const own = leases.map(({ object }) => object).filter(({ name }) => name === leaseName(id));
  return endTeardowns(cluster, [id], own);
}
