import { expect } from 'chai';
import { customType, Deployment, isMarked } from '../../support/index.js';
import { deleteAll, expectOutcome, said } from './checks.js';

const type = (kind, namespaced) => customType('openebs.io', kind, { versions: ['v1alpha1'], namespaced });
const Claim = type('StoragePoolClaim', false);
const Pool = type('CStorPool', false);
const Device = type('BlockDeviceClaim', true);
const Replica = type('CStorVolumeReplica', true);
const CLAIM_FINALIZER = 'storagepoolclaim.openebs.io/finalizer';
const POOL_FINALIZER = 'openebs.io/pool-protection';
const LABEL = 'openebs.io/storage-pool-claim';

export const title = 'OpenEBS cStor';
export const crds = [Claim, Pool, Device, Replica];

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  let neighbour;

  async function createClaim(name) {
    const labels = { [LABEL]: name };
    const claim = await api.create(Claim(name, { finalizers: [CLAIM_FINALIZER] }));
    const pool = await api.create(
      Pool(`${name}-x1`, { controller: claim, labels, finalizers: [POOL_FINALIZER] }),
    );
    const [device, deployment] = await api.createAll([
      Device(`${name}-sdb`, { namespace, controller: claim, labels, finalizers: [CLAIM_FINALIZER] }),
      Deployment(`${name}-x1`, { namespace, controller: pool, labels, spec: { replicas: 0 } }),
    ]);
    return { claim, pool, device, deployment };
  }

  beforeEach(async () => {
    namespace = await cluster.namespace();
    const { claim, pool, device } = await createClaim(`other-${namespace}`);
    neighbour = [claim, pool, device];
    const of = (Type, name) => api.list(Type, { labelSelector: `${LABEL}=${name}` });
    await cluster.finalizer(Claim, CLAIM_FINALIZER, async ({ metadata }) =>
      deleteAll(api, await of(Pool, metadata.name)),
    );
    await cluster.finalizer(Device, CLAIM_FINALIZER);
    await cluster.finalizer(Pool, POOL_FINALIZER, async ({ metadata }) => {
      const deployment = await api.get(Deployment(metadata.name, { namespace }));
      return deployment !== undefined && !isMarked(deployment);
    });
  });

  it("finds a claim whatever the namespace, and keeps each pool's Deployment until the pool has cleared", async () => {
    const scene = await createClaim('cstor-disk-pool');
    const order = await cluster.record([Claim, Pool, Device, Deployment]);

    await cluster.run(`storagepoolclaim cstor-disk-pool -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: neighbour });
    const { claim, pool, device, deployment } = scene;
    order.assertOrder(
      [claim, 'marked'],
      [pool, 'cleared'],
      [deployment, 'marked'],
      [pool, 'gone'],
      [device, 'marked'],
      [claim, 'gone'],
    );
  });

  it('takes the pools of a claim that has gone, but not while they hold a replica', async () => {
    const { claim, ...left } = await createClaim('cstor-old-pool');
    const replica = await api.create(
      Replica('pvc-1', { namespace, labels: { 'cstorpool.openebs.io/name': 'cstor-old-pool-x1' } }),
    );
    await api.removeFinalizer(claim, CLAIM_FINALIZER);
    await api.delete(claim, { propagationPolicy: 'Orphan' });
    await api.untilGone(claim);
    const order = await cluster.record([Pool, Device]);
    const command = `storagepoolclaim cstor-old-pool -n ${namespace} -y --leftovers`;

    expect(said(await cluster.run(command, { exit: 3 }))).to.include('CStorVolumeReplica/pvc-1');
    await order.sync();
    expect(order.changes).to.deep.equal([]);
    await api.delete(replica);
    await cluster.run(command, { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(left), untouched: neighbour });
    order.assertOrder([left.pool, 'gone'], [left.device, 'marked']);
  });
}
