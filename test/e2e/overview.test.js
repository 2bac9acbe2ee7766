import { expect } from 'chai';
import { ADMISSION_FLAGS } from '../support/admission.js';
import { fixWith, namesIn, paste, terminating } from '../support/diagnosis.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { refuse } from '../support/faults.js';
import {
  APIService,
  ClusterRole,
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  grant,
  HOLD,
  isMarked,
  Namespace,
  ownerReference,
  Role,
  RoleBinding,
  Secret,
  Service,
  useCluster,
  ValidatingWebhookConfiguration,
} from '../support/index.js';
import { leasesOf } from '../support/leases.js';
import { expectValid, HOSTILE, UNSAFE } from '../support/schemas.js';

const Database = customType('db.example.com', 'Database');
const Widget = customType('toys.example.com', 'Widget', { versions: ['v1', 'v2'] });
const Latecomer = customType('late.example.com', 'Latecomer');
const BACKUP = 'db.example.com/backup';
const GIZMO = { apiVersion: 'gone.example.com/v1', kind: 'Gizmo', name: 'old', uid: 'no-such-uid' };

const outline = ({ findings }) => findings.map((one) => `${one.cause}: ${namesIn(one).join(' ')}`);
const about = ({ findings }, name) => findings.find((finding) => namesIn(finding).includes(name));

