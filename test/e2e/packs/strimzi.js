import { expect } from 'chai';
import { customType, ensure, PersistentVolumeClaim, Pod, Secret, Service } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { deleteAll, expectOutcome, hazardsIn, said } from './checks.js';
import { tearDown } from './scene.js';

const type = (kind) => customType('kafka.strimzi.io', kind);
const Kafka = type('Kafka');
const NodePool = type('KafkaNodePool');
const Topic = type('KafkaTopic');
const TOPIC_FINALIZER = 'strimzi.io/topic-operator';
const LOAD_BALANCER = 'service.kubernetes.io/load-balancer-cleanup';

export const title = 'Strimzi';
export const crds = [Kafka, NodePool, Topic];

export function tests(cluster) {
  const { api } = cluster;

  it('deletes topics while Kafka runs, makes no new CA meanwhile, and leaves the claims', async () => {
    const namespace = await cluster.namespace();
    const labels = { 'strimzi.io/cluster': 'events' };
    const [kafka, pool, topic, claim] = await api.createAll([
      Kafka('events', { namespace }),
      NodePool('brokers', { namespace, labels }),
      Topic('orders', { namespace, labels, finalizers: [TOPIC_FINALIZER] }),
      PersistentVolumeClaim('data-0', {
        namespace,
        labels: { ...labels, 'strimzi.io/pool-name': 'brokers' },
      }),
    ]);
    const authority = Secret('events-cluster-ca', { owners: [kafka] });
    const balanced = { finalizers: [LOAD_BALANCER], spec: { selector: undefined } };
    // The finalizers of the load balancers put the Kafka and its pool in the same tier as the topic.
    const [topicOperator, broker, ...others] = await api.createAll([
      Pod('events-entity-operator', {
        owners: [kafka],
        labels: { 'app.kubernetes.io/name': 'entity-operator' },
      }),
      Pod('events-brokers-0', { owners: [pool] }),
      authority,
      Service('events-bootstrap', { owners: [kafka], ...balanced }),
      Service('events-brokers-0', { owners: [pool], ...balanced }),
    ]);
    await cluster.finalizer(Service, LOAD_BALANCER, { namespace });
    await cluster.finalizer(Topic, TOPIC_FINALIZER, { takesMs: 2000, needs: [topicOperator, broker] });
    const reconcile = async () => void ((await api.exists(kafka)) && (await ensure(api, authority)));
    await cluster.operator(Kafka, reconcile, { namespace, watches: [Secret] });
    const order = await cluster.record([...crds, Pod, Secret], { namespace });

    const roots = 'kafka/events kafkanodepool/brokers kafkatopic/orders';
    const run = await cluster.run(`${roots} -n ${namespace} -y --allow=data-loss ${DEADLINE}`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [kafka, pool, topic, topicOperator, broker, ...others] });
    order.assertOrder([topic, 'gone'], [[kafka, pool], 'marked']);
    expect(order.that('created', Secret)).to.deep.equal([]);
    expect(await api.exists(claim)).to.equal(true);
    expect(said(run))
      .to.include('all the messages in it are deleted')
      .and.include('without the messages of the topics that go')
      .and.not.include('with its data');
  });

  it('never lets the operator delete a kept claim of a pool that it sees go', async () => {
    const namespace = await cluster.namespace();
    const labels = { 'strimzi.io/cluster': 'events' };
    const [kafka, pool] = await api.createAll([
      Kafka('events', { namespace, finalizers: ['example.com/slow'] }),
      NodePool('old', { namespace, labels }),
      NodePool('new', { namespace, labels }),
    ]);
    const claim = await api.create(
      PersistentVolumeClaim('data-0', {
        owners: [pool],
        labels: { ...labels, 'strimzi.io/pool-name': 'old' },
        annotations: { 'strimzi.io/delete-claim': 'true' },
      }),
    );
    await api.create(Service('events-old-0', { owners: [pool], finalizers: [LOAD_BALANCER] }));
    await cluster.finalizer(Service, LOAD_BALANCER, { namespace, takesMs: 0 });
    await cluster.finalizer(Kafka, 'example.com/slow', { namespace, takesMs: 1000 });
    const removeUnwanted = async () => {
      if (!(await api.exists(pool)) && (await api.exists(kafka))) await deleteAll(api, [claim]);
    };
    await cluster.operator(Kafka, removeUnwanted, { namespace, watches: [NodePool] });
    const order = await cluster.record([Kafka, NodePool], { namespace });
    const flags = `-n ${namespace} --keep pvc/data-0`;

    const alone = await cluster.run(`kafkanodepool old ${flags} -y`, { exit: 3 });
    expect(said(alone)).to.include(
      'Strimzi would delete PersistentVolumeClaim/data-0, which this plan keeps',
    );
    await tearDown(cluster, `kafkanodepool/old kafka/events ${flags}`);

    await order.sync();
    order.assertOrder([kafka, 'gone'], [pool, 'gone']);
    expect((await api.get(claim)).metadata).to.not.have.property('deletionTimestamp');
  });

  it("stops where the controllers' ephemeral storage has the only record of what the claims hold", async () => {
    const namespace = await cluster.namespace();
    const labels = { 'strimzi.io/cluster': 'events' };
    const pool = (name, type) =>
      NodePool(name, { namespace, labels, spec: { roles: ['controller'], storage: { type } } });
    await api.createAll([
      pool('fleeting', 'ephemeral'),
      pool('lasting', 'persistent-claim'),
      PersistentVolumeClaim('data-0', {
        namespace,
        labels: { ...labels, 'strimzi.io/pool-name': 'brokers' },
      }),
    ]);

    const { json } = await cluster.run(`kafkanodepool fleeting lasting -n ${namespace} -y -o json`, {
      exit: 3,
    });

    expect(hazardsIn(json, 'data-loss').map((text) => text.split(':')[0])).to.deep.equal([
      'KafkaNodePool/fleeting',
    ]);
  });
}
