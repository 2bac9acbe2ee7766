// Operators that destroy what no owner reference shows: Azure Service Operator, Zalando's Postgres operator and Fleet.
import { expect } from 'chai';
import { names, object } from '../world.js';
import { bundle, bundleDeployment, gitRepo } from './fleet-objects.js';
import { loadPack } from './one-pack.js';
import { configMap, configuration, part, postgresql } from './zalando-objects.js';

describe('Azure Service Operator', () => {
  const ask = loadPack('azure-service-operator');
  const policy = (value) => ({ 'serviceoperator.azure.com/reconcile-policy': value });
  const ID = 'serviceoperator.azure.com/resource-id';
  const resource = (kind, annotations, more) =>
    object(`${kind}.azure.com`, `shop/${kind.split('.')[0]}`, {
      finalizers: ['serviceoperator.azure.com/finalizer'],
      annotations: annotations === null ? {} : { [ID]: '/subscriptions/1', ...annotations },
      ...more,
    });
  const account = (annotations, more) => resource('StorageAccount.storage', annotations, more);
  const lost = (members, others) =>
    ask(members, others).losses.map(({ object, data }) => `${object.name} ${data}`);

  it('destroys data by default, and only notes a network or a user', () => {
    const owner = account();
    const members = [
      owner,
      resource('VirtualNetwork.network'),
      resource('User.dbformysql', null, { owners: [owner] }),
    ];
    expect(lost([...members, resource('ResourceGroup.resources')])).to.have.members([
      'StorageAccount true',
      'VirtualNetwork false',
      'User false',
      'ResourceGroup true',
    ]);
    expect(lost([account(policy('Skip'))])).to.have.length(1);
  });

  it("destroys nothing under the object's or its Namespace's policy, or that was never created", () => {
    const home = object('Namespace', 'shop', { annotations: policy('detach-on-delete') });
    const spared = [policy('skip'), policy('detach-on-delete'), null].map((each) => account(each));
    for (const one of [...spared, account({}, { finalizers: [] })]) expect(lost([one])).to.deep.equal([]);
    expect(lost([account()], [home])).to.deep.equal([]);
    expect(lost([account(policy('manage'))], [home])).to.have.length(1);
  });

  it('says that a detached child is lost with its parent, unless that is detached too', () => {
    const under = (parent) => ask([parent, account(policy('detach-on-delete'), { owners: [parent] })]).losses;
    expect(under(resource('ResourceGroup.resources')).at(-1).because).to.include(
      'StorageAccount/StorageAccount',
    );
    expect(under(resource('ResourceGroup.resources', policy('skip')))).to.deep.equal([]);
  });

  it('keeps the credentials until the resource has gone', () => {
    const one = account({ 'serviceoperator.azure.com/credential-from': 'login' });
    const secrets = ['login', 'aso-credential', 'other'].map((name) => object('Secret', `shop/${name}`));
    expect(names(ask([one, ...secrets]).orders.flatMap(({ then }) => then))).to.deep.equal([
      'aso-credential',
      'login',
    ]);
  });
});

describe("Zalando's Postgres operator", () => {
  const ask = loadPack('zalando-postgres');
  const claim = part('PersistentVolumeClaim', 'pgdata-orders-0', {}, { spec: { volumeName: 'disk' } });
  const lost = (...others) => ask([postgresql()], others).losses.map(({ because }) => because);
  const KEEP = 'enable_persistent_volume_claim_deletion';

  it('may destroy the claims where its configuration is unseen or unclear, whatever their labels are called', () => {
    const relabelled = object('PersistentVolumeClaim', 'shop/pgdata-orders-1', {
      labels: { db: 'orders' },
      spec: { volumeName: 'other' },
    });
    const ofTeam = part(
      'PersistentVolumeClaim',
      'pgdata-orders-eu-0',
      {
        'cluster-name': 'orders-eu',
        team: 'orders',
      },
      claim.body,
    );
    expect(lost(claim, relabelled, ofTeam).join())
      .to.include('pgdata-orders-0')
      .and.include('orders-1')
      .and.not.include('eu');
    expect(lost(claim, configuration({ [KEEP]: false }), configuration({}, 'second'))).to.have.length(1);
  });

  it('destroys no claim that it is set to keep, or whose volume is retained', () => {
    const disk = object('PersistentVolume', 'disk', { spec: { persistentVolumeReclaimPolicy: 'Retain' } });
    for (const sparing of [configuration({ [KEEP]: false }), configMap({ [KEEP]: 'false' }), disk])
      expect(lost(claim, sparing)).to.deep.equal([]);
  });
});

describe('Fleet', () => {
  const ask = loadPack('fleet');
  const resources = [
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'orders' },
    { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: 'orders.example.com' },
  ];
  const deployed = (options, status, more) =>
    bundleDeployment({
      spec: { deploymentID: 'a', options },
      status: { release: 'shop/db:3', appliedDeploymentID: 'a', resources, ...status },
      ...more,
    });
  function found(members, others) {
    const { blocks, losses } = ask(members, others);
    const listed = blocks.map(({ severity, elsewhere = [] }) => [severity, ...names(elsewhere)].join(' '));
    return [...listed, ...losses.map(() => 'data-loss')];
  }
  const UNINSTALLED = ['blind-spots orders', 'data-loss'];

  it('lists what an agent uninstalls, with CRDs only where it is told to delete them', () => {
    expect(found([deployed({})])).to.deep.equal(UNINSTALLED);
    expect(ask([deployed({})]).blocks[0].because).to.include('the release shop/db from the cluster eu');
    expect(found([deployed({ deleteCRDResources: true })])[0]).to.equal(
      'blind-spots orders orders.example.com',
    );
  });

  it('uninstalls nothing under a keepResources that was deployed, nor its agent, nor what it never installed', () => {
    expect(found([deployed({ keepResources: true })])).to.deep.equal([]);
    expect(found([deployed({ keepResources: true }, { appliedDeploymentID: 'older' })])).to.deep.equal(
      UNINSTALLED,
    );
    expect(found([deployed({}, {}, { of: ['fleet-default', 'fleet-agent-eu'] })])).to.deep.equal([]);
    expect(found([deployed({}, { release: '' })])).to.deep.equal([]);
  });

  it('goes by the status of a GitRepo or a Bundle whose BundleDeployments are not to be seen', () => {
    const lone = (desiredReady) => bundle(undefined, undefined, { status: { summary: { desiredReady } } });
    expect(found([gitRepo({ status: { resources } }), lone(1)])).to.deep.equal(UNINSTALLED);
    expect(found([gitRepo({ status: { resources } }), lone(1), deployed({})])).to.deep.equal(UNINSTALLED);
    expect(found([gitRepo({ spec: { keepResources: true }, status: { resources } })])).to.deep.equal([]);
    expect(found([lone(2)])).to.deep.equal(['blind-spots']);
    expect(found([lone(0)])).to.deep.equal([]);
  });

  it('makes a Bundle again while its GitRepo stays', () => {
    expect(found([bundle()], [gitRepo()])).to.deep.equal(['comes-back']);
    expect(found([gitRepo(), bundle()])).to.deep.equal([]);
  });
});
