// What the released commits left on disk and in a cluster. The fixtures name their namespaces, so these tests share them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import {
  ConfigMap,
  isHeld,
  Namespace,
  PersistentVolumeClaim,
  scratchDirectory,
  Secret,
} from '../../support/index.js';
import { FIXTURES, installCopies, readFixture } from '../../support/released.js';
import { DATA, Database, sceneOf, SNAPSHOT } from './scene.js';

export const title = 'what release 0.1.0 stored';

const HELD = { stopped: '0.1.0-0ac1060/held.json', held: '0.1.0/held.json' };

export function tests(cluster) {
  const { api } = cluster;
  const { restore, confirmed, expectOwners } = sceneOf(cluster);
  const TYPES = [Database, Secret, ConfigMap];

  const contentsOf = async (namespace) =>
    (await Promise.all(TYPES.map((type) => api.list(type, { namespace }))))
      .flat()
      .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
  const namesIn = async (namespace) => (await contentsOf(namespace)).map(({ metadata }) => metadata.name);

  before(() =>
    Promise.all(['saved', 'finished', ...Object.keys(HELD)].map((name) => cluster.namespace(name))),
  );
  afterEach(async () => {
    for (const object of (await Promise.all(Object.keys(HELD).map(contentsOf))).flat()) {
      await api.update(object, ({ metadata }) => (metadata.finalizers = []));
      await api.delete(object);
      await api.untilGone(object);
    }
  });

  /** Makes the objects again as they were stored, the owners first. Gives the new UID for each former one. */
  async function replay(stored) {
    const uids = new Map();
    const made = [];
    for (const { metadata, ...rest } of stored) {
      const { name, namespace, labels, annotations, finalizers, managedFields } = metadata;
      const ownerReferences = metadata.ownerReferences?.map((owner) => ({
        ...owner,
        uid: uids.get(owner.uid),
      }));
      const fields = { name, namespace, labels, annotations, finalizers, managedFields, ownerReferences };
      made.push(await api.create({ ...rest, metadata: fields }));
      uids.set(metadata.uid, made.at(-1).metadata.uid);
    }
    for (const object of made.filter((_, index) => stored[index].metadata.deletionTimestamp))
      await api.delete(object);
    return uids;
  }

  /** A home with the two copies, as if they were of this cluster. */
  async function homeWithCopies() {
    const home = scratchDirectory('home');
    const clusterUid = (await api.get(Namespace('kube-system'))).metadata.uid;
    return { home, ...installCopies(join(home, '.local/state'), { clusterUid }) };
  }

  async function expectTree(namespace) {
    const secret = Secret('login', { namespace });
    for (const object of [secret, ConfigMap('settings', { namespace })])
      await expectOwners(object, Database('orders', { namespace }));
    expect((await api.get(secret)).data).to.deep.equal(DATA);
  }

  it('restores a backup', async () => {
    await restore(join(FIXTURES, '0.1.0-0ac1060/backup'), '--other-cluster');
    await expectTree('saved');
  });

  it('undoes the copy of a stopped teardown', async () => {
    const { home } = await homeWithCopies();
    await cluster.run('--undo --yes', { home, exit: 0 });
    await expectTree('stopped');
    expect(await namesIn('stopped')).to.have.length(6);
  });

  it('restores the copy of a finished teardown, and binds its kept volume again', async () => {
    const { home, finished } = await homeWithCopies();
    const volume = readFixture('0.1.0-0ac1060/kept-volume.json');
    const uids = await replay([volume]);
    volume.metadata.uid = uids.get(volume.metadata.uid);
    await api.until(volume, ({ status }) => status.phase === 'Released');

    await restore(finished, '', { home });
    await expectTree('finished');
    const claim = await api.get(PersistentVolumeClaim('data', { namespace: 'finished' }));
    expect([claim.status.phase, claim.spec.volumeName]).to.deep.equal(['Bound', 'finished-data']);
    const { metadata, spec } = await api.get(volume);
    expect(spec.persistentVolumeReclaimPolicy).to.equal('Delete');
    expect(Object.keys({ ...metadata.labels, ...metadata.annotations }).join()).not.to.include('safe-delete');
  });

  it('finishes a stopped teardown, and then undoes all of it, the part that the release deleted too', async () => {
    const { home, stopped } = await homeWithCopies();
    const uids = await replay(readFixture(HELD.stopped));
    // The copy has to be of the very objects that are in the cluster.
    for (const path of ['backup.info', 'originals.jsonl'].map((name) => join(stopped, name))) {
      const text = readFileSync(path, 'utf8').replace(/,"checksum":\{.*?\}/, '');
      writeFileSync(
        path,
        text.replace(/[\da-f-]{36}/g, (uid) => uids.get(uid) ?? uid),
      );
    }
    const operator = await cluster.finalizer(Database, SNAPSHOT);
    await confirmed('database orders billing -n stopped --keep configmap/settings', { home });
    await operator.stop();
    const { teardowns } = (await cluster.run('--history -o json', { home, exit: 0 })).json;
    expect(teardowns.map(({ whyNoUndo }) => whyNoUndo)).to.deep.equal([undefined, undefined]);

    await cluster.run('--undo --yes', { home, exit: 0 });
    await expectTree('stopped');
    expect(await namesIn('stopped'))
      .to.have.length(6)
      .and.include('billing');
  });

  for (const [namespace, fixture] of Object.entries(HELD)) {
    // The annotation that came with a hold has the --keep. The first release wrote none.
    const keep = namespace === 'held' ? '--keep configmap/settings' : '';
    const args = `database orders billing -n ${namespace} ${keep} --yes`;
    const replica = Database('replica', { namespace });

    it(`carries on from the holds in ${fixture}`, async () => {
      await replay(readFixture(fixture));
      await cluster.finalizer(Database, SNAPSHOT, { needs: [Secret('replica-login', { namespace })] });
      await cluster.run(args, { exit: 0 });
      expect(await namesIn(namespace)).to.deep.equal(['settings']);
      await expectOwners(ConfigMap('settings', { namespace }));
    });

    it(`resumes from the holds in ${fixture}`, async () => {
      await replay(readFixture(fixture));
      await cluster.finalizer(Database, SNAPSHOT, { needs: [Secret('replica-login', { namespace })] });
      const { json } = await cluster.run(`--resume -n ${namespace} ${keep} --older-than 0s --yes -o json`, {
        exit: 0,
      });
      const left = json.teardowns.flatMap((teardown) => teardown.left).map(({ name }) => name);
      expect(await namesIn(namespace)).to.have.members(['settings', ...left]);
      expect(await api.exists(replica)).to.equal(false);
      expect((await contentsOf(namespace)).filter(isHeld)).to.deep.equal([]);
      await expectOwners(ConfigMap('settings', { namespace }));
    });

    it(`lifts the holds in ${fixture}, with their labels and annotations`, async () => {
      await replay(readFixture(fixture));
      await cluster.run(`${args} --release`, { exit: 0 });
      await api.untilGone(Database('orders', { namespace }));
      const { finalizers, labels, annotations } = (await api.get(replica)).metadata;
      expect([finalizers, { ...labels, ...annotations }]).to.deep.equal([[SNAPSHOT], {}]);
      await expectOwners(ConfigMap('settings', { namespace }));
    });
  }
}
