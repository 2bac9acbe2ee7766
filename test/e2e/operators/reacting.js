import { expect } from 'chai';
import { Child, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import {
  concurrently,
  ConfigMap,
  Deployment,
  HOLD,
  isMarked,
  KEYS,
  ReplicaSet,
  waitFor,
} from '../../support/index.js';
import { leasesOf } from '../../support/leases.js';
import { DEADLINE, ruleFlag } from '../../support/outcomes.js';

export const title = 'operators that react to writes';

const QUIET = {
  name: 'quiet',
  because: 'it syncs',
  for: { kind: 'Parent.family.example.com' },
  undisturbed: {},
};

export function tests(cluster) {
  const { api } = cluster;

  /** A Parent's Child controls a Deployment, and copies its own labels into the Pod template. */
  async function copying(parentOptions) {
    const namespace = await cluster.namespace();
    const parent = await api.create(Parent('p', { namespace, ...parentOptions }));
    const child = await api.create(Child('c', { controller: parent }));
    const workload = await api.create(Deployment('web', { controller: child }));
    await waitFor(async () => (await api.list(ReplicaSet, { namespace }))[0]);
    const copy = ({ metadata: { labels } }) =>
      labels && api.patch(workload, { spec: { template: { metadata: { labels } } } });
    await cluster.operator(Child, copy, { namespace });
    const order = await cluster.record([...FAMILY, Deployment, ReplicaSet], { namespace });
    return { namespace, parent, child, workload, order };
  }

  it('restarts no Pods by a label that an operator copies, whether they go or stay', () =>
    concurrently({ go: '', stay: '--keep deployment/web' }, async (flags) => {
      const { namespace, child, workload, order } = await copying({ finalizers: [CLEAN_UP] });
      await cluster.finalizer(Parent, CLEAN_UP, { namespace });

      await cluster.run(`parent p -n ${namespace} -y ${flags} ${DEADLINE}`, { exit: 0 });

      await order.sync();
      const edits = order.changes.filter(({ object }) => object.kind === 'Deployment' && !isMarked(object));
      // This operator, unlike most, does not go by owner references. So only what it did while it had one counts.
      const controlled = edits.filter(({ object }) => object.metadata.ownerReferences);
      for (const { object } of controlled) expect(object.spec.template).to.deep.equal(workload.spec.template);
      expect(await api.remaining([child, workload])).to.deep.equal(flags ? ['Deployment/web'] : []);
    }));

  it('restarts no Pods that another owner keeps, where only a rule adds their controller', async () => {
    const namespace = await cluster.namespace();
    const [parent, child, other] = await api.createAll([
      Parent('p', { namespace, finalizers: [CLEAN_UP] }),
      Child('p', { namespace }),
      ConfigMap('other', { namespace }),
    ]);
    const workload = await api.create(Deployment('web', { controller: child, owners: [other] }));
    await cluster.finalizer(Parent, CLEAN_UP, { namespace });
    const order = await cluster.record(FAMILY, { namespace });
    const member = { objects: { kind: 'Child.family.example.com', name: '{name}' }, managed: true };
    const rules = ruleFlag(QUIET, { name: 'child', because: 'it has its name', for: QUIET.for, member });

    await cluster.run(`parent p -n ${namespace} -y ${rules} ${DEADLINE}`, { exit: 0 });

    await order.sync();
    expect(order.changes.flatMap(({ object }) => Object.keys(object.metadata.labels ?? {}))).to.eql([]);
    expect(await api.remaining([parent, child, workload])).to.deep.equal(['Deployment/web']);
  });

  it('lifts the hold from what has no label, where only a rule ties it to something that is kept by now', async () => {
    const namespace = await cluster.namespace();
    const parent = await api.create(Parent('p', { namespace }));
    const annotations = { 'safe-delete.dev/keep': 'true' };
    const kept = await api.create(Child('c', { controller: parent, annotations, finalizers: [HOLD] }));
    const tied = await api.create(ConfigMap('c', { namespace, finalizers: [HOLD] }));
    const member = { objects: { kind: 'ConfigMap', name: '{name}' } };
    const rule = {
      name: 'tied',
      because: 'it has its name',
      for: { kind: 'Child.family.example.com' },
      member,
    };

    await cluster.run(`parent p -n ${namespace} -y ${ruleFlag(rule)} ${DEADLINE}`, { exit: 0 });

    for (const object of [kept, tied])
      expect((await api.get(object)).metadata).to.not.have.property('finalizers');
  });

  it('finds an owner that has no label yet, although the root has gone since a kill', async () => {
    const { namespace, parent, child, workload } = await copying({ finalizers: [CLEAN_UP] });
    const command = `parent p -n ${namespace} -y ${DEADLINE}`;
    await cluster.start(command).stopWhen(async () => isMarked(await api.get(parent)), 'SIGKILL');
    await api.patch(parent, { metadata: { finalizers: null } });
    expect((await api.until(child, isMarked)).metadata).to.not.have.property('labels');

    await cluster.run(command, { exit: 0 });

    expect(await api.remaining([child, workload])).to.deep.equal([]);
  });

  it('lifts the holds although all that is left after a kill is kept by now', async () => {
    const { namespace, parent, child, workload } = await copying({ finalizers: [CLEAN_UP] });
    const command = `parent p -n ${namespace} -y ${DEADLINE}`;
    await cluster.start(command).stopWhen(async () => isMarked(await api.get(parent)), 'SIGKILL');
    const { apiVersion, kind, metadata } = await api.create(ConfigMap('other', { namespace }));
    const other = { apiVersion, kind, name: metadata.name, uid: metadata.uid };
    await api.patch(child, { metadata: { ownerReferences: [other] } });
    await api.patch(parent, { metadata: { finalizers: null } });

    const terminal = cluster.terminal(command.replace(' -y', ''));
    await terminal.untilOutput('Release 3 objects?');
    terminal.type(`y${KEYS.enter}`);
    const { code, output } = await terminal.done;

    expect(code, output).to.equal(0);
    expect(output).to.include('Lifted 3 holds');
    const left = [
      await api.get(child),
      await api.get(workload),
      ...(await api.list(ReplicaSet, { namespace })),
    ];
    expect(
      left.map(({ metadata }) => metadata.finalizers),
      output,
    ).to.eql([undefined, undefined, undefined]);
    expect(await leasesOf(api, namespace)).to.eql([]);
  });

  it('does not take what has only a copy of the label that an earlier run set', async () => {
    const namespace = await cluster.namespace();
    const [parent, child, published] = await api.createAll([
      Parent('p', { namespace, finalizers: [CLEAN_UP] }),
      Child('p', { namespace }),
      ConfigMap('published', { namespace, data: { address: 'db' } }),
    ]);
    await cluster.operator(
      Child,
      ({ metadata: { labels } }) => api.patch(published, { metadata: { labels } }),
      {
        namespace,
      },
    );
    const namesake = { kind: 'Child.family.example.com', name: '{name}' };
    const rules = ruleFlag(
      {
        name: 'child',
        because: 'it has its name',
        for: { kind: 'Parent.family.example.com' },
        member: { objects: namesake },
      },
      {
        name: 'last',
        because: 'it returns',
        for: { kind: 'Parent.family.example.com' },
        recreates: { objects: namesake, until: 'gone' },
      },
    );
    const command = `parent p -n ${namespace} -y ${rules} ${DEADLINE}`;
    await cluster
      .start(command)
      .stopWhen(async () => (await api.get(published)).metadata.labels && isMarked(await api.get(parent)));
    await api.removeFinalizer(parent, CLEAN_UP);

    const { output } = await cluster.run(command, { exit: 0 });

    expect(await api.remaining([parent, child, published]), output).to.deep.equal(['ConfigMap/published']);
  });

  it('carries on by its Lease where no member has taken a label', async () => {
    const namespace = await cluster.namespace();
    const [quick, slow] = await api.createAll([
      Parent('quick', { namespace }),
      Parent('slow', { namespace, finalizers: [CLEAN_UP] }),
    ]);
    const command = `parent quick slow -n ${namespace} -y ${ruleFlag(QUIET)} ${DEADLINE}`;
    await cluster
      .start(command)
      .stopWhen(async () => !(await api.exists(quick)) && isMarked(await api.get(slow)));

    const again = cluster.start(command, { exit: 0 });
    await again.untilOutput('to delete');
    await api.removeFinalizer(slow, CLEAN_UP);

    expect((await again.done).output).to.include('carrying on from an earlier run');
  });

  it('carries on by its Lease with what a root has left, where that has taken no label', async () => {
    const namespace = await cluster.namespace();
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent, finalizers: [CLEAN_UP] }));
    const rule = { ...QUIET, for: { kind: '*.family.example.com' } };
    const command = `parent p -n ${namespace} -y ${ruleFlag(rule)} ${DEADLINE}`;
    await cluster.start(command).stopWhen(async () => isMarked(await api.get(child)));
    expect(await api.exists(parent)).to.equal(false);

    const again = cluster.start(command, { exit: 0 });
    await again.untilOutput('1 to delete');
    await api.removeFinalizer(child, CLEAN_UP);
    await again.done;
  });

  it('carries on by its Lease once nothing but a grandchild without a label is left', () =>
    concurrently({ 'one root': ['p'], 'two roots': ['p', 'q'] }, async (names) => {
      const namespace = await cluster.namespace();
      const [parent] = await api.createAll(names.map((name) => Parent(name, { namespace })));
      const child = await api.create(Child('c', { controller: parent }));
      const last = await api.create(ConfigMap('last', { controller: child, finalizers: [CLEAN_UP] }));
      const rule = { ...QUIET, name: 'below', undisturbed: { objects: { is: 'dependent' } } };
      const command = `parent ${names.join(' ')} -n ${namespace} -y ${ruleFlag(QUIET, rule)} ${DEADLINE}`;
      const isAlone = async () =>
        isMarked(await api.get(last)) &&
        !(await api.exists(child)) &&
        (await api.list(Parent, { namespace })).length === 0;
      const first = await cluster.start(command).stopWhen(isAlone);
      const elsewhere = `parent ${names.join(' ')} -n ${await cluster.namespace()} --dry-run --ignore-not-found`;
      expect((await cluster.run(elsewhere, { exit: 0 })).output).to.not.include('ConfigMap/last');

      const again = cluster.start(command, { exit: 0 });
      await again.untilOutput('1 to delete');
      await api.removeFinalizer(last, CLEAN_UP);

      const [, id] = /Recorded as (\w+)/.exec(first.output);
      expect((await again.done).output).to.include(`Carrying on teardown ${id}`);
      expect(await leasesOf(api, namespace)).to.eql([]);
    }));

  it('finds by its Lease a member without a label whose owner has gone, below a root that has not', async () => {
    const namespace = await cluster.namespace();
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent }));
    const stray = await api.create(ConfigMap('stray', { controller: child, finalizers: [CLEAN_UP] }));
    const rule = { ...QUIET, for: { kind: ['Child.family.example.com', 'ConfigMap'] } };
    const command = `parent p -n ${namespace} -y ${ruleFlag(rule)} ${DEADLINE}`;
    await cluster.start(command).stopWhen(async () => isMarked(await api.get(stray)), 'SIGKILL');

    const again = cluster.start(command, { exit: 0 });
    await again.untilOutput('to delete');
    await api.removeFinalizer(stray, CLEAN_UP);

    expect((await again.done).output).to.match(/ConfigMap\/stray +left by an earlier run/);
  });

  it('carries on by a hold with what a root has left, where there is neither a label nor a Lease', async () => {
    const namespace = await cluster.namespace();
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent, finalizers: [HOLD] }));
    await api.delete(parent);
    await waitFor(async () => isMarked(await api.get(child)));

    await cluster.run(`parent p -n ${namespace} -y`, { exit: 0 });

    expect(await api.exists(child)).to.equal(false);
  });

  it('carries on with roots that a rule spares from labels, after one of them has gone', async () => {
    const namespace = await cluster.namespace();
    const [quick, slow] = await api.createAll([
      Parent('quick', { namespace }),
      Parent('slow', { namespace, finalizers: [CLEAN_UP] }),
    ]);
    const settings = await api.create(ConfigMap('settings', { controller: slow }));
    const order = await cluster.record(FAMILY, { namespace });
    const command = `parent quick slow -n ${namespace} -y ${ruleFlag(QUIET)} ${DEADLINE}`;
    const refused = await cluster.run(`${command} --keep configmap/settings`, { exit: 3 });
    expect(refused.output.replace(/\s+/g, ' ')).to.include('takes no hold, as it syncs');
    await cluster
      .start(command)
      .stopWhen(async () => !(await api.exists(quick)) && isMarked(await api.get(slow)));

    const again = cluster.start(command, { exit: 0 });
    await again.untilOutput('carrying on from an earlier run');
    await again.untilOutput('to delete');
    await api.removeFinalizer(slow, CLEAN_UP);
    await again.done;

    await order.sync();
    expect(await api.remaining([slow, settings])).to.deep.equal([]);
    expect([quick, slow].map(order.writesTo), 'the writes to each').to.deep.equal([1, 2]);
  });
}
