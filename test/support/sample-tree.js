// A small tree in which any wrong step shows, and the promises that a run on it has to keep.
import { expect } from 'chai';
import { nameOf } from './api.js';
import { ConfigMap, customType, finalizersOf, HOLD, isMarked, Secret } from './objects.js';

export const Database = customType('db.example.com', 'Database');
export const Backup = customType('db.example.com', 'Backup');
const FINALIZER = 'db.example.com/clean-up';

/**
 * The root's finalizer needs its children alive, and the Backup's needs the root and the Secret. With `paused`,
 * the Backup's finalizer waits for `resume()`, which keeps a run in the middle of its work.
 */
export async function createSampleTree(cluster, { paused = false } = {}) {
  const { api } = cluster;
  const namespace = await cluster.namespace();
  const root = await api.create(Database('orders', { namespace, finalizers: [FINALIZER] }));
  const neighbour = await api.create(Database('billing', { namespace }));
  const [backup, password, settings, shared] = await api.createAll([
    Backup('nightly', { controller: root, finalizers: [FINALIZER] }),
    Secret('password', { controller: root }),
    ConfigMap('settings', { controller: root }),
    ConfigMap('shared', { owners: [root, neighbour] }),
  ]);
  const shards = await api.createAll(
    [1, 2, 3, 4].map((n) => ConfigMap(`shard-${n}`, { controller: settings })),
  );
  const members = [root, backup, password, settings, ...shards];

  const cleaned = new Set();
  const cleanUp = (object) => cleaned.add(nameOf(object));
  await cluster.finalizer(Database, FINALIZER, cleanUp, { namespace, needs: [backup, password] });
  await cluster.finalizer(Backup, FINALIZER, (object) => !paused && cleanUp(object), {
    namespace,
    needs: [root, password],
  });
  const order = await cluster.record([Database, Backup, Secret, ConfigMap], { namespace });

  return {
    namespace,
    root,
    backup,
    settings,
    shards,
    members,
    args: `database orders -n ${namespace} --yes`,
    isWaiting: async () => isMarked(await api.get(backup)),
    resume: () => void (paused = false),

    /** After a restart: waits until the watches that record the order are live again. */
    async resumeRecording() {
      await api.createAll([Database, Backup, Secret, ConfigMap].map((type) => type('marker', { namespace })));
      await order.sync();
    },

    async expectUntouched() {
      await order.sync();
      expect(members.filter((member) => order.writesTo(member) > 0).map(nameOf)).to.deep.equal([]);
    },

    /** `requests` are the fault proxy's. */
    async expectTornDown(requests) {
      expect(await api.remaining(members)).to.deep.equal([]);
      await order.sync();
      order.assertOrder(
        [root, 'cleared'],
        [backup, 'marked'],
        [backup, 'gone'],
        [password, 'gone'],
        [root, 'gone'],
      );
      order.assertOrder([shards, 'gone'], [settings, 'gone'], [root, 'gone']);
      expect([...cleaned]).to.have.members([root, backup].map(nameOf));

      expect(await api.get(neighbour)).to.deep.equal(neighbour);
      const kept = await api.get(shared);
      expect(isMarked(kept)).to.equal(false);
      expect(finalizersOf(kept)).not.to.include(HOLD);

      const writes = requests.filter(({ verb, dryRun }) => ['delete', 'patch'].includes(verb) && !dryRun);
      expect(writes).not.to.have.length(0);
      for (const { verb, body } of writes) {
        if (verb === 'delete') expect(body.preconditions).to.include.keys('uid');
        else expect(body[0]).to.include({ op: 'test', path: '/metadata/uid' });
      }
    },
  };
}
