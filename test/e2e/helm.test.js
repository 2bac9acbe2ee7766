import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { startFaultProxy } from '../support/fault-proxy.js';
import { hang } from '../support/faults.js';
import { findHelms, hook, hookJob, phaseOf, writeChart } from '../support/helm.js';
import {
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  grant,
  isMarked,
  Job,
  KEYS,
  nameOf,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
  StatefulSet,
  useCluster,
  waitFor,
} from '../support/index.js';
import { DEADLINE } from '../support/outcomes.js';
import { expectValid } from '../support/schemas.js';
import { timeOutWhen } from '../support/timeouts.js';
import * as leftovers from './helm/leftovers.js';
import * as records from './helm/records.js';
import * as screens from './helm/screens.js';

const Database = customType('db.example.com', 'Database');
const BACKUP = 'db.example.com/backup';
const PASSWORD = 'hunter2-do-not-print';
const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const TYPES = [
  Database,
  Deployment,
  StatefulSet,
  Job,
  Secret,
  ConfigMap,
  ServiceAccount,
  PersistentVolumeClaim,
];

describe('--helm', () => {
  const cluster = useCluster({ crds: [Database] });
  const { api } = cluster;
  let helm;

  before(async () => {
    helm = await findHelms(cluster);
    await cluster.kubelet({ phaseOf });
  });

  describe(records.title, () => records.tests(cluster));
  describe(screens.title, () => screens.tests(cluster));
  describe(leftovers.title, () => leftovers.tests(cluster));

  /** Gives a new namespace with a release `shop`. */
  async function install(templates, { major = 4, crds, ...options } = {}) {
    const namespace = await cluster.namespace();
    await helm[major](`install shop ${writeChart(templates, crds)} -n ${namespace}`, options);
    return namespace;
  }

  const command = (namespace, flags = '') => `--helm shop -n ${namespace} ${DEADLINE} ${flags}`;
  const objectsIn = async (namespace) =>
    (await Promise.all(TYPES.map((type) => api.list(type, { namespace }))))
      .flat()
      .filter(({ metadata }) => !['default', 'kube-root-ca.crt'].includes(metadata.name));
  const namesIn = async (namespace) => (await objectsIn(namespace)).map(shortName).sort();
  const shortName = ({ kind, metadata }) => `${kind}/${metadata.name}`;
  const named = ({ object }) => `${object.kind}/${object.name}`;
  const versionsIn = async (namespace) =>
    (await objectsIn(namespace)).map((object) => `${nameOf(object)} ${object.metadata.resourceVersion}`);
  const RECORD = 'Secret/sh.helm.release.v1.shop.v1';

  async function endHook(namespace, name, phase) {
    const list = () => api.list(Pod, { namespace, labelSelector: `app=${name}` });
    const pod = await waitFor(async () => (await list())[0], `the Pod of ${name}`);
    await api.patch(pod, { metadata: { annotations: { phase } } });
  }

  it('runs hook, ordered teardown, hook and records, and leaves what Helm 3 and 4 leave', async () => {
    const claim = { metadata: { name: 'data' }, spec: PersistentVolumeClaim('data').spec };
    const templates = [
      Deployment('operator'),
      Database('orders', { finalizers: [BACKUP] }),
      StatefulSet('cache', { spec: { volumeClaimTemplates: [claim] } }),
      Secret('password', { stringData: { password: PASSWORD } }),
      Secret('licence', KEEP),
      ConfigMap('seed', hook('pre-install')),
      ServiceAccount('drainer', hook('pre-delete', { weight: -5, policy: 'hook-succeeded' })),
      hookJob('drain', 'pre-delete', { policy: 'hook-succeeded', spec: { serviceAccountName: 'drainer' } }),
      ConfigMap('notice', hook('pre-install,pre-delete', { weight: 10 })),
      hookJob('sweep', 'post-delete'),
    ];
    const first = writeChart([...templates, ConfigMap('dropped', KEEP)], [Database.crd]);
    const second = writeChart(templates, [Database.crd]);
    const drivers = { 3: { HELM_DRIVER: 'configmap' }, 4: {} };

    await concurrently(drivers, async (env, major) => {
      const [ours, theirs] = await Promise.all(
        [0, 1].map(async () => {
          const namespace = await cluster.namespace();
          await helm[major](`install shop ${first} -n ${namespace}`, { env });
          await helm[major](`upgrade shop ${second} -n ${namespace}`, { env });
          await api.until(PersistentVolumeClaim('data-cache-0', { namespace }));
          return namespace;
        }),
      );
      const needsUnmarked = [Deployment('operator', { namespace: ours })];
      await cluster.finalizer(Database, BACKUP, { namespace: ours, needsUnmarked });
      await cluster.finalizer(Database, BACKUP, { namespace: theirs });
      const before = await objectsIn(ours);
      const order = await cluster.record(TYPES, { namespace: ours });

      const [run] = await Promise.all([
        cluster.run(command(ours, '--yes --strict -o json -v 1'), { exit: 0 }),
        helm[major](`uninstall shop -n ${theirs} --wait`, { env }),
      ]);

      const left = await namesIn(ours);
      expect(left).to.deep.equal(await namesIn(theirs));
      expect(left).to.deep.equal([
        'ConfigMap/dropped',
        'ConfigMap/notice',
        'ConfigMap/seed',
        'Job/sweep',
        'PersistentVolumeClaim/data-cache-0',
        'Secret/licence',
      ]);
      await order.sync();
      const old = (name) => before.find(({ metadata }) => metadata.name === name);
      const made = (name) => order.that('created').find(({ metadata }) => metadata.name === name);
      order.assertOrder(
        [made('drainer'), 'created'],
        [made('drain'), 'created'],
        [old('notice'), 'gone'],
        [made('notice'), 'created'],
        [made('drain'), 'gone'],
        [made('drainer'), 'gone'],
        [old('orders'), 'gone'],
        [old('operator'), 'marked'],
      );
      order.assertOrder(
        [['operator', 'cache', 'password'].map(old), 'gone'],
        [made('sweep'), 'created'],
        [old('sh.helm.release.v1.shop.v1'), 'gone'],
        [old('sh.helm.release.v1.shop.v2'), 'gone'],
      );

      const result = expectValid('document', run.json).helm;
      expect(result).to.include({ name: 'shop', revision: 2, chart: 'shop-1.2.3', uninstalled: true });
      expect(result.staying.map(named)).to.have.members([...left, shortName(Database.crd)]);
      expect(run.stderr).to.include('Release shop is uninstalled.');
      expect(run.json.warnings).to.deep.equal([`No rule says what is cleaned up by the finalizer ${BACKUP}`]);
      expect(run.output).to.not.include(PASSWORD).and.not.include(btoa(PASSWORD));

      const removal = result.staying.find((one) => named(one) === 'Secret/licence').command;
      await cluster.run(`${removal.replace('kubectl safe-delete', '')} --yes`, { exit: 0 });
      expect(await namesIn(ours)).to.not.include('Secret/licence');
      await helm[major](`install shop ${writeChart([ConfigMap('again')])} -n ${ours}`, { env });
    });
  });

  it('gives --no-hooks and --keep-history the meaning that they have to Helm', async () => {
    const templates = [ConfigMap('settings'), ConfigMap('notice', hook('pre-delete,post-delete'))];
    await concurrently(helm, async (ownHelm, major) => {
      const [ours, theirs] = await Promise.all([0, 1].map(() => install(templates, { major })));
      const flags = '--no-hooks --keep-history';
      await Promise.all([
        cluster.run(command(ours, `--yes ${flags}`), { exit: 0 }),
        ownHelm(`uninstall shop -n ${theirs} ${flags}`),
      ]);
      const history = async (namespace) =>
        (await ownHelm(`history shop -n ${namespace} -o json`)).json.map((one) => ({ ...one, updated: '' }));
      expect(await history(ours)).to.deep.equal(await history(theirs));
      expect(await namesIn(ours)).to.deep.equal([RECORD]);

      // Now the name is free, so what has it is not the release's to delete, and no hook is due.
      await api.create(ConfigMap('settings', { namespace: ours }));
      await cluster.run(command(ours, '--yes'), { exit: 0 });
      expect(await namesIn(ours)).to.deep.equal(['ConfigMap/settings']);
    });
  });

  it('shows the hooks, and writes nothing before consent or with a refusal', async () => {
    const namespace = await install([
      ConfigMap('settings', { annotations: { 'safe-delete.dev/protect': 'true' } }),
      ConfigMap('adopted'),
      ConfigMap('second', hook('pre-delete', { weight: 2 })),
      Secret('first', { ...hook('pre-delete', { weight: -1 }), stringData: { password: PASSWORD } }),
      ConfigMap('last', hook('post-delete', { policy: 'hook-succeeded' })),
    ]);
    await helm[4](`install other ${writeChart([ConfigMap('adopted')])} -n ${namespace} --take-ownership`);
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
    const role = await api.create(Role('reader', { namespace, rules }));
    await api.create(RoleBinding('reader', { namespace, ...grant(role, 'limited') }));
    const before = await versionsIn(namespace);
    const ALLOW = '--allow=protected';

    await concurrently({
      async 'a dry run'() {
        const run = await cluster.run(command(namespace, '--dry-run=server -o json'), { exit: 0 });
        const { hooks, staying } = expectValid('document', run.json).helm;
        expect(hooks.map((one) => [one.event, named(one), one.weight, ...one.deletePolicies])).to.deep.equal([
          ['pre-delete', 'Secret/first', -1, 'before-hook-creation'],
          ['pre-delete', 'ConfigMap/second', 2, 'before-hook-creation'],
          ['post-delete', 'ConfigMap/last', 0, 'hook-succeeded'],
        ]);
        expect(staying.map(({ reason }) => reason)).to.deep.equal(['taken over by release other']);
        expect(run.output).to.not.include(PASSWORD);
      },
      async 'a hazard'() {
        const { stderr } = await cluster.run(command(namespace, '--yes'), { exit: 3 });
        expect(stderr).to.match(
          /Secret\/first[^]*ConfigMap\/settings[^]*ConfigMap\/last[^]*--allow=protected/,
        );
      },
      async 'missing rights'() {
        const run = await cluster.run(command(namespace, `--yes ${ALLOW}`), { user: 'limited', exit: 3 });
        expect(run.stderr).to.include('You may not create Secret/first').and.include(`not delete ${RECORD}`);
      },
      async 'a no'() {
        const terminal = cluster.terminal(command(namespace, ALLOW), { exit: 3 });
        await terminal.untilOutput('Uninstall shop, with 1 object?');
        terminal.type(`n${KEYS.enter}`);
        await terminal.done;
      },
      async completion() {
        const { stdout } = await cluster.run(['__complete', '-n', namespace, '--helm', ''], { exit: 0 });
        expect(stdout).to.equal('other\nshop\n:4\n');
      },
      async 'a wrong name'() {
        const near = await cluster.run(`--helm shpo -n ${namespace}`, { exit: 1 });
        expect(near.stderr).to.include('Did you mean shop?');
        const elsewhere = await cluster.run('--helm other', { exit: 1 });
        expect(elsewhere.stderr).to.include(`There is one in namespace ${namespace}`);
        await cluster.run('--helm other --ignore-not-found --yes', { exit: 0 });
      },
    });
    expect(await versionsIn(namespace)).to.deep.equal(before);

    const { home } = await cluster.run(command(namespace, `--yes ${ALLOW} --backup saved`), { exit: 0 });
    expect(await namesIn(namespace))
      .to.include('ConfigMap/adopted')
      .and.not.include(RECORD);
    await cluster.kubectl(`create -f ${join(home, 'saved')}`, { exit: 0 });
    expect((await helm[4](`status shop -n ${namespace} -o json`)).json.info.status).to.equal('deployed');
    expect(readFileSync(join(home, 'saved/originals.jsonl'), 'utf8')).to.not.include('"adopted"');
  });

  it('carries on after a kill at each stage, and runs no hook twice', async () => {
    const namespace = await install([
      Database('orders', { finalizers: [BACKUP] }),
      Deployment('operator'),
      ConfigMap('notice', hook('pre-delete', { weight: -1 })),
      hookJob('drain', 'pre-delete', { phase: 'Running', policy: 'hook-succeeded' }),
      hookJob('sweep', 'post-delete', { phase: 'Running' }),
    ]);
    const order = await cluster.record([Job, ConfigMap], { namespace });
    const proxy = await startFaultProxy(cluster);
    const purge = proxy.inject({ verb: 'delete', resource: 'secrets', dryRun: false }, hang);
    async function stopAt(reached, signal = 'SIGKILL') {
      const run = cluster.start(command(namespace, '--yes --strict'), { kubeconfig: proxy.kubeconfig });
      await reached(run);
      run.kill(signal);
      return run.done;
    }

    await stopAt((run) => run.until(() => api.get(Job('drain', { namespace }))));
    const interrupted = await stopAt((run) => run.untilOutput('which an earlier run started'), 'SIGINT');
    expect(interrupted.code).to.equal(130);
    expect(isMarked(await api.get(Database('orders', { namespace })))).to.equal(false);
    await endHook(namespace, 'drain', 'Succeeded');
    await stopAt((run) => run.until(async () => isMarked(await api.get(Database('orders', { namespace })))));
    await cluster.finalizer(Database, BACKUP, { namespace });
    await stopAt((run) => run.until(() => api.get(Job('sweep', { namespace }))));
    await endHook(namespace, 'sweep', 'Succeeded');
    await stopAt((run) => run.until(() => purge.hits > 0));
    await cluster.run(command(namespace, '--yes'), { exit: 0 });

    expect(await namesIn(namespace)).to.deep.equal(['ConfigMap/notice', 'Job/sweep']);
    await order.sync();
    expect(order.that('created').map(shortName)).to.have.members([
      'ConfigMap/notice',
      'Job/drain',
      'Job/sweep',
    ]);
  });

  it('takes no other object for a hook, and never says uninstalled with work left', async () => {
    const settings = ConfigMap('settings');
    async function expectRefused(namespace, flags, ...texts) {
      const before = await namesIn(namespace);
      const { stderr } = await cluster.run(command(namespace, `--yes ${flags}`), { exit: 3 });
      for (const text of texts) expect(stderr).to.include(text);
      expect(await namesIn(namespace)).to.deep.equal(before);
    }
    await concurrently({
      async "a Job from the install, which made Helm's own uninstall fail"() {
        const backup = hookJob('backup', 'pre-install,pre-delete', { policy: 'hook-failed' });
        const namespace = await install([settings, backup], { major: 3 });
        const made = Date.parse((await api.get(Job('backup', { namespace }))).metadata.creationTimestamp);
        await waitFor(() => Date.now() > made + 3000, 'the Job to be older than the uninstall');
        await helm[3](`uninstall shop -n ${namespace}`, { exit: 1 });
        await expectRefused(namespace, '', 'Job/backup exists already');
      },
      async 'objects that a delete policy would take'() {
        const namespace = await install([
          ConfigMap('taken', hook('pre-delete', { policy: 'hook-succeeded' })),
          ...['named', 'annotated', 'protected'].map((name) => Secret(name, hook('pre-delete'))),
        ]);
        await api.createAll([
          ConfigMap('taken', { namespace }),
          Secret('named', { namespace }),
          Secret('annotated', { namespace, annotations: { 'safe-delete.dev/keep': 'true' } }),
          Secret('protected', { namespace, annotations: { 'safe-delete.dev/protect': 'true' } }),
        ]);
        await expectRefused(
          namespace,
          '--keep secret/named',
          'ConfigMap/taken exists already',
          'Secret/named would delete an object that is kept',
          'Secret/annotated would delete an object that is kept',
          '--allow=protected',
        );
      },
      async 'a post-delete hook elsewhere, when the records go with their Namespace'() {
        const namespace = await cluster.namespace();
        const elsewhere = ConfigMap('notice', { ...hook('post-delete'), namespace: 'default' });
        const chart = writeChart([Namespace(namespace), elsewhere]);
        await helm[4](`install shop ${chart} -n ${namespace} --take-ownership`);
        await expectRefused(namespace, '', `ConfigMap/notice needs the records in Namespace/${namespace}`);
      },
      async 'an object of the manifest that appears during a hook'() {
        const namespace = await install([settings, hookJob('drain', 'pre-delete', { phase: 'Running' })]);
        const { labels, annotations } = (await api.get(ConfigMap('settings', { namespace }))).metadata;
        await api.delete(ConfigMap('settings', { namespace }));
        const run = cluster.start(command(namespace, '--yes'), { exit: 4 });
        await run.until(() => api.get(Job('drain', { namespace })));
        await api.create(ConfigMap('settings', { namespace, labels, annotations }));
        await endHook(namespace, 'drain', 'Succeeded');
        expect((await run.done).output).to.include('ConfigMap/settings');
        await cluster.run(command(namespace, '--yes'), { exit: 0 });
        expect(await namesIn(namespace)).to.deep.equal(['Job/drain']);
      },
    });
  });

  it('says why it stops, quotes no value, and finishes what Helm could not', async () => {
    const settings = ConfigMap('settings');
    await concurrently({
      async 'a pre-delete hook that fails'() {
        const failing = hookJob('drain', 'pre-delete', { phase: 'Failed' });
        const namespace = await install([settings, failing], { major: 3 });
        await helm[3](`uninstall shop -n ${namespace}`, { exit: 1 });
        const why = await cluster.run(command(namespace, '--explain --exit-code'), { exit: 4 });
        expect(why.stdout).to.include('The pre-delete hook Job/drain has failed');

        const run = await cluster.run(command(namespace, '--yes -o json'), { exit: 4 });
        const { failure, status, hooks } = expectValid('document', run.json).helm;
        expect([status, hooks[0].state]).to.deep.equal(['uninstalling', 'failed']);
        expect(failure.details.join('\n')).to.match(
          /BackoffLimitExceeded[^]*kubectl logs job\/drain[^]*--no-hooks/,
        );
        expect(await namesIn(namespace)).to.deep.equal(['ConfigMap/settings', 'Job/drain', RECORD]);
        await cluster.run(command(namespace, '--yes --no-hooks'), { exit: 0 });
        expect(await namesIn(namespace)).to.deep.equal(['Job/drain']);
      },
      async 'a post-delete hook that the server rejects'() {
        const invalid = ConfigMap('bad', { ...hook('post-delete'), labels: { token: `${PASSWORD}!` } });
        const namespace = await install([settings, invalid]);
        const { output } = await cluster.run(command(namespace, '--yes -v 1'), { exit: 4 });
        expect(output).to.include(
          'ConfigMap/bad could not be created: the server finds metadata.labels invalid',
        );
        expect(output).to.not.include(PASSWORD);
        expect(await namesIn(namespace)).to.deep.equal([RECORD]);
      },
      async 'a hook that times out, and fails while nobody looks'() {
        const slow = hookJob('drain', 'pre-delete', { phase: 'Running', policy: 'hook-failed' });
        const namespace = await install([settings, slow]);
        const hasPod = async () => (await api.list(Pod, { namespace })).length > 0;
        const run = await timeOutWhen(cluster, `--helm shop -n ${namespace} --yes -o json`, hasPod);
        expect(run.json.ending).to.equal('timeout');
        expect(await namesIn(namespace)).to.include('ConfigMap/settings');

        await endHook(namespace, 'drain', 'Failed');
        const failed = await api.until(Job('drain', { namespace }), ({ status }) =>
          status.conditions?.some(({ type }) => type === 'Failed'),
        );
        const again = cluster.start(command(namespace, '--yes'), { exit: 0 });
        await again.until(async () => {
          const pods = await api.list(Pod, { namespace });
          return pods.length === 1 && pods[0].metadata.ownerReferences[0].uid !== failed.metadata.uid;
        });
        await endHook(namespace, 'drain', 'Succeeded');
        await again.done;
        expect(await namesIn(namespace)).to.deep.equal(['Job/drain']);
      },
      async 'an upgrade while the question is on the screen'() {
        const namespace = await install([settings, ConfigMap('notice', hook('pre-delete'))]);
        const terminal = cluster.terminal(command(namespace), { exit: 3 });
        await terminal.untilOutput('Uninstall shop');
        await helm[4](`upgrade shop ${writeChart([settings])} -n ${namespace}`);
        terminal.type(`y${KEYS.enter}`);
        await terminal.untilOutput('revision 2 is deployed');
        await terminal.done;
        expect(await namesIn(namespace)).to.deep.equal([
          'ConfigMap/settings',
          RECORD,
          RECORD.replace(/1$/, '2'),
        ]);
      },
      async 'an install that failed halfway'() {
        const invalid = Secret('bad', { labels: { token: '!' } });
        const namespace = await install([settings, invalid], { major: 3, exit: 1 });
        expect(await namesIn(namespace)).to.deep.equal(['ConfigMap/settings', RECORD]);
        await cluster.run(command(namespace, '--yes'), { exit: 0 });
        expect(await namesIn(namespace)).to.deep.equal([]);
      },
      async 'a release that has its own Namespace'() {
        const namespace = await cluster.namespace();
        const chart = writeChart([settings, Namespace(namespace)]);
        await helm[4](`install shop ${chart} -n ${namespace} --take-ownership`);
        const { stderr } = await cluster.run(command(namespace, '--yes --keep-history'), { exit: 3 });
        expect(stderr).to.include(`The records are in Namespace/${namespace}`);
        await cluster.run(command(namespace, '--yes'), { exit: 0 });
        expect(await api.exists(Namespace(namespace))).to.equal(false);
      },
      async 'a record that unpacks past the limit'() {
        const namespace = await cluster.namespace();
        const release = gzipSync(Buffer.alloc(33 * 2 ** 20)).toString('base64');
        const labels = { owner: 'helm', name: 'shop', version: '1' };
        await api.create(Secret('record', { namespace, labels, stringData: { release } }));
        const { stderr } = await cluster.run(command(namespace, '--yes'), { exit: 1 });
        expect(stderr).to.include('it unpacks to more than 32 MiB');
      },
    });
  });
});
