import { expect } from 'chai';
import { Child, Chore, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import {
  ConfigMap,
  Deployment,
  ensure,
  finalizersOf,
  isHeld,
  isMarked,
  Pod,
  Secret,
  waitFor,
} from '../../support/index.js';
import { packFlag } from '../../support/outcomes.js';
import { hasStalled, timeOutWhen } from '../../support/timeouts.js';

export const title = 'controllers that wait for what the order holds back';

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  let namespace, order;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    order = await cluster.record([...FAMILY, Secret, ConfigMap], { namespace });
  });

  async function tearDown(words) {
    await cluster.run(`${words} -n ${namespace} --yes --timeout 60s`, { exit: 0 });
    await order.sync();
  }
  const finalize = (type, cleanUp) => cluster.finalizer(type, CLEAN_UP, cleanUp, { namespace });

  describe('a controller that waits to be the last finalizer', () => {
    let parent;

    beforeEach(async () => {
      parent = await api.create(Parent('p', { namespace, finalizers }));
      await finalize(Parent, (p) => finalizersOf(p).length === 1);
    });

    it('has the hold lifted after --strip-after, and nothing stripped', async () => {
      const child = await api.create(Secret('s', { controller: parent }));
      await tearDown('parent p --stall-after 1s --strip-after 1s');
      order.assertOrder([parent, 'marked'], [parent, 'released'], [parent, 'cleared']);
      expect(await api.remaining([parent, child])).to.deep.equal([]);
    });

    it('keeps the hold, and names it, while a finalizer below may need the owner', async () => {
      await api.create(Child('c', { controller: parent, finalizers }));
      const args = `parent p -n ${namespace} --yes --stall-after 1s --strip-after 1s`;
      const { output } = await timeOutWhen(cluster, args, hasStalled, { thenMs: 3000 });
      expect(output).to.match(/hold/);
      expect(isHeld(await api.get(parent))).to.equal(true);
    });
  });

  it('lets the Pods of a Deployment go, with no stall, when a finalizer has deleted it and waits for them', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const web = await api.create(Deployment('web', { controller: parent }));
    const child = await api.create(Child('c', { controller: parent, finalizers }));
    const countPods = async () => (await api.list(Pod, { namespace })).length;
    await waitFor(countPods, 'a Pod');
    await finalize(Child);
    await finalize(Parent, async () => {
      if (await api.get(web)) await api.delete(web, { propagationPolicy: 'Background' });
      await waitFor(async () => (await countPods()) === 0, 'the Pod to go');
    });

    // A stall would outlast the timeout.
    await tearDown('parent p --stall-after 10m');
    order.assertOrder([parent, 'cleared'], [child, 'marked'], [child, 'gone'], [parent, 'gone']);
  });

  it('marks the held owner of an early child that waits for that', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { owners: [parent], finalizers }));
    await finalize(Child, async () => isMarked(await api.get(parent)));
    await tearDown('parent p --stall-after 1s');
    order.assertOrder([child, 'marked'], [parent, 'marked'], [child, 'gone'], [parent, 'gone']);
  });

  it('lets an awaited child go ahead of a dependent that it shares with the one who waits', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const awaited = await api.create(ConfigMap('awaited', { controller: parent }));
    const shared = await api.create(Child('shared', { controller: parent, owners: [awaited], finalizers }));
    const plain = await api.create(Child('plain', { controller: awaited }));
    await finalize(Parent, async () => !(await api.delete(awaited)));
    await finalize(Child);
    await tearDown('parent p --stall-after 1s');
    order.assertOrder(
      [plain, 'gone'],
      [awaited, 'gone'],
      [parent, 'cleared'],
      [shared, 'gone'],
      [parent, 'gone'],
    );
  });

  it('releases an awaited child whose stalled dependent also has an owner that waits for the finalizer', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const awaited = await api.create(Child('awaited', { controller: parent }));
    const other = await api.create(Child('other', { owners: [parent] }));
    const shared = await api.create(Child('shared', { owners: [awaited, other], finalizers }));
    const leaf = await api.create(Child('leaf', { controller: other }));
    await finalize(Parent, async () => !(await api.delete(awaited)));
    await finalize(Child, async () => !(await api.exists(leaf)));
    await tearDown('parent p --stall-after 1s --strip-after 1s');
    order.assertOrder([awaited, 'gone'], [parent, 'cleared'], [parent, 'gone']);
    order.assertOrder([leaf, 'gone'], [shared, 'gone'], [other, 'gone'], [parent, 'gone']);
  });

  it('marks an owner without a hold for an overdue child, which has an operator and its work below it', async () => {
    const OPERATED = 'family.example.com/operated';
    const parent = await api.create(Parent('p', { namespace }));
    const overdue = await api.create(Child('overdue', { owners: [parent], finalizers }));
    const awaited = await api.create(Child('awaited', { controller: parent }));
    await api.create(Chore('work', { controller: overdue, finalizers: [OPERATED] }));
    await api.create(Deployment('operator', { controller: overdue }));
    const hasPod = async () => (await api.list(Pod, { namespace })).some((pod) => !isMarked(pod));
    await waitFor(hasPod);
    await finalize(Child, async () => !(await api.exists(awaited)));
    await cluster.finalizer(Chore, OPERATED, hasPod, { namespace });
    const pack = packFlag({
      rules: [
        { name: 'quiet', because: 'it syncs', for: { kind: 'Parent.family.example.com' }, undisturbed: {} },
      ],
      finalizers: [{ name: OPERATED, clearedBy: 'the operator', workloadLabels: { app: 'operator' } }],
    });

    await tearDown(`parent p ${pack} --stall-after 1s --strip-after 1s`);

    order.assertOrder([parent, 'gone'], [awaited, 'gone'], [overdue, 'cleared'], [overdue, 'gone']);
  });

  it('is leaf-first again once a stalled owner has cleared', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const middle = await api.create(Child('middle', { controller: parent, finalizers }));
    const shared = await api.create(Secret('shared', { controller: middle, owners: [parent] }));
    const leaf = await api.create(ConfigMap('leaf', { controller: shared }));
    // A new arrival makes the run plan again, now that the middle one is marked.
    await finalize(Child, () =>
      ensure(api, Child('late', { controller: parent })).then((created) => !created),
    );
    const run = cluster.start(`parent p -n ${namespace} --yes --stall-after 1s`, { exit: 0 });
    await run.untilOutput('has waited');
    await api.removeFinalizer(parent, CLEAN_UP);
    await run.done;
    await order.sync();
    order.assertOrder([leaf, 'gone'], [shared, 'gone'], [middle, 'gone'], [parent, 'gone']);
  });
}
