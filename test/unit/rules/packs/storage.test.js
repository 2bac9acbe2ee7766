import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { blocksIn, membership, names, object, world } from '../world.js';
import { impactsIn } from './impacts.js';

const PACKS = ['rook', 'longhorn', 'cloudnative-pg', 'strimzi', 'volume-snapshots'];

describe('the built-in packs for storage', () => {
  const rules = builtInRules(...PACKS);

  /** What the packs say of deleting `members`, as short texts. */
  function ask(members, others = []) {
    const { matcher, asked } = world(rules, [...members, ...others]);
    const all = membership(members);
    const effects = matcher.effects(all);
    const advice = matcher.advice(all);
    const remarks = (list) => list.map(({ rule, object }) => `${object.name}: ${rule}`).sort();
    const isSpared = ({ sparedBy }) => sparedBy?.objects.every((one) => members.includes(one));
    const blocks = [...blocksIn(effects), ...advice.blocks];
    return {
      orders: [
        ...new Set(effects.orders.map(({ first, then }) => `${names(first)} < ${names(then)}`)),
      ].sort(),
      led: effects.delegations.flatMap(({ objects }) => names(objects)),
      recreated: effects.recreations.flatMap(({ objects }) => names(objects)),
      refusals: remarks(blocks.filter(({ severity }) => severity === 'refuse')),
      warnings: remarks(blocks.filter(({ severity }) => severity !== 'refuse')),
      broken: remarks(advice.breakages),
      losses: remarks(advice.losses.filter((loss) => !isSpared(loss))),
      spared: advice.losses
        .filter(isSpared)
        .map(({ object, sparedBy }) => `${names(sparedBy.objects)} ${sparedBy.step} < ${object.name}`),
      left: names(advice.remnants.filter(({ object }) => !all.members.has(object.uid))),
      asked,
    };
  }

  it('read nothing on a cluster that has none of their operators', () => {
    const kinds = ['Secret', 'ConfigMap', 'Service', 'PersistentVolumeClaim', 'DaemonSet.apps'];
    const members = [...kinds.map((kind) => object(kind, 'a/x')), object('StorageClass.storage.k8s.io', 'x')];
    expect(ask(members).asked).to.deep.equal({ lists: [], bodies: [] });
  });

  describe('Rook', () => {
    const ceph = (kind, path, more) => object(`Ceph${kind}.ceph.rook.io`, path, more);
    const wipe = { cleanupPolicy: { confirmation: 'yes-really-destroy-data' } };
    const volume = (name, clusterID, more) =>
      object('PersistentVolume', name, {
        spec: {
          csi: { driver: 'rook-ceph.rbd.csi.ceph.com', volumeAttributes: { clusterID } },
          claimRef: { namespace: 'app', name: `${name}-claim` },
          persistentVolumeReclaimPolicy: 'Delete',
          ...more,
        },
      });
    const bucketClass = (parameters) => object('StorageClass.storage.k8s.io', 'buckets', { parameters });
    const bucketClaim = () =>
      object('ObjectBucketClaim.objectbucket.io', 'app/logs', { spec: { storageClassName: 'buckets' } });

    it('puts a pool before the CephCluster of its own namespace, unless that is to be wiped', () => {
      const pools = [ceph('BlockPool', 'a/pool'), ceph('BlockPool', 'b/other')];
      expect(ask([ceph('Cluster', 'a/ceph'), ...pools]).orders).to.deep.equal(['pool < ceph']);
      expect(ask([ceph('Cluster', 'a/ceph', { spec: wipe }), ...pools]).orders).to.deep.equal([]);
    });

    it('puts only the claims on its own volumes before a CephCluster', () => {
      const claims = ['ours', 'theirs'].map((name) => object('PersistentVolumeClaim', `app/${name}-claim`));
      const { orders, warnings } = ask(
        [ceph('Cluster', 'a/ceph'), ...claims],
        [volume('ours', 'a'), volume('theirs', 'b')],
      );
      expect({ orders, warnings }).to.deep.equal({ orders: ['ours-claim < ceph'], warnings: [] });
    });

    it('warns of the resources and volumes that a CephCluster would wait for', () => {
      const claim = object('PersistentVolumeClaim', 'app/data-claim');
      const retained = volume('data', 'a', { persistentVolumeReclaimPolicy: 'Retain' });
      const cluster = ceph('Cluster', 'a/ceph');
      const lenient = ceph('Cluster', 'a/ceph', {
        spec: { cleanupPolicy: { allowUninstallWithVolumes: true } },
      });

      expect(ask([cluster], [ceph('BlockPool', 'a/pool')]).broken).to.deep.equal(['ceph: resources-remain']);
      expect(ask([cluster], [claim, volume('data', 'a')]).broken).to.deep.equal(['ceph: volumes-remain']);
      expect(ask([cluster, claim], [retained]).broken).to.deep.equal(['ceph: volumes-remain']);
      expect(ask([lenient], [claim, retained]).broken).to.deep.equal([]);
    });

    it('warns of what a pool, a filesystem or a zone would wait for', () => {
      const holders = ['x', 'y'].flatMap((name) =>
        ['BlockPool', 'Filesystem', 'ObjectZone'].map((kind) => ceph(kind, `a/${name}`)),
      );
      const { broken } = ask(holders, [
        ceph('BlockPoolRadosNamespace', 'a/part', { spec: { blockPoolName: 'x' } }),
        ceph('FilesystemSubVolumeGroup', 'a/part', { spec: { filesystemName: 'x' } }),
        ceph('ObjectStore', 'a/part', { spec: { zone: { name: 'x' } } }),
      ]);
      expect(broken).to.deep.equal(['x: filesystem-in-use', 'x: pool-in-use', 'x: zone-in-use']);
    });

    it('puts users and bucket claims before their store, and warns when they stay', () => {
      const store = ceph('ObjectStore', 'a/s3');
      const user = ceph('ObjectStoreUser', 'a/user', { spec: { store: 's3' } });
      const storageClass = bucketClass({ objectStoreName: 's3', objectStoreNamespace: 'a' });

      expect(ask([store, user, bucketClaim()], [storageClass]).orders).to.deep.equal(['logs,user < s3']);
      expect(ask([store, storageClass], [bucketClaim()]).broken).to.deep.equal([
        'buckets: class-in-use',
        's3: store-in-use',
      ]);
    });

    it("warns that the monitors' Secret stays as long as its CephCluster", () => {
      const secret = object('Secret', 'a/mon', { finalizers: ['ceph.rook.io/disaster-protection'] });
      expect(ask([secret], [ceph('Cluster', 'a/ceph')]).broken).to.deep.equal(['mon: monitor-state']);
      expect(ask([secret, ceph('Cluster', 'a/ceph')]).broken).to.deep.equal([]);
    });

    it('warns that the disks are not wiped if the Namespace goes in the same run', () => {
      const cluster = ceph('Cluster', 'a/ceph', { spec: wipe });
      expect(ask([cluster, object('Namespace', 'a')]).warnings).to.deep.equal(['ceph: wipe-cut-short']);
      expect(ask([cluster], [object('Namespace', 'a')]).warnings).to.deep.equal([]);
    });

    it('says which deletes destroy data, and not those that preserve it', () => {
      const dataPools = [{ name: 'data' }];
      const { losses } = ask([
        ceph('Cluster', 'a/wiped', { spec: wipe }),
        ceph('Cluster', 'b/external', { spec: { ...wipe, external: { enable: true } } }),
        ceph('BlockPool', 'a/pool'),
        ceph('BlockPool', 'a/forced', { annotations: { 'rook.io/force-deletion': 'True' } }),
        ceph('Filesystem', 'a/files', { spec: { dataPools } }),
        ceph('Filesystem', 'a/preserved', { spec: { dataPools, preserveFilesystemOnDelete: true } }),
        ceph('ObjectStore', 'a/objects'),
        ceph('ObjectStore', 'a/preserved', { spec: { preservePoolsOnDelete: true } }),
        ceph('ObjectStore', 'a/zoned', { spec: { zone: { name: 'eu' } } }),
      ]);
      expect(losses).to.deep.equal([
        'files: filesystem-data',
        'forced: forced',
        'objects: object-data',
        'pool: pool-data',
        'wiped: disks',
      ]);
    });

    it('says that a bucket is destroyed only if its claim made it and its policy is Delete', () => {
      const losses = (reclaimPolicy, parameters) => {
        const spec = { reclaimPolicy, storageClassName: 'buckets' };
        const bucket = object('ObjectBucket.objectbucket.io', 'obc-app-logs', { spec });
        return ask([bucketClaim()], [bucket, bucketClass(parameters)]).losses;
      };
      expect(losses('Delete', {})).to.deep.equal(['logs: bucket-data']);
      expect(losses('Retain', {})).to.deep.equal([]);
      expect(losses('Delete', { bucketName: 'shared' })).to.deep.equal([]);
    });
  });

  describe('Longhorn', () => {
    const longhorn = (kind, name, more) => object(`${kind}.longhorn.io`, `lh/${name}`, more);
    const manager = () => object('DaemonSet.apps', 'lh/longhorn-manager');
    const target = (more) =>
      longhorn('BackupTarget', 'default', {
        spec: { backupTargetURL: 's3://backups@eu/' },
        status: { available: true },
        ...more,
      });
    const backup = (name, labels, more) =>
      longhorn('Backup', name, { labels: { 'backup-target': 'default', ...labels }, ...more });

    it('reports what is erased from the store of a target that stays, once for a BackupVolume', () => {
      const all = longhorn('BackupVolume', 'all', { spec: { backupTargetName: 'default' } });
      const members = [
        all,
        backup('part', {}, { owners: [all] }),
        backup('single'),
        backup('spared', { 'longhorn.io/delete-custom-resource-only': '' }),
        longhorn('SystemBackup', 'system'),
      ];
      expect(ask(members, [target()]).losses).to.deep.equal([
        'all: backup-data',
        'single: backup-data',
        'system: system-backup-data',
      ]);
      expect(ask(members, [target({ status: { available: false } })]).losses).to.deep.equal([]);
      expect(ask([target(), ...members]).losses).to.deep.equal([]);
    });

    it('says that a Backup is erased until its BackupVolume is marked, which may be left to spare its store', () => {
      const labels = { 'longhorn.io/delete-custom-resource-only': '' };
      const all = longhorn('BackupVolume', 'all', { labels, spec: { backupTargetName: 'default' } });
      const part = backup('part', {}, { owners: [all] });

      expect(ask([all, part], [target()])).to.deep.include({ losses: [], spared: ['all marked < part'] });
      expect(ask([part], [all, target()]).losses).to.deep.equal(['part: single-backup-data']);
      expect(ask([part], [all, target({ status: { available: false } })]).losses).to.deep.equal([]);
    });

    it('refuses to take backups along with a default target that cannot be deleted', () => {
      const released = target({ annotations: { 'longhorn.io/delete-backup-target-from-longhorn': '' } });
      const refusals = (subject, others) => ask([subject, backup('b')], others).refusals;

      expect(refusals(target(), [manager()])).to.deep.equal(['default: default-target']);
      expect(refusals(released, [manager()])).to.deep.equal([]);
      expect(refusals(target({ spec: { backupTargetURL: '' } }), [manager()])).to.deep.equal([]);
      expect(refusals(target(), []), 'with no manager to erase them').to.deep.equal([]);
    });

    it('refuses an uninstall that would erase volumes without the confirmation', () => {
      const flag = (value) => longhorn('Setting', 'deleting-confirmation-flag', { value });
      const volume = longhorn('Volume', 'v');

      expect(ask([flag('false'), volume, manager()]).refusals).to.deep.equal([
        'deleting-confirmation-flag: unconfirmed',
      ]);
      expect(ask([flag('true'), volume, manager()]).refusals).to.deep.equal([]);
      expect(ask([flag('false'), manager()]).refusals).to.deep.equal([]);
      expect(ask([volume], [flag('false'), manager()]).refusals).to.deep.equal([]);
    });

    it('warns of the nodes and webhooks that only the uninstall Job removes', () => {
      const members = [manager(), object('Service', 'lh/longhorn-admission-webhook')];
      const webhook = object(
        'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
        'longhorn-webhook-validator',
        {
          webhooks: [
            { failurePolicy: 'Fail', clientConfig: { service: { namespace: 'lh', name: members[1].name } } },
          ],
        },
      );
      expect(ask(members, [longhorn('Node', 'n'), webhook]).warnings).to.deep.equal([
        'longhorn-manager: uninstall-job',
      ]);
      expect(impactsIn(members, [webhook])).to.deep.equal([
        'Service/longhorn-admission-webhook < ValidatingWebhookConfiguration/longhorn-webhook-validator (reference)',
      ]);
      expect(ask(members).warnings).to.deep.equal([]);
    });

    it("puts a Volume's claim first or warns that it goes too, but not of a namesake", () => {
      const kubernetesStatus = { namespace: 'app', pvcName: 'data', pvName: 'pv-1' };
      const volume = longhorn('Volume', 'v', { status: { kubernetesStatus } });
      const claim = (volumeName) => object('PersistentVolumeClaim', 'app/data', { spec: { volumeName } });

      expect(ask([volume, claim('pv-1')]).orders).to.deep.equal(['data < v']);
      expect(ask([volume], [claim('pv-1')]).warnings).to.deep.equal(['v: claim-goes-too']);
      expect(ask([volume], [claim('pv-2')]).warnings).to.deep.equal([]);
    });

    it('puts Volumes before an image, which leads its own dependents', () => {
      const image = longhorn('BackingImage', 'image');
      const source = longhorn('BackingImageDataSource', 'source', { owners: [image] });
      const { orders, led } = ask([image, source, longhorn('Volume', 'v')]);
      expect({ orders, led }).to.deep.equal({ orders: ['v < image'], led: ['source'] });
    });

    it('reports a snapshot of a Volume that stays, and an orphan that stands for data', () => {
      const members = [
        longhorn('Snapshot', 'snapshot', { spec: { volume: 'v' } }),
        longhorn('Orphan', 'directory', { spec: { orphanType: 'replica' } }),
        longhorn('Orphan', 'process', { spec: { orphanType: 'engine-instance' } }),
      ];
      expect(ask(members, [longhorn('Volume', 'v')]).losses).to.deep.equal([
        'directory: orphan-data',
        'snapshot: snapshot-data',
      ]);
    });
  });

  describe('CloudNativePG', () => {
    const running = { status: { readyInstances: 1 } };
    const cluster = (more) => object('Cluster.postgresql.cnpg.io', 'a/pg', more);
    const declared = (kind, spec, more) =>
      object(`${kind}.postgresql.cnpg.io`, `a/${kind.toLowerCase()}`, {
        spec: { cluster: { name: 'pg' }, ...spec },
        ...more,
      });
    const database = (more) =>
      declared('Database', { name: 'orders', databaseReclaimPolicy: 'delete' }, more);

    it('says that a database is dropped only from a primary Cluster that stays', () => {
      const replica = cluster({ spec: { replica: { enabled: true } } });
      expect(ask([database()], [cluster()]).losses).to.deep.equal(['database: database-data']);
      expect(ask([database()], [replica]).losses).to.deep.equal([]);
      expect(ask([database(), cluster()]).losses).to.deep.equal([]);
      expect(ask([declared('Database')], [cluster()]).losses).to.deep.equal([]);
    });

    it('gives way to an annotated order, and leaves it to the planner whether the database is dropped', () => {
      const wave = { annotations: { 'argocd.argoproj.io/sync-wave': '1' } };
      const dependent = { annotations: { 'config.kubernetes.io/depends-on': 'pg' } };
      for (const members of [
        [cluster(wave), database()],
        [cluster(), database(wave)],
        [cluster(), database(dependent)],
      ]) {
        expect(ask(members)).to.deep.include({ orders: [], spared: ['pg gone < database'] });
      }
    });

    it('drops a subscription first only while its Cluster has an instance', () => {
      const subscription = declared('Subscription', { subscriptionReclaimPolicy: 'delete' });
      expect(ask([cluster(running), subscription]).orders).to.deep.equal(['subscription < pg']);
      expect(ask([cluster(), subscription]).orders).to.deep.equal(['pg < subscription']);
    });

    it('does not make a subscription that its Cluster owns wait both ways', () => {
      const owner = cluster(running);
      const subscription = declared(
        'Subscription',
        { subscriptionReclaimPolicy: 'delete' },
        { owners: [owner] },
      );
      const pod = object('Pod', 'a/pg-1', { owners: [owner] });
      expect(ask([owner, subscription, pod]).recreated).to.deep.equal(['pg-1']);
    });

    it('warns that nothing clears a finalizer while the Cluster is down', () => {
      const members = [database({ finalizers: ['cnpg.io/deleteDatabase'] })];
      expect(ask(members, [cluster()]).warnings).to.deep.equal(['database: no-primary']);
      expect(ask(members, [cluster(running)]).warnings).to.deep.equal([]);
    });
  });

  describe('Strimzi', () => {
    const strimzi = (kind, name, more) => object(`Kafka${kind}.kafka.strimzi.io`, `a/${name}`, more);
    const of = (kafka) => ({ labels: { 'strimzi.io/cluster': kafka } });
    const finalizers = ['strimzi.io/topic-operator'];

    it('says that a topic is destroyed unless it is unmanaged, in exactly the spelling that Strimzi reads', () => {
      const topics = ['true', 'false', 'False'].map((value) =>
        strimzi('Topic', value, { annotations: { 'strimzi.io/managed': value } }),
      );
      expect(ask(topics).losses).to.deep.equal(['False: topic-data', 'true: topic-data']);
    });

    it('lists what a Kafka leaves, and warns that its topics are stranded', () => {
      const { left, broken } = ask(
        [strimzi('', 'events')],
        [
          strimzi('NodePool', 'pool', of('events')),
          strimzi('User', 'user', of('events')),
          strimzi('Topic', 'topic', { ...of('events'), finalizers }),
          strimzi('Topic', 'theirs', { ...of('other'), finalizers }),
        ],
      );
      expect(left).to.deep.equal(['pool', 'topic', 'user']);
      expect(broken).to.deep.equal(['events: topics-remain']);
    });

    it('warns of the partitions on brokers that leave a Kafka that stays', () => {
      const pool = (role) => strimzi('NodePool', role, { ...of('events'), spec: { roles: [role] } });
      const pools = [pool('broker'), pool('controller')];
      expect(ask(pools, [strimzi('', 'events')]).warnings).to.deep.equal(['broker: partitions-remain']);
      expect(ask([...pools, strimzi('', 'events')]).warnings).to.deep.equal([]);
    });

    it('does not make a topic that its Kafka owns wait both ways', () => {
      const kafka = strimzi('', 'events');
      const { orders, recreated } = ask([
        kafka,
        strimzi('Topic', 'topic', { ...of('events'), finalizers, owners: [kafka] }),
      ]);
      expect({ orders, recreated }).to.deep.equal({ orders: ['topic < events'], recreated: [] });
    });
  });

  describe('volume snapshots', () => {
    const GROUP = 'snapshot.storage.k8s.io';
    const snapshot = (more) =>
      object(`VolumeSnapshot.${GROUP}`, 'a/daily', {
        status: { boundVolumeSnapshotContentName: 'content', readyToUse: true },
        ...more,
      });
    const content = (deletionPolicy, uid) =>
      object(`VolumeSnapshotContent.${GROUP}`, 'content', {
        spec: { deletionPolicy, volumeSnapshotRef: { namespace: 'a', name: 'daily', uid } },
      });
    const group = (more) => object(`VolumeGroupSnapshot.group${GROUP}`, 'a/group', more);
    const restored = (phase, apiGroup = GROUP) =>
      object('PersistentVolumeClaim', 'a/restored', {
        spec: { dataSource: { apiGroup, kind: 'VolumeSnapshot', name: 'daily' } },
        status: { phase },
      });

    it('reports a loss where the content is bound to the snapshot with policy Delete, or cannot be read', () => {
      const daily = snapshot();
      const losses = (...others) => ask([daily], others).losses;
      expect(losses(content('Delete', daily.uid))).to.deep.equal(['daily: snapshot-data']);
      expect(losses(content('Delete', 'another'))).to.deep.equal([]);
      expect(losses(content('Retain', daily.uid))).to.deep.equal([]);
      expect(losses()).to.deep.equal(['daily: unread-snapshot-data']);
    });

    it("reports the loss of a group's snapshots", () => {
      const weekly = group({ status: { boundVolumeGroupSnapshotContentName: 'all' } });
      const all = (deletionPolicy) =>
        object(`VolumeGroupSnapshotContent.group${GROUP}`, 'all', {
          spec: { deletionPolicy, volumeGroupSnapshotRef: { uid: weekly.uid } },
        });
      expect(ask([weekly], [all('Delete')]).losses).to.deep.equal(['group: group-data']);
      expect(ask([weekly], [all('Retain')])).to.deep.include({ losses: [], left: ['all'] });
    });

    it('waits only for a claim that is still being restored from it', () => {
      expect(ask([snapshot()], [restored('Pending')]).broken).to.deep.equal(['daily: restoring']);
      expect(ask([snapshot()], [restored('Bound')]).broken).to.deep.equal([]);
      expect(ask([snapshot()], [restored('Pending', 'example.com')]).broken).to.deep.equal([]);
    });

    it('puts a claim that is being restored before the group of its snapshot', () => {
      const weekly = group();
      expect(ask([weekly, snapshot({ owners: [weekly] }), restored('Pending')]).orders).to.deep.equal([
        'group < daily',
        'restored < daily',
        'restored < group',
      ]);
    });

    it('warns of a snapshot whose group stays, a content whose snapshot stays, and a claim being copied', () => {
      const weekly = group();
      const daily = snapshot({ owners: [weekly] });
      const unready = snapshot({ spec: { source: { persistentVolumeClaimName: 'data' } }, status: {} });
      const source = object('PersistentVolumeClaim', 'a/data', {
        finalizers: ['snapshot.storage.kubernetes.io/pvc-as-source-protection'],
      });

      expect(ask([daily], [weekly]).broken).to.deep.equal(['daily: part-of-group']);
      expect(ask([content('Delete', daily.uid)], [daily])).to.deep.include({
        broken: ['content: bound'],
        losses: ['content: content-data'],
      });
      expect(ask([source], [unready]).broken).to.deep.equal(['data: being-taken']);
    });
  });
});
