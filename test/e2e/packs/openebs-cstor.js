import { expect } from 'chai';
import { Deployment } from '../../support/index.js';
import { expectOutcome, rulesFor, said } from './checks.js';
import {
  Claim,
  CLAIM_FINALIZER,
  createClaim,
  Device,
  expectOrder,
  LABEL,
  Pool,
  Replica,
  startControllers,
  TYPES,
} from './openebs-cstor-scene.js';

export const title = 'OpenEBS cStor';
export const crds = TYPES;

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  let neighbour;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    const { claim, pool, device } = await createClaim(api, namespace, `other-${namespace}`);
    neighbour = [claim, pool, device];
    await startControllers(cluster, namespace);
  });

  it("finds a claim whatever the namespace, and keeps each pool's Deployment until the pool has cleared", async () => {
    const scene = await createClaim(api, namespace, 'cstor-disk-pool');
    const order = await cluster.record([Claim, Pool, Device, Deployment]);

    await cluster.run(`storagepoolclaim cstor-disk-pool -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: neighbour });
    expectOrder(order, scene);
  });

  it("leaves a volume's target and a device claim that only have the label, and refuses to keep a pool", async () => {
    const scene = await createClaim(api, namespace, 'cstor-used-pool');
    const labels = { [LABEL]: 'cstor-used-pool' };
    const [target, device] = await api.createAll([
      Deployment('pvc-1-target', {
        namespace,
        labels: { ...labels, app: 'cstor-volume-manager', 'openebs.io/target': 'cstor-target' },
        spec: { replicas: 0 },
      }),
      Device('by-hand', { namespace, labels }),
    ]);
    const order = await cluster.record([Pool]);
    const run = (flags, exit) => cluster.run(`storagepoolclaim cstor-used-pool -y ${flags}`, { exit });

    const kept = await run('--keep cstorpool', 3);
    const { json } = await run('-o json', 0);

    expect(said(kept)).to.include('would delete CStorPool/cstor-used-pool-x1');
    expect(json.warnings.join())
      .to.include('the pool is destroyed on its disks')
      .and.include('released and wiped');
    await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: [...neighbour, device] });
    expect((await api.get(target)).metadata).to.not.have.property('deletionTimestamp');
    expect(rulesFor(json, target)).to.deep.equal(['openebs-cstor/volume-targets']);
    expect(rulesFor(json, device)).to.deep.equal(['openebs-cstor/other-devices']);
  });

  it('takes the pools of a claim that has gone, but not while they hold a replica', async () => {
    const { claim, ...left } = await createClaim(api, namespace, 'cstor-old-pool');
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
    // Only a live claim's controller takes its finalizer off a device claim.
    await cluster.run(`${command} --strip-finalizer ${CLAIM_FINALIZER} --strip-after 0s`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(left), untouched: neighbour });
    order.assertOrder([left.pool, 'gone'], [left.device, 'marked']);
  });
}
