import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../support/family.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  customType,
  Deployment,
  grant,
  isHeld,
  Namespace,
  Node,
  Pod,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
  sleep,
  useCluster,
  waitFor,
} from '../support/index.js';

describe('a user whose rights are granted inside the Namespace that they delete', () => {
  const cluster = useCluster();
  const { api } = cluster;

  async function tearDown(namespace, exit) {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const role = await api.create(Role('owner', { namespace, rules }));
    const root = await api.get(Namespace(namespace));
    const binding = await api.create(RoleBinding('owner', { namespace, ...grant(role, 'limited') }));
    const owner = await api.create(ConfigMap('owner', { namespace }));
    const child = await api.create(ConfigMap('child', { controller: owner }));
    const order = await cluster.record([Namespace, ConfigMap, RoleBinding]);

    const result = await cluster.run(`namespace ${namespace} --yes --allow=blind-spots --timeout 100s`, {
      user: 'limited',
      exit,
    });

    await api.untilGone(Namespace(namespace));
    await order.sync();
    order.assertOrder([child, 'gone'], [owner, 'gone'], [root, 'marked'], [binding, 'gone']);
    return result;
  }

  it('keeps them until it is marked, and proves the contents gone by its end', async () => {
    const namespace = await cluster.namespace();
    const rules = [{ apiGroups: [''], resources: ['namespaces'], verbs: ['get'] }];
    const role = await api.create(ClusterRole('see', { rules }));
    const binding = await api.create(ClusterRoleBinding('see', grant(role, 'limited')));
    expect((await tearDown(namespace, 0)).stdout).to.contain('verified');
    await api.delete(binding);
  });

  it('is told that the end cannot be verified, when every right went with it', async () => {
    const { output } = await tearDown(await cluster.namespace(), 4);
    expect(output).to.contain('forbidden');
    expect(output).not.to.contain('Timed out');
  });
});

