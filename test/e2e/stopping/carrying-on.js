import { join } from 'node:path';
import { expect } from 'chai';
import { Child, Chore, CLEAN_UP, Parent } from '../../support/family.js';
import {
  ensure,
  grant,
  isHeld,
  isMarked,
  Role,
  RoleBinding,
  scratchDirectory,
  Secret,
} from '../../support/index.js';
import { expectSpared, ruleFlag } from '../../support/outcomes.js';

export const title = 'carrying on in a cluster that has changed since the stop';

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  beforeEach(async () => {
    namespace = await cluster.namespace();
  });

  /** Stops a run once `object` is marked. */
  const stopOnceMarked = (command, object, signal = 'SIGINT') =>
    cluster.start(command).stopWhen(async () => isMarked(await api.get(object)), signal);

  it('spares a kept grandchild under --release', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const middle = await api.create(Child('middle', { controller: root }));
    const kept = await api.create(Secret('kept', { controller: middle }));
    const command = `parent root -n ${namespace} --keep secret/kept --yes`;
    await stopOnceMarked(command, root);

    const { output } = await cluster.run(`${command} --release`, { exit: 0, ownProcess: true });

    await api.removeFinalizer(root, CLEAN_UP);
    await api.untilGone(middle);
    expect((await api.get(kept))?.metadata, output)
      .to.be.an('object')
      .that.does.not.have.property('ownerReferences');
  });

  it('leaves no hold of a killed run on what is kept now', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const other = await api.create(Parent('other', { namespace }));
    const middle = await api.create(Child('middle', { controller: root }));
    await api.create(Secret('leaf', { controller: middle }));
    const command = `parent root -n ${namespace} --yes`;
    await stopOnceMarked(command, root, 'SIGKILL');
    const { apiVersion, kind, metadata } = other;
    await api.update(middle, (object) =>
      object.metadata.ownerReferences.push({ apiVersion, kind, name: 'other', uid: metadata.uid }),
    );
    await api.removeFinalizer(root, CLEAN_UP);

    const { output } = await cluster.run(command, { exit: 0 });

    expect(isHeld(await api.get(middle)), output).to.equal(false);
  });

  it('carries on with a selected root whose operator has changed its label', async () => {
    const labels = { state: 'active' };
    const root = await api.create(Parent('root', { namespace, labels, finalizers: [CLEAN_UP] }));
    const leaf = await api.create(Secret('leaf', { controller: root }));
    const command = `parent -l state=active -n ${namespace} --yes`;
    await stopOnceMarked(command, root);
    await api.patch(root, { metadata: { labels: { state: 'deleting' } } });
    await api.removeFinalizer(root, CLEAN_UP);

    const { output } = await cluster.run(command, { exit: 0 });

    expect(await api.remaining([root, leaf]), output).to.deep.equal([]);
  });

  it('carries on with a saved plan after a finalizer has made a dependent', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    await api.create(Secret('leaf', { controller: root }));
    const file = join(scratchDirectory('plan'), 'plan.json');
    await cluster.run(`parent root -n ${namespace} --save-plan ${file}`, { exit: 0 });
    await stopOnceMarked(`--plan ${file} --yes`, root);
    await ensure(api, Chore('clean-up', { controller: root }));
    await api.removeFinalizer(root, CLEAN_UP);

    await cluster.run(`--plan ${file} --yes`, { exit: 0 });
  });

  it('does not take by its label what its owner has let go of since the stop', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const retained = await api.create(Secret('retained', { controller: root }));
    await api.delete(root);
    const command = `parent root -n ${namespace} --yes --ignore-not-found`;
    await cluster
      .start(command, { exit: 143 })
      .stopWhen(async () => (await api.get(retained)).metadata.labels);
    await api.patch(retained, { metadata: { ownerReferences: null } });
    await api.removeFinalizer(root, CLEAN_UP);

    const { output } = await cluster.run(command, { exit: 0 });

    expect(await api.exists(retained), output).to.equal(true);
  });

  describe('finds what only a rule tied to a root that has gone, where an operator', () => {
    const rule = {
      name: 'chores',
      because: 'it is its chore',
      for: { kind: 'Parent.family.example.com', labels: { chores: 'true' } },
      member: { objects: { kind: 'Child.family.example.com', labels: { for: '{name}' } }, managed: true },
    };
    let root, ruled, command;
    beforeEach(async () => {
      root = await api.create(
        Parent('root', { namespace, labels: { chores: 'true' }, finalizers: [CLEAN_UP] }),
      );
      ruled = await api.create(Child('ruled', { namespace, labels: { for: 'root' } }));
      command = `parent root -n ${namespace} ${ruleFlag(rule)} --yes`;
    });

    it("has emptied the root's list of finalizers", async () => {
      await stopOnceMarked(command, root);
      await api.patch(root, { metadata: { finalizers: null } });

      const { output } = await cluster.run(command, { exit: 0 });

      expect(await api.remaining([root, ruled]), output).to.deep.equal([]);
    });

    it('has overwritten its labels', async () => {
      const leaf = await api.create(Secret('leaf', { controller: ruled }));
      await api.delete(root);
      await cluster
        .start(`${command} --no-hold`, { exit: 143 })
        .stopWhen(async () => (await api.get(leaf)).metadata.labels);
      await api.update(ruled, ({ metadata }) => (metadata.labels = ruled.metadata.labels));
      await api.removeFinalizer(root, CLEAN_UP);

      const { output } = await cluster.run(command, { exit: 0 });

      expect(await api.remaining([root, ruled, leaf]), output).to.deep.equal([]);
    });
  });

  it('spares a kept child of what a rule added and a run has marked, once its source is kept', async () => {
    const rule = {
      name: 'chores',
      because: 'it is its chore',
      for: { kind: 'Child.family.example.com' },
      member: { objects: { kind: 'Chore.family.example.com', name: '{name}' } },
    };
    const root = await api.create(Parent('root', { namespace }));
    const source = await api.create(Child('source', { controller: root }));
    const chore = await api.create(Chore('source', { namespace, finalizers: [CLEAN_UP] }));
    const leaf = await api.create(Secret('leaf', { controller: chore }));
    const run = cluster.start(`parent root -n ${namespace} ${ruleFlag(rule)} --yes`, { exit: 0 });
    await run.until(async () => isMarked(await api.get(chore)));

    for (const object of [source, leaf])
      await api.patch(object, { metadata: { annotations: { 'safe-delete.dev/keep': 'true' } } });
    await run.until(async () => !isHeld(await api.get(source)));
    await api.removeFinalizer(chore, CLEAN_UP);
    await run.done;

    expect(await api.remaining([root, chore])).to.deep.equal([]);
    await expectSpared(api, leaf);
  });

  it('is refused before any write when it could not lift an earlier hold', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: ['safe-delete.dev/hold'] }));
    const leaf = await api.create(Secret('leaf', { controller: root }));
    const verbs = ['get', 'list', 'watch', 'delete'];
    const role = await api.create(
      Role('deleter', { namespace, rules: [{ apiGroups: ['*'], resources: ['*'], verbs }] }),
    );
    await api.create(RoleBinding('deleter', { namespace, ...grant(role, 'limited') }));

    const command = `parent root -n ${namespace} --yes --allow=blind-spots --timeout 90s`;

    const { stderr } = await cluster.run(command, { user: 'limited', exit: 3 });

    expect(stderr).to.include('Parent/root has a hold from an earlier run');
    expect(await Promise.all([root, leaf].map(api.get))).to.deep.equal([root, leaf]);
  });
}
