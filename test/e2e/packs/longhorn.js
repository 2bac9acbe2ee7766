import { expect } from 'chai';
import { customType, isMarked } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { deleteAll, expectOutcome, said } from './checks.js';

const type = (kind) => customType('longhorn.io', kind, { versions: ['v1beta2'] });
const Volume = type('Volume');
const Replica = type('Replica');
const Attachment = type('VolumeAttachment');
const Target = type('BackupTarget');
const BackupVolume = type('BackupVolume');
const Backup = type('Backup');
const FINALIZER = 'longhorn.io';
const RESOURCE_ONLY = 'longhorn.io/delete-custom-resource-only';
const finalizers = [FINALIZER];

export const title = 'Longhorn';
export const crds = [Volume, Replica, Attachment, Target, BackupVolume, Backup];

export function tests(cluster) {
  const { api } = cluster;

  it('lets a Volume take its replicas down, and is gone before its attachment can go', async () => {
    const namespace = await cluster.namespace();
    const volume = await api.create(Volume('pvc-1', { namespace, finalizers }));
    const [attachment, ...replicas] = await api.createAll([
      Attachment('pvc-1', { owners: [volume], finalizers }),
      Replica('pvc-1-r-a', { owners: [volume], finalizers }),
      Replica('pvc-1-r-b', { owners: [volume], finalizers }),
    ]);
    await cluster.finalizer(Replica, FINALIZER);
    await cluster.finalizer(Attachment, FINALIZER, async () => !(await api.exists(volume)));
    await cluster.finalizer(Volume, FINALIZER, async () => {
      await deleteAll(api, [attachment]);
      return deleteAll(api, replicas);
    });
    const order = await cluster.record([Volume, Replica, Attachment], { namespace });

    const run = await cluster.run(`volume pvc-1 -n ${namespace} -y --allow=data-loss ${DEADLINE}`, {
      exit: 0,
    });

    await expectOutcome(cluster, order, { gone: [volume, attachment, ...replicas] });
    order.assertOrder([volume, 'marked'], [replicas, 'marked'], [volume, 'gone'], [attachment, 'gone']);
    expect(said(run)).to.include('erased from the disks');
  });

  it('removes a BackupTarget without erasing the backups in its store', async () => {
    const namespace = await cluster.namespace();
    const target = await api.create(
      Target('offsite', {
        namespace,
        finalizers,
        spec: { backupTargetURL: 's3://backups@eu/' },
        status: { available: true },
      }),
    );
    const backups = await api.create(
      BackupVolume('pvc-1', { owners: [target], finalizers, spec: { backupTargetName: 'offsite' } }),
    );
    const backup = await api.create(
      Backup('backup-1', { owners: [backups], finalizers, labels: { 'backup-target': 'offsite' } }),
    );
    const erased = new Set();
    const eraseFromStore = async ({ metadata }) => {
      const current = await api.get(target);
      if (current && !isMarked(current) && !metadata.labels?.[RESOURCE_ONLY]) erased.add(metadata.name);
    };
    await cluster.finalizer(Backup, FINALIZER, eraseFromStore);
    await cluster.finalizer(BackupVolume, FINALIZER, eraseFromStore);
    await cluster.finalizer(Target, FINALIZER, async () => {
      await api.update(backups, ({ metadata }) => {
        metadata.labels = { ...metadata.labels, [RESOURCE_ONLY]: 'true' };
      });
      await api.delete(backups);
    });
    const order = await cluster.record([Target, BackupVolume, Backup], { namespace });

    await cluster.run(`backuptarget offsite -n ${namespace} -y ${DEADLINE}`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [target, backups, backup] });
    expect([...erased], 'what was erased from the store').to.deep.equal([]);
  });
}
