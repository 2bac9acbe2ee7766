import { expect } from 'chai';
import { customType, PersistentVolumeClaim } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { deleteAll, expectOutcome, said } from './checks.js';
import { approved } from './scene.js';

const GROUP = 'snapshot.storage.k8s.io';

/** The API server takes a CRD under k8s.io only with this annotation. */
const type = (...args) => approved(customType(...args));

const Snapshot = type(GROUP, 'VolumeSnapshot');
const Content = type(GROUP, 'VolumeSnapshotContent', { namespaced: false });
const GroupSnapshot = type(`group${GROUP}`, 'VolumeGroupSnapshot');
const BOUND = 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection';
const IN_GROUP = 'snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection';
const CONTENT_BOUND = 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection';
const GROUP_BOUND = 'groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection';

export const title = 'volume snapshots';
export const crds = [Snapshot, Content, GroupSnapshot];

export function tests(cluster) {
  const { api } = cluster;

  async function createSnapshot(name, deletionPolicy, options) {
    const status = { boundVolumeSnapshotContentName: `content-${name}`, readyToUse: true };
    const snapshot = await api.create(Snapshot(name, { status, ...options }));
    const { namespace, uid } = snapshot.metadata;
    const spec = { deletionPolicy, volumeSnapshotRef: { namespace, name, uid } };
    return [snapshot, await api.create(Content(`content-${name}`, { finalizers: [CONTENT_BOUND], spec }))];
  }

  async function finalizeSnapshot({ metadata, status }) {
    const claims = await api.list(PersistentVolumeClaim, { namespace: metadata.namespace });
    if (
      claims.some(
        (claim) => claim.spec.dataSource?.name === metadata.name && claim.status.phase === 'Pending',
      )
    )
      return false;
    const content = await api.get(Content(status.boundVolumeSnapshotContentName));
    return content?.spec.deletionPolicy !== 'Delete' || deleteAll(api, [content]);
  }

  it('takes a Pending claim before its snapshot, and a group before its snapshots', async () => {
    const namespace = await cluster.namespace();
    const [daily, dailyContent] = await createSnapshot('daily', 'Delete', { namespace, finalizers: [BOUND] });
    const dataSource = { apiGroup: GROUP, kind: Snapshot.kind, name: 'daily' };
    const claim = await api.create(PersistentVolumeClaim('restored', { namespace, spec: { dataSource } }));
    const group = await api.create(GroupSnapshot('weekly', { namespace, finalizers: [GROUP_BOUND] }));
    const [part, retained] = await createSnapshot('part', 'Retain', {
      owners: [group],
      finalizers: [IN_GROUP],
    });
    await cluster.finalizer(Content, CONTENT_BOUND);
    await cluster.finalizer(Snapshot, BOUND, finalizeSnapshot);
    await cluster.finalizer(Snapshot, IN_GROUP, async () => !(await api.exists(group)));
    await cluster.finalizer(GroupSnapshot, GROUP_BOUND, () => api.delete(part));
    const order = await cluster.record([...crds, PersistentVolumeClaim]);

    const roots = 'volumesnapshot/daily pvc/restored volumegroupsnapshot/weekly';
    const run = await cluster.run(`${roots} -n ${namespace} -y --allow=data-loss ${DEADLINE}`, { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [daily, dailyContent, claim, group, part],
      untouched: [retained],
    });
    order.assertOrder([claim, 'gone'], [daily, 'marked']);
    order.assertOrder([group, 'gone'], [part, 'gone']);
    expect(said(run))
      .to.include('the policy of VolumeSnapshotContent/content-daily is Delete')
      .and.include('its policy is Retain');
  });
}