describe('a user whose own access rests on a member', () => {
  const Tenant = customType('family.example.com', 'Tenant', { namespaced: false });
  // Tokens can be bound to Nodes by default only from 1.31.
  const gates =
    '--feature-gates=ServiceAccountTokenNodeBinding=true,ServiceAccountTokenNodeBindingValidation=true';
  const apiServerFlags = /^v?1\.(29|30)\b/.test(process.env.SAFE_DELETE_K8S ?? '') ? [gates] : [];
  const cluster = useCluster({ crds: [...FAMILY, Tenant], apiServerFlags });
  const { api } = cluster;
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
  let namespace, order, parent, child;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    parent = await api.create(Parent('p', { namespace }));
    child = await api.create(Child('c', { controller: parent, finalizers: [CLEAN_UP] }));
    await cluster.finalizer(Child, CLEAN_UP, () => sleep(700).then(() => api.exists(parent)), { namespace });
    const access = [Role, RoleBinding, ClusterRole, ClusterRoleBinding, ServiceAccount, Pod, Node];
    order = await cluster.record([...FAMILY, Tenant, ConfigMap, Secret, Namespace, ...access]);
  });

  async function allowed(user = 'limited') {
    const resourceAttributes = { namespace, verb: 'delete', resource: 'secrets' };
    const spec = { user, groups: ['system:authenticated'], resourceAttributes };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', metadata: {}, spec };
    await waitFor(async () => (await api.create(review)).status.allowed, 'the binding to take effect');
  }
  async function bind(roleFields, bindingFields) {
    const role = await api.create(Role('mine', { namespace, rules, ...roleFields }));
    const binding = await api.create(
      RoleBinding('mine', { namespace, ...grant(role, 'limited'), ...bindingFields }),
    );
    await allowed();
    return { role, binding };
  }

  /** The cluster finishes by itself, and the run says that it could not see that, unless it did. */
  async function endsLikeKubectl(words, objects, options) {
    const args = `${words} -n ${namespace} --yes --allow=blind-spots --timeout 60s`;
    const { code, output } = await cluster.run(args, { user: 'limited', ...options });
    expect(code, output).to.be.oneOf([0, 4]);
    expect(output).to.include('own access').and.not.include('Timed out');
    if (code === 0) expect(await api.remaining(objects)).to.deep.equal([]);
    else expect(output).to.match(/forbidden|credentials/i);
    for (const object of objects) await api.untilGone(object);
    await order.sync();
  }

  it('leaves a RoleBinding and its Role to the collector, after everything else', async () => {
    const { role, binding } = await bind({ controller: parent }, { controller: parent });
    const secret = await api.create(Secret('s', { controller: parent }));
    await endsLikeKubectl('parent p', [parent, child, secret, role, binding]);
    order.assertOrder([child, 'gone'], [secret, 'gone'], [parent, 'gone'], [[role, binding], 'gone']);
  });

  it('lifts the holds above it first, where it lies deep in the tree', async () => {
    const middle = await api.create(ConfigMap('middle', { controller: parent }));
    const leaf = await api.create(ConfigMap('leaf', { controller: middle }));
    const subjects = [{ kind: 'Group', name: 'system:authenticated' }];
    const { binding } = await bind({}, { controller: middle, subjects });
    await endsLikeKubectl('parent p', [parent, child, middle, leaf, binding]);
    order.assertOrder([[child, leaf], 'gone'], [parent, 'gone'], [middle, 'gone'], [binding, 'gone']);
  });

  it('places no hold between, where the Role and the binding have different owners', async () => {
    const [left, right] = await api.createAll(['l', 'r'].map((n) => ConfigMap(n, { controller: parent })));
    const { role, binding } = await bind({ controller: left }, { controller: right });
    await endsLikeKubectl('parent p', [parent, child, left, right, role, binding]);
    order.assertOrder([child, 'gone'], [parent, 'gone'], [[left, right], 'gone']);
    expect(order.that('held', ConfigMap)).to.deep.equal([]);
  });

  it('deletes it after the other roots, where it is a root itself', async () => {
    const { binding } = await bind();
    const secret = await api.create(Secret('s', { controller: parent }));
    await endsLikeKubectl('rolebinding/mine parent/p', [parent, child, secret, binding]);
    order.assertOrder([child, 'gone'], [secret, 'gone'], [parent, 'gone'], [binding, 'gone']);
  });

  it('does the same for the ServiceAccount whose token is in use', async () => {
    const account = await api.create(ServiceAccount('robot', { controller: parent }));
    const role = await api.create(Role('robot', { namespace, rules }));
    await api.create(RoleBinding('robot', { namespace, ...grant(role, account) }));
    await allowed(`system:serviceaccount:${namespace}:robot`);
    const { status } = await api.request('POST', await api.pathOf(account, 'token'), { body: { spec: {} } });
    await endsLikeKubectl(`parent p --token ${status.token}`, [parent, child, account]);
    order.assertOrder([child, 'gone'], [parent, 'gone'], [account, 'gone']);
  });

  describe('with a token that is bound to an object', () => {
    /** Gives the flag. The account and its rights are no members. */
    async function tokenBoundTo({ kind, metadata: { name, uid } }) {
      const account = ServiceAccount('default', { namespace });
      const binding = await api.create(
        ClusterRoleBinding(namespace, grant(ClusterRole('cluster-admin'), account)),
      );
      cluster.track({ stop: () => api.delete(binding) });
      await allowed(`system:serviceaccount:${namespace}:default`);
      const spec = { boundObjectRef: { apiVersion: 'v1', kind, name, uid } };
      const { status } = await api.request('POST', await api.pathOf(account, 'token'), { body: { spec } });
      return `--token ${status.token}`;
    }

    it('lets its Pod go last', async () => {
      const runner = await api.create(Deployment('runner', { controller: parent, spec: { replicas: 1 } }));
      const pod = await waitFor(async () => (await api.list(Pod, { namespace }))[0]);
      await endsLikeKubectl(`parent p ${await tokenBoundTo(pod)}`, [parent, child, runner, pod]);
      order.assertOrder([child, 'gone'], [parent, 'gone'], [pod, 'gone']);
    });

    it('lets its Secret go last, also when it impersonates someone', async () => {
      const secret = await api.create(Secret('session', { controller: parent }));
      const as = '--as someone --as-group system:masters';
      await endsLikeKubectl(`parent p ${await tokenBoundTo(secret)} ${as}`, [parent, child, secret]);
      order.assertOrder([child, 'gone'], [parent, 'gone'], [secret, 'gone']);
    });

    it('lets its Node go last', async () => {
      const node = await api.create(Node(namespace));
      await endsLikeKubectl(`node/${namespace} parent/p ${await tokenBoundTo(node)}`, [parent, child, node]);
      order.assertOrder([child, 'gone'], [parent, 'gone'], [node, 'gone']);
    });
  });

  it('does the same for a ClusterRole that is aggregated into its own, through another', async () => {
    const into = (role) => ({ [`into-${role}`]: namespace });
    const aggregate = (role, labels) =>
      ClusterRole(`${namespace}-${role}`, {
        labels,
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: into(role) }] },
      });
    const [top] = await api.createAll([aggregate('top'), aggregate('middle', into('top'))]);
    const tenant = await api.create(Tenant(namespace));
    const part = (name, partRules) =>
      api.create(
        ClusterRole(`${namespace}-${name}`, { controller: tenant, labels: into('middle'), rules: partRules }),
      );
    const needed = await part('needed', rules);
    const spare = await part('spare', [{ apiGroups: [''], resources: ['services'], verbs: ['create'] }]);
    const binding = await api.create(ClusterRoleBinding(namespace, grant(top, 'limited')));
    cluster.track({ stop: () => api.delete(binding) });
    await allowed();
    await endsLikeKubectl(`parent/p tenant/${namespace}`, [parent, child, tenant, needed, spare]);
    order.assertOrder([[parent, spare], 'gone'], [tenant, 'gone'], [needed, 'gone']);
  });

  it('treats an aggregated ClusterRole like any other member, where one that stays gives the same', async () => {
    const labels = { into: namespace };
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: labels }] };
    const [top] = await api.createAll([
      ClusterRole(`${namespace}-top`, { aggregationRule }),
      ClusterRole(`${namespace}-stays`, { labels, rules }),
    ]);
    const binding = await api.create(ClusterRoleBinding(namespace, grant(top, 'limited')));
    cluster.track({ stop: () => api.delete(binding) });
    await allowed();
    await api.create(ClusterRole(namespace, { labels, rules }));
    const { output } = await cluster.run(`clusterrole ${namespace} --yes`, { user: 'limited', exit: 0 });
    expect(output).not.to.include('own access');
  });

  it('does the same for a ClusterRoleBinding that allows everything', async () => {
    const tenant = await api.create(Tenant(namespace));
    const binding = await api.create(
      ClusterRoleBinding(namespace, {
        controller: tenant,
        ...grant(ClusterRole('cluster-admin'), 'limited'),
      }),
    );
    await allowed();
    await endsLikeKubectl(`parent/p tenant/${namespace}`, [parent, child, tenant, binding]);
    order.assertOrder([child, 'gone'], [parent, 'gone'], [tenant, 'gone'], [binding, 'gone']);
  });

  it('leaves it and its owner to their Namespace, where that goes too', async () => {
    const owner = await api.create(ConfigMap('owner', { namespace }));
    const { binding } = await bind({}, { controller: owner });
    const root = await api.get(Namespace(namespace));
    await endsLikeKubectl(`namespace ${namespace}`, [root]);
    order.assertOrder([child, 'gone'], [parent, 'gone'], [root, 'marked'], [[owner, binding], 'gone']);
  });

  it('still keeps what is to be kept', async () => {
    const { binding } = await bind({}, { controller: parent });
    const secret = await api.create(Secret('s', { controller: parent }));
    await endsLikeKubectl('parent p --keep secret/s', [parent, child, binding]);
    expect((await api.get(secret)).metadata).not.to.have.property('ownerReferences');
    expect((await api.list(Parent, { namespace })).filter(isHeld)).to.deep.equal([]);
  });

  it('treats a binding like any other member, where the access does not rest on it', async () => {
    const { role } = await bind();
    const spare = await api.create(RoleBinding('spare', { controller: parent, ...grant(role, 'limited') }));
    const theirs = await api.create(RoleBinding('theirs', { controller: parent, ...grant(role, 'other') }));
    const args = `parent p -n ${namespace} --yes -o json --timeout 60s`;
    const { json } = await cluster.run(args, { user: 'limited', exit: 0 });
    expect([spare, theirs].map((one) => entryOf(json, one).deletedBy)).to.deep.equal(['tool', 'tool']);
    await order.sync();
    order.assertOrder([[spare, theirs], 'gone'], [parent, 'gone']);
  });
});
