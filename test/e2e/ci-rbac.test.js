import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { ROOT } from '../support/checkout.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  Deployment,
  grant,
  Namespace,
  Pod,
  ReplicaSet,
  useCluster,
  waitFor,
} from '../support/index.js';

const page = readFileSync(join(ROOT, 'docs/ci.md'), 'utf8');
const block = (language) => new RegExp(`\`\`\`${language}\n([^\`]*)\`\`\``).exec(page)[1];

describe('the command and the RBAC of docs/ci.md', () => {
  const cluster = useCluster();
  const { api } = cluster;

  /** A Deployment in a namespace of its own, with the page's RBAC after `edit` has had its rules. */
  async function setUp(edit = () => {}) {
    const namespace = await cluster.namespace();
    const here = (text) => text.replaceAll('preview', namespace);
    const rbac = parseAllDocuments(here(block('yaml'))).map((document) => document.toJS());
    edit(rbac[1].rules);
    await api.createAll(rbac);
    const user = `system:serviceaccount:${namespace}:teardown`;
    await waitFor(
      async () => (await cluster.kubectl(`auth can-i get pods -n ${namespace} --as ${user}`)).code === 0,
      'the binding',
    );

    const deployment = await api.create(Deployment('web', { namespace, spec: { replicas: 2 } }));
    await waitFor(async () => (await api.list(Pod, { namespace })).length === 2, 'two Pods');
    const [pods, [replicaSet]] = [
      await api.list(Pod, { namespace }),
      await api.list(ReplicaSet, { namespace }),
    ];
    const order = await cluster.record([Deployment, ReplicaSet, Pod], { namespace });
    const command = here(block('sh')).trim().replace('kubectl safe-delete ', '');
    const run = (exit, more = '') =>
      cluster.run(`${command} --as ${user} ${more}`, { exit, viaKubectl: true });
    return { deployment, replicaSet, pods, order, run, user, rules: rbac[1].rules };
  }

  const without = (verb, index) => (rules) =>
    (rules[index].verbs = rules[index].verbs.filter((other) => other !== verb));

  it('tears down a Deployment leaf-first, with no hazard or warning, and passes when repeated', async () => {
    const { deployment, replicaSet, pods, order, run } = await setUp();
    expect((await run(0)).json).to.deep.include({ hazards: [], warnings: [] });
    await order.sync();
    order.assertOrder([pods, 'gone'], [replicaSet, 'gone'], [deployment, 'gone']);
    expect((await run(0)).json.objects).to.deep.equal([]);
  });

  it("needs consent to blind spots when it may list only the tree's types", async () => {
    const { deployment, replicaSet, pods, run } = await setUp((rules) => {
      rules.shift();
      for (const rule of rules) rule.verbs.push('list');
    });
    expect((await run(3)).stderr).to.include('blind-spots');
    await run(0, '--allow=blind-spots');
    expect(await api.remaining([deployment, replicaSet, ...pods])).to.deep.equal([]);
  });

  it('tears down the Namespace when the same rules are bound cluster-wide', async () => {
    const { deployment, rules, user } = await setUp();
    const { namespace } = deployment.metadata;
    rules[2].apiGroups.push('rbac.authorization.k8s.io');
    rules[2].resources.push('namespaces', 'configmaps', 'serviceaccounts', 'roles', 'rolebindings');
    const role = await api.create(ClusterRole('teardown', { rules }));
    await api.create(ClusterRoleBinding('teardown', grant(role, user)));
    await waitFor(async () => (await cluster.kubectl(`get namespace ${namespace} --as ${user}`)).code === 0);

    await cluster.run(`namespace ${namespace} --yes --timeout=90s --as ${user}`, { exit: 0 });
    expect(await api.exists(Namespace(namespace))).to.equal(false);
  });

  it('is refused before any write when it may not delete the root', async () => {
    const { deployment, run } = await setUp(without('delete', 1));
    await run(3);
    const { metadata } = await api.get(deployment);
    expect(metadata).to.not.have.any.keys('finalizers', 'deletionTimestamp');
  });

  it('leaves to the collector the Pods that it may not delete', async () => {
    const { deployment, replicaSet, pods, run } = await setUp(without('delete', 2));
    await run(0);
    expect(await api.remaining([deployment, replicaSet, ...pods])).to.deep.equal([]);
  });

  it('places no hold, and says so, when it may not patch', async () => {
    const { order, run } = await setUp(without('patch', 1));
    expect((await run(0, '-o wide')).stderr).to.match(/hold/i);
    await order.sync();
    expect(order.that('held')).to.deep.equal([]);
    expect(order.that('gone')).to.have.length.of.at.least(4);
  });
});
