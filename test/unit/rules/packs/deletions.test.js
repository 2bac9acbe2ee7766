// What controllers delete without an owner reference to go by, each beside a look-alike that they leave.
import { expect } from 'chai';
import { names, object } from '../world.js';
import { bundle, bundleDeployment, gitRepo, helmOp, label } from './fleet-objects.js';
import { CLUSTER_ROLE, helmRecord, helmRelease, INSTALLED, inventoryOf } from './gitops-objects.js';
import { loadPack } from './one-pack.js';
import { configuration, part, postgresql } from './zalando-objects.js';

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

  it("is a Cluster's control plane and machines", () => {
    const plane = object('KubeadmControlPlane.controlplane.cluster.x-k8s.io', 'a/plane');
    const controlPlaneRef = { apiGroup: plane.type.group, kind: plane.type.kind, name: 'plane' };
    const cluster = object('Cluster.cluster.x-k8s.io', 'a/prod', { spec: { controlPlaneRef } });
    const machines = ['prod', 'test'].map((name) =>
      object('Machine.cluster.x-k8s.io', `a/of-${name}`, {
        labels: { 'cluster.x-k8s.io/cluster-name': name },
      }),
    );
    expect(deleted('cluster-api', cluster, [plane, ...machines])).to.deep.equal(['of-prod', 'plane']);
  });

  it("is Config Connector's webhook configuration", () => {
    const connector = object('ConfigConnector.core.cnrm.cloud.google.com', 'connector', {
      finalizers: ['configconnector.cnrm.cloud.google.com/finalizer'],
    });
    const own = 'mutating-webhook.cnrm.cloud.google.com';
    const webhooks = [own, 'other'].map((name) =>
      object('MutatingWebhookConfiguration.admissionregistration.k8s.io', name),
    );
    expect(deleted('config-connector', connector, webhooks)).to.deep.equal([own]);
  });

  it("is a HelmOp's Bundle, a Bundle's deployments, and a Namespace under deleteNamespace", () => {
    const ofChart = bundle('fleet-default/chart', { [label('fleet-helm-name')]: 'shop' });
    expect(deleted('fleet', helmOp(), [ofChart, bundle()])).to.deep.equal(['chart']);
    const deployments = [bundleDeployment(), bundleDeployment({ of: ['fleet-local', 'other'] })];
    expect(deleted('fleet', bundle(), deployments)).to.deep.equal(['shop-db']);
    const under = (spec) =>
      deleted('fleet', gitRepo({ spec: { targetNamespace: 'shop', ...spec } }), [
        object('Namespace', 'shop'),
      ]);
    expect(
      [{ deleteNamespace: true }, { deleteNamespace: true, keepResources: true }, {}].map(under),
    ).to.deep.equal([['shop'], [], []]);
  });

  it("is a HelmRelease's records and chart, and without a record its inventory", () => {
    const under = (uninstall) => deleted('flux', helmRelease({ uninstall }), [helmRecord([])]);
    expect([{}, { keepHistory: true }].map(under)).to.deep.equal([['orders.v1'], []]);
    const [web, other] = ['web', 'other'].map((name) => object('ConfigMap', `shop/${name}`));
    const chart = object('HelmChart.source.toolkit.fluxcd.io', 'sources/flux-db');
    const status = { ...INSTALLED, ...inventoryOf([web]), helmChart: 'sources/flux-db' };
    expect(deleted('flux', helmRelease({}, status), [web, other, chart])).to.deep.equal(['flux-db', 'web']);
  });

  it('is a dependent of what Flux uninstalls in the foreground', () => {
    const web = object('Deployment.apps', 'shop/web');
    const others = [helmRecord([web]), object('ReplicaSet.apps', 'shop/web-1', { owners: [web] })];
    const takesSet = (deletionPropagation) =>
      loadPack('flux')([helmRelease({ uninstall: { deletionPropagation } }), web], others).deletions.some(
        ({ objects }) => objects.includes(others[1]),
      );
    expect(['foreground', 'background'].map(takesSet)).to.deep.equal([true, false]);
  });

  it('is the Service that Envoy Gateway runs for a Gateway', () => {
    const gateway = object('Gateway.gateway.networking.k8s.io', 'a/public', {
      spec: { gatewayClassName: 'edge' },
    });
    const labels = {
      'gateway.envoyproxy.io/owning-gateway-name': 'public',
      'gateway.envoyproxy.io/owning-gateway-namespace': 'a',
    };
    const under = (controllerName) =>
      deleted('gateway-api', gateway, [
        object('GatewayClass.gateway.networking.k8s.io', 'edge', { spec: { controllerName } }),
        object('Service', 'envoy/proxy', { labels }),
      ]);
    expect(
      ['gateway.envoyproxy.io/gatewayclass-controller', 'istio.io/gateway-controller'].map(under),
    ).to.deep.equal([['proxy'], []]);
  });

  it("is a Longhorn Volume's replicas and its PersistentVolume", () => {
    const volume = object('Volume.longhorn.io', 'lh/data', {
      status: { kubernetesStatus: { pvName: 'bound' } },
    });
    const others = [
      object('Replica.longhorn.io', 'lh/replica', { owners: [volume] }),
      ...['bound', 'other'].map((name) => object('PersistentVolume', name)),
    ];
    expect(deleted('longhorn', volume, others)).to.deep.equal(['bound', 'replica']);
  });

  it("is a ClusterServiceVersion's cluster rights, but not those of its copy", () => {
    const role = object(CLUSTER_ROLE, 'rights', {
      labels: {
        'olm.owner': 'etcd.v1',
        'olm.owner.namespace': 'a',
        'olm.owner.kind': 'ClusterServiceVersion',
      },
    });
    const under = (labels) =>
      deleted('olm', object('ClusterServiceVersion.operators.coreos.com', 'a/etcd.v1', { labels }), [role]);
    expect([{}, { 'olm.copiedFrom': 'operators' }].map(under)).to.deep.equal([['rights'], []]);
  });

  it("is a StoragePoolClaim's pools", () => {
    const pools = ['fast', 'slow'].map((name) =>
      object('CStorPool.openebs.io', `${name}-1`, { labels: { 'openebs.io/storage-pool-claim': name } }),
    );
    expect(deleted('openebs-cstor', object('StoragePoolClaim.openebs.io', 'fast'), pools)).to.deep.equal([
      'fast-1',
    ]);
  });

  it("is what Zalando's operator is configured to delete", () => {
    const parts = [
      part('StatefulSet.apps', 'orders'),
      part('PersistentVolumeClaim', 'pgdata-orders-0'),
      part('Secret', 'postgres.orders.credentials.postgresql.acid.zalan.do'),
    ];
    const under = (kubernetes) =>
      deleted('zalando-postgres', postgresql(), [...parts, configuration(kubernetes)]);
    expect(under({})).to.deep.equal(names(parts));
    expect(
      under({ enable_persistent_volume_claim_deletion: false, enable_secrets_deletion: false }),
    ).to.deep.equal(['orders']);
  });
});
