import { expect } from 'chai';
import {
  customType,
  Deployment,
  isMarked,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podTemplate,
  Secret,
  waitFor,
} from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { expectOutcome, said } from './checks.js';

const CephCluster = customType('ceph.rook.io', 'CephCluster');
const Pool = customType('ceph.rook.io', 'CephBlockPool');
const Profile = customType('csi.ceph.io', 'ClientProfile');
const CLUSTER_FINALIZER = 'cephcluster.ceph.rook.io';
const POOL_FINALIZER = 'cephblockpool.ceph.rook.io';
const PROFILE_FINALIZER = 'csi.ceph.com/cleanup';
const PROTECTION = 'ceph.rook.io/disaster-protection';

export const title = 'Rook';
export const crds = [CephCluster, Pool, Profile];

export function tests(cluster) {
  const { api } = cluster;

  async function createScene(namespace) {
    const ceph = await api.create(CephCluster('ceph', { namespace, finalizers: [CLUSTER_FINALIZER] }));
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const [pool, profile, keys, monitor, claim] = await api.createAll([
      Pool('replicapool', { namespace, finalizers: [POOL_FINALIZER] }),
      Profile(namespace, { namespace, finalizers: [PROFILE_FINALIZER] }),
      Secret('rook-ceph-mon', { controller: ceph, finalizers: [PROTECTION] }),
      Pod('rook-ceph-mon-a', { controller: ceph }),
      PersistentVolumeClaim('data', { namespace, spec: { storageClassName: 'rook-ceph-block' } }),
      Deployment('rook-ceph-operator', { namespace }),
      Deployment('app', { namespace, spec: { template: podTemplate('app', { volumes }) } }),
    ]);
    const csi = {
      driver: `${namespace}.rbd.csi.ceph.com`,
      volumeHandle: 'image-1',
      volumeAttributes: { clusterID: namespace },
    };
    const claimRef = { namespace, name: 'data', uid: claim.metadata.uid };
    const volume = await api.create(
      PersistentVolume(`${namespace}-data`, {
        annotations: { 'pv.kubernetes.io/provisioned-by': csi.driver },
        spec: { csi, claimRef, persistentVolumeReclaimPolicy: 'Delete' },
      }),
    );
    const podOf = (app) =>
      waitFor(async () => {
        const [pod] = await api.list(Pod, { namespace, labelSelector: `app=${app}` });
        return pod?.status.phase === 'Running' && pod;
      }, `the Pod of ${app}`);
    const [operator, app] = await Promise.all([podOf('rook-ceph-operator'), podOf('app')]);
    return { ceph, pool, profile, keys, monitor, claim, volume, operator, app };
  }

  async function startOperators({ ceph, pool, profile, keys, monitor, claim, volume, operator }) {
    // The provisioner deletes the image of a released volume, and finds Ceph through the profile.
    await cluster.operator(PersistentVolume, async ({ metadata }) => {
      if (metadata.uid !== volume.metadata.uid) return true;
      if (await api.exists(claim)) return false;
      const current = await api.get(profile);
      if (current && !isMarked(current)) await api.delete(volume);
      return true;
    });
    await cluster.finalizer(Profile, PROFILE_FINALIZER);
    await cluster.finalizer(Pool, POOL_FINALIZER, async () => !(await api.exists(volume)), {
      needs: [ceph, keys, monitor, operator],
    });
    const finalizeCluster = async () => {
      if ((await api.remaining([pool, volume])).length > 0) return false;
      await api.removeFinalizer(keys, PROTECTION);
      return true;
    };
    await cluster.finalizer(CephCluster, CLUSTER_FINALIZER, finalizeCluster, { needs: [operator] });
  }

  it('empties a Namespace from the claims down to the pool, the CephCluster and the operator', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubelet({ namespace });
    const scene = await createScene(namespace);
    await startOperators(scene);
    const order = await cluster.record([...crds, Pod, Secret, PersistentVolumeClaim, PersistentVolume]);

    const run = await cluster.run(`namespace ${namespace} -y --allow=data-loss ${DEADLINE}`, { exit: 0 });

    const { ceph, pool, profile, monitor, claim, operator, app } = scene;
    await expectOutcome(cluster, order, { gone: [...Object.values(scene), Namespace(namespace)] });
    order.assertOrder(
      [app, 'gone'],
      [claim, 'gone'],
      [pool, 'marked'],
      [pool, 'gone'],
      [ceph, 'marked'],
      [ceph, 'cleared'],
      [[monitor, operator, profile], 'marked'],
    );
    expect(said(run)).to.include('all that it stores is lost');
  });
}
