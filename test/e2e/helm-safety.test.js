import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { ROOT } from '../support/checkout.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as faults from '../support/faults.js';
import { findHelms, hook, hookJob, phaseOf, writeChart } from '../support/helm.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  concurrently,
  ConfigMap,
  customType,
  RoleBinding,
  grant,
  Job,
  KEYS,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  scratchDirectory,
  Secret,
  ServiceAccount,
  useCluster,
  waitFor,
} from '../support/index.js';
import { DEADLINE } from '../support/outcomes.js';
import { expectValid } from '../support/schemas.js';

const HelmRelease = customType('helm.toolkit.fluxcd.io', 'HelmRelease', { versions: ['v2'] });
const KEPT_BY_HELM = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const LIBRARY = pathToFileURL(join(ROOT, 'dist/index.js'));
const CLIENT_NODE = pathToFileURL(join(ROOT, 'node_modules/@kubernetes/client-node/dist/config.js'));

describe('--helm, where a mistake would cost', () => {
  const cluster = useCluster({ crds: [HelmRelease] });
  const { api } = cluster;
  let helm;

  before(async () => {
    helm = await findHelms(cluster);
    await cluster.kubelet({ phaseOf });
  });

  /** Gives the namespace, which is a new one unless it is given. */
  async function install(templates, { name = 'shop', major = 4, namespace, ...options } = {}) {
    namespace ??= await cluster.namespace();
    await helm[major](`install ${name} ${writeChart(templates)} -n ${namespace}`, options);
    return namespace;
  }

  const command = (namespace, flags = '') => `--helm shop -n ${namespace} ${DEADLINE} ${flags}`;
  const recordIn = (namespace, name = 'shop') => Secret(`sh.helm.release.v1.${name}.v1`, { namespace });
  const settingsIn = (namespace) => ConfigMap('settings', { namespace });

  const paste = (line, options) => cluster.run([line], { command: ['/bin/sh', '-c'], ...options });
  const printedAfter = (heading, { output }) => output.split(heading)[1].trim().split('\n')[0];

  /** Runs these statements in a process of their own, and gives what they return, or the error that they throw. */
  async function callLibrary(statements, options) {
    const program = `const { plan, teardown } = await import('${LIBRARY}');
      const call = async () => { ${statements} };
      console.log(JSON.stringify(await call().catch(({ code, message }) => ({ code, message }))));`;
    const node = [process.execPath, '--input-type=module', '-e', program];
    return (await cluster.run([], { command: node, exit: 0, ...options })).json;
  }

  async function setStatus(namespace, status) {
    const record = await api.get(recordIn(namespace));
    const release = JSON.parse(gunzipSync(Buffer.from(atob(record.data.release), 'base64')));
    release.info.status = status;
    const stringData = { release: gzipSync(JSON.stringify(release)).toString('base64') };
    await api.patch(record, { metadata: { labels: { status } }, stringData });
  }

  it('stops at a release that Helm may be working on, until that is allowed', async () => {
    const namespace = await install([ConfigMap('settings')]);
    await setStatus(namespace, 'pending-upgrade');

    const { stderr } = await cluster.run(command(namespace, '--yes'), { exit: 3 });
    expect(stderr).to.include('Release shop is pending-upgrade').and.include('--allow=in-use');
    expect(await api.exists(settingsIn(namespace))).to.equal(true);

    await cluster.run(command(namespace, '--yes --strict --allow=in-use'), { exit: 0 });
    expect(await api.remaining([settingsIn(namespace), recordIn(namespace)])).to.deep.equal([]);
  });

  it('stops at a flag that is given two values, and takes only one', async () => {
    const namespace = await install([ConfigMap('settings')]);
    const { stderr } = await cluster.run(command(namespace, '--yes --backup one --backup two'), { exit: 2 });
    expect(stderr).to.include('--backup was given twice');
    expect(await api.exists(settingsIn(namespace))).to.equal(true);
  });

  it('refuses a post-delete hook whose ServiceAccount goes before it', async () => {
    const sweep = hookJob('sweep', 'post-delete', { spec: { serviceAccountName: 'sweeper' } });
    const namespace = await install([ConfigMap('settings'), ServiceAccount('sweeper'), sweep]);
    const run = cluster.start(command(namespace, '--yes'), { exit: 3 });
    await run.untilOutput(/Refused|Running the/);
    expect(run.seen.output).to.include('Refused').and.include('--keep serviceaccount/sweeper');
    await run.done;
    expect(await api.exists(settingsIn(namespace))).to.equal(true);
    await cluster.run(command(namespace, '--yes --keep serviceaccount/sweeper'), { exit: 0 });
  });

  it('lets no hook replace a claim under --keep-data', async () => {
    const namespace = await install([PersistentVolumeClaim('data', hook('pre-install,pre-delete'))]);
    const claim = await api.get(PersistentVolumeClaim('data', { namespace }));
    const { stderr } = await cluster.run(command(namespace, '--yes --keep-data --allow=data-loss'), {
      exit: 3,
    });
    expect(stderr).to.include('whose data --keep-data cannot spare');
    expect(await api.exists(claim)).to.equal(true);
  });

  it("carries on once the records have gone with the release's own Namespace", async () => {
    const STUCK = 'example.com/stuck';
    await concurrently({ alone: [], 'with more': [ConfigMap('settings')] }, async (more) => {
      const namespace = await cluster.namespace();
      await helm[4](
        `install shop ${writeChart([Namespace(namespace), ...more])} -n ${namespace} --take-ownership`,
      );
      await api.addFinalizer(Namespace(namespace), STUCK);
      const args = command(namespace, '--yes --ignore-not-found');
      await cluster.start(args).stopWhen(async () => !(await api.exists(recordIn(namespace))), 'SIGKILL');

      const { json } = await cluster.run(`${args} --dry-run -o json`, { exit: 0 });
      expect(json.roots.map(({ kind, name }) => `${kind}/${name}`)).to.include(`Namespace/${namespace}`);
      const { managedFields } = (await api.get(Namespace(namespace))).metadata;
      const last = await cluster.run(`${args} --strip-finalizer ${STUCK} --strip-after 0s -o json`, {
        exit: 0,
      });
      expect(await api.exists(Namespace(namespace))).to.equal(false);
      expect(managedFields.map(({ manager }) => manager)).to.include(`safe-delete/${last.json.record.id}`);
    });
  });

  describe("with Helm's variables", () => {
    /** A release `shop` in each of two namespaces, and a kubeconfig with a context for each. `prod` is current. */
    async function twoPlaces(templates = [ConfigMap('settings')]) {
      const [prod, staging] = await Promise.all([install(templates), install(templates)]);
      const kubeconfig = cluster.writeKubeconfig({ context: 'prod', namespace: prod });
      const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
      const context = { ...config.contexts[0].context, namespace: staging };
      config.contexts.push({ name: 'staging', context });
      writeFileSync(kubeconfig, JSON.stringify(config));
      const installedIn = async () => {
        const found = await Promise.all([prod, staging].map((one) => api.exists(settingsIn(one))));
        return ['prod', 'staging'].filter((_, index) => found[index]);
      };
      return { prod, staging, kubeconfig, installedIn };
    }

    it('chooses the release that Helm 3 and 4 choose, and says why', async () => {
      const { prod, staging, kubeconfig, installedIn } = await twoPlaces();
      const choices = [
        [{ HELM_NAMESPACE: staging }, '', staging, ['HELM_NAMESPACE']],
        [{ HELM_KUBECONTEXT: 'staging', HELM_NAMESPACE: '' }, '', staging, ['HELM_KUBECONTEXT']],
        [
          { HELM_KUBECONTEXT: 'staging', HELM_NAMESPACE: prod },
          '',
          prod,
          ['HELM_NAMESPACE', 'HELM_KUBECONTEXT'],
        ],
        [{ HELM_NAMESPACE: staging }, '--context prod', staging, ['HELM_NAMESPACE']],
        [{ HELM_NAMESPACE: staging }, `-n ${prod}`, prod, []],
        [{ HELM_KUBECONTEXT: 'staging' }, '--context prod', prod, []],
      ];
      for (const [env, flags, namespace, variables] of choices) {
        const options = { env, kubeconfig, exit: 0 };
        const status = `status shop -o json ${flags.replace('--context', '--kube-context')}`;
        const [ours, ...theirs] = await Promise.all([
          cluster.run(`--helm shop --dry-run ${flags}`, options),
          ...[3, 4].map((major) => helm[major](status, options)),
        ]);
        expect(theirs.map(({ json }) => json.namespace)).to.deep.equal([namespace, namespace]);
        expect(ours.stdout).to.include(`namespace ${namespace}\n`);
        expect(ours.stdout.match(/HELM_\w+/g) ?? []).to.deep.equal(variables);
      }

      const options = { env: { HELM_NAMESPACE: staging }, kubeconfig, exit: 0 };
      const plain = await cluster.run('configmap settings --dry-run -o json', options);
      expect(plain.json.roots[0].namespace).to.equal(prod);
      expect(
        (
          await cluster.run(['__complete', '--helm', ''], {
            ...options,
            kubeconfig: cluster.kubeconfigOf('admin'),
          })
        ).stdout,
      ).to.equal('shop\n:4\n');
      const { stderr } = await cluster.run('--helm shop --yes', options);
      expect(stderr).to.include('Chosen by HELM_NAMESPACE in the environment.');
      expect(await installedIn()).to.deep.equal(['prod']);
    });

    it('reaches the server that Helm reaches, as the same user', async () => {
      const namespace = await install([ConfigMap('settings')]);
      const token = cluster.tokens.admin;
      const kubeconfig = cluster.writeKubeconfig({ user: 'limited' });
      const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
      delete config.clusters[0].cluster['certificate-authority'];
      writeFileSync(kubeconfig, JSON.stringify(config));
      await api.create(ClusterRoleBinding('ann', grant(ClusterRole('cluster-admin'), 'ann')));
      const user = { HELM_KUBETOKEN: token, HELM_KUBEASUSER: 'ann', HELM_KUBEASGROUPS: 'ops,dev,' };
      const trusts = {
        authority: [{ HELM_KUBECAFILE: cluster.caFile, HELM_KUBETLS_SERVER_NAME: 'localhost' }, 0],
        'wrong name': [{ HELM_KUBECAFILE: cluster.caFile, HELM_KUBETLS_SERVER_NAME: 'other.invalid' }, 1],
        unchecked: [{ HELM_KUBEINSECURE_SKIP_TLS_VERIFY: 'True' }, 0],
        'no boolean': [{ HELM_KUBEINSECURE_SKIP_TLS_VERIFY: 'yes' }, 1],
        overruled: [{ HELM_KUBEINSECURE_SKIP_TLS_VERIFY: '1' }, 1, 'insecure-skip-tls-verify=false'],
      };
      await concurrently(trusts, async ([trust, exit, flag]) => {
        async function sentBy(program, args) {
          const proxy = await startFaultProxy(cluster);
          const env = { ...user, ...trust, HELM_KUBEAPISERVER: proxy.server };
          const { output } = await program(args, { env, kubeconfig, exit });
          expect(output).to.not.include(token);
          const headers = proxy.matching({ resource: 'secrets' })[0]?.headers;
          return (
            headers && ['authorization', 'impersonate-user', 'impersonate-group'].map((key) => headers[key])
          );
        }
        const expected = exit === 0 ? [`Bearer ${token}`, 'ann', 'ops, dev'] : undefined;
        for (const major of [3, 4]) {
          const status = `status shop -n ${namespace} ${flag ? `--kube-${flag}` : ''}`;
          expect(await sentBy(helm[major], status)).to.deep.equal(expected);
        }
        const ours = command(namespace, `--dry-run ${flag ? `--${flag}` : ''}`);
        expect(await sentBy(cluster.run, ours)).to.deep.equal(expected);
      });
    });

    it('prints commands that reach the same place without the variables, and no token', async () => {
      const templates = [ConfigMap('settings'), hookJob('drain', 'pre-delete', { phase: 'Failed' })];
      const { staging, kubeconfig, installedIn } = await twoPlaces(templates);
      const proxy = await startFaultProxy(cluster);
      const token = cluster.tokens.admin;
      const env = { HELM_NAMESPACE: staging, HELM_KUBEAPISERVER: proxy.server, HELM_KUBETOKEN: token };
      const backup = scratchDirectory('backup');
      const run = await cluster.run(`--helm shop --yes --backup ${backup}`, { env, kubeconfig, exit: 4 });
      expect(run.output).to.not.include(token);
      expect(printedAfter('See:', run)).to.include(`-n ${staging}`).and.include(proxy.server);
      expect(run.output).to.match(new RegExp(`--restore=.* --server=${proxy.server}`));

      const shell = { kubeconfig, viaKubectl: true, exit: 0 };
      await paste(`${printedAfter('To carry on:', run)} --no-hooks`, shell);
      expect(proxy.matching({ verb: 'delete', resource: 'configmaps', dryRun: false })).to.have.length(1);
      expect(await installedIn()).to.deep.equal(['prod']);
    });

    it('keeps to the store that HELM_DRIVER names, and says which variable leads nowhere', async () => {
      const env = { HELM_DRIVER: 'configmap' };
      const namespace = await install([ConfigMap('settings')]);
      await install([hookJob('drain', 'pre-delete', { phase: 'Failed' })], { namespace, env });
      const failures = {
        'HELM_DRIVER is "sql"': { HELM_DRIVER: 'sql' },
        HELM_KUBECONTEXT: { HELM_KUBECONTEXT: 'absent' },
        HELM_NAMESPACE: { HELM_NAMESPACE: 'absent' },
        'HELM_NAMESPACE is not': { HELM_NAMESPACE: `../${namespace}` },
      };
      const kubeconfig = cluster.writeKubeconfig({ namespace });
      await concurrently(failures, async (variables, text) => {
        const { stderr, code } = await cluster.run('--helm shop --yes', { env: variables, kubeconfig });
        expect(code).to.be.oneOf([1, 2]);
        expect(stderr).to.include(text);
      });

      const run = await cluster.run(command(namespace, '--yes'), { env, exit: 4 });
      await paste(`${printedAfter('To carry on:', run)} --no-hooks`, { viaKubectl: true, exit: 0 });
      const stored = [ConfigMap('sh.helm.release.v1.shop.v1', { namespace }), recordIn(namespace)];
      expect(await Promise.all(stored.map(api.exists))).to.deep.equal([false, true]);
    });

    it('follows them in the library, as they were when the plan was made', async () => {
      const { staging, kubeconfig, installedIn } = await twoPlaces();
      const withConfig = `const kubeConfig = new (await import('${CLIENT_NODE}')).KubeConfig();
        kubeConfig.loadFromDefault();
        return (await plan({ helm: 'shop', kubeConfig })).helm;`;
      const [named, conflicting] = await Promise.all([
        callLibrary(withConfig, { kubeconfig, env: { HELM_NAMESPACE: staging, HELM_KUBECONTEXT: 'prod' } }),
        callLibrary(withConfig, { kubeconfig, env: { HELM_KUBECONTEXT: 'staging' } }),
      ]);
      expect(named.namespace).to.equal(staging);
      expect(conflicting).to.deep.equal({
        code: 'usage',
        message: 'HELM_KUBECONTEXT cannot be used with a kubeConfig',
      });

      const result = await callLibrary(
        `const planned = await plan({ helm: 'shop' });
        delete process.env.HELM_KUBECONTEXT;
        return teardown(planned);`,
        { kubeconfig, env: { HELM_KUBECONTEXT: 'staging' } },
      );
      expect(result).to.include({ ending: 'verified', context: 'staging' });
      expect(await installedIn()).to.deep.equal(['prod']);
    });
  });

  describe('with records outside the namespace of the release', () => {
    async function copyTo(namespace, object) {
      const { metadata, ...rest } = await api.get(object);
      const { name, labels, annotations } = metadata;
      return api.create({ ...rest, metadata: { name, namespace, labels, annotations } });
    }

    /** Stores the release as Flux does for a HelmRelease with a `targetNamespace`. */
    async function installApart(templates, options = {}) {
      const [target, storage] = await Promise.all([install(templates, options), cluster.namespace()]);
      const record = await copyTo(storage, recordIn(target, options.name));
      await api.delete(recordIn(target, options.name));
      return { target, storage, record };
    }

    it("deletes the objects and runs the hooks in the release's namespace", async () => {
      const templates = [ConfigMap('settings'), ConfigMap('notice', hook('pre-delete'))];
      await concurrently(helm, async (_, major) => {
        const { target, storage, record } = await installApart(templates, { major });
        const namesake = await api.create(settingsIn(storage));

        const { stderr } = await cluster.run(command(storage, '--yes'), { exit: 0 });

        expect(await api.remaining([settingsIn(target), record])).to.deep.equal([]);
        const notices = [target, storage].map((namespace) => api.exists(ConfigMap('notice', { namespace })));
        expect(await Promise.all(notices)).to.deep.equal([true, false]);
        expect(await api.exists(namesake)).to.equal(true);
        expect(stderr).to.include(`namespace ${target}\n`).and.include(`records are in namespace ${storage}`);
      });
    });

    it('gives one hazard that names the HelmRelease, where Flux would install the release again', async () => {
      async function managed(fields = {}) {
        const home = await cluster.namespace();
        const labels = { 'helm.toolkit.fluxcd.io/name': 'web', 'helm.toolkit.fluxcd.io/namespace': home };
        const { target, storage } = await installApart(
          ['settings', 'flags'].map((name) => ConfigMap(name, { labels })),
        );
        const spec = {
          releaseName: 'shop',
          targetNamespace: target,
          storageNamespace: storage,
          ...fields.spec,
        };
        const manager = await api.create(HelmRelease('web', { namespace: home, ...fields, spec }));
        const comesBack = async (options) => {
          const { json } = await cluster.run(command(storage, '--dry-run -o json'), { exit: 0, ...options });
          expect(json.warnings.filter((warning) => warning.includes('Flux'))).to.have.length.below(2);
          return json.hazards.filter(({ type }) => type === 'comes-back').map(({ message }) => message);
        };
        return { home, target, storage, manager, comesBack };
      }
      const expectNone = async ({ comesBack }) => expect(await comesBack()).to.deep.equal([]);
      await concurrently({
        async 'at work'() {
          const { home, target, storage, comesBack } = await managed();
          const [hazard, ...others] = await comesBack();
          expect(hazard).to.include(`HelmRelease/web in ${home} installs release shop again`);
          expect(others).to.deep.equal([]);
          await cluster.run(command(storage, '--yes'), { exit: 3 });
          expect(await api.exists(settingsIn(target))).to.equal(true);

          const terminal = cluster.terminal(command(storage), { exit: 0 });
          await terminal.untilOutput('Type "shop"');
          terminal.type(`shop${KEYS.enter}`);
          await terminal.done;
          expect(await api.exists(settingsIn(target))).to.equal(false);
        },
        async 'out of sight'() {
          const { home, target, storage, comesBack } = await managed();
          for (const namespace of [target, storage])
            await api.create(RoleBinding('admin', { namespace, ...grant(ClusterRole('admin'), 'limited') }));
          const hazards = await comesBack({ user: 'limited' });
          expect(hazards).to.have.length(1);
          expect(hazards[0]).to.include(`HelmRelease/web in ${home} may install release shop again`);
        },
        async 'under the name that Flux gives it'() {
          const [target, storage] = await Promise.all([cluster.namespace(), cluster.namespace()]);
          await install([], { name: `${target}-web`, namespace: storage });
          await api.create(HelmRelease('web', { namespace: storage, spec: { targetNamespace: target } }));
          const { stderr } = await cluster.run(`--helm ${target}-web -n ${storage} --yes`, { exit: 3 });
          expect(stderr).to.include('--allow=comes-back');
        },
        suspended: async () => expectNone(await managed({ spec: { suspend: true } })),
        'of another release': async () => expectNone(await managed({ spec: { releaseName: 'other' } })),
        async 'being deleted'() {
          const scene = await managed({ finalizers: ['finalizers.fluxcd.io'] });
          await api.delete(scene.manager);
          await expectNone(scene);
        },
      });
    });

    it('does not follow the records of a cloned namespace to the original', async () => {
      const copies = { 'the records': [recordIn], 'all, and the original has gone': [recordIn, settingsIn] };
      await concurrently(copies, async (copied) => {
        const [prod, clone] = await Promise.all([install([ConfigMap('settings')]), cluster.namespace()]);
        const made = await Promise.all(copied.map((objectIn) => copyTo(clone, objectIn(prod))));
        if (copied.includes(settingsIn)) await helm[4](`uninstall shop -n ${prod}`);
        else made.push(settingsIn(prod));

        const { stderr } = await cluster.run(command(clone, '--yes'), { exit: 1 });

        expect(stderr).to.include(`are a copy from namespace ${prod}`);
        expect(await api.remaining(made)).to.have.length(2);
      });
    });
  });

  describe('when things change under it', () => {
    const KEEP = { metadata: { annotations: { 'safe-delete.dev/keep': 'true' } } };
    const noticeIn = (namespace, options) => ConfigMap('notice', { namespace, ...options });
    const versionsOf = (objects) =>
      Promise.all(objects.map(async (object) => (await api.get(object)).metadata.resourceVersion));

    async function confirmAfter(change, args, options) {
      const terminal = cluster.terminal(args, { columns: 200, ...options });
      await terminal.untilOutput('Uninstall shop');
      await change();
      terminal.type(`y${KEYS.enter}`);
      return terminal.done;
    }

    async function endHook(namespace, name) {
      const list = () => api.list(Pod, { namespace, labelSelector: `app=${name}` });
      const pod = await waitFor(async () => (await list())[0], `the Pod of ${name}`);
      await api.patch(pod, { metadata: { annotations: { phase: 'Succeeded' } } });
    }

    it("spares an object with a hook's name that comes to be kept", async () => {
      const replacing = (events) => [ConfigMap('settings'), ConfigMap('notice', hook(events))];
      const slow = hookJob('drain', 'pre-delete', { phase: 'Running', weight: 5, policy: 'hook-succeeded' });
      async function keptDuringDrain(templates, objectIn, exit) {
        const namespace = await install([...templates, slow]);
        const run = cluster.start(command(namespace, '--yes'), { exit });
        await run.until(() => api.get(Job('drain', { namespace })));
        const kept = await api.patch(objectIn(namespace), KEEP);
        await endHook(namespace, 'drain');
        const { output } = await run.done;
        expect(await api.exists(kept)).to.equal(true);
        return output;
      }
      async function keptDuringPrompt(keep) {
        const namespace = await install(replacing('pre-install,pre-delete'));
        const untouched = [recordIn(namespace), settingsIn(namespace)];
        const before = await versionsOf(untouched);
        const notice = await api.get(noticeIn(namespace));
        const { output } = await confirmAfter(() => keep(notice), command(namespace), { exit: 3 });
        expect(await api.exists(notice)).to.equal(true);
        expect(await versionsOf(untouched)).to.deep.equal(before);
        return output;
      }
      await concurrently({
        async 'during the prompt'() {
          const output = await keptDuringPrompt((notice) => api.patch(notice, KEEP));
          expect(output).to.include('ConfigMap/notice would delete an object that is kept');
        },
        async 'through a dependent'() {
          const dependent = (notice) => api.create(Secret('key', { owners: [notice], ...KEEP.metadata }));
          expect(await keptDuringPrompt(dependent)).to.include('would delete Secret/key, which is kept');
        },
        async 'during an earlier hook'() {
          const output = await keptDuringDrain(replacing('pre-install,post-delete'), noticeIn, 4);
          expect(output).to.include('ConfigMap/notice would delete an object that is kept');
        },
        async 'after the hook has made it'() {
          const templates = [ConfigMap('notice', hook('pre-delete', { policy: 'hook-succeeded' }))];
          expect(await keptDuringDrain(templates, noticeIn, 0)).to.match(/What stays[^]*ConfigMap\/notice/);
        },
      });
    });

    it('saves whatever a hook replaces', async () => {
      const savedIn = (directory) => {
        const file = readdirSync(directory, { recursive: true }).find((name) =>
          name.endsWith('originals.jsonl'),
        );
        return readFileSync(join(directory, file), 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      };
      await concurrently({
        async 'in the copy, as it is after the prompt'() {
          const namespace = await install([ConfigMap('notice', hook('pre-install,pre-delete'))]);
          const edit = () => api.patch(noticeIn(namespace), { data: { edited: 'late' } });
          const home = scratchDirectory('home');
          await confirmAfter(edit, command(namespace), { home, exit: 0 });
          const saved = savedIn(home).findLast(({ metadata }) => metadata.name === 'notice');
          expect(saved?.data).to.deep.equal({ edited: 'late' });
        },
        async 'in a backup, if it appears during the run'() {
          const namespace = await install([
            hookJob('drain', 'pre-delete', { phase: 'Running' }),
            ConfigMap('notice', hook('post-delete', { policy: 'before-hook-creation,hook-succeeded' })),
          ]);
          const backup = scratchDirectory('backup');
          const run = cluster.start(command(namespace, `--yes --backup ${backup}`), { exit: 0 });
          await run.until(() => api.get(Job('drain', { namespace })));
          const late = await api.create(noticeIn(namespace, { data: { made: 'late' } }));
          await endHook(namespace, 'drain');
          await run.done;
          expect(await api.exists(late)).to.equal(false);
          await cluster.run(`--restore ${backup} --yes`, { exit: 0 });
          expect((await api.get(noticeIn(namespace))).data).to.deep.equal({ made: 'late' });
        },
        async 'and a restore runs no delete hook from that'() {
          const drain = (phase) =>
            hookJob('drain', 'pre-delete', { phase, policy: 'before-hook-creation,hook-succeeded' });
          const namespace = await install([drain('Succeeded')]);
          const unfinished = drain('Running');
          await api.create({ ...unfinished, metadata: { ...unfinished.metadata, namespace } });
          const backup = scratchDirectory('backup');
          await cluster.run(command(namespace, `--yes --backup ${backup}`), { exit: 0 });
          expect(savedIn(backup).map(({ kind }) => kind)).to.include('Job');
          await cluster.run(`--restore ${backup} --yes`, { exit: 0 });
          expect(await api.list(Job, { namespace })).to.deep.equal([]);
        },
      });
    });

    it('exits 3 only before the first write, also under --keep-data', async () => {
      async function withVolume(name) {
        const claim = PersistentVolumeClaim('data', { spec: { volumeName: name, storageClassName: name } });
        const volume = await api.create(
          PersistentVolume(name, {
            spec: { persistentVolumeReclaimPolicy: 'Delete', storageClassName: name },
          }),
        );
        const namespace = await install([claim]);
        await api.until(
          PersistentVolumeClaim('data', { namespace }),
          ({ status }) => status.phase === 'Bound',
        );
        const upgrade = () => helm[4](`upgrade shop ${writeChart([claim])} -n ${namespace}`);
        const policy = async () => (await api.get(volume)).spec.persistentVolumeReclaimPolicy;
        return { args: command(namespace, '--keep-data'), upgrade, policy };
      }
      await concurrently({
        async 'a revision during the prompt'() {
          const { args, upgrade, policy } = await withVolume('early');
          const { output } = await confirmAfter(upgrade, args, { exit: 3 });
          expect(output).to.include('revision 2 is deployed');
          expect(await policy()).to.equal('Delete');
        },
        async 'a revision during the first write'() {
          const { args, upgrade, policy } = await withVolume('late');
          const proxy = await startFaultProxy(cluster);
          proxy.inject(
            { verb: 'patch', resource: 'persistentvolumes', dryRun: false },
            faults.after(upgrade),
          );
          const { output } = await cluster.run(`${args} --yes`, { kubeconfig: proxy.kubeconfig, exit: 4 });
          expect(output).to.include('revision 2 is deployed');
          expect(await policy()).to.equal('Retain');
          expect(proxy.matching({ verb: 'delete', dryRun: false })).to.deep.equal([]);
        },
      });
    });

    it('runs a hook with a generated name once', async () => {
      async function withGenerated(phase, asText = stringify) {
        const volumes = [{ name: 'scripts', configMap: { name: 'scripts', defaultMode: 'MODE' } }];
        const { metadata, ...job } = hookJob('drain', 'pre-delete', { phase, spec: { volumes } });
        const generated = { ...job, metadata: { generateName: 'drain-', annotations: metadata.annotations } };
        const chart = writeChart([ConfigMap('settings')]);
        // To Helm and the server this is octal, and to a parser of YAML 1.2 it is not.
        writeFileSync(join(chart, 'templates/drain.yaml'), asText(generated).replace(/"?MODE"?/, '0755'));
        const namespace = await cluster.namespace();
        await helm[3](`install shop ${chart} -n ${namespace}`);
        return namespace;
      }
      async function expectOneJob(namespace) {
        const jobs = await api.list(Job, { namespace });
        expect(jobs.map(({ metadata }) => metadata.name).join()).to.match(/^drain-\w{5}$/);
        expect(jobs[0].spec.template.spec.volumes[0].configMap.defaultMode).to.equal(0o755);
      }
      async function answerLost(asText) {
        const namespace = await withGenerated('Succeeded', asText);
        const proxy = await startFaultProxy(cluster);
        const lost = proxy.inject({ verb: 'create', resource: 'jobs' }, faults.loseResponse);
        await cluster.run(command(namespace, '--yes'), { kubeconfig: proxy.kubeconfig, exit: 0 });
        expect(lost.hits).to.equal(1);
        await expectOneJob(namespace);
      }
      await concurrently({
        'the answer is lost': () => answerLost(),
        'the answer is lost, and the hook is in braces': () =>
          answerLost((job) => `---\n# braces\n${JSON.stringify(job, null, 1)}`),
        async 'the run is killed'() {
          const namespace = await withGenerated('Running');
          const hasJob = async () => (await api.list(Job, { namespace })).length > 0;
          await cluster.start(command(namespace, '--yes')).stopWhen(hasJob, 'SIGKILL');
          const again = cluster.start(command(namespace, '--yes'), { exit: 0 });
          await again.untilOutput(/Running the|Waiting for the/);
          expect(again.seen.output).to.include('which an earlier run started');
          await endHook(namespace, 'drain');
          await again.done;
          await expectOneJob(namespace);
        },
      });
    });
  });

  describe('with several releases', () => {
    async function installBoth(one, two) {
      const namespace = await install(one, { name: 'one' });
      await install(two, { name: 'two', namespace, major: 3 });
      const records = ['one', 'two'].map((name) => recordIn(namespace, name));
      return { namespace, records, args: `--helm one --helm two -n ${namespace} ${DEADLINE}` };
    }
    const configMapsIn = async (namespace) =>
      (await api.list(ConfigMap, { namespace }))
        .map(({ metadata }) => metadata.name)
        .filter((name) => name !== 'kube-root-ca.crt');

    it('uninstalls them with one plan, one question and one teardown', async () => {
      const chart = (name) => [
        ConfigMap(name),
        ConfigMap(`before-${name}`, hook('pre-delete')),
        ConfigMap(`after-${name}`, hook('post-delete')),
      ];
      const { namespace, records, args } = await installBoth(
        [...chart('one'), ConfigMap('shared')],
        chart('two'),
      );
      await helm[4](
        `upgrade two ${writeChart([...chart('two'), ConfigMap('shared')])} -n ${namespace} --take-ownership`,
      );
      const members = await Promise.all(
        ['one', 'two', 'shared'].map((name) => api.get(ConfigMap(name, { namespace }))),
      );
      const stored = await Promise.all(records.map(api.get));
      const order = await cluster.record([ConfigMap, Secret], { namespace });

      const terminal = cluster.terminal(args, { exit: 0, columns: 200 });
      await terminal.untilOutput('Uninstall one and two, with 3 objects?');
      terminal.type(`y${KEYS.enter}`);
      const { output, home } = await terminal.done;

      expect(output)
        .to.include('ConfigMap/before-two of two')
        .and.include('Releases one and two are uninstalled.');
      await order.sync();
      const made = (name) => order.that('created').find(({ metadata }) => metadata.name === name);
      order.assertOrder(
        [made('before-one'), 'created'],
        [made('before-two'), 'created'],
        [members, 'gone'],
        [made('after-one'), 'created'],
        [made('after-two'), 'created'],
        [stored, 'gone'],
      );
      await cluster.run('--undo --yes', { home, exit: 0 });
      const { json } = await helm[4](`list -n ${namespace} -o json`);
      expect(json.map(({ name, status }) => `${name} ${status}`)).to.deep.equal([
        'one deployed',
        'two deployed',
      ]);
    });

    it('writes nothing if one of them is refused or missing', async () => {
      const clashing = hookJob('drain', 'pre-delete', { policy: 'hook-failed' });
      const { namespace, records, args } = await installBoth(
        [ConfigMap('one'), clashing],
        [ConfigMap('two'), clashing],
      );
      const before = await Promise.all(records.map(api.get));

      const refused = await cluster.run(`${args} --yes`, { exit: 3 });
      expect(refused.stderr).to.include('cannot replace the pre-delete hook of that name in release one');
      const missing = await cluster.run(`--helm three ${args} --yes --no-hooks`, { exit: 1 });
      expect(missing.stderr).to.include('Release three was not found');
      expect(await Promise.all(records.map(api.get))).to.deep.equal(before);
      expect(await configMapsIn(namespace)).to.deep.equal(['one', 'two']);

      await cluster.run(`--helm three ${args} --yes --no-hooks --ignore-not-found`, { exit: 0 });
      expect(await configMapsIn(namespace)).to.deep.equal([]);
    });

    it('says which one failed, and carries on after the first has gone', async () => {
      const failing = hookJob('sweep', 'post-delete', { phase: 'Failed' });
      const { records, args } = await installBoth(
        [ConfigMap('one', KEPT_BY_HELM)],
        [ConfigMap('two'), failing],
      );
      const failed = expectValid('document', (await cluster.run(`${args} --yes -o json`, { exit: 4 })).json);
      expect(failed).to.not.have.property('helm');
      expect(failed.releases.map(({ name, failure }) => [name, failure?.message])).to.deep.equal([
        ['one', undefined],
        ['two', 'The post-delete hook Job/sweep failed'],
      ]);

      const proxy = await startFaultProxy(cluster);
      const last = proxy.inject({ verb: 'delete', name: records[1].metadata.name }, faults.hang);
      const killed = cluster.start(`${args} --yes --no-hooks`, { kubeconfig: proxy.kubeconfig });
      await killed.stopWhen(() => last.hits > 0, 'SIGKILL');
      expect(await Promise.all(records.map(api.exists))).to.deep.equal([false, true]);
      await cluster.run(`--helm typo ${args} --yes`, { exit: 1 });
      await cluster.run(`${args} --yes`, { exit: 0 });
      expect(await api.remaining(records)).to.deep.equal([]);
    });

    it('takes a list in the library, and keeps the field helm for one release', async () => {
      const { namespace, records } = await installBoth([ConfigMap('one', KEPT_BY_HELM)], [ConfigMap('two')]);
      const options = { env: { HELM_NAMESPACE: namespace } };
      const single = expectValid('document', await callLibrary(`return plan({ helm: 'one' });`, options));
      expect(single.helm).to.deep.include({ name: 'one', variables: ['HELM_NAMESPACE'] });
      expect(single.releases).to.deep.equal([single.helm]);
      expect(await callLibrary('return plan({ helm: [] });', options)).to.include({ code: 'usage' });

      const result = await callLibrary(`return teardown(await plan({ helm: ['one', 'two'] }));`, options);
      const outcomes = expectValid('document', result).releases.map(({ name, uninstalled, staying }) => [
        name,
        uninstalled,
        staying.map(({ object }) => object.name),
      ]);
      expect(outcomes).to.deep.equal([
        ['one', true, ['one']],
        ['two', true, []],
      ]);
      expect(await api.remaining(records)).to.deep.equal([]);
    });
  });
});
