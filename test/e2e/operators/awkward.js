import { expect } from 'chai';
import { Child, Chore, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after } from '../../support/faults.js';
import { ConfigMap, ensure, finalizersOf, isMarked, Secret, sleep, waitFor } from '../../support/index.js';

const DEAD = 'family.example.com/dead';

export const title = 'awkward operators';

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  beforeEach(async () => {
    namespace = await cluster.namespace();
  });

  it('ends although the replacements of a child have new names', async () => {
    const root = await api.create(Parent('root', { namespace }));
    let made = 0;
    const keepOne = async (parent) => {
      if ((await api.list(Child, { namespace })).some((child) => !isMarked(child))) return;
      if (await api.exists(parent))
        await api.create(Child(`worker-${++made}`, { controller: parent, finalizers: [CLEAN_UP] }));
    };
    await cluster.operator(Parent, keepOne, { namespace, watches: [Child] });
    await cluster.finalizer(Child, CLEAN_UP, () => made > 1, { namespace });
    await waitFor(async () => (await api.list(Child, { namespace })).length > 0, 'the first child');

    await cluster.run(`parent root -n ${namespace} --yes --timeout 90s`, { exit: 0 });

    expect(made, 'children made').to.be.within(2, 9);
    expect(await api.exists(root)).to.equal(false);
  });

  it('does not fight an operator that overwrites the finalizer list', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    for (let i = 0; i < 8; i++) {
      const middle = await api.create(Child(`middle-${i}`, { controller: root, finalizers: [CLEAN_UP] }));
      await api.create(Secret(`leaf-${i}`, { controller: middle }));
    }
    let fights = 0;
    const overwrite = async (object) => {
      if (isMarked(object) || finalizersOf(object).join() === CLEAN_UP) return;
      fights++;
      await api.update(object, (latest) => isMarked(latest) || (latest.metadata.finalizers = [CLEAN_UP]));
    };
    for (const type of [Parent, Child]) {
      await cluster.operator(type, overwrite, { namespace });
      await cluster.finalizer(type, CLEAN_UP, { namespace, takesMs: 1000 });
    }

    await cluster.run(`parent root -n ${namespace} --yes --timeout 90s`, { exit: 0 });

    expect(fights, 'holds overwritten').to.be.within(1, 49);
  });

  for (const [what, change] of [
    ['an annotation', (beat) => ({ metadata: { annotations: { beat: String(beat) } } })],
    ['the status', (beat) => ({ status: { beat } })],
  ]) {
    it(`gets past an operator that writes ${what} all the time`, async () => {
      const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
      const child = await api.create(Child('child', { controller: root }));
      const order = await cluster.record(FAMILY, { namespace });
      let beat = 0;
      const touch = (object) => api.patch(object, change(++beat));
      for (const type of FAMILY) await cluster.operator(type, touch, { namespace });
      const isBusy = ({ metadata: { uid } }) =>
        order.changes.filter(
          ({ object, version }) => object.metadata.uid === uid && version > order.at(root, 'marked'),
        ).length > 2;
      // The run cannot go on until the operator has written to both objects in the course of it.
      const finalize = (object) => {
        if (!isMarked(object) || ![root, child].every(isBusy)) return false;
        return api.patch(root, [
          { op: 'test', path: '/metadata/finalizers/0', value: CLEAN_UP },
          { op: 'remove', path: '/metadata/finalizers/0' },
        ]);
      };
      await cluster.operator(Parent, finalize, { namespace });

      await cluster.run(`parent root -n ${namespace} --yes --timeout 90s`, { exit: 0 });

      await order.sync();
      order.assertOrder([child, 'gone'], [root, 'gone']);
    });
  }

  it('takes a Namespace in which an owner waits for its children', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const child = await api.create(Child('child', { controller: root }));
    await cluster.finalizer(Parent, CLEAN_UP, async () => !(await api.exists(child)), { namespace });

    await cluster.run(`namespace ${namespace} --yes --stall-after 1s --strip-after 2s --timeout 90s`, {
      exit: 0,
    });
  });

  it('takes an owner that waits for its child when both are named', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const child = await api.create(Child('child', { controller: root }));
    await cluster.finalizer(Parent, CLEAN_UP, async () => !(await api.exists(child)), { namespace });

    const waits = '--stall-after 1s --strip-after 2s --timeout 90s';
    await cluster.run(`parent/root child/child -n ${namespace} --yes ${waits}`, { exit: 0 });
  });

  it('holds an owner for what its finalizer creates, of a type that is new to the plan', async () => {
    const root = await api.create(Parent('root', { namespace }));
    const middle = await api.create(Child('middle', { controller: root, finalizers: [CLEAN_UP] }));
    await api.create(ConfigMap('leaf', { controller: middle }));
    let backup;
    const cleanUp = async () => {
      await sleep(1500);
      backup ??= await api.create(Secret('last-backup', { controller: middle }));
    };
    await cluster.finalizer(Child, CLEAN_UP, cleanUp, { namespace, takesMs: 0 });

    const { output } = await cluster.run(`parent root -n ${namespace} --keep secrets --yes`, { exit: 0 });

    expect((await api.get(backup))?.metadata, output)
      .to.be.an('object')
      .that.does.not.have.property('ownerReferences');
  });

  for (const [when, { listMs = 0, finalizers = [CLEAN_UP] }] of Object.entries({
    'at once': {},
    'after a scan so slow that its delete has to wait for a fresh read': { listMs: 1100 },
    'with the finalizer that is stripped, too': { finalizers: [CLEAN_UP, DEAD] },
  })) {
    it(`does not strip an owner that takes no hold while a dependent needs it: ${when}`, async () => {
      const root = await api.create(Parent('root', { namespace, finalizers: [DEAD] }));
      const image = await api.create(Child('image', { owners: [root], finalizers }));
      await cluster.finalizer(Child, CLEAN_UP, { namespace, takesMs: 1500, needs: [root] });
      await api.delete(root);
      const proxy = await startFaultProxy(cluster);
      proxy.inject(
        { verb: 'list', resource: 'children' },
        after(() => sleep(listMs)),
        Infinity,
      );

      const strip = `--strip-finalizer ${DEAD} --strip-after 0s`;
      await cluster.run(`parent root -n ${namespace} --yes ${strip} --timeout 90s`, {
        exit: 0,
        kubeconfig: proxy.kubeconfig,
      });

      expect(await api.remaining([root, image])).to.deep.equal([]);
    });
  }

  it("leaves alone the backup that an owner's finalizer has started", async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    await api.create(Chore('earlier', { controller: root }));
    let backup;
    const backUp = async () => {
      backup ??= await api.create(Chore('backup', { owners: [root], finalizers: [CLEAN_UP] }));
      await sleep(1500);
      const now = await api.get(backup);
      return now !== undefined && !isMarked(now);
    };
    await cluster.finalizer(Parent, CLEAN_UP, backUp, { namespace });
    await cluster.finalizer(Chore, CLEAN_UP, { namespace });

    await cluster.run(`parent root -n ${namespace} --yes --timeout 90s`, { exit: 0 });
  });

  it('outlives a dependent of a new type that a quick finalizer has made', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    await api.create(Secret('leaf', { controller: root }));
    await cluster.finalizer(
      Parent,
      CLEAN_UP,
      () => ensure(api, Chore('chore', { controller: root, finalizers: [CLEAN_UP] })),
      { namespace, takesMs: 0 },
    );
    await cluster.finalizer(Chore, CLEAN_UP, { namespace, needs: [root] });

    await cluster.run(`parent root -n ${namespace} --yes --timeout 90s`, { exit: 0 });
  });

  /** An operator that ends its clean-up by emptying the whole list, hold included. */
  const wipeFinalizers = (type, name) =>
    cluster.operator(
      type,
      async (object) => {
        if (!isMarked(object) || !finalizersOf(object).includes(name)) return;
        await sleep(300);
        await api.patch(object, { metadata: { finalizers: null } });
      },
      { namespace },
    );

  it('carries on after an operator has emptied the finalizers of a held owner', async () => {
    const root = await api.create(Parent('root', { namespace }));
    const middle = await api.create(Child('middle', { controller: root, finalizers: [CLEAN_UP] }));
    const chore = await api.create(Chore('chore', { controller: middle, finalizers: [DEAD] }));
    const leaf = await api.create(Secret('leaf', { controller: chore }));
    await wipeFinalizers(Child, CLEAN_UP);
    const command = `parent root -n ${namespace} --yes`;
    await cluster.start(command, { exit: 143 }).stopWhen(async () => isMarked(await api.get(chore)));
    await api.removeFinalizer(chore, DEAD);

    const { output } = await cluster.run(command, { exit: 0 });

    expect(await api.remaining([root, middle, chore, leaf]), output).to.deep.equal([]);
  });

  it('spares a kept child of an owner whose operator empties the finalizers', async () => {
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const kept = await api.create(Secret('kept', { controller: root }));
    await wipeFinalizers(Parent, CLEAN_UP);

    const { output } = await cluster.run(`parent root -n ${namespace} --keep secret/kept --yes`, { exit: 0 });

    expect((await api.get(kept))?.metadata, output)
      .to.be.an('object')
      .that.does.not.have.property('ownerReferences');
  });
}
