import { expect } from 'chai';
import { names, object } from '../world.js';
import { loadPack } from './one-pack.js';

const ask = loadPack('crossplane');

const finalizers = ['finalizer.managedresource.crossplane.io'];
const legacy = (name, spec, more) => object('Bucket.s3.aws.example.com', name, { finalizers, spec, ...more });
const modern = (path, spec) => object('Bucket.s3.aws.m.example.com', path, { finalizers, spec });
const rulesOf = (remarks) => remarks.map(({ rule }) => rule);

describe('the pack crossplane', () => {
  it('says that the external resource goes exactly where the policies delete it', () => {
    const destroys = (managementPolicies, deletionPolicy) =>
      ask([legacy('logs', { managementPolicies, deletionPolicy })]).losses.length > 0;

    expect(destroys(undefined, undefined)).to.equal(true);
    expect(destroys(['*'], undefined)).to.equal(true);
    expect(destroys(['*'], 'Delete')).to.equal(true);
    expect(destroys(['Observe', 'Delete'], 'Orphan')).to.equal(true);
    expect(destroys(undefined, 'Orphan')).to.equal(false);
    expect(destroys(['*'], 'Orphan')).to.equal(false);
    expect(destroys(['Observe'], 'Delete')).to.equal(false);
    expect(destroys(['Observe', 'Create', 'Update'], undefined)).to.equal(false);
    expect(ask([legacy('logs', {}, { finalizers: [] })]).losses).to.deep.equal([]);
  });

  it('tells a pause by empty policies from one by annotation, and from a provider that has no policies', () => {
    const status = { conditions: [{ type: 'Synced', status: 'False', reason: 'ReconcilePaused' }] };
    const annotations = { 'crossplane.io/paused': 'true' };

    const [block] = ask([legacy('logs', { managementPolicies: [] }, { status })]).blocks;
    expect(block).to.include({ rule: 'paused-by-policies', hangs: true });
    expect(rulesOf(ask([legacy('logs', {}, { status, annotations })]).blocks)).to.deep.equal(['paused']);
    expect(ask([legacy('logs', {})]).blocks).to.deep.equal([]);
  });

  it('does not refuse what ignores the pause annotation', () => {
    const config = object('ProviderConfig.aws.example.com', 'default', {
      annotations: { 'crossplane.io/paused': 'true' },
      finalizers: ['in-use.crossplane.io'],
    });
    expect(ask([config]).blocks).to.deep.equal([]);
  });

  it("warns of a claim that names another claim's composite", () => {
    const claim = object('Store.platform.example.com', 'shop/logs', {
      finalizers: ['finalizer.apiextensions.crossplane.io'],
      spec: { resourceRef: { apiVersion: 'platform.example.com/v1', kind: 'XStore', name: 'logs-x1' } },
    });
    const boundIn = (namespace) =>
      object('XStore.platform.example.com', 'logs-x1', {
        spec: { claimRef: namespace && { namespace, name: 'logs' } },
      });

    expect(rulesOf(ask([claim], [boundIn('bank')]).blocks)).to.deep.equal(['claim-conflict']);
    expect(ask([claim, boundIn('shop')]).blocks).to.deep.equal([]);
    expect(ask([claim], [boundIn(undefined)]).blocks).to.deep.equal([]);
  });

  it('refuses to keep a composite from its claim, or anything below it from a foreground delete', () => {
    const resourceRef = { apiVersion: 'platform.example.com/v1', kind: 'XStore', name: 'logs-x1' };
    const claim = (compositeDeletePolicy) =>
      object('Store.platform.example.com', 'shop/logs', {
        finalizers: ['finalizer.apiextensions.crossplane.io'],
        spec: { resourceRef, compositeDeletePolicy },
      });
    const composite = object('XStore.platform.example.com', 'logs-x1', {
      spec: { claimRef: { namespace: 'shop', name: 'logs' } },
    });
    const bucket = legacy('logs', {}, { owners: [composite] });

    expect(rulesOf(ask([claim()], [composite]).blocks)).to.deep.equal(['cannot-keep-composite']);
    expect(rulesOf(ask([claim('Foreground'), composite], [bucket]).blocks)).to.deep.equal(['cannot-detach']);
    expect(ask([claim('Background'), composite], [bucket]).blocks).to.deep.equal([]);
  });

  it('takes every kind for data, except those that are known to hold none', () => {
    const isData = (kind) => ask([object(kind, 'one', { finalizers })]).losses.map(({ data }) => data);
    const stores = ['Instance.rds.aws.upbound.io', 'EBSVolume.ec2.aws.upbound.io', 'Subnet.example.com'];
    const others = [
      'Instance.ec2.aws.upbound.io',
      'Subnet.ec2.aws.m.upbound.io',
      'Network.compute.gcp.upbound.io',
    ];

    expect(stores.flatMap(isData)).to.deep.equal([true, true, true]);
    expect(others.flatMap(isData)).to.deep.equal([false, false, false]);
  });

  describe('on provider configurations', () => {
    const local = object('ProviderConfig.aws.m.example.com', 'shop/default');
    const shared = object('ClusterProviderConfig.aws.m.example.com', 'default');
    const ref = (kind) => ({ providerConfigRef: { kind, name: 'default' } });
    const usage = (path, kind) => object('ProviderConfigUsage.aws.m.example.com', path, ref(kind));

    it('counts only the usages of that kind of configuration', () => {
      const isInUse = (config, other) => ask([config], [other]).blocks.length > 0;

      expect(isInUse(local, usage('shop/a', 'ProviderConfig'))).to.equal(true);
      expect(isInUse(local, usage('bank/a', 'ProviderConfig'))).to.equal(false);
      expect(isInUse(local, usage('shop/a', 'ClusterProviderConfig'))).to.equal(false);
      expect(isInUse(shared, usage('shop/a', 'ClusterProviderConfig'))).to.equal(true);
      expect(isInUse(shared, usage('shop/a', 'ProviderConfig'))).to.equal(false);
      expect(isInUse(shared, usage('shop/a', undefined))).to.equal(false);
    });

    it('has each wait only for the resources that use it', () => {
      const old = object('ProviderConfig.aws.example.com', 'default');
      const { waitsFor } = ask([
        ...[local, shared, old],
        modern('shop/uses-local', ref('ProviderConfig')),
        modern('shop/uses-shared', ref('ClusterProviderConfig')),
        legacy('uses-old', ref(undefined)),
      ]);
      expect([local, shared, old].map(waitsFor)).to.deep.equal([
        ['uses-local'],
        ['uses-shared'],
        ['uses-old'],
      ]);
    });

    it('orders a usage by no rule that could put a hold on it', () => {
      const bucket = legacy('logs', {});
      const { orders, recreations } = ask([
        bucket,
        object('ProviderConfigUsage.aws.example.com', 'usage', { owners: [bucket] }),
      ]);
      expect(orders).to.deep.equal([]);
      expect(names(recreations[0].objects)).to.deep.equal(['usage']);
    });
  });

  describe('on Usages', () => {
    const end = (apiVersion, kind, name, namespace) => ({
      apiVersion,
      kind,
      resourceRef: { name, namespace },
    });
    const clusterUsage = (spec) => object('ClusterUsage.protection.crossplane.io', 'guard', { spec });
    const usage = (namespace, of) =>
      object('Usage.protection.crossplane.io', `${namespace}/guard`, { spec: { of } });
    const LEGACY = 's3.aws.example.com/v1beta2';

    function protects(guard, used) {
      const refused = ask([used], [guard]).blocks.length > 0;
      expect(ask([used, guard]).waitsFor(used)).to.deep.equal(refused ? ['guard'] : []);
      return refused;
    }

    it('matches the used resource by its group, at any version', () => {
      const of = (apiVersion) => clusterUsage({ of: end(apiVersion, 'Bucket', 'logs') });

      expect(protects(of(LEGACY), legacy('logs'))).to.equal(true);
      expect(protects(of('storage.gcp.example.com/v1'), legacy('logs'))).to.equal(false);
    });

    it('matches a resource of the core group', () => {
      const labels = { 'crossplane.io/in-use': 'true' };
      const secret = object('Secret', 'shop/key', { apiVersion: 'v1', labels });

      expect(protects(usage('shop', end('v1', 'Secret', 'key')), secret)).to.equal(true);
      expect(protects(usage('shop', end('vault.example.com/v1', 'Secret', 'key')), secret)).to.equal(false);
    });

    it('matches the namespace that a Usage names, or else its own', () => {
      const of = (namespace) => end('s3.aws.m.example.com/v1', 'Bucket', 'logs', namespace);
      const bucket = modern('shop/logs');

      expect(protects(usage('shop', of()), bucket)).to.equal(true);
      expect(protects(usage('bank', of('shop')), bucket)).to.equal(true);
      expect(protects(usage('bank', of()), bucket)).to.equal(false);
      expect(protects(usage('shop', of('bank')), bucket)).to.equal(false);
      expect(protects(clusterUsage({ of: of() }), bucket)).to.equal(false);
    });

    it('matches the using resource by its group too', () => {
      const guard = clusterUsage({ by: end(LEGACY, 'Bucket', 'logs') });
      const user = legacy('logs', {}, { apiVersion: 's3.aws.example.com/v1' });
      const namesake = object('Bucket.storage.gcp.example.com', 'logs', {
        apiVersion: 'storage.gcp.example.com/v1',
      });

      expect(ask([guard, user]).waitsFor(guard)).to.deep.equal(['logs']);
      expect(ask([guard, namesake]).waitsFor(guard)).to.deep.equal([]);
    });

    it('warns where deleting a Usage repeats a delete that it has denied', () => {
      const guard = (replayDeletion) => clusterUsage({ replayDeletion, of: end(LEGACY, 'Bucket', 'logs') });
      const annotations = { 'usage.crossplane.io/deletion-attempt-with-policy': 'Background' };
      const tried = legacy('logs', {}, { apiVersion: LEGACY, annotations });

      expect(rulesOf(ask([guard(true)], [tried]).blocks)).to.deep.equal(['replayed-deletion']);
      expect(ask([guard(false)], [tried]).blocks).to.deep.equal([]);
      expect(ask([guard(true)], [legacy('logs', {}, { apiVersion: LEGACY })]).blocks).to.deep.equal([]);
    });
  });
});
