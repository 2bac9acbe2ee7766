import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { copyCheckout, ROOT, runIn } from '../support/checkout.js';
import { ConfigMap, runProgram, scratchDirectory, Secret, useCluster } from '../support/index.js';
import { findTool } from '../support/tools.js';

const FINALIZER = 'example.com/needs-parent';
const pjson = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

describe('an installed plugin', () => {
  const cluster = useCluster();
  const { api } = cluster;

  /** Runs kubectl with nothing on its PATH but these directories. */
  const kubectl = (args, ...path) => cluster.kubectl(args, { env: { PATH: path.join(delimiter) }, exit: 0 });

  async function tearsDownATree(...path) {
    const namespace = await cluster.namespace();
    const parent = await api.create(ConfigMap('parent', { namespace }));
    const child = await api.create(Secret('child', { controller: parent, finalizers: [FINALIZER] }));
    await cluster.finalizer(Secret, FINALIZER, { namespace, needs: [parent] });
    const order = await cluster.record([ConfigMap, Secret], { namespace });
    const rules = join(scratchDirectory(), 'rules.yaml');
    writeFileSync(rules, 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: mine\n');

    await kubectl(`safe-delete configmap parent -n ${namespace} --rules ${rules} --yes`, ...path);

    await order.sync();
    order.assertOrder([child, 'gone'], [parent, 'gone']);
  }

  describe('from krew', () => {
    const url = 'https://example.com/v1/';
    let checkout, manifest, archive;

    before(async () => {
      checkout = copyCheckout({ tools: true });
      await runIn(checkout, 'npm', 'run', 'package', '--', `--url=${url}`, '--allow-unsupported-node');
      manifest = join(checkout, 'krew-manifest.yaml');
      archive = join(checkout, 'release', readdirSync(join(checkout, 'release'))[0]);
    });

    it('is described by a manifest with its address and its checksum', () => {
      const { version, platforms } = parse(readFileSync(manifest, 'utf8')).spec;
      expect(version).to.equal(`v${pjson.version}`);
      expect(platforms.map(({ uri, sha256 }) => [uri, sha256])).to.deep.equal([
        [url + archive.split('/').at(-1), createHash('sha256').update(readFileSync(archive)).digest('hex')],
      ]);
    });

    it('tears down a tree and completes with no node on PATH, and has its packs and licences', async () => {
      const krew = scratchDirectory('krew root');
      await runProgram(['install', `--manifest=${manifest}`, `--archive=${archive}`], {
        command: [await findTool('kubectl-krew')],
        env: { KREW_ROOT: krew, KREW_NO_UPGRADE_CHECK: '1' },
        exit: 0,
      });
      const bin = join(krew, 'bin');
      await tearsDownATree(bin);

      const store = join(krew, 'store/safe-delete', `v${pjson.version}`);
      for (const folder of ['plugins', 'deploy'])
        expect(readdirSync(join(store, folder))).to.deep.equal(readdirSync(join(ROOT, folder)));
      expect(readFileSync(join(store, 'LICENSE'), 'utf8')).to.include('Apache License');
      expect(readFileSync(join(store, 'runtime/LICENSE'), 'utf8')).to.include('Node.js');
      expect(readFileSync(join(store, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8'))
        .to.match(/^@oclif\/core /m)
        .and.match(/^js-yaml /m);

      const [, recipe] = /```sh\n(cat > [^`]*kubectl_complete[^`]*)```/.exec(
        readFileSync(join(ROOT, 'docs/install.md'), 'utf8'),
      );
      await runProgram(['-c', recipe], { command: ['sh'], env: { KREW_ROOT: krew }, exit: 0 });
      symlinkSync(cluster.binaries.kubectl, join(bin, 'kubectl'));
      expect((await kubectl('__complete safe-delete namespace kube-s', bin)).stdout).to.equal(
        'kube-system\n:4\n',
      );
    });
  });

  describe('from npm', () => {
    const node = dirname(process.execPath);
    const sources = {};

    before(async () => {
      const packed = copyCheckout({ tools: true });
      const [{ filename, files }] = JSON.parse(await runIn(packed, 'npm', 'pack', '--json'));
      sources.files = files.map(({ path }) => path);
      sources['npm pack'] = join(packed, filename);
      rmSync(join(packed, 'dist'), { recursive: true });

      const clone = copyCheckout({ tools: false });
      const identity = [
        '-c',
        'user.name=Test',
        '-c',
        'user.email=test@example.com',
        '-c',
        'commit.gpgsign=false',
      ];
      await runIn(clone, 'git', 'init', '--quiet');
      await runIn(clone, 'git', 'add', '--all');
      await runIn(clone, 'git', ...identity, 'commit', '--quiet', '--no-verify', '--message=Everything');
      sources['a git URL'] = `git+file://${clone}`;
    });

    async function installLocally(source) {
      const project = scratchDirectory('project');
      writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
      await runIn(project, 'npm', 'install', '--prefer-offline', source);
      return project;
    }

    it('tears down a tree when installed locally from npm pack', async () => {
      await tearsDownATree(join(await installLocally(sources['npm pack']), 'node_modules/.bin'), node);
    });

    // An install from git builds the package, which takes a minute. The global one is the harder case.
    for (const source of ['npm pack', 'a git URL']) {
      it(`tears down a tree and completes when installed globally from ${source}`, async () => {
        const prefix = scratchDirectory('prefix');
        await runIn(
          prefix,
          'npm',
          'install',
          '--global',
          '--prefer-offline',
          `--prefix=${prefix}`,
          sources[source],
        );
        const path = [join(prefix, 'bin'), node];
        await tearsDownATree(...path);
        expect((await kubectl('__complete safe-delete -o merm', ...path)).stdout).to.equal('mermaid\n:4\n');
      });
    }

    it('holds only what it needs', () => {
      const tops = new Set(sources.files.map((path) => path.split('/')[0]));
      tops.delete('README.md');
      expect([...tops]).to.have.members([
        'LICENSE',
        'bin',
        'deploy',
        'dist',
        'docs',
        'package.json',
        'plugins',
        'schemas',
      ]);
    });

    it('is a library to a TypeScript project, which brings its own KubeConfig', async () => {
      const project = await installLocally(sources['npm pack']);
      for (const scope of ['@kubernetes', '@types'])
        symlinkSync(join(ROOT, 'node_modules', scope), join(project, 'node_modules', scope));
      const namespace = await cluster.namespace();
      const parent = await api.create(ConfigMap('parent', { namespace }));
      const child = await api.create(Secret('child', { controller: parent }));
      writeFileSync(
        join(project, 'tool.ts'),
        `import { KubeConfig } from '@kubernetes/client-node';
        import { explain, plan, restore, SafeDeleteError, teardown } from 'kubectl-safe-delete';
        const kubeConfig = new KubeConfig();
        kubeConfig.loadFromFile(${JSON.stringify(cluster.kubeconfig)});
        const roots = [{ type: 'configmap', name: 'parent', namespace: '${namespace}' }];
        const result = await teardown(await plan({ kubeConfig, roots }), { allow: ['in-use'], backup: 'saved' });
        const foreseen = await restore({ kubeConfig, backup: 'saved', dryRun: true });
        const code = await explain({ kubeConfig, roots }).catch((error) => error instanceof SafeDeleteError && error.code);
        console.log(result.ending, result.objects[0].outcome, foreseen.objects.length, code);
        // @ts-expect-error
        void (result.ending === 'done');
        // @ts-expect-error
        void foreseen.ending;`,
      );
      const tsc = [
        join(ROOT, 'node_modules/typescript/bin/tsc'),
        '--strict',
        '--skipLibCheck',
        '--module',
        'nodenext',
      ];
      expect(await runIn(project, process.execPath, ...tsc, 'tool.ts')).to.equal('');
      expect((await runIn(project, process.execPath, 'tool.js')).trim()).to.equal(
        'verified gone 2 not-found',
      );
      expect(await api.remaining([parent, child])).to.deep.equal([]);
    });

    it('gives plugin authors types that accept a pack and reject a mistake', async () => {
      const project = await installLocally(sources['npm pack']);
      writeFileSync(
        join(project, 'plugin.ts'),
        `import type { Rule, RulePack, RulesHook } from 'kubectl-safe-delete';
        const pack: RulePack = { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'mine' };
        export const hook: RulesHook = async () => [pack];
        // @ts-expect-error
        export const wrong: RulePack = { ...pack, rulez: [] };
        const head = { name: 'mine', because: 'it is mine', for: { kind: 'Secret' } };
        export const oneVerb: Rule = { ...head, keep: true };
        // @ts-expect-error
        export const noVerb: Rule = head;
        // @ts-expect-error
        export const twoVerbs: Rule = { ...head, keep: true, block: {} };`,
      );
      const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
      expect(
        await runIn(
          project,
          process.execPath,
          tsc,
          '--strict',
          '--noEmit',
          '--module',
          'nodenext',
          'plugin.ts',
        ),
      ).to.equal('');
      await runIn(
        project,
        process.execPath,
        '--input-type=module',
        '-e',
        "await import('kubectl-safe-delete')",
      );
    });
  });
});
