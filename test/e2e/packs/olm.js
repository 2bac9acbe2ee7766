import { expect } from 'chai';
import { customType, Deployment, ensure } from '../../support/index.js';
import { expectOutcome, impactsIn } from './checks.js';

const Subscription = customType('operators.coreos.com', 'Subscription', { versions: ['v1alpha1'] });
const Version = customType('operators.coreos.com', 'ClusterServiceVersion', { versions: ['v1alpha1'] });
const Queue = customType('mq.example.com', 'Queue');
const DRAIN = 'mq.example.com/drain';

export const title = 'OLM';
export const crds = [Subscription, Version, Queue];

export function tests(cluster) {
  const { api } = cluster;

  it('takes resources and the Subscription before the operator, and warns of resources that would remain', async () => {
    const namespace = await cluster.namespace();
    const install = (name, owned) => [
      Subscription(name, { namespace, status: { installedCSV: `${name}.v1` } }),
      Version(`${name}.v1`, { namespace, spec: { customresourcedefinitions: { owned } } }),
    ];
    const manifests = install('mq', [{ name: 'queues.mq.example.com', kind: 'Queue' }]);
    const [subscription, version] = await api.createAll(manifests);
    const operator = await api.create(Deployment('mq', { owners: [version], spec: { replicas: 0 } }));
    const queue = await api.create(Queue('orders', { namespace, finalizers: [DRAIN] }));
    const neighbour = await api.createAll(install('other', []));
    const reinstall = async () => {
      if (!(await api.exists(manifests[1])) && (await api.exists(subscription)))
        await ensure(api, manifests[1]);
    };
    await cluster.operator(Subscription, reinstall, { namespace, watches: [Version] });
    await cluster.finalizer(Queue, DRAIN, { needsUnmarked: [version] });
    const order = await cluster.record([...crds, Deployment], { namespace });

    const alone = await cluster.run(
      `clusterserviceversion/mq.v1 subscription/other -n ${namespace} --dry-run -o json`,
      { exit: 0 },
    );
    expect(impactsIn(alone.json)).to.deep.equal(['ClusterServiceVersion/mq.v1 < Queue/orders']);
    expect(alone.json.warnings.join()).to.include('ClusterServiceVersion/other.v1, stays installed');
    await cluster.run(`clusterserviceversion/mq.v1 queue/orders -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [subscription, version, operator, queue],
      untouched: neighbour,
    });
    order.assertOrder([[queue, subscription], 'gone'], [version, 'marked'], [operator, 'marked']);
    expect(order.that('created')).to.deep.equal([]);
  });
}
