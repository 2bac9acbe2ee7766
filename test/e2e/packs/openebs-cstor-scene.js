// A cluster-scoped claim on a pool of disks, and the controllers that destroy the pool.
import { customType, Deployment, finalizersOf } from '../../support/index.js';
import { deleteAll } from './checks.js';

const type = (kind, namespaced) => customType('openebs.io', kind, { versions: ['v1alpha1'], namespaced });
export const Claim = type('StoragePoolClaim', false);
export const Pool = type('CStorPool', false);
export const Device = type('BlockDeviceClaim', true);
export const Replica = type('CStorVolumeReplica', true);
export const TYPES = [Claim, Pool, Device, Replica];
export const CLAIM_FINALIZER = 'storagepoolclaim.openebs.io/finalizer';
const POOL_FINALIZER = 'openebs.io/pool-protection';
const DEVICE_FINALIZER = 'openebs.io/bdc-protection';
export const LABEL = 'openebs.io/storage-pool-claim';

export async function createClaim(api, namespace, name) {
  const labels = { [LABEL]: name };
  const claim = await api.create(Claim(name, { finalizers: [CLAIM_FINALIZER], spec: { type: 'disk' } }));
  const pool = await api.create(
    Pool(`${name}-x1`, { controller: claim, labels, finalizers: [POOL_FINALIZER] }),
  );
  const [device, deployment] = await api.createAll([
    Device(`${name}-sdb`, {
      namespace,
      controller: claim,
      labels,
      finalizers: [CLAIM_FINALIZER, DEVICE_FINALIZER],
    }),
    Deployment(`${name}-x1`, {
      namespace,
      controller: pool,
      labels: { ...labels, app: 'cstor-pool' },
      spec: { replicas: 0 },
    }),
  ]);
  return { claim, pool, device, deployment };
}

export async function startControllers(cluster, namespace) {
  const { api } = cluster;
  await cluster.finalizer(Claim, CLAIM_FINALIZER, async ({ metadata }) => {
    const labelSelector = `${LABEL}=${metadata.name}`;
    if (!(await deleteAll(api, await api.list(Pool, { labelSelector })))) return false;
    for (const device of await api.list(Device, { namespace, labelSelector })) {
      await api.removeFinalizer(device, CLAIM_FINALIZER);
    }
    return true;
  });
  // The node disk operator waits until its finalizer is the only one.
  await cluster.finalizer(Device, DEVICE_FINALIZER, (device) => finalizersOf(device).length === 1);
  await cluster.finalizer(Pool, POOL_FINALIZER, {
    needsUnmarked: ({ metadata }) => [Deployment(metadata.name, { namespace })],
  });
}

export function expectOrder(order, { claim, pool, device, deployment }) {
  order.assertOrder(
    [claim, 'marked'],
    [pool, 'cleared'],
    [deployment, 'marked'],
    [pool, 'gone'],
    [device, 'marked'],
    [claim, 'gone'],
  );
}
