import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../support/family.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  customType,
  Deployment,
  ensure,
  Job,
  Namespace,
  Pod,
  Secret,
  Service,
  useCluster,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../support/index.js';

const Bucket = customType('storage.example.com', 'Bucket');

describe('roots that contain things', () => {
  const cluster = useCluster({ crds: [...FAMILY, Bucket], apiServerFlags: ['--enable-aggregator-routing'] });
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  let namespace, order;

  before(() =>
    cluster.kubelet({
      phaseOf: (pod) => (pod.metadata.name.startsWith('clean-up') ? 'Succeeded' : 'Running'),
    }),
  );
  beforeEach(async () => {
    namespace = await cluster.namespace();
    order = await cluster.record([
      ...FAMILY,
      Namespace,
      CustomResourceDefinition,
      Deployment,
      Pod,
      Job,
      Secret,
    ]);
  });

  async function tearDown(words, exit = 0) {
    const result = await cluster.run(`${words} --yes --timeout 120s`, { exit });
    await order.sync();
    return result;
  }

  it("takes a Namespace's resources, then their operator, then its credentials, then the Namespace", async () => {
    const root = await api.get(Namespace(namespace));
    const operator = await api.create(Deployment('operator', { namespace }));
    const secret = await api.create(Secret('credentials', { namespace }));
    const resources = await api.createAll(['a', 'b'].map((name) => Parent(name, { namespace, finalizers })));
    const outside = await api.create(Parent('a', { namespace: 'default' }));
    await api.until(operator, ({ status }) => status.readyReplicas === 1);
    const [pod] = await api.list(Pod, { namespace });
    await cluster.finalizer(Parent, CLEAN_UP, { needs: [pod, secret] });

    await tearDown(`namespace ${namespace}`);

    order.assertOrder(
      [resources, 'gone'],
      [operator, 'marked'],
      [pod, 'gone'],
      [secret, 'gone'],
      [root, 'marked'],
      [root, 'gone'],
    );
    expect(order.at(root, 'held')).to.equal(undefined);
    expect(order.writesTo(outside)).to.equal(1);
  });

  for (const [kind, subject] of [
    ['User', 'system:serviceaccount:NS:default'],
    ['Group', 'system:serviceaccounts:NS'],
    ['Group', 'system:serviceaccounts'],
    ['Group', 'system:authenticated'],
  ]) {
    it(`takes a resource before its operator in another Namespace, bound as ${kind} ${subject}`, async () => {
      const home = await cluster.namespace();
      const operator = await api.create(Deployment('operator', { namespace: home }));
      const rules = [{ apiGroups: [Parent.group], resources: ['parents'], verbs: ['update'] }];
      await api.create(ClusterRole(home, { rules }));
      const subjects = [{ kind, name: subject.replace('NS', home) }];
      const roleRef = { kind: 'ClusterRole', name: home };
      const binding = await api.create(ClusterRoleBinding(home, { roleRef, subjects }));
      cluster.track({ stop: () => api.delete(binding) });
      const resource = await api.create(Parent('p', { namespace, finalizers }));
      await api.until(operator, ({ status }) => status.readyReplicas === 1);

      // The finalizer clears only once the run has had every chance to delete the operator.
      const run = cluster.start(`namespace ${home} ${namespace} --yes --stall-after 1s`, { exit: 0 });
      await run.untilOutput(/^ {2}Cause /m);
      await api.removeFinalizer(resource, CLEAN_UP);
      await run.done;

      await order.sync();
      order.assertOrder([resource, 'gone'], [operator, 'marked']);
    });
  }

  it('lets a finalizer run a clean-up Job in its own Namespace', async () => {
    const root = await api.get(Namespace(namespace));
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const job = Job('clean-up', { namespace });
    await cluster.finalizer(Parent, CLEAN_UP, async () => {
      await ensure(api, job);
      return (await api.get(job))?.status.succeeded === 1;
    });

    await tearDown(`ns/${namespace}`);

    const jobs = order.that('created', Job);
    expect(jobs).to.have.length(1);
    order.assertOrder([jobs, 'created'], [parent, 'gone'], [root, 'marked'], [root, 'gone']);
  });

  it('leaves a Namespace unmarked, with its credentials, while a resource in it is stuck', async () => {
    const secret = await api.create(Secret('credentials', { namespace }));
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const run = cluster.start(`ns ${namespace} --yes --stall-after 1s`, { exit: 143 });
    await run.stopWhen(() => /^ {2}Cause /m.test(run.seen.stderr));
    await order.sync();
    expect(order.that('marked').map(({ metadata }) => metadata.uid)).to.deep.equal([parent.metadata.uid]);
    expect(await api.get(secret)).to.deep.equal(secret);
    await api.removeFinalizer(parent, CLEAN_UP);
  });

  it('refuses to keep anything inside a Namespace that goes', async () => {
    const secret = await api.create(Secret('precious', { namespace }));
    const { stderr } = await tearDown(`ns ${namespace} --keep secret/precious`, 3);
    expect(stderr).to.include('Secret/precious');
    expect(order.that('marked')).to.deep.equal([]);
    expect(await api.get(secret)).to.deep.equal(secret);
  });

  it("takes a CRD's instances in every namespace, and what they own, before the CRD", async () => {
    const crd = await api.get(Bucket.crd);
    const buckets = await api.createAll(
      [namespace, await cluster.namespace()].map((where) => Bucket('b', { namespace: where, finalizers })),
    );
    const keys = await api.createAll(buckets.map((bucket) => Secret('key', { controller: bucket })));
    const goneAt = [];
    const watch = await api.watch(
      Bucket,
      (change, { metadata }) => change === 'DELETED' && goneAt.push(Number(metadata.resourceVersion)),
    );
    cluster.track(watch);
    await cluster.finalizer(Bucket, CLEAN_UP, { needsUnmarked: [crd] });

    const { json } = await tearDown(`crd ${crd.metadata.name} --allow=in-use -o json`);

    await waitFor(() => goneAt.length === 2);
    order.assertOrder([keys, 'gone'], [crd, 'marked'], [crd, 'gone']);
    expect(Math.max(...goneAt)).to.be.below(order.at(crd, 'marked'));
    expect(buckets.map((bucket) => entryOf(json, bucket).outcome)).to.deep.equal(['gone', 'gone']);
  });

  it('places no hold that a webhook served by a member would have to let off', async () => {
    const labels = { guarded: 'true' };
    const parent = await api.create(Parent('p', { namespace, labels }));
    const service = await api.create(Service('webhook', { controller: parent }));
    const middle = await api.create(Child('unguarded', { controller: parent }));
    const leaf = await api.create(ConfigMap('leaf', { controller: middle }));
    const webhook = {
      name: 'guard.family.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: { namespace, name: 'webhook' } },
      rules: [
        { apiGroups: [Parent.group], apiVersions: ['*'], resources: ['parents'], operations: ['UPDATE'] },
      ],
      objectSelector: { matchLabels: labels },
    };
    // It is routed to endpoints, of which there are none, so every call fails without a connection.
    await api.create(ValidatingWebhookConfiguration('guard', { webhooks: [webhook] }));

    const { stderr } = await tearDown(`parent p -n ${namespace} --allow=in-use -o wide`);

    expect(stderr)
      .to.match(/webhook/i)
      .and.match(/hold/i);
    expect(order.at(parent, 'held')).to.equal(undefined);
    expect(order.at(middle, 'held')).to.be.a('number');
    expect(await api.remaining([parent, service, middle, leaf])).to.deep.equal([]);
  });
});
