import { expect } from 'chai';
import { customType, ensure, PersistentVolumeClaim, Pod, Secret, Service } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { expectOutcome, said } from './checks.js';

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
    expect(said(run)).to.include('all the messages in it are deleted').and.include('deleteClaim is not set');
  });
}