describe('--explain with no root', () => {
  // With these flags the API server calls a Service's endpoints, of which there are none, and so dials nothing.
  const cluster = useCluster({ crds: [Database, Widget], audit: true, apiServerFlags: ADMISSION_FLAGS });
  const { api } = cluster;

  async function lookOver(args, options) {
    const { json } = await cluster.run(`--explain --stall-after 0s -o json ${args}`, { exit: 0, ...options });
    return expectValid('overview', json);
  }

  /** Starts a run that holds `app`, and waits for a child that never goes by itself. */
  async function stalledRun(namespace, flags = '') {
    const app = await api.create(ConfigMap('app', { namespace }));
    const child = await api.create(Database('child', { controller: app, finalizers: [BACKUP] }));
    const key = await api.create(Secret('key', { controller: app }));
    const args = `configmap app -n ${namespace} --yes ${flags}`;
    const run = cluster.start(args);
    await api.until(child, isMarked);
    return { app, child, key, run, args };
  }

  it('names all that is wrong in an inherited cluster by reading alone, and each fix works', async () => {
    const [shop, closing] = await Promise.all([cluster.namespace('shop'), cluster.namespace('closing')]);
    const { app, child, key, run } = await stalledRun(shop, '--keep secret/key');
    run.kill('SIGKILL');
    await run.done;
    await api.removeFinalizer(child, BACKUP);
    const database = await api.create(Database('orders', { namespace: closing, finalizers: [BACKUP] }));
    await api.delete(Namespace(closing));
    const role = await terminating(api, ClusterRole('legacy', { finalizers: ['example.com/rbac'] }));
    const live = await api.create(Database('live', { namespace: shop }));
    const [orphan, outdated, misplaced] = await api.createAll([
      ConfigMap('orphan', { namespace: shop, owners: [{ ...GIZMO, name: HOSTILE }] }),
      ConfigMap('outdated', {
        namespace: shop,
        owners: [ownerReference(live, { apiVersion: 'db.example.com/v1beta1' })],
      }),
      ClusterRole('misplaced', { owners: [live] }),
    ]);
    await api.until(database, isMarked);
    const from = cluster.requests().length;

    const [all, inShop, inClosing, text, names, patient] = await Promise.all([
      lookOver('-A --exit-code', { exit: 4 }),
      lookOver(`-n ${shop}`),
      lookOver(`-n ${closing}`),
      cluster.run('--explain -A --stall-after 0s', { exit: 0 }),
      cluster.run(`--explain -n ${closing} --stall-after 0s -o name`, { exit: 0 }),
      cluster.run(`--explain -n ${closing} --stall-after 1h --exit-code`, { exit: 0 }),
    ]);

    const sent = cluster.requests().slice(from);
    const others = sent.filter(({ verb }) => verb !== 'get' && verb !== 'list');
    expect(sent.length).to.be.above(200);
    expect([...new Set(others.map(({ objectRef }) => objectRef.resource))]).to.deep.equal([
      'selfsubjectaccessreviews',
    ]);
    expect(outline(all)).to.have.members([
      'unknown: orders',
      'unknown: legacy',
      'hold: app',
      'owner-kind-unserved: orphan',
      'owner-version-unserved: outdated',
      'owner-namespaced: misplaced',
    ]);
    expect(outline(inShop)).to.have.members([
      'hold: app',
      'owner-kind-unserved: orphan',
      'owner-version-unserved: outdated',
    ]);
    expect(outline(inClosing)).to.deep.equal(['unknown: orders']);
    expect(inClosing.findings[0].waiting.map(({ name }) => name)).to.deep.equal([closing]);
    expect(about(all, 'app').evidence[0]).to.match(/^Held by admin, in teardown \w{12}\. No run renews/);
    expect(about(all, 'orders').since).to.equal((await api.get(database)).metadata.deletionTimestamp);
    expect(all.unread).to.deep.equal([]);
    expect(text.stdout.match(/^ {2}Age {8}.*\d/gm)).to.have.length(6);
    expect(text.stdout).to.include('Holds up   Namespace/closing').and.not.match(UNSAFE);
    expect(text.stdout).to.include(
      '6 findings: 2 stuck objects, 1 forgotten hold and 3 unresolvable owners.',
    );
    expect(names.stdout).to.equal('database.db.example.com/orders\n');
    expect(patient.stdout)
      .to.match(/Looked at \d+ objects of \d+ types in namespace closing.* 2 are terminating/)
      .and.include('Nothing is stuck in namespace closing.');

    // Nobody is there to answer the question of this tool's own commands.
    const consenting = (name, flag) => paste(cluster, `${fixWith(about(all, name), flag)} --yes`);
    await Promise.all([
      consenting('orders', '--strip-finalizer'),
      consenting('legacy', '--strip-finalizer'),
      consenting('app', '--resume'),
      consenting('orphan', 'safe-delete'),
      paste(cluster, fixWith(about(all, 'outdated'), 'patch')),
      paste(cluster, fixWith(about(all, 'misplaced'), 'patch')),
    ]);
    await api.untilGone(Namespace(closing));

    expect(await api.remaining([database, role, app, orphan, key, outdated, misplaced])).to.deep.equal([
      'Secret/key',
      'ConfigMap/outdated',
      'ClusterRole/misplaced',
    ]);
    expect((await api.get(key)).metadata.ownerReferences).to.equal(undefined);
    expect((await lookOver('-A --exit-code')).findings).to.deep.equal([]);
    await api.delete(live);
    await api.untilGone(outdated);
  });

  it('does not count the hold of a run that is going, even one that it took over from an old run', async () => {
    const namespace = await cluster.namespace();
    const { child, run, args } = await stalledRun(namespace);
    const first = await lookOver(`-n ${namespace}`);
    run.kill('SIGKILL');
    await run.done;
    const [{ spec: old }] = await leasesOf(api, namespace);
    const between = await lookOver(`-n ${namespace}`);

    const resumed = cluster.start(args, { exit: 0 });
    await resumed.until(
      async () => (await leasesOf(api, namespace))[0].spec.holderIdentity !== old.holderIdentity,
    );
    const second = await lookOver(`-n ${namespace}`);
    await api.removeFinalizer(child, BACKUP);
    await resumed.done;

    expect(outline(between)).to.deep.equal(['unknown: child', 'hold: app']);
    for (const overview of [first, second]) {
      expect(outline(overview)).to.deep.equal(['unknown: child']);
      expect(
        overview.recentHolds.map(({ object, user, isAlive }) => [object.name, user, isAlive]),
      ).to.deep.equal([['app', 'admin', true]]);
    }
  });

  it('does not count an owner that a list missed, or whose kind came during the scan', async () => {
    const namespace = await cluster.namespace();
    const proxy = await startFaultProxy(cluster);
    const late = async (exchange) => {
      await api.create(Latecomer.crd);
      const owners = await api.createAll([Latecomer('new', { namespace }), Secret('new', { namespace })]);
      await api.createAll(
        owners.map((owner) => ConfigMap(`of-${owner.kind.toLowerCase()}`, { owners: [owner] })),
      );
      await exchange.pass();
    };
    const before = (exchange) => exchange.answer(200, { kind: 'List', metadata: {}, items: [] });
    proxy.inject({ verb: 'list', resource: 'secrets' }, before);
    proxy.inject({ verb: 'list', resource: 'configmaps' }, late);

    const overview = await lookOver(`-n ${namespace} --exit-code`, { kubeconfig: proxy.kubeconfig });

    expect(overview.findings).to.deep.equal([]);
    expect(proxy.requests.filter(({ url }) => url.pathname === '/apis')).to.have.length(2);
  });

  it('says what it could not read, and fails where it could look at nothing', async () => {
    const [namespace, closed] = await Promise.all([cluster.namespace('team'), cluster.namespace()]);
    const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list'] }];
    const role = await api.create(Role('reader', { namespace, rules }));
    await api.create(RoleBinding('reader', { namespace, ...grant(role, 'limited') }));
    await api.create(Secret('unseen', { namespace, finalizers: [HOLD] }));
    const proxy = await startFaultProxy(cluster);
    proxy.inject({ resource: 'secrets' }, refuse(400, 'BadRequest', 'cannot decrypt'), Infinity);

    await concurrently({
      async 'few rights'() {
        const { stdout } = await cluster.run(`--explain -n ${namespace}`, { user: 'limited', exit: 0 });
        expect(stdout)
          .to.match(/Looked at \d objects? of 1 type in namespace team\./)
          .and.match(/Could not read .*secrets.*: forbidden/)
          .and.include('Nothing is stuck in what could be read of namespace team.');
      },
      async 'a fault'() {
        const { unread } = await lookOver(`-n ${namespace}`, { kubeconfig: proxy.kubeconfig });
        expect(unread.map(({ subject, forbidden }) => [subject, forbidden])).to.deep.equal([
          ['secrets', false],
        ]);
        expect(unread[0].cause).to.include('cannot decrypt');
      },
      async 'an alert'() {
        const args = `--explain -n ${namespace} --exit-code`;
        await cluster.run(args, { kubeconfig: proxy.kubeconfig, exit: 4 });
        await cluster.run(args, { user: 'limited', exit: 0 });
      },
      async 'no rights'() {
        const { stdout, stderr } = await cluster.run(`--explain -n ${closed}`, { user: 'limited', exit: 1 });
        expect(stdout).to.equal('');
        expect(stderr).to.include(`Nothing could be listed in namespace ${closed}: forbidden`);
      },
      async 'a mistyped namespace'() {
        const { stderr } = await cluster.run('--explain -n teem', { exit: 1 });
        expect(stderr).to.include('Namespace/teem was not found').and.include('Did you mean team?');
      },
    });
  });

  it('finds dead webhooks and APIServices that nothing waits for yet', async () => {
    const [ops, guarded, free] = await Promise.all(
      ['ops', 'guarded', 'free'].map((name) => cluster.namespace(name)),
    );
    const service = { namespace: ops, name: 'hooks' };
    const webhook = (name) => ({
      name,
      clientConfig: { service },
      rules: [{ operations: ['CREATE'], apiGroups: [Database.group], apiVersions: ['*'], resources: ['*'] }],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': guarded } },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    });
    const spec = { group: 'stats.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
    const [, server, guard, stats] = await api.createAll([
      Service('hooks', { namespace: ops }),
      Deployment('hooks', { namespace: ops, spec: { replicas: 0 } }),
      ValidatingWebhookConfiguration('guard', { webhooks: ['a.example.com', 'b.example.com'].map(webhook) }),
      APIService('v1.stats.example.com', { spec: { ...spec, service, insecureSkipTLSVerify: true } }),
    ]);
    const conversion = {
      strategy: 'Webhook',
      webhook: { clientConfig: { service }, conversionReviewVersions: ['v1'] },
    };
    await api.patch(Widget.crd, { spec: { conversion } });
    await api.until(stats, ({ status }) => status.conditions?.[0]?.status === 'False');

    const [inGuarded, inFree] = await Promise.all([guarded, free].map((name) => lookOver(`-n ${name}`)));

    const everywhere = [
      'dead-conversion-webhook: widgets.toys.example.com',
      'dead-apiservice: v1.stats.example.com',
    ];
    expect(outline(inGuarded)).to.have.members(['dead-webhook: guard', ...everywhere]);
    expect(outline(inFree)).to.have.members(everywhere);
    expect(about(inGuarded, 'guard').summary).to.include('a.example.com, b.example.com fails');
    expect(about(inFree, 'v1.stats.example.com').sinceEvent).to.equal('unavailable');

    await Promise.all([
      paste(cluster, about(inGuarded, 'guard').fixes[0]),
      paste(cluster, fixWith(about(inGuarded, 'guard'), 'delete')),
      paste(cluster, fixWith(about(inGuarded, 'v1.stats.example.com'), 'delete')),
    ]);
    expect((await api.get(server)).spec.replicas).to.equal(1);
    expect(await api.remaining([guard, stats])).to.deep.equal([]);
  });
});
