// What a restore has to do with the teardown that it takes back.
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import { textField } from '../model/object.js';
import type { Backup } from '../runs/manifest.js';
import { notRestoredWhileRunning } from '../verdict/rivals.js';
import { endTeardowns } from './end.js';
import type { Lease } from './lease.js';
import { isRenewed, waitingText } from './liveness.js';
import { LeaseReader } from './reader.js';

export interface Undone {
  readonly id: string;
  /** The namespaces of its objects, with `undefined` if one is cluster-scoped. */
  readonly places: readonly (string | undefined)[];
}

export function undoneBy(id: string, { objects }: Backup): Undone {
  return {
    id,
    places: [...new Set(objects.map(({ outline }) => textField(outline, 'metadata', 'namespace')))],
  };
}

/** Says whether the teardown has a Lease. */
export async function refuseWhileRunning(
  cluster: Cluster,
  caller: Caller,
  teardown: Undone,
): Promise<boolean> {
  const leases = await leasesOf(cluster, teardown);
  for (const lease of leases.filter(({ isAlive }) => isAlive)) {
    caller.note(waitingText(lease, cluster.client.now()));
    if (await isRenewed(cluster, lease)) throw notRestoredWhileRunning(lease, cluster.client.now());
  }
  return leases.length > 0;
}

/** It takes a scan to find the keep labels. Gives warnings. */
export async function endUndone(cluster: Cluster, teardown: Undone): Promise<string[]> {
  const [leases] = await Promise.all([
    leasesOf(cluster, teardown),
    cluster.inventory.answer((snapshot) =>
      teardown.places.map((namespace) => snapshot.everythingIn(namespace)),
    ),
  ]);
  return endTeardowns(cluster, [teardown.id], leases);
}

async function leasesOf(cluster: Cluster, { id, places }: Undone): Promise<Lease[]> {
  const leases = await new LeaseReader(cluster).read(places.filter((one) => one !== undefined));
  return leases.filter((lease) => lease.id === id);
}
