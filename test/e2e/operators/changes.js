import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../../support/family.js';
import {
  ClusterRole,
  ConfigMap,
  isHeld,
  isMarked,
  KEYS,
  ownerReference,
  Secret,
} from '../../support/index.js';

export const title = 'a cluster that changes';

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  let namespace, order;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    order = await cluster.record([...FAMILY, Secret, ConfigMap], { namespace });
  });

  const share = (object, owner) =>
    api.update(object, ({ metadata }) => metadata.ownerReferences.push(ownerReference(owner)));
  async function expectUntouched(object) {
    expect((await api.get(object))?.metadata.resourceVersion).to.equal(object.metadata.resourceVersion);
  }

  describe('while the plan is on the screen', () => {
    async function confirmAfter(change, exit) {
      const terminal = cluster.terminal(`parent p -n ${namespace}`);
      await terminal.untilOutput(/y\/N/);
      const changed = await change();
      terminal.type(`y${KEYS.enter}`);
      const { code, output } = await terminal.done;
      expect(code, output).to.equal(exit);
      await order.sync();
      return changed;
    }

    it('never follows a root that was replaced under the same name', async () => {
      const parent = await api.create(Parent('p', { namespace }));
      await api.create(Child('old', { controller: parent }));
      const replacements = await confirmAfter(async () => {
        await api.delete(parent);
        const namesake = await api.create(Parent('p', { namespace }));
        return [namesake, await api.create(Child('new', { controller: namesake }))];
      }, 3);
      for (const object of replacements) await expectUntouched(object);
    });

    it('spares a member that has gained an outside owner, and what it owns', async () => {
      const [parent, outsider] = await api.createAll(
        ['p', 'outsider'].map((name) => Parent(name, { namespace })),
      );
      const child = await api.create(Child('c', { controller: parent }));
      const leaf = await api.create(Secret('leaf', { controller: child }));
      await confirmAfter(() => share(child, outsider), 0);
      expect(order.that('marked').map((object) => object.metadata.name)).to.deep.equal(['p']);
      expect(order.at(child, 'held')).to.equal(undefined);
      await expectUntouched(leaf);
    });
  });

  describe('in mid-run', () => {
    let parent;

    beforeEach(async () => {
      parent = await api.create(Parent('p', { namespace, finalizers }));
    });

    /** The parent's finalizer holds the run still while `change` is made. */
    async function runAround(change, exit = 0) {
      const run = cluster.start(`parent p -n ${namespace} --yes -o json --timeout 80s`, { exit });
      await run.until(() => order.at(parent, 'marked'));
      const changed = await change();
      await api.removeFinalizer(parent, CLEAN_UP);
      const { json } = await run.done;
      await order.sync();
      return { json, changed };
    }

    it('takes late arrivals before their owner, and reports them', async () => {
      await api.create(Child('c', { controller: parent }));
      const { json, changed } = await runAround(() =>
        api.createAll([
          Child('late', { controller: parent }),
          Secret('of-a-new-type', { controller: parent }),
        ]),
      );
      order.assertOrder([changed[0], 'gone'], [parent, 'gone']);
      expect(await api.remaining(changed)).to.deep.equal([]);
      expect(entryOf(json, changed[0])).to.include({ action: 'delete', outcome: 'gone' });
    });

    it('does not call it done while a late arrival of another type is still finalizing', async () => {
      await api.create(Child('c', { controller: parent }));
      await cluster.finalizer(Secret, CLEAN_UP, { namespace, takesMs: 1500 });
      const { json, changed } = await runAround(() =>
        api.create(Secret('late', { controller: parent, finalizers })),
      );
      expect(await api.exists(changed)).to.equal(false);
      expect(entryOf(json, changed)).to.include({ outcome: 'gone' });
    });

    it('does not mark a late arrival that is protected', async () => {
      await api.create(Child('c', { controller: parent }));
      const annotations = { 'safe-delete.dev/protect': 'true' };
      const { changed } = await runAround(
        () => api.create(Child('late', { controller: parent, annotations })),
        4,
      );
      expect(isMarked(await api.get(changed))).to.equal(false);
      expect(isHeld(await api.get(parent)), 'the collector would take it').to.equal(true);
    });

    it('spares a member that gains an outside owner, and takes its hold off', async () => {
      const outsider = await api.create(Parent('outsider', { namespace }));
      const child = await api.create(Child('c', { controller: parent }));
      const leaf = await api.create(Secret('leaf', { controller: child }));
      const { json } = await runAround(() => share(child, outsider));
      expect(entryOf(json, child)).to.include({ outcome: 'kept' });
      expect((await api.get(child)).metadata).to.not.have.any.keys('finalizers', 'deletionTimestamp');
      await expectUntouched(leaf);
    });

    it('detaches a member that gains a keep annotation', async () => {
      const child = await api.create(Child('c', { controller: parent }));
      await runAround(() =>
        api.patch(child, { metadata: { annotations: { 'safe-delete.dev/keep': 'true' } } }),
      );
      expect((await api.get(child)).metadata).to.not.have.any.keys('ownerReferences', 'deletionTimestamp');
    });

    it("leaves a stranger that takes a member's name", async () => {
      const child = await api.create(Child('c', { controller: parent }));
      const { changed } = await runAround(async () => {
        await api.delete(child);
        return api.create(Child('c', { namespace }));
      });
      await expectUntouched(changed);
    });
  });

  describe('because the root has gone already', () => {
    let orphan, leaf, role;

    beforeEach(async () => {
      const parent = await api.create(Parent('p', { namespace }));
      orphan = await api.create(Child('orphan', { controller: parent, finalizers }));
      leaf = await api.create(Secret('leaf', { controller: orphan }));
      role = await api.create(ClusterRole(namespace, { owners: [parent] }));
      await api.delete(parent);
      await api.until(orphan, isMarked);
    });

    async function takeLeftovers() {
      const run = cluster.start(`parent p -n ${namespace} --leftovers --yes --timeout 80s`, { exit: 0 });
      await run.untilOutput('Child/orphan');
      await api.removeFinalizer(orphan, CLEAN_UP);
      await run.done;
      expect(await api.remaining([orphan, leaf, role])).to.deep.equal([]);
    }

    it('is an error that says there are leftovers, and gives the command', async () => {
      const { stderr } = await cluster.run(`parent p -n ${namespace} --yes`, { exit: 1 });
      expect(stderr).to.match(/kubectl safe-delete parent p .*--leftovers/);
      await expectUntouched(leaf);
      await expectUntouched(role);
    });

    it('has what names it as an owner torn down by --leftovers, and no more', async () => {
      const gone = { apiVersion: Parent.apiVersion, uid: 'gone' };
      const others = await api.createAll([
        ClusterRole(`${namespace}-name`, { owners: [{ ...gone, kind: 'Parent', name: 'q' }] }),
        ClusterRole(`${namespace}-kind`, { owners: [{ ...gone, kind: 'Child', name: 'p' }] }),
        ClusterRole(`${namespace}-group`, {
          owners: [{ ...gone, apiVersion: 'other.example.com/v1', kind: 'Parent', name: 'p' }],
        }),
      ]);
      await takeLeftovers();
      for (const other of others) await expectUntouched(other);
    });

    it('says what --leftovers looked for in vain, and points at nothing that is alive', async () => {
      const elsewhere = await cluster.namespace();
      await api.createAll([Parent('web', { namespace: elsewhere }), Parent('webs', { namespace })]);
      const { output } = await cluster.run(`parent web -n ${namespace} --leftovers --yes`, { exit: 0 });
      expect(output.replace(/\s+/g, ' '))
        .to.include(`Parent/web was not found in namespace ${namespace}`)
        .and.include('names it as an owner')
        .and.include('such as a Secret or a claim')
        .and.not.match(new RegExp(`${elsewhere}|webs|left nothing`));
    });

    it('never has a live namesake, or what that owns, taken by --leftovers', async () => {
      const namesake = await api.create(Parent('p', { namespace }));
      const child = await api.create(Child('new', { controller: namesake }));
      const elsewhere = await api.create(Parent('p', { namespace: await cluster.namespace() }));
      const theirs = await api.create(ClusterRole(`${namespace}-elsewhere`, { owners: [elsewhere] }));
      await takeLeftovers();
      for (const object of [namesake, child, elsewhere, theirs]) await expectUntouched(object);
    });
  });
}
