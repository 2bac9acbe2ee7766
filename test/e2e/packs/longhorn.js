import { expect } from 'chai';
import { customType, isMarked } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { deleteAll, expectOutcome, hazardsIn, said } from './checks.js';
import { isLive, tearDown } from './scene.js';

const type = (kind) => customType('longhorn.io', kind, { versions: ['v1beta2'] });
const Volume = type('Volume');
const Replica = type('Replica');
const Attachment = type('VolumeAttachment');
const Target = type('BackupTarget');
const BackupVolume = type('BackupVolume');
const Backup = type('Backup');
const Image = type('BackingImage');
const FINALIZER = 'longhorn.io';
const RESOURCE_ONLY = 'longhorn.io/delete-custom-resource-only';
const finalizers = [FINALIZER];

export const title = 'Longhorn';
export const crds = [Volume, Replica, Attachment, Target, BackupVolume, Backup, Image];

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

  it('marks a BackupVolume that is to leave its store alone before its Backups, which then stay there', async () => {
    const namespace = await cluster.namespace();
    const available = { spec: { backupTargetURL: 's3://backups@eu/' }, status: { available: true } };
    const target = await api.create(Target('offsite', { namespace, ...available }));
    const labels = { 'backup-target': 'offsite', 'backup-volume': 'pvc-1' };
    const backups = await api.create(
      BackupVolume('pvc-1-7f', {
        owners: [target],
        finalizers,
        labels: { ...labels, [RESOURCE_ONLY]: 'true' },
        spec: { backupTargetName: 'offsite', volumeName: 'pvc-1' },
      }),
    );
    const backup = await api.create(Backup('backup-1', { owners: [backups], finalizers, labels }));
    const erased = [];
    await cluster.finalizer(Backup, FINALIZER, async ({ metadata }) => {
      if (await isLive(api, backups)) erased.push(metadata.name);
    });
    await cluster.finalizer(BackupVolume, FINALIZER);

    await tearDown(cluster, `backupvolume pvc-1-7f -n ${namespace}`);

    expect(await api.remaining([backups, backup])).to.deep.equal([]);
    expect(erased, 'what was erased from the store').to.deep.equal([]);
  });

  it("stops for a BackingImage's files, and refuses to keep a replica that its Volume would delete", async () => {
    const namespace = await cluster.namespace();
    const [image, volume] = await api.createAll([
      Image('golden', { namespace, finalizers, spec: { sourceType: 'upload' } }),
      Volume('pvc-2', { namespace, finalizers }),
    ]);
    const replica = await api.create(
      Replica('pvc-2-r-a', { owners: [volume], labels: { longhornvolume: 'pvc-2' } }),
    );
    await cluster.finalizer(Image, FINALIZER);
    await cluster.finalizer(Volume, FINALIZER, () => deleteAll(api, [replica]));

    const [erasing, keeping] = await Promise.all(
      ['backingimage golden -o json', 'volume pvc-2 --keep replica/pvc-2-r-a --allow=data-loss'].map((args) =>
        cluster.run(`${args} -n ${namespace} -y`, { exit: 3 }),
      ),
    );

    expect(hazardsIn(erasing.json, 'data-loss').join()).to.include('BackingImage/golden: its file is erased');
    expect(said(keeping)).to.include('Longhorn would delete Replica/pvc-2-r-a, which this plan keeps');
    expect(await api.remaining([image, volume, replica])).to.have.length(3);
  });
}
