import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { ClusterIdentity } from '../runs/manifest.js';
import { isKind, NAMESPACE } from '../model/object.js';
import type { Connection } from './cluster.js';

const identities = new WeakMap<KubeClient, Promise<ClusterIdentity>>();

/** It is read once, unless that fails. */
export function identifyCluster(connection: Connection): Promise<ClusterIdentity> {
  const { client } = connection;
  if (!identities.has(client)) {
    const reading = readIdentity(connection);
    reading.catch(() => identities.delete(client));
    identities.set(client, reading);
  }
  return identities.get(client)!;
}

/** A cluster has no identifier of its own, but kube-system cannot be deleted. */
async function readIdentity({ client, discovery }: Connection): Promise<ClusterIdentity> {
  const { context, server } = client.cluster;
  const ref = discovery.types
    .map((type) => ({ type, name: 'kube-system' }))
    .find((one) => isKind(one, NAMESPACE));
  try {
    return { context, server, clusterUid: ref && (await client.get(ref))?.uid };
  } catch (error) {
    if (hasStatus(error, 403)) return { context, server };
    throw error;
  }
}
