// What controllers delete without an owner reference to go by, each beside a look-alike that they leave.
import { expect } from 'chai';
import { names, object } from '../world.js';
import { loadPack } from './one-pack.js';

function deleted(pack, subject, others) {
  return names(loadPack(pack)([subject], others).deletions.flatMap(({ objects }) => objects));
}

describe('what cannot be kept from a controller', () => {
  it("is what Knative's operator installed, unless another installation stays", () => {
    const serving = (path) =>
      object('KnativeServing.operator.knative.dev', path, {
        finalizers: ['knativeservings.operator.knative.dev'],
      });
    const one = serving('a/serving');
    const config = object('ConfigMap', 'a/config', { owners: [one] });
    expect(deleted('knative', one, [config])).to.deep.equal(['config']);
    expect(deleted('knative', one, [config, serving('b/serving')])).to.deep.equal([]);
  });

  it("is a NodeClaim's Node, and a Node's NodeClaim", () => {
    const finalizers = ['karpenter.sh/termination'];
    const claim = object('NodeClaim.karpenter.sh', 'claim', { finalizers });
    const node = object('Node', 'node', { owners: [claim], finalizers });
    expect(deleted('karpenter', claim, [node, object('Node', 'other')])).to.deep.equal(['node']);
    expect(deleted('karpenter', node, [claim])).to.deep.equal(['claim']);
  });

  it("is a ManagedCluster's works, and a Namespace that the import controller does not retain", () => {
    const edge = object('ManagedCluster.cluster.open-cluster-management.io', 'edge', {
      finalizers: ['cluster.open-cluster-management.io/resource-cleanup'],
    });
    const works = ['edge/app', 'core/other'].map((path) =>
      object('ManifestWork.work.open-cluster-management.io', path),
    );
    const labels = { 'cluster.open-cluster-management.io/managedCluster': 'edge' };
    const annotations = { 'open-cluster-management.io/retain-namespace': '' };
    const beside = (more) =>
      deleted('open-cluster-management', edge, [...works, object('Namespace', 'edge', more)]);
    expect([{ labels }, { labels, annotations }, {}].map(beside)).to.deep.equal([
      ['app', 'edge'],
      ['app'],
      ['app'],
    ]);
  });

  it("is a snapshot's content whose policy is Delete", () => {
    const snapshot = object('VolumeSnapshot.snapshot.storage.k8s.io', 'a/daily', {
      status: { boundVolumeSnapshotContentName: 'content' },
    });
    const under = (deletionPolicy) =>
      deleted('volume-snapshots', snapshot, [
        object('VolumeSnapshotContent.snapshot.storage.k8s.io', 'content', {
          spec: { deletionPolicy, volumeSnapshotRef: { uid: snapshot.uid } },
        }),
      ]);
    expect(['Delete', 'Retain'].map(under)).to.deep.equal([['content'], []]);
  });

  it("is a bucket claim's ObjectBucket", () => {
    const buckets = ['obc-a-media', 'obc-b-media'].map((name) =>
      object('ObjectBucket.objectbucket.io', name),
    );
    const claim = object('ObjectBucketClaim.objectbucket.io', 'a/media');
    expect(deleted('rook', claim, buckets)).to.deep.equal(['obc-a-media']);
  });

  it("is a BackupTarget's BackupVolume", () => {
    const target = object('BackupTarget.longhorn.io', 'lh/offsite');
    const volumes = [
      object('BackupVolume.longhorn.io', 'lh/own', { owners: [target] }),
      object('BackupVolume.longhorn.io', 'lh/other'),
    ];
    expect(deleted('longhorn', target, volumes)).to.deep.equal(['own']);
  });

  it("is the Namespace that Config Connector made for a context's manager", () => {
    const context = object('ConfigConnectorContext.core.cnrm.cloud.google.com', 'a/context', {
      finalizers: ['configconnector.cnrm.cloud.google.com/finalizer'],
      spec: { managerNamespace: 'manager' },
    });
    const beside = (labels) =>
      deleted('config-connector', context, [object('Namespace', 'manager', { labels })]);
    expect([{ 'cnrm.cloud.google.com/managed-by-kcc': 'true' }, {}].map(beside)).to.deep.equal([
      ['manager'],
      [],
    ]);
  });
});
