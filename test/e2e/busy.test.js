import { expect } from 'chai';
import { keepBusy, startDistantProxy } from '../support/busy.js';
import { Child, CLEAN_UP, FAMILY, Parent } from '../support/family.js';
import { concurrently, finalizersOf, HOLD, useCluster } from '../support/index.js';
import { DEADLINE, expectSpared } from '../support/outcomes.js';
import { CLUSTER_OPTIONS, TEARDOWNS } from './busy/teardowns.js';

const STUCK = 'family.example.com/stuck';

describe('a busy cluster that is 200 ms away', () => {
  const cluster = useCluster({ ...CLUSTER_OPTIONS, crds: [...CLUSTER_OPTIONS.crds, ...FAMILY] });
  const { api } = cluster;

  // Only the objects of one kind of write are busy, so that no write hides the failure of another.
  const WRITES = {
    async 'label and delete'(namespace, run) {
      const roots = await api.createAll(['p', 'q'].map((name) => Parent(name, { namespace })));
      await run('parent p q', roots);
      expect(await api.remaining(roots)).to.deep.equal([]);
    },

    async 'hold and release'(namespace, run) {
      const root = await api.create(Parent('p', { namespace }));
      const child = await api.create(Child('c', { controller: root, finalizers: [CLEAN_UP] }));
      await cluster.finalizer(Child, CLEAN_UP, { namespace, takesMs: 500, needs: [root] });
      const order = await cluster.record(FAMILY, { namespace });
      await run('parent p', [root]);
      await order.sync();
      order.assertOrder([root, 'held'], [root, 'marked'], [child, 'marked'], [child, 'gone'], [root, 'gone']);
    },

    async detach(namespace, run) {
      const root = await api.create(Parent('p', { namespace }));
      const kept = await api.create(Child('kept', { controller: root }));
      await run('parent p --keep child/kept', [kept]);
      expect(await api.exists(root)).to.equal(false);
      await expectSpared(api, kept);
    },

    async strip(namespace, run) {
      const root = await api.create(Parent('p', { namespace, finalizers: [STUCK] }));
      await api.delete(root);
      await run(`parent p --strip-finalizer ${STUCK} --strip-after 0s`, [root]);
      expect(await api.exists(root)).to.equal(false);
    },

    async '--release'(namespace, run) {
      const root = await api.create(Parent('p', { namespace, finalizers: [STUCK, HOLD] }));
      const kept = await api.create(Child('kept', { controller: root }));
      await api.delete(root);
      await run('parent p --keep child/kept --release', [root, kept]);
      expect(finalizersOf(await api.get(root))).to.deep.equal([STUCK]);
      await expectSpared(api, kept);
    },
  };

  for (const what of ['status', 'annotation']) {
    it(`takes every kind of write to an object whose ${what} changes every 40 ms`, async () => {
      const { kubeconfig } = await startDistantProxy(cluster);
      await concurrently(WRITES, async (check) => {
        const namespace = await cluster.namespace();
        await check(namespace, async (words, objects) => {
          const busy = keepBusy(cluster, objects, what);
          await cluster.run(`${words} -n ${namespace} --yes ${DEADLINE}`, { kubeconfig, exit: 0 });
          await busy.stop();
          expect(busy.idle(), 'what never changed').to.deep.equal([]);
        });
      });
    });
  }

  describe('with finalizers that take 2 s', () => {
    for (const [name, tearDown] of Object.entries(TEARDOWNS)) it(`takes ${name}`, () => tearDown(cluster));
  });
});
