// The references that the API conventions miss, or get wrong.
import { expect } from 'chai';
import { object } from '../world.js';
import { impactsIn } from './impacts.js';

describe("the references of the built-in packs' kinds", () => {
  describe('Gateway API', () => {
    const GROUP = 'gateway.networking.k8s.io';
    const gateway = (path, spec) => object(`Gateway.${GROUP}`, path, { spec });
    const route = (path, spec) => object(`HTTPRoute.${GROUP}`, path, { spec });

    it('lead from a Gateway to its class, and to certificates in other namespaces, and from a class to its settings', () => {
      const members = [object(`GatewayClass.${GROUP}`, 'eg'), object('Secret', 'certs/tls')];
      const listeners = (namespace) => [{ tls: { certificateRefs: [{ name: 'tls', namespace }] } }];
      const gateways = [
        gateway('edge/public', { gatewayClassName: 'eg', listeners: listeners('certs') }),
        gateway('edge/other', { gatewayClassName: 'mesh', listeners: listeners() }),
      ];
      expect(impactsIn(members, gateways)).to.deep.equal([
        'GatewayClass/eg < Gateway/public (reference)',
        'Secret/tls < Gateway/public (reference)',
      ]);
      const parametersRef = { group: 'proxy.example.com', kind: 'Proxy', namespace: 'edge', name: 'big' };
      const tuned = object(`GatewayClass.${GROUP}`, 'eg', { spec: { parametersRef } });
      expect(impactsIn([object('Proxy.proxy.example.com', 'edge/big')], [tuned])).to.deep.equal([
        'Proxy/big < GatewayClass/eg (reference)',
      ]);
    });

    it("give a route's parent and backend their default kinds, and take a grant for no user", () => {
      const web = { name: 'web', namespace: 'edge' };
      const others = [
        route('shop/attached', { parentRefs: [web] }),
        route('shop/sending', { rules: [{ backendRefs: [web] }] }),
        route('shop/mirroring', { rules: [{ filters: [{ requestMirror: { backendRef: web } }] }] }),
        route('shop/local', { parentRefs: [{ name: 'web' }], rules: [{ backendRefs: [{ name: 'web' }] }] }),
        object(`ReferenceGrant.${GROUP}`, 'edge/open', { spec: { to: [{ kind: 'Service', name: 'web' }] } }),
      ];
      expect(impactsIn([gateway('edge/web'), object('Service', 'edge/web')], others)).to.deep.equal([
        'Gateway/web < HTTPRoute/attached (reference)',
        'Service/web < HTTPRoute/mirroring (reference, optional)',
        'Service/web < HTTPRoute/sending (reference)',
      ]);
    });
  });

  it('cert-manager: have an external issuer and its credentials, but not the Secret that is issued', () => {
    const issuerRef = { group: 'ca.example.com', kind: 'VaultIssuer', name: 'main' };
    const others = [
      object('Certificate.cert-manager.io', 'a/shop', { spec: { secretName: 'tls', issuerRef } }),
      object('Issuer.cert-manager.io', 'a/main', {
        spec: { venafi: { tpp: { credentialsRef: { name: 'login' } } } },
      }),
    ];
    const members = [
      object('Secret', 'a/tls'),
      object('Secret', 'a/login'),
      object('VaultIssuer.ca.example.com', 'a/main'),
    ];
    expect(impactsIn(members, others)).to.deep.equal([
      'Secret/login < Issuer/main (reference)',
      'VaultIssuer/main < Certificate/shop (reference)',
    ]);
  });

  it("Flux: make companions of an Alert and a Receiver, which still need the Alert's Provider", () => {
    const watched = [{ kind: 'Kustomization', name: 'apps', namespace: 'flux' }];
    const notifying = (kind, spec) => object(`${kind}.notification.toolkit.fluxcd.io`, 'a/chat', { spec });
    const kustomization = object('Kustomization.kustomize.toolkit.fluxcd.io', 'flux/apps');
    const others = [
      notifying('Alert', { eventSources: watched, providerRef: { name: 'chat' } }),
      notifying('Receiver', { resources: watched }),
    ];
    expect(impactsIn([kustomization], others)).to.deep.equal([
      'Kustomization/apps < Alert/chat (reference, companion)',
      'Kustomization/apps < Receiver/chat (reference, companion)',
    ]);
    expect(impactsIn([notifying('Provider')], [...others, kustomization])).to.deep.equal([
      'Provider/chat < Alert/chat (reference)',
    ]);
  });

  it('Flux: have sources, dependencies and values, but not health checks', () => {
    const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
    const sourceRef = { kind: 'GitRepository', name: 'fleet', namespace: 'flux' };
    const members = [
      object('GitRepository.source.toolkit.fluxcd.io', 'flux/fleet'),
      object(KUSTOMIZATION, 'flux/base'),
      object('ConfigMap', 'a/values'),
      object('Secret', 'a/values'),
    ];
    const dependsOn = [{ name: 'base', namespace: 'flux' }];
    const valuesFrom = [{ kind: 'Secret', name: 'values', optional: true }];
    const others = [
      object(KUSTOMIZATION, 'a/apps', {
        spec: { sourceRef, dependsOn, healthChecks: [{ kind: 'ConfigMap', name: 'values' }] },
      }),
      object('HelmRelease.helm.toolkit.fluxcd.io', 'a/cache', {
        spec: { chart: { spec: { sourceRef } }, valuesFrom },
      }),
    ];
    expect(impactsIn(members, others)).to.deep.equal([
      'GitRepository/fleet < HelmRelease/cache (reference)',
      'GitRepository/fleet < Kustomization/apps (reference)',
      'Kustomization/base < Kustomization/apps (reference)',
      'Secret/values < HelmRelease/cache (reference, optional)',
    ]);
  });

  it('External Secrets: have the default kind of store, and stores that are selected', () => {
    const labels = { tier: 'prod' };
    const members = [
      object('SecretStore.external-secrets.io', 'a/vault', { labels }),
      object('ClusterSecretStore.external-secrets.io', 'vault', { labels }),
    ];
    const secretStoreRefs = [{ kind: 'ClusterSecretStore', labelSelector: { matchLabels: labels } }];
    const others = [
      object('ExternalSecret.external-secrets.io', 'a/pull', { spec: { secretStoreRef: { name: 'vault' } } }),
      object('PushSecret.external-secrets.io', 'b/push', { spec: { secretStoreRefs } }),
    ];
    expect(impactsIn(members, others)).to.deep.equal([
      'ClusterSecretStore/vault < PushSecret/push (reference)',
      'SecretStore/vault < ExternalSecret/pull (reference)',
    ]);
  });

  describe('volume snapshots', () => {
    const GROUP = 'snapshot.storage.k8s.io';

    it('have a claim and a class only until the snapshot is ready', () => {
      const spec = { source: { persistentVolumeClaimName: 'data' }, volumeSnapshotClassName: 'fast' };
      const snapshot = (name, readyToUse) =>
        object(`VolumeSnapshot.${GROUP}`, `a/${name}`, { spec, status: { readyToUse } });
      const annotations = { 'snapshot.storage.kubernetes.io/is-default-class': 'true' };
      const members = [
        object('PersistentVolumeClaim', 'a/data'),
        object(`VolumeSnapshotClass.${GROUP}`, 'fast', { annotations }),
      ];
      expect(impactsIn(members, [snapshot('done', true), snapshot('taking', false)])).to.deep.equal([
        'PersistentVolumeClaim/data < VolumeSnapshot/taking (reference)',
        'VolumeSnapshotClass/fast (rule)',
        'VolumeSnapshotClass/fast < VolumeSnapshot/taking (reference)',
      ]);
    });

    it("lead from a content to its driver's Secret, and not back to its snapshot", () => {
      const key = 'snapshot.storage.kubernetes.io/deletion-secret';
      const content = object(`VolumeSnapshotContent.${GROUP}`, 'content', {
        annotations: { [`${key}-name`]: 'login', [`${key}-namespace`]: 'csi' },
        spec: {
          deletionPolicy: 'Delete',
          volumeSnapshotRef: { kind: 'VolumeSnapshot', namespace: 'a', name: 'daily' },
        },
      });
      const members = [
        object(`VolumeSnapshot.${GROUP}`, 'a/daily'),
        object('Secret', 'csi/login'),
        object('Secret', 'a/login'),
      ];
      expect(impactsIn(members, [content])).to.deep.equal([
        'Secret/login < VolumeSnapshotContent/content (reference)',
      ]);
    });
  });

  it('Strimzi: name a topic once, although its operator goes with the Kafka', () => {
    const kafka = object('Kafka.kafka.strimzi.io', 'a/events');
    const labels = { 'app.kubernetes.io/name': 'entity-operator' };
    const operator = object('Deployment.apps', 'a/topics', { owners: [kafka], labels });
    const topic = object('KafkaTopic.kafka.strimzi.io', 'a/orders', {
      labels: { 'strimzi.io/cluster': 'events' },
      finalizers: ['strimzi.io/topic-operator'],
    });
    expect(impactsIn([kafka, operator], [topic])).to.deep.equal(['Kafka/events < KafkaTopic/orders (rule)']);
    expect(impactsIn([operator], [topic])).to.deep.equal([
      'Deployment/topics < KafkaTopic/orders (operator)',
    ]);
  });
});
