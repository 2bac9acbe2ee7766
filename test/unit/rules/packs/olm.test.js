import { expect } from 'chai';
import { object } from '../world.js';
import { loadPack } from './one-pack.js';

const ask = loadPack('olm');

const version = (path, targets = '') =>
  object('ClusterServiceVersion.operators.coreos.com', path, {
    annotations: { 'olm.targetNamespaces': targets },
    spec: { customresourcedefinitions: { owned: [{ name: 'queues.mq.example.com' }] } },
  });

describe('the pack olm', () => {
  it('keeps a Subscription in mid-upgrade only where one of its versions goes and the other stays', () => {
    const [old, next] = [version('ops/mq.v1'), version('ops/mq.v2')];
    const status = { installedCSV: 'mq.v1', currentCSV: 'mq.v2' };
    const subscription = object('Subscription.operators.coreos.com', 'ops/mq', { status });
    const application = object('Application.example.com', 'gitops/operators');

    expect(ask([next, subscription], [old]).kept).to.deep.equal([subscription]);
    expect(ask([next, old, subscription]).kept).to.deep.equal([]);
    expect(ask([application, subscription], [old, next]).kept).to.deep.equal([]);
  });

  it('does not warn of resources that another installation of the operator runs', () => {
    const queues = ['shop/orders', 'bank/payments'].map((path) => object('Queue.mq.example.com', path));
    const { breakages } = ask(
      [version('shop/mq.v1', 'shop')],
      [version('ops/mq.v1', 'bank,shop-2'), ...queues],
    );

    expect(breakages.map(({ users }) => users)).to.deep.equal([[queues[0]]]);
  });
});
