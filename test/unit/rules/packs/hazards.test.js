// Both sides of the line between a hazard and a note, where that depends on other objects.
import { expect } from 'chai';
import { names, object } from '../world.js';
import { loadPack } from './one-pack.js';

const dataIn = ({ losses }) => names(losses.filter(({ data }) => data));

describe('stored data', () => {
  it('is on a cStor device unless its pool goes too, and in a pool only with a replica', () => {
    const ask = loadPack('openebs-cstor');
    const labels = { 'openebs.io/storage-pool-claim': 'disks' };
    const claim = object('StoragePoolClaim.openebs.io', 'disks');
    const pool = object('CStorPool.openebs.io', 'disks-1', { labels });
    const device = (name, more) =>
      object('BlockDeviceClaim.openebs.io', `openebs/${name}`, {
        finalizers: ['openebs.io/bdc-protection'],
        ...more,
      });
    const pooled = device('pooled', { labels, owners: [claim] });
    const replica = object('CStorVolumeReplica.openebs.io', 'openebs/replica');

    expect(ask([claim, pool, pooled]).losses).to.have.length(2);
    expect(dataIn(ask([claim, pool, pooled]))).to.deep.equal([]);
    expect(dataIn(ask([claim, pool, pooled, replica]))).to.deep.equal(['replica']);
    expect(dataIn(ask([pooled], [claim, pool]))).to.deep.equal(['pooled']);
    expect(dataIn(ask([device('local')]))).to.deep.equal(['local']);
  });

  it('is in the claims that a ManifestWork deployed, unless it orphans them', () => {
    const ask = loadPack('open-cluster-management');
    const work = (kind, deleteOption) =>
      object('ManifestWork.work.open-cluster-management.io', 'edge/shop', {
        spec: { workload: { manifests: [{ kind, metadata: { name: 'orders' } }] }, deleteOption },
      });

    expect(ask([work('PersistentVolumeClaim')]).losses[0].because).to.include(
      'claims orders on the cluster edge',
    );
    expect(dataIn(ask([work('ConfigMap')]))).to.deep.equal([]);
    expect(dataIn(ask([work('PersistentVolumeClaim', { propagationPolicy: 'Orphan' })]))).to.deep.equal([]);
  });

  it('is in the Backups of a Longhorn BackupVolume that is spared itself', () => {
    const target = object('BackupTarget.longhorn.io', 'longhorn/default', {
      spec: { backupTargetURL: 's3://backups' },
      status: { available: true },
    });
    const labels = { 'backup-target': 'default' };
    const volume = object('BackupVolume.longhorn.io', 'longhorn/orders', {
      labels: { ...labels, 'longhorn.io/delete-custom-resource-only': 'true' },
    });
    const backup = object('Backup.longhorn.io', 'longhorn/monday', { labels, owners: [volume] });

    expect(dataIn(loadPack('longhorn')([volume, backup], [target]))).to.deep.equal(['monday']);
  });

  it('cannot be kept in a claim that Strimzi deletes with its node pool', () => {
    const labels = { 'strimzi.io/cluster': 'events' };
    const pool = object('KafkaNodePool.kafka.strimzi.io', 'kafka/old', { labels });
    const refusals = (value) => {
      const claim = object('PersistentVolumeClaim', 'kafka/data', {
        labels: { ...labels, 'strimzi.io/pool-name': 'old' },
        annotations: { 'strimzi.io/delete-claim': value },
      });
      const { blocks } = loadPack('strimzi')(
        [pool],
        [object('Kafka.kafka.strimzi.io', 'kafka/events'), claim],
      );
      return blocks.map(({ rule, severity }) => `${severity} ${rule}`);
    };

    expect(refusals('true')).to.deep.equal(['refuse cannot-keep-claims']);
    expect(refusals('false')).to.deep.equal([]);
  });
});
