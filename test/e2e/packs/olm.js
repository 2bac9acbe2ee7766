import { expect } from 'chai';
import {
  ClusterRole,
  ClusterRoleBinding,
  customType,
  Deployment,
  ensure,
  grant,
  podTemplate,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from '../../support/index.js';
import { deleteAll, entryOf, expectOutcome, impactsIn } from './checks.js';
import { recreating, tearDown } from './scene.js';

const Subscription = customType('operators.coreos.com', 'Subscription', { versions: ['v1alpha1'] });
const Version = customType('operators.coreos.com', 'ClusterServiceVersion', { versions: ['v1alpha1'] });
const Condition = customType('operators.coreos.com', 'OperatorCondition', { versions: ['v2'] });
const CLEAN_UP = 'operators.coreos.com/csv-cleanup';
const Queue = customType('mq.example.com', 'Queue');
const DRAIN = 'mq.example.com/drain';

export const title = 'OLM';
export const crds = [Subscription, Version, Condition, Queue];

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

  it("lists what OLM's finalizer deletes, and takes neither that nor a copy of another operator for a user", async () => {
    const namespace = await cluster.namespace();
    const template = podTemplate('other', { serviceAccountName: 'manager' });
    const [version, copy] = await api.createAll([
      Version('db.v1', { namespace, finalizers: [CLEAN_UP] }),
      Version('other.v1', {
        namespace,
        labels: { 'olm.copiedFrom': 'operators' },
        spec: { install: { spec: { deployments: [{ name: 'other', spec: { template } }] } } },
      }),
    ]);
    const labels = { 'olm.owner': 'db.v1', 'olm.owner.namespace': namespace, 'olm.owner.kind': Version.kind };
    const condition = Condition('db.v1', { controller: version });
    const [account, role, webhooks, made] = await api.createAll([
      ServiceAccount('manager', { owners: [version] }),
      ClusterRole('db.v1-x1', { labels }),
      ValidatingWebhookConfiguration('db.v1-x1', { labels }),
      condition,
    ]);
    const binding = await api.create(ClusterRoleBinding('db.v1-x1', { labels, ...grant(role, account) }));
    const labelled = [binding, role, webhooks];
    await cluster.finalizer(Version, CLEAN_UP, () => deleteAll(api, labelled), { namespace });
    const conditionsOf = ({ metadata }) => (metadata.name === 'db.v1' ? [condition] : []);
    await recreating(cluster, Version, conditionsOf, { namespace, watches: [Condition] });
    const order = await cluster.record([Version, Condition], { namespace });

    const json = await tearDown(cluster, `clusterserviceversion db.v1 -n ${namespace}`);

    await expectOutcome(cluster, order, { gone: [version, account, made, ...labelled], untouched: [copy] });
    expect(labelled.map((one) => entryOf(json, one)?.outcome)).to.deep.equal(
      Array(3).fill(entryOf(json, version).outcome),
    );
    expect([impactsIn(json), order.that('created')]).to.deep.equal([[], []]);
  });
}
