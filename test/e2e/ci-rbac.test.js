import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { ROOT } from '../support/checkout.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  concurrently,
  ConfigMap,
  Deployment,
  grant,
  Namespace,
  Pod,
  ReplicaSet,
  Secret,
  useCluster,
  waitFor,
} from '../support/index.js';
import { asPodOf } from '../support/pod.js';
import { expectValid } from '../support/schemas.js';

const page = readFileSync(join(ROOT, 'docs/ci.md'), 'utf8');
const blocks = (language) => [...page.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)\`\`\``, 'g'))];
const block = (language, index = 0) => blocks(language).at(index)[1];

describe('the commands and the RBAC of docs/ci.md', () => {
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

  const KEEP = { 'safe-delete.dev/keep': 'true' };
  const outcomesOf = ({ json }) =>
    Object.fromEntries(expectValid('document', json).roots.map(({ name, outcome }) => [name, outcome]));

  it("runs the nightly CronJob with its ServiceAccount's token", async () => {
    await cluster.namespace('platform');
    const applied = await api.createAll(
      parseAllDocuments(block('yaml', 1)).map((document) => document.toJS()),
    );

    const preview = async (namespace, fields, secret) => {
      await cluster.namespace(namespace, { labels: { environment: 'preview' }, ...fields });
      await api.createAll([Deployment('web', { namespace }), Secret('login', { namespace, ...secret })]);
    };
    await Promise.all([
      preview('old-1'),
      preview('old-2'),
      preview('guarded', {}, { annotations: KEEP }),
      preview('saved', { annotations: KEEP }),
      preview('young'),
    ]);
    // Only the server sets an object's age, so it is changed on the way back.
    const proxy = await startFaultProxy(cluster);
    const backdate = async ({ request, forward, answer }) => {
      delete request.headers['accept-encoding'];
      const list = await json(await forward());
      for (const { metadata } of list.items) {
        const days = metadata.name === 'young' ? 2 : 4;
        metadata.creationTimestamp = new Date(Date.parse(metadata.creationTimestamp) - days * 86_400_000);
      }
      answer(200, list);
    };
    proxy.inject({ verb: 'list', resource: 'namespaces' }, backdate, Infinity);

    const { args, options } = await asPodOf(cluster, applied.at(-1), proxy.server);
    const run = await cluster.run(args, { ...options, exit: 4 });

    expect(outcomesOf(run)).to.deep.equal({
      'old-1': 'gone',
      'old-2': 'gone',
      guarded: 'refused',
      saved: 'kept',
    });
    expect(run.json.roots.find(({ name }) => name === 'guarded').reason).to.include(
      'Secret/login cannot be kept',
    );
    expect(run.stderr)
      .to.match(/gone +Namespace\/old-1\n/)
      .and.match(/refused +Namespace\/guarded: /);
    const left = await api.remaining(
      ['old-1', 'old-2', 'guarded', 'saved', 'young'].map((name) => Namespace(name)),
    );
    expect(left).to.have.length(3);
    for (const namespace of ['guarded', 'saved', 'young']) {
      const { metadata } = await api.get(Deployment('web', { namespace }));
      expect(metadata).not.to.have.any.keys('finalizers', 'deletionTimestamp', 'labels');
    }
  });

  it('gives each root of a batch its outcome', () =>
    concurrently({
      'a hazard refuses its root, and what is under it or needed by it stays too': async () => {
        const namespace = await cluster.namespace();
        const volumes = [{ name: 'settings', configMap: { name: 'needed' } }];
        const guarded = await api.create(
          ConfigMap('guarded', { namespace, annotations: { 'safe-delete.dev/protect': 'true' } }),
        );
        const staying = await api.createAll([
          ConfigMap('below', { controller: guarded }),
          ConfigMap('needed', { namespace }),
          Pod('reader', { controller: guarded, spec: { volumes } }),
        ]);
        const free = await api.create(ConfigMap('free', { namespace }));
        const args = `configmap guarded below needed free -n ${namespace} --yes -o json`;
        await cluster.run(args, { exit: 3 });
        const run = await cluster.run(`${args} --skip-refused`, { exit: 4 });
        expect(outcomesOf(run)).to.deep.equal({
          free: 'gone',
          guarded: 'refused',
          below: 'refused',
          needed: 'refused',
        });
        expect(await api.exists(free)).to.equal(false);
        for (const object of [guarded, ...staying])
          expect((await api.get(object)).metadata.resourceVersion).to.equal(object.metadata.resourceVersion);

        const [, , ...again] = run.json.commands.carryOn.split(' ');
        await cluster.run([...again, '--allow=protected'], { exit: 0 });
        expect(await api.remaining([guarded, ...staying])).to.deep.equal([]);
      },
      'a refusal under one root of a stopped run': async () => {
        const namespace = await cluster.namespace();
        const never = ['example.com/never'];
        const [leaves, middles] = [[], []];
        for (const name of ['guarded', 'free']) {
          const root = await api.create(ConfigMap(name, { namespace, labels: { batch: 'x' } }));
          middles.push(await api.create(Secret(name, { controller: root })));
          leaves.push(await api.create(Pod(name, { controller: middles.at(-1), finalizers: never })));
        }
        const args = `configmaps -l batch=x -n ${namespace} --yes --skip-refused -o json`;
        const first = cluster.start(args);
        for (const leaf of leaves)
          await first.until(async () => (await api.get(leaf)).metadata.deletionTimestamp);
        first.kill('SIGKILL');
        await first.done;
        const annotations = { 'safe-delete.dev/protect': 'true' };
        await api.create(Secret('precious', { controller: middles[0], annotations }));
        await api.patch(leaves[1], { metadata: { finalizers: null } });

        expect(outcomesOf(await cluster.run(args, { exit: 4 }))).to.deep.equal({
          guarded: 'refused',
          free: 'gone',
        });
      },
      'stuck, pending and gone': async () => {
        const namespace = await cluster.namespace();
        const stuck = await api.create(ConfigMap('stuck', { namespace }));
        await api.createAll([
          Pod('part', { controller: stuck, finalizers: ['example.com/never'] }),
          ConfigMap('free', { namespace }),
          Secret('later', { namespace }),
        ]);
        const args = `cm/stuck cm/free secret/later -n ${namespace} --yes --stall-after=1s -o json`;
        const started = cluster.start(args, { exit: 143 });
        await started.untilOutput(/gone +ConfigMap\/free/);
        const run = await started.stopWhen(() => /^ {2}Cause /m.test(started.seen.stderr));
        expect(outcomesOf(run)).to.deep.equal({ stuck: 'stuck', free: 'gone', later: 'pending' });
        expect(run.json.roots.find(({ name }) => name === 'stuck').reason).to.match(/^Pod\/part: ./);
      },
      'a young name is no root': async () => {
        const young = await api.create(ConfigMap('young', { namespace: await cluster.namespace() }));
        const args = `configmap young -n ${young.metadata.namespace} --older-than 1d12h --yes`;
        expect((await cluster.run(args, { exit: 0 })).stderr).to.include('Left out by --older-than');
        expect(await api.exists(young)).to.equal(true);
      },
    }));
});
