import { expect } from 'chai';
import { entryOf } from '../support/family.js';
import {
  ConfigMap,
  ControllerRevision,
  CronJob,
  DaemonSet,
  Deployment,
  Endpoints,
  EndpointSlice,
  isHeld,
  isMarked,
  Job,
  Pod,
  ReplicaSet,
  Secret,
  Service,
  sleep,
  StatefulSet,
  useCluster,
  waitFor,
} from '../support/index.js';

const TYPES = [
  Deployment,
  ReplicaSet,
  StatefulSet,
  DaemonSet,
  ControllerRevision,
  CronJob,
  Job,
  Pod,
  Service,
  Endpoints,
  EndpointSlice,
  Secret,
  ConfigMap,
];

describe('built-in workloads, with their real controllers', () => {
  const cluster = useCluster();
  const { api } = cluster;
  let namespace, order;

  before(() =>
    cluster.kubelet({
      stopMs: 200,
      phaseOf: (pod) => (pod.metadata.name.startsWith('done') ? 'Succeeded' : 'Running'),
    }),
  );
  beforeEach(async () => {
    namespace = await cluster.namespace();
  });

  const list = (type) => api.list(type, { namespace });
  const some = (count, type, check = () => true) =>
    waitFor(async () => {
      const found = (await list(type)).filter(check);
      return found.length === count && found;
    }, `${count} of ${type.kind}`);
  const running = (count) => some(count, Pod, (pod) => pod.status.phase === 'Running');

  async function tearDown(words, exit = 0) {
    order = await cluster.record(TYPES, { namespace });
    const result = await cluster.run(`${words} -n ${namespace} --yes --timeout 80s`, { exit });
    await order.sync();
    return result;
  }

  it('takes Pods, then the ReplicaSet, then the Deployment, and nothing is re-created', async () => {
    const deployment = await api.create(Deployment('web', { namespace, spec: { replicas: 3 } }));
    const pods = await running(3);
    const sets = await list(ReplicaSet);
    await tearDown('deployment web');
    order.assertOrder([pods, 'gone'], [sets, 'gone'], [deployment, 'gone']);
    expect([...order.that('created', Pod), ...order.that('created', ReplicaSet)]).to.deep.equal([]);
  });

  it('takes a StatefulSet, although its revision comes back while it is marked', async () => {
    const set = await api.create(StatefulSet('db', { namespace, spec: { replicas: 2 } }));
    const pods = await running(2);
    await tearDown('sts db');
    order.assertOrder([pods, 'gone'], [set, 'gone']);
    expect(order.that('created', Pod)).to.deep.equal([]);
    expect(order.that('created', ControllerRevision).length).to.be.at.most(5);
    expect(await list(ControllerRevision)).to.deep.equal([]);
  });

  it('takes a DaemonSet', async () => {
    const set = await api.create(DaemonSet('agent', { namespace }));
    const dependents = [...(await running(1)), ...(await list(ControllerRevision))];
    await tearDown('ds/agent');
    order.assertOrder([dependents, 'gone'], [set, 'gone']);
    expect([...(await list(Pod)), ...(await list(ControllerRevision))]).to.deep.equal([]);
    expect(order.that('created', Pod)).to.deep.equal([]);
  });

  it('takes a CronJob with a running and a finished Job', async () => {
    const cron = await api.create(CronJob('report', { namespace }));
    const jobs = await api.createAll(['busy', 'done'].map((name) => Job(name, { controller: cron })));
    await running(1);
    await api.until(jobs[1], (job) => job.status.succeeded === 1);
    const pods = await list(Pod);
    await tearDown('cronjob report');
    for (const job of jobs) {
      const own = pods.filter((pod) => pod.metadata.ownerReferences[0].uid === job.metadata.uid);
      order.assertOrder([own, 'gone'], [job, 'gone'], [cron, 'gone']);
    }
    expect(order.that('created', Pod)).to.deep.equal([]);
  });

  it('takes a Service and its slices, and leaves the Pods that it selects', async () => {
    const service = await api.create(Service('web', { namespace }));
    await api.create(Pod('backend', { namespace, labels: { app: 'web' } }));
    const [pod] = await running(1);
    const slices = await some(1, EndpointSlice, (slice) => slice.endpoints?.length === 1);
    await tearDown('svc web');
    order.assertOrder([slices, 'gone'], [service, 'gone']);
    expect(await list(EndpointSlice)).to.deep.equal([]);
    expect(order.writesTo(pod)).to.equal(0);
  });

  describe('keeping', () => {
    /** The collector works through a queue, so once it has taken a later orphan it has judged the earlier ones. */
    async function expectSpared(objects) {
      const owner = await api.create(ConfigMap('owner', { namespace }));
      const orphan = await api.create(ConfigMap('orphan', { controller: owner }));
      await api.delete(owner);
      await api.untilGone(orphan);
      await sleep(200);
      for (const object of objects) {
        const latest = await api.get(object);
        expect(latest?.metadata.uid, object.metadata.name).to.equal(object.metadata.uid);
        expect(isMarked(latest) || isHeld(latest), `${object.metadata.name} is marked or held`).to.equal(
          false,
        );
      }
    }

    it("detaches a Deployment's ReplicaSet, which runs on with its Pods", async () => {
      const deployment = await api.create(Deployment('web', { namespace, spec: { replicas: 2 } }));
      const pods = await running(2);
      const [set] = await list(ReplicaSet);
      const { json } = await tearDown('deployment web --keep rs -o json');
      await expectSpared([set, ...pods]);
      expect(await api.exists(deployment)).to.equal(false);
      expect((await api.get(set)).metadata.ownerReferences).to.equal(undefined);
      expect(entryOf(json, set)).to.include({ action: 'keep', outcome: 'kept' });
    });

    it("detaches one of a StatefulSet's Pods by name and another by annotation", async () => {
      const set = await api.create(StatefulSet('db', { namespace, spec: { replicas: 3 } }));
      const [named, annotated, other] = await running(3);
      await api.patch(annotated, { metadata: { annotations: { 'safe-delete.dev/keep': 'true' } } });
      await tearDown('sts db --keep pod/db-0');
      await expectSpared([named, annotated]);
      order.assertOrder([other, 'gone'], [set, 'gone']);
    });

    it('refuses to keep what the collector would take from an owner that cannot be held', async () => {
      const owner = await api.create(ConfigMap('settings', { namespace }));
      await api.create(Secret('precious', { controller: owner }));
      const { stderr } = await tearDown('cm settings --keep secret/precious --no-hold', 3);
      expect(stderr).to.include('Secret/precious');
      expect(order.changes.filter(({ object }) => object.metadata.name !== 'kube-root-ca.crt')).to.deep.equal(
        [],
      );
    });
  });
});
