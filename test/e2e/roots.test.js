import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import {
  ClusterRole,
  customType,
  CustomResourceDefinition,
  Deployment,
  isMarked,
  KEYS,
  Namespace,
  Pod,
  PROGRAM,
  scratchDirectory,
  Secret,
  Service,
  ServiceAccount,
  useCluster,
} from '../support/index.js';

const Widget = customType('shop.example.com', 'Widget', {
  shortNames: ['wd'],
  categories: ['toys'],
  versions: ['v1', 'v1beta1'],
});
const AppCluster = customType('apps.example.com', 'Cluster');
const DataCluster = customType('data.example.com', 'Cluster');
const PoolClaim = customType('storage.example.com', 'StoragePoolClaim', {
  namespaced: false,
  shortNames: ['spc'],
});
const Pool = customType('storage.example.com', 'Pool', { namespaced: false });

const yaml = (...objects) => objects.map((object) => stringify(object)).join('---\n');
const lines = (text) => text.split('\n').filter(Boolean);

function directoryWith(files) {
  const directory = scratchDirectory();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

describe('choosing roots', () => {
  const cluster = useCluster({ crds: [Widget, AppCluster, DataCluster, PoolClaim, Pool] });
  const { api } = cluster;
  const home = scratchDirectory('home');

  /** Both programs list what they would delete. The objects here own nothing, so the lists must be equal. */
  async function agreesWithKubectl(args, count, options) {
    const [ours, theirs] = await Promise.all([
      cluster.run(`${args} --dry-run -o name`, { ...options, exit: 0 }),
      cluster.kubectl(`delete ${args} --dry-run=server -o name`, { ...options, home, exit: 0 }),
    ]);
    expect(lines(ours.stdout), args)
      .to.have.members([...new Set(theirs.stdout.match(/^\S+\/.*$/gm))])
      .and.length(count);
  }

  describe('beside kubectl', () => {
    const labels = { tier: 'web' };

    before(async () => {
      const [namespace, other] = [await cluster.namespace('shop'), await cluster.namespace('other')];
      await api.createAll([
        Widget('a', { namespace, labels }),
        Widget('b', { namespace }),
        Widget('c', { namespace: other, labels }),
        Secret('a', { namespace, labels }),
        Service('s', { namespace, labels, spec: { selector: undefined } }),
        ClusterRole('system:reader.v1'),
      ]);
    });

    const commands = {
      'widgets a b -n shop': 2,
      'WIDGET a -nshop': 1,
      'wd/a Secret/a widgets.shop.example.com/b wd/a --namespace=shop': 3,
      'widget.v1beta1.shop.example.com/a wd.shop/b secrets.v1./a -n shop': 3,
      'widget,secret a -n shop': 2,
      'clusterrole system:reader.v1': 1,
      'widgets,secrets -l tier=web -n shop': 2,
      'widgets -l !tier -n shop': 1,
      'widgets --field-selector metadata.name=c -A': 1,
      'toys --all -n shop': 2,
      'all -l tier=web -n shop': 1,
      'widgets -Al tier=web': 2,
      'widget a absent -n shop --ignore-not-found': 1,
      'widgets -l tier=none -n shop': 0,
    };
    for (const [args, count] of Object.entries(commands))
      it(`chooses the same for: ${args}`, () => agreesWithKubectl(args, count));

    it('reads the same files of a directory, with and without -R', async () => {
      const directory = directoryWith({
        'a.yml': `---\n# nothing\n---\n${yaml(Widget('a'))}---\n`.replaceAll('\n', '\r\n'),
        'list.json': `\uFEFF${JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [Secret('a')] })}`,
        'NOTES.txt': 'Not: [a manifest',
        'deeper/b.yaml': Buffer.from(`\uFEFF${yaml(Widget('b', { namespace: 'shop' }))}`, 'utf16le'),
      });
      await agreesWithKubectl(`-f ${directory} -n shop`, 2);
      await agreesWithKubectl(`-Rf ${directory} -n shop`, 3);
    });

    it('reads anchors, repeated keys and unindented lines as kubectl does', async () => {
      const input =
        'apiVersion: v1\nkind: Secret\nx: &base {name: a, namespace: other}\nmetadata:\n  <<: *base\n  namespace: shop\n  labels: {a: b, a: c}\n  finalizers: [\n  "x/y"\n  ]\n  annotations:\n    note: "two\nlines"\n';
      await agreesWithKubectl('-f -', 1, { input });
    });

    it('refuses a manifest of another namespace than -n, as kubectl does', async () => {
      const input = yaml(Widget('c', { namespace: 'other' }));
      await cluster.kubectl('delete -f - -n shop --dry-run=server', { input, home, exit: 1 });
      const { stderr } = await cluster.run('-f - -n shop --yes', { input, exit: 1 });
      expect(stderr).to.include('stdin:1:1').and.include('namespace other');
      expect(await api.exists(Widget('c', { namespace: 'other' }))).to.equal(true);
    });

    describe('completion', () => {
      const env = () => ({ PATH: [dirname(PROGRAM), dirname(process.execPath)].join(':') });
      const complete = async (words) =>
        lines(
          (await cluster.kubectl(['__complete', 'safe-delete', ...words.split(' ')], { env: env(), exit: 0 }))
            .stdout,
        ).map((line) => line.split('\t')[0]);

      const answers = {
        widg: ['widgets.shop.example.com', ':4'],
        '-n shop wd a ': ['b', ':4'],
        '--namespace=other widget/': ['widget/c', ':4'],
        'wd -n sho': ['shop', ':4'],
        '--strip': ['--strip-finalizer', '--strip-after', ':4'],
        '--allow=protected,d': ['protected,data-loss', 'protected,disruption', ':4'],
        '-f ': [':0'],
        'nonsense ': [':4'],
      };
      for (const [words, answer] of Object.entries(answers)) {
        it(`completes "${words}"`, async () => expect(await complete(words)).to.deep.equal(answer));
      }

      it('completes contexts', async () => {
        const contexts = lines((await cluster.kubectl('config get-contexts -o name', { exit: 0 })).stdout);
        expect(await complete('--context ')).to.have.members([...contexts, ':4']);
      });
    });
  });

  it('deletes what a selector matches, and nothing else', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll([
      Widget('x', { namespace, labels: { go: 'yes' } }),
      Widget('y', { namespace }),
    ]);
    await cluster.run(['widgets', '-l', '', '-n', namespace, '--yes'], { exit: 2 });
    await cluster.run(`widgets -l go=yes -n ${namespace} --yes`, { exit: 0 });
    expect(await api.remaining(objects)).to.deep.equal(['Widget/y']);
  });

  it('finds a cluster-scoped object despite a namespace, by -n or in a manifest', async () => {
    const input = yaml({ ...PoolClaim('disk-pool'), metadata: { name: 'disk-pool', namespace: 'openebs' } });
    for (const args of ['spc disk-pool -n openebs', '-f -']) {
      const claim = await api.create(PoolClaim('disk-pool'));
      const pool = await api.create(Pool('disk-pool-1', { controller: claim }));
      const { stderr } = await cluster.run(`${args} --yes`, { input, exit: 0 });
      expect(stderr).to.include('cluster-scoped');
      expect(await api.remaining([claim, pool])).to.deep.equal([]);
    }
  });

  it('deletes nothing when one name is missing, and gives near matches and other namespaces', async () => {
    const [namespace, other] = [await cluster.namespace(), await cluster.namespace()];
    const objects = await api.createAll([
      Widget('orders', { namespace }),
      Widget('ordres', { namespace: other }),
    ]);
    const { stderr } = await cluster.run(`widget orders ordres -n ${namespace} --yes`, { exit: 1 });
    expect(stderr)
      .to.include('Widget/ordres was not found')
      .and.include('Did you mean orders?')
      .and.include(`namespace ${other}`);
    expect(await api.remaining(objects)).to.have.length(2);
  });

  it('refuses a name that two groups have, and uses the one group that has it', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll([
      AppCluster('both', { namespace }),
      DataCluster('both', { namespace }),
      DataCluster('one', { namespace }),
    ]);
    for (const roots of ['both', '--all']) {
      const { stderr } = await cluster.run(`cluster ${roots} -n ${namespace} --yes`, { exit: 1 });
      expect(stderr).to.include('clusters.apps.example.com').and.include('clusters.data.example.com');
    }
    expect(await api.remaining(objects)).to.have.length(3);

    const { stderr } = await cluster.run(`cluster one -n ${namespace} --yes`, { exit: 0 });
    expect(stderr).to.include('Using clusters.data.example.com');
    await cluster.run(`clusters.apps.example.com both -n ${namespace} --yes`, { exit: 0 });
    expect(await Promise.all(objects.map(api.exists))).to.deep.equal([false, true, false]);
  });

  it('deletes nothing when a later document is malformed', async () => {
    const secret = await api.create(Secret('first', { namespace: await cluster.namespace() }));
    const directory = directoryWith({
      'a.yaml': yaml(secret),
      'b.yaml': 'kind: Secret\ndata:\n\tkey: hunter2\n',
    });
    const { output } = await cluster.run(`-f ${directory} --yes`, { exit: 1 });
    expect(output).to.include('b.yaml:3:1').and.not.include('hunter2');
    expect(await api.exists(secret)).to.equal(true);
  });

  it('gives Pods the grace period that was asked for, and never none', async () => {
    const namespace = await cluster.namespace();
    for (const [asked, given] of [
      [7, 7],
      [0, 1],
    ]) {
      const pod = await api.create(Pod(`grace-${asked}`, { namespace, spec: { nodeName: 'absent' } }));
      const run = cluster.start(`pod grace-${asked} -n ${namespace} --grace-period ${asked} --yes`, {
        exit: 0,
      });
      expect((await api.until(pod, isMarked)).metadata.deletionGracePeriodSeconds).to.equal(given);
      await api.delete(pod, { gracePeriodSeconds: 0 });
      await run.done;
    }
  });

  it('takes an empty stdin for a failure', async () => {
    expect((await cluster.run('-f - --yes --ignore-not-found', { exit: 1 })).stderr).to.include(
      'no manifests in stdin',
    );
  });

  it('deletes many objects by an API version that is no longer served', async () => {
    const namespace = await cluster.namespace();
    const widgets = await api.createAll(Array.from({ length: 21 }, (_, n) => Widget(`w${n}`, { namespace })));
    const input = yaml(
      ...widgets.slice(1).map((widget) => ({ ...widget, apiVersion: 'shop.example.com/v1alpha1' })),
    );
    await cluster.run('-f - --yes', { input, exit: 0 });
    expect(await api.remaining(widgets)).to.deep.equal(['Widget/w0']);
  });

  it('carries on with the same manifests after a run that stopped', async () => {
    const namespace = await cluster.namespace();
    const manifests = [
      Widget('quick', { namespace, finalizers: ['example.com/quick'] }),
      Widget('slow', { namespace, finalizers: ['example.com/slow'] }),
    ];
    const [quick, slow] = await api.createAll(manifests);
    await cluster.finalizer(Widget, 'example.com/quick');
    const first = cluster.start('-f - --yes', { input: yaml(...manifests) });
    await first.until(async () => !(await api.exists(quick)));
    first.kill('SIGKILL');
    await first.done;

    const second = cluster.start('-f - --yes', { input: yaml(...manifests), exit: 0 });
    await second.untilOutput('Widget/slow');
    await api.removeFinalizer(slow, 'example.com/slow');
    await second.done;
    expect(await api.exists(slow)).to.equal(false);
  });

  it('asks at the terminal while the manifests come from a pipe', async () => {
    const secret = await api.create(Secret('piped', { namespace: await cluster.namespace() }));
    const cwd = directoryWith({ 'secret.yaml': yaml(secret) });
    const terminal = cluster.terminal(['-c', 'cat secret.yaml | kubectl-safe_delete -f -'], {
      command: ['/bin/sh'],
      cwd,
    });
    await terminal.untilOutput(/y\/N/i);
    expect(await api.exists(secret)).to.equal(true);
    terminal.type(`y${KEYS.enter}`);
    expect((await terminal.done).code).to.equal(0);
    expect(await api.exists(secret)).to.equal(false);
  });

  for (const where of ['its own', 'another']) {
    it(`takes a chart's resources in ${where} namespace first, then its operator, and its CRD and Namespace last`, async () => {
      const suffix = where.replace(' ', '-');
      const Cache = customType(`${suffix}.example.com`, 'Cache');
      const namespace = await cluster.namespace(`chart-${suffix}`);
      await cluster.install([Cache]);
      const [space, crd] = [await api.get(Namespace(namespace)), await api.get(Cache.crd)];
      const finalizers = ['example.com/flush'];
      const chart = [
        ServiceAccount('operator', { namespace }),
        Secret('credentials', { namespace }),
        ClusterRole(`operator-${suffix}`),
        Deployment('operator', { namespace }),
        Cache('sessions', {
          namespace: where === 'another' ? await cluster.namespace() : namespace,
          finalizers,
        }),
      ];
      const [account, credentials, role, operator, cache] = await api.createAll(chart);
      await cluster.finalizer(Cache, finalizers[0], { needsUnmarked: [operator] });
      const order = await cluster.record([
        Namespace,
        CustomResourceDefinition,
        ServiceAccount,
        Secret,
        ClusterRole,
        Deployment,
      ]);
      const caches = await cluster.record([Cache]);
      const input = yaml(Namespace(namespace), Cache.crd, ...chart);

      await cluster.run('-f - --yes --timeout=90s', { input, exit: 0 });

      await order.sync();
      expect(caches.at(cache, 'gone')).to.be.below(order.at(operator, 'marked'));
      order.assertOrder([operator, 'gone'], [[account, credentials, role], 'marked']);
      order.assertOrder([[operator, account, credentials, role], 'gone'], [[crd, space], 'marked']);
      expect(await api.remaining([crd, space])).to.deep.equal([]);

      if (where === 'another') return;
      expect((await cluster.run('-f - --yes', { input, exit: 1 })).stderr).to.include(
        '7 roots were not found',
      );
      const { stderr } = await cluster.run('-f - --yes --ignore-not-found', { input, exit: 0 });
      expect(stderr).to.include('no type Cache');
    });
  }
});
