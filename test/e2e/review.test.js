import { readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import {
  ConfigMap,
  Deployment,
  HOLD,
  Job,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
  Service,
  ServiceAccount,
  customType,
  finalizersOf,
  scratchDirectory,
  isMarked,
  useCluster,
  waitFor,
} from '../support/index.js';
import { HOSTILE, expectValid } from '../support/schemas.js';

const Database = customType('db.example.com', 'Database');
const STUCK = 'db.example.com/snapshot';
const DATA = { password: Buffer.from('correct-horse-battery').toString('base64') };

describe('review, then apply', () => {
  const cluster = useCluster({ crds: [Database] });
  const { api } = cluster;

  async function tree(finalizers) {
    const namespace = await cluster.namespace();
    const root = await api.create(Database('orders', { namespace }));
    const annotations = { note: DATA.password };
    const secret = await api.create(
      Secret('login', { controller: root, annotations, finalizers, data: DATA }),
    );
    return { namespace, root, secret, args: `database orders -n ${namespace}` };
  }

  const podsIn = (namespace, count) =>
    waitFor(async () => {
      const pods = await api.list(Pod, { namespace });
      return pods.length === count && pods;
    }, `${count} Pods`);

  describe('a saved plan', () => {
    async function save(args) {
      const path = join(scratchDirectory('plan'), 'plan.json');
      await cluster.run(`${args} --dry-run --save-plan ${path}`, { exit: 0 });
      return path;
    }

    async function expectRefused(path, objects, message) {
      const before = await Promise.all(objects.map(api.get));
      expect((await cluster.run(`--plan ${path} --yes`, { exit: 3 })).stderr).to.match(message);
      expect(await Promise.all(objects.map(api.get))).to.deep.equal(before);
    }

    it('has no Secret data, keeps what it kept, and covers a Pod that was replaced', async () => {
      const { namespace, root, secret, args } = await tree();
      const deployment = await api.create(Deployment('proxy', { controller: root, spec: { replicas: 2 } }));
      const [pod] = await podsIn(namespace, 2);
      const path = await save(`${args} --keep secrets`);
      const text = await readFile(path, 'utf8');
      expect(text).not.to.include(DATA.password);
      expect(expectValid('saved-plan', JSON.parse(text)).objects).to.have.length(6);

      await api.delete(pod);
      await api.untilGone(pod);
      const pods = await podsIn(namespace, 2);
      await cluster.run(`--plan ${path} --yes`, { exit: 0 });
      expect(await api.remaining([root, deployment, secret, ...pods])).to.deep.equal(['Secret/login']);
    });

    it('is refused for a new dependent, and for an object that it kept', async () => {
      const { namespace, root, args } = await tree();
      const other = await api.create(Database('billing', { namespace }));
      const shared = await api.create(ConfigMap('shared', { owners: [root, other] }));
      const path = await save(args);
      const late = await api.create(ServiceAccount('late', { controller: root }));
      await api.update(shared, ({ metadata }) => metadata.ownerReferences.pop());
      await expectRefused(
        path,
        [root, shared, late],
        /^(?=[^]*shared .* keeps it)(?=[^]*late .* not in the saved plan)/,
      );
    });

    it('is refused for data that it did not show as lost, whatever --allow says', async () => {
      const { root, args } = await tree();
      const volume = await api.create(PersistentVolume('retained', { spec: { storageClassName: 'own' } }));
      const claim = await api.create(
        PersistentVolumeClaim('data', { controller: root, spec: { storageClassName: 'own' } }),
      );
      await api.until(claim, ({ status }) => status.phase === 'Bound');
      const path = await save(args);
      await api.patch(volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
      await expectRefused(`${path} --allow data-loss`, [root, claim], /data .* would lose data/);

      await cluster.run(`--plan ${await save(args)} --yes --allow data-loss`, { exit: 0 });
      expect(await api.remaining([root, claim])).to.deep.equal([]);
    });

    it('is refused for a root that was replaced', async () => {
      const { namespace, root, args } = await tree();
      const path = await save(args);
      await api.delete(root);
      await expectRefused(path, [await api.create(Database('orders', { namespace }))], /Database\/orders/);
    });

    it('is refused on another cluster at the same address', async () => {
      const { root, args } = await tree();
      const path = await save(args);
      const saved = JSON.parse(await readFile(path, 'utf8'));
      expect(saved.clusterUid).to.equal((await api.get(Namespace('kube-system'))).metadata.uid);
      await writeFile(path, JSON.stringify({ ...saved, clusterUid: root.metadata.uid }));
      await expectRefused(path, [root], /another cluster/);
    });

    it('carries on after a stop', async () => {
      const { root, secret, args } = await tree([STUCK]);
      const path = await save(args);
      const first = cluster.start(`--plan ${path} --yes`, { exit: 143 });
      const { stdout } = await first.stopWhen(async () => isMarked(await api.get(secret)));
      expect(stdout).to.include(path);
      await cluster.finalizer(Secret, STUCK, { needs: [root] });
      await cluster.run(`--plan ${path} --yes`, { exit: 0 });
      expect(await api.remaining([root, secret])).to.deep.equal([]);
    });
  });

  describe('a backup', () => {
    it('restores a Namespace with kubectl create, and the cluster leaves it in place', async () => {
      const { namespace, root, secret } = await tree();
      const data = { on: 'yes', octal: '0123', lines: 'a\n  b\n\n', '1e3': HOSTILE + '\x85\u2028' };
      const reserved = { spec: { claimRef: { namespace, name: 'data' } } };
      const volume = await api.create(PersistentVolume('disk', reserved));
      const [settings, service, , claim, ...rest] = await api.createAll([
        ConfigMap('settings', { controller: root, data }),
        Service('proxy', { controller: root }),
        Service('headless', { namespace, spec: { clusterIP: 'None' } }),
        PersistentVolumeClaim('data', { controller: root }),
        ServiceAccount('runner', { namespace }),
        Pod('alone', { namespace, spec: { serviceAccountName: 'runner' } }),
        Deployment('proxy', { controller: root, spec: { replicas: 2 } }),
        Job('migrate', { controller: root }),
      ]);
      await podsIn(namespace, 4);
      await api.until(claim, ({ status }) => status.phase === 'Bound');

      const directory = join(scratchDirectory('backup'), 'new');
      const { stderr } = await cluster.run(
        `namespace ${namespace} --yes --allow data-loss --backup ${directory}`,
        { exit: 0 },
      );
      expect(stderr).to.include('volumes, and cloud resources, are not in the backup');
      expect(await api.exists(Namespace(namespace))).to.equal(false);
      for (const name of await readdir(directory, { recursive: true })) {
        expect((await stat(join(directory, name))).mode & 0o777, name).to.equal(
          name === 'remade' ? 0o700 : 0o600,
        );
      }

      await api.delete(volume);
      await api.create(PersistentVolume('another-disk', reserved));
      await api.create(
        Service('squatter', { namespace: 'default', spec: { clusterIP: service.spec.clusterIP } }),
      );
      await cluster.kubectl(['create', '-f', directory], { exit: 0 });

      await podsIn(namespace, 4);
      await api.until(
        claim,
        ({ status, spec }) => status.phase === 'Bound' && spec.volumeName === 'another-disk',
      );
      for (const object of [root, secret, settings, service, ...rest]) {
        expect((await api.get(object)).metadata).not.to.have.property('ownerReferences');
      }
      expect((await api.get(secret)).data).to.deep.equal(DATA);
      expect((await api.get(settings)).data).to.deep.equal(data);
      expect((await api.get(Service('headless', { namespace }))).spec.clusterIP).to.equal('None');
    });

    it('restores a CRD with its instances', async () => {
      const Widget = customType('toys.example.com', 'Widget');
      await api.create(Widget.crd);
      const widget = await api.create(Widget('one', { spec: { size: 3 } }));
      const directory = scratchDirectory('backup');
      await cluster.run(`crd widgets.toys.example.com --yes --allow=in-use --backup ${directory}`, {
        exit: 0,
      });

      await cluster.kubectl(['create', '-f', directory]);
      await api.until(Widget.crd, ({ status }) =>
        status.conditions?.some((c) => c.type === 'Established' && c.status === 'True'),
      );
      await cluster.kubectl(['create', '-f', directory]);
      expect((await api.get(widget)).spec).to.deep.equal({ size: 3 });
    });

    it('leaves the first backup alone when a run carries on, and saves no hold', async () => {
      const { root, secret, args } = await tree([STUCK]);
      const directory = scratchDirectory('backup');
      const contents = async (folder) => {
        const names = (await readdir(folder)).filter((name) => name.endsWith('.yaml'));
        return Promise.all(names.map(async (name) => parse(await readFile(join(folder, name), 'utf8'))));
      };
      await cluster
        .start(`${args} --yes --backup ${directory}`, { exit: 143 })
        .stopWhen(async () => isMarked(await api.get(secret)));
      const first = await contents(directory);
      expect(finalizersOf(await api.get(root))).to.include(HOLD);

      const again = cluster.start(`${args} --yes --backup ${directory}`, { exit: 0 });
      await again.untilOutput('Backed up');
      await api.removeFinalizer(secret, STUCK);
      const [, second] = /--restore=(\S+)/.exec((await again.done).stdout);
      expect(second).not.to.equal(directory);
      expect(first).to.have.length(2);
      expect(await contents(directory)).to.deep.equal(first);
      expect(await contents(second)).to.deep.equal(first);
    });

    it('deletes nothing if it cannot be written', async () => {
      const { root, secret, args } = await tree();
      const file = join(scratchDirectory('backup'), 'file');
      await writeFile(file, '');
      expect((await cluster.run(`${args} --yes --backup ${file}`, { exit: 1 })).stderr).to.include(
        'Nothing was deleted',
      );
      expect(await Promise.all([root, secret].map(api.get))).to.deep.equal([root, secret]);
    });
  });
});
