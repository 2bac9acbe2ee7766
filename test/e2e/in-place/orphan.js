import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  grant,
  Pod,
  ReplicaSet,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from '../../support/index.js';
import { ageLeases } from '../../support/leases.js';
import { expectSpared, expectUnmarked, ruleFlag } from '../../support/outcomes.js';
import { expectValid } from '../../support/schemas.js';
import { BACKUP, Database, podOf, SECRET_RULE, unwrapped, workload } from './scene.js';

export const title = '--cascade=orphan';

export function tests(cluster) {
  const { api } = cluster;
  const orphan = (words, namespace, options = { exit: 0 }) =>
    cluster.run(`${words} -n ${namespace} --cascade=orphan --yes -o json`, options);
  const ownerOf = async (object) => (await api.get(object)).metadata.ownerReferences?.[0].uid;

  it("leaves a workload's Pods as they were, with no alarm, for the next one to adopt", () =>
    concurrently([StatefulSet, Deployment], async (type) => {
      const namespace = await cluster.namespace();
      const first = await api.create(workload(type, 'app', namespace));
      await api.create(Service('app', { namespace }));
      const pod = await podOf(api, first);
      const [below] = type === StatefulSet ? [pod] : await api.list(ReplicaSet, { namespace });

      const { json } = await orphan(`${type.kind} app`, namespace);
      expect(expectValid('document', json)).to.deep.include({ hazards: [], warnings: [], impacts: [] });
      await expectSpared(api, below);
      const { metadata } = await api.get(pod);
      expect(metadata.labels).to.deep.equal(pod.metadata.labels);
      expect(metadata.managedFields.map(({ manager }) => manager).join()).to.not.include('safe-delete');

      const second = await api.create(workload(type, 'app', namespace));
      await api.until(below, ({ metadata }) => metadata.ownerReferences?.[0].uid === second.metadata.uid);
      expect((await api.list(Pod, { namespace })).map(({ metadata }) => metadata.uid)).to.deep.equal([
        pod.metadata.uid,
      ]);
    }));

  it('does not take an operator for gone while its Pods stay', async () => {
    const namespace = await cluster.namespace();
    const rules = [
      { apiGroups: [Database.group], resources: ['databases', 'databases/status'], verbs: ['*'] },
    ];
    const role = await api.create(Role('operator', { namespace, rules }));
    await api.create(
      RoleBinding('operator', { namespace, ...grant(role, ServiceAccount('default', { namespace })) }),
    );
    await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
    await podOf(api, await api.create(workload(Deployment, 'operator', namespace)));
    const { json } = await cluster.run(`deployment operator -n ${namespace} --yes -o json`, { exit: 3 });
    expect(json.impacts.map(({ type }) => type)).to.deep.equal(['operator']);
    await orphan('deployment operator', namespace);
  });

  it('leaves the Pods of a release', async () => {
    const [namespace, helm] = [await cluster.namespace(), await findHelms(cluster)];
    await helm[4](`install shop ${writeChart([workload(StatefulSet, 'app')])} -n ${namespace}`);
    const pod = await podOf(api, StatefulSet('app', { namespace }));
    expect((await orphan('--helm shop', namespace)).json).to.deep.include({ hazards: [], warnings: [] });
    await expectSpared(api, pod);
    expect(await api.list(Secret, { namespace })).to.deep.equal([]);
  });

  it('needs no right to patch, and keeps what only a rule adds', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(Database('orders', { namespace }));
    const kept = await api.createAll([
      ConfigMap('owned', { controller: root }),
      Secret('orders', { namespace }),
    ]);
    const rules = [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
      { apiGroups: ['*'], resources: ['databases'], verbs: ['delete'] },
    ];
    const role = await api.create(Role('deleter', { namespace, rules }));
    await api.create(RoleBinding('deleter', { namespace, ...grant(role, 'limited') }));
    await orphan(`database orders ${ruleFlag(SECRET_RULE)} --allow=blind-spots`, namespace, {
      exit: 0,
      user: 'limited',
    });
    for (const object of kept) await expectSpared(api, object);
  });

  it('keeps the dependents from a finalizer that deletes what its object owns, and --undo gives them back', () =>
    concurrently(['', '--no-hold'], async (flag) => {
      const namespace = await cluster.namespace();
      const root = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
      const children = await api.createAll([
        Secret('a', { controller: root }),
        Secret('b', { owners: [root] }),
      ]);
      await cluster.finalizer(
        Database,
        BACKUP,
        async () => {
          for (const child of children) if (await ownerOf(child)) await api.delete(child);
        },
        { namespace, takesMs: 0 },
      );

      const { home } = await orphan(`database orders --backup saved ${flag}`, namespace);
      for (const child of children) await expectSpared(api, child);
      await cluster.run('--undo --yes', { home, exit: 0 });
      for (const child of children) expect(await ownerOf(child)).to.equal((await api.get(root)).metadata.uid);
    }));

  it('keeps a dependent that its controller adopts again after the collector has orphaned it, also under --resume', () =>
    concurrently([false, true], async (isKilled) => {
      const namespace = await cluster.namespace();
      const root = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
      const child = await api.create(Secret('child', { controller: root }));
      const run = cluster.start(`database orders -n ${namespace} --cascade=orphan --yes`, {
        leavesLease: true,
      });
      await api.until(
        root,
        ({ metadata }) => metadata.deletionTimestamp && !metadata.finalizers.includes('orphan'),
      );
      if (isKilled) await (run.kill('SIGKILL'), run.done);
      // The controller saw the detachment before it saw the mark.
      await api.update(child, ({ metadata }) => (metadata.ownerReferences = child.metadata.ownerReferences));
      await api.removeFinalizer(root, BACKUP);
      if (isKilled) await ageLeases(api, namespace);
      const { code, output } = await (isKilled ? cluster.run(`--resume -n ${namespace} --yes`) : run.done);

      expect([code, await api.exists(root)], output).to.deep.equal([0, false]);
      await expectSpared(api, child);
    }));

  it('keeps the dependents of a root that is terminating already', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('root', { namespace, finalizers: [BACKUP] }));
    const child = await api.create(Secret('child', { controller: root }));
    await api.delete(root);
    const run = cluster.start(`cm root -n ${namespace} --cascade=orphan --yes`, { exit: 0 });
    await run.until(
      async () => !(await ownerOf(child)) && (await api.get(root)).metadata.finalizers.length === 1,
    );
    await api.removeFinalizer(root, BACKUP);
    await run.done;
    await expectSpared(api, child);
  });

  it("refuses where a pack says that an owner's finalizer deletes a dependent, unless that can be detached first", async () => {
    const namespace = await cluster.namespace();
    const database = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
    const secret = await api.create(Secret('orders', { controller: database }));
    const rules = ruleFlag({
      name: 'leads',
      because: 'its operator deletes it',
      for: SECRET_RULE.for,
      delegate: { objects: { is: 'dependent' } },
    });

    const { stderr } = await orphan(`database orders ${rules} --no-hold --timeout 20s`, namespace, {
      exit: 3,
    });

    expect(unwrapped(stderr)).to.include(
      '--cascade=orphan cannot keep Secret/orders: its operator deletes it',
    );
    await expectUnmarked(api, database, secret);
    expect((await orphan(`database orders ${rules} --dry-run`, namespace)).json.refusals).to.deep.equal([]);
  });

  it('refuses where a Namespace, a CRD or a controller would take a dependent anyway', async () => {
    const [namespace, empty] = [await cluster.namespace(), await cluster.namespace()];
    const Widget = customType('orphans.example.com', 'Widget');
    await cluster.install([Widget]);
    const objects = await api.createAll([
      Widget('a', { namespace }),
      Database('orders', { namespace }),
      Secret('orders', { namespace }),
    ]);
    const { member, ...rule } = SECRET_RULE;
    const rules = ruleFlag(SECRET_RULE, {
      ...rule,
      name: 'deletes',
      because: 'its operator deletes {by}',
      deletes: member,
    });
    const refusals = {
      [`namespace ${namespace}`]: `Kubernetes deletes all that is in Namespace/${namespace}`,
      'crd widgets.orphans.example.com': '--cascade=orphan cannot keep Widget/a',
      [`database orders ${rules}`]: 'its operator deletes Secret/orders, which this plan keeps',
    };
    await concurrently(Object.entries(refusals), async ([words, text]) => {
      expect(unwrapped((await orphan(words, namespace, { exit: 3 })).stderr)).to.include(text);
    });
    await expectUnmarked(api, ...objects);
    expect((await orphan(`namespace ${empty} --dry-run`, empty)).json.refusals).to.deep.equal([]);
  });
}
