import { hasStatus } from '../kube/api-error.js';
import type { ClusterIdentity } from '../runs/manifest.js';
import { isKind, NAMESPACE } from '../model/object.js';
import type { Connection } from './cluster.js';

/** A cluster has no identifier of its own, but kube-system cannot be deleted. */
export async function identifyCluster({ client, discovery }: Connection): Promise<ClusterIdentity> {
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
