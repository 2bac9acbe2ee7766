import { join } from 'node:path';
import { expect } from 'chai';
import {
  builder,
  ClusterRole,
  ClusterRoleBinding,
  concurrently,
  ConfigMap,
  CronJob,
  customType,
  Deployment,
  grant,
  isMarked,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podSpec,
  podTemplate,
  Role,
  RoleBinding,
  scratchDirectory,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from '../../support/index.js';
import { DEADLINE, expectSpared, expectUnmarked, resultOf } from '../../support/outcomes.js';
import { expectValid } from '../../support/schemas.js';
import { KEYS } from '../../support/terminal.js';
import { approved } from '../packs/scene.js';
import {
  App,
  Autoscaler,
  Budget,
  CLEAN_UP,
  Ingress,
  manifest,
  Monitor,
  NetworkPolicy,
  reading,
  routeTo,
  sceneOn,
} from './scene.js';

export const title = '--with-unused';

const PriorityClass = builder('scheduling.k8s.io/v1', 'PriorityClass', { namespaced: false });
const SELECTOR = { matchLabels: { app: 'orders' } };
/** No other test's volume has this class. */
const UNBOUND = { storageClassName: 'none' };

const nameOf = ({ kind, name, metadata }) => `${kind}/${name ?? metadata.name}`;
const mounting = (...volumes) => ({
  volumes: volumes.map((volume, index) => ({ name: `v${index}`, ...volume })),
});
const configMap = (name) => ({ configMap: { name } });
const secret = (secretName) => ({ secret: { secretName } });
const claim = (claimName) => ({ persistentVolumeClaim: { claimName } });
const withEnv = (env) => ({ containers: [{ ...podSpec().containers[0], env }] });
const workload = (name, namespace, pod, { replicas = 0, app = name, ...rest } = {}) =>
  Deployment(name, {
    namespace,
    spec: { replicas, selector: { matchLabels: { app } }, template: podTemplate(app, pod) },
    ...rest,
  });
const cronJob = (name, namespace, pod, app = name) =>
  CronJob(name, {
    namespace,
    spec: {
      suspend: true,
      jobTemplate: { spec: { template: podTemplate(app, { ...pod, restartPolicy: 'Never' }) } },
    },
  });

/** A service as `kubectl apply` makes it. */
function ordersIn(namespace, rootFields) {
  const account = ServiceAccount('orders', { namespace });
  const pod = mounting(configMap('tuning'), configMap('shared'), secret('password'), claim('data'));
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' };
  return {
    unused: [
      account,
      Role('orders', { namespace }),
      RoleBinding('orders', { namespace, ...grant(Role('orders'), account) }),
      ConfigMap('tuning', { namespace, data: { size: '3' } }),
      Secret('password', { namespace }),
      Secret('tls', { namespace }),
      PersistentVolumeClaim('data', { namespace, spec: UNBOUND }),
      Service('orders', { namespace, labels: { app: 'orders' } }),
      Ingress('orders', { namespace, spec: { ...routeTo('orders'), tls: [{ secretName: 'tls' }] } }),
      Autoscaler('orders', { namespace, spec: { scaleTargetRef, maxReplicas: 2 } }),
      Budget('orders', { namespace, spec: { minAvailable: 1, selector: SELECTOR } }),
      NetworkPolicy('orders', { namespace, spec: { podSelector: SELECTOR } }),
    ],
    shared: [ConfigMap('shared', { namespace }), cronJob('report', namespace, reading('shared'))],
    root: workload(
      'orders',
      namespace,
      { ...pod, serviceAccountName: 'orders' },
      { replicas: 1, ...rootFields },
    ),
  };
}

const reasonsIn = ({ objects }, wanted) =>
  Object.fromEntries(
    objects.filter(({ action }) => action === wanted).map((one) => [nameOf(one), one.reasons[0]]),
  );
const takenIn = (plan) =>
  Object.fromEntries(Object.entries(reasonsIn(plan, 'delete')).filter(([, reason]) => /^only /.test(reason)));
const listedIn = ({ unused }) =>
  Object.fromEntries(unused.map(({ object, reason }) => [nameOf(object), reason]));

export function tests(cluster) {
  const { api } = cluster;
  const { stops, podsIn, namespaceOf } = sceneOn(cluster);

  async function install(namespace, rootFields) {
    const { unused, shared, root } = ordersIn(namespace, rootFields);
    const made = { unused: await api.createAll(unused), shared: await api.createAll(shared) };
    made.root = await api.create(root);
    await podsIn(namespace, 1);
    return {
      ...made,
      all: [made.root, ...made.unused],
      named: (name) => made.unused.find((one) => nameOf(one) === name),
    };
  }

  /** The plan with the flag, once the one without it has listed the same objects. */
  async function planOf(args, options) {
    const [plain, flagged] = await Promise.all(
      ['', '--with-unused'].map(async (flag) => {
        const { json } = await cluster.run(`${args} ${flag} --dry-run -o json`, { exit: 0, ...options });
        return expectValid('document', json);
      }),
    );
    expect(listedIn(plain)).to.deep.equal(takenIn(flagged));
    return { ...flagged, taken: takenIn(flagged), kept: reasonsIn(flagged, 'keep') };
  }

  it('takes an app, each user before what it uses, spares what is shared, and is undone', async () => {
    const namespace = await cluster.namespace();
    const { all, root, shared, named } = await install(namespace);
    const monitor = await api.create(Monitor('orders', { namespace, spec: { selector: SELECTOR } }));
    const { taken, kept, hazards } = await planOf(`deploy orders -n ${namespace}`);
    const [used, pointing] = ['only Deployment/orders uses it', 'only points at Deployment/orders'];
    expect(taken).to.deep.equal({
      'ConfigMap/tuning': used,
      'Secret/password': used,
      'PersistentVolumeClaim/data': used,
      'ServiceAccount/orders': used,
      'Service/orders': pointing,
      'HorizontalPodAutoscaler/orders': pointing,
      'PodDisruptionBudget/orders': pointing,
      'NetworkPolicy/orders': pointing,
      'Ingress/orders': 'only points at Service/orders',
      'ServiceMonitor/orders': 'only points at Service/orders',
      'Secret/tls': 'only Ingress/orders uses it',
      'RoleBinding/orders': 'only points at ServiceAccount/orders',
      'Role/orders': 'only RoleBinding/orders uses it',
    });
    expect(kept).to.deep.equal({
      'ConfigMap/shared': 'also used by CronJob/report',
    });
    expect(hazards).to.deep.equal([]);

    const types = [Deployment, ConfigMap, Secret, Service, Ingress, ServiceAccount, RoleBinding, Role];
    const order = await cluster.record(types, { namespace });
    const backup = join(scratchDirectory('unused'), 'backup');
    await cluster.run(`deploy orders -n ${namespace} --with-unused --yes --backup ${backup}`, { exit: 0 });
    expect(await api.remaining([...all, monitor])).to.deep.equal([]);
    await expectSpared(api, shared[0]);
    await order.sync();
    const inOrder = (...objects) => order.assertOrder(...objects.map((object) => [object, 'gone']));
    inOrder(root, named('ConfigMap/tuning'));
    inOrder(root, ...['ServiceAccount', 'RoleBinding', 'Role'].map((kind) => named(`${kind}/orders`)));
    inOrder(named('Ingress/orders'), named('Service/orders'));
    inOrder(named('Ingress/orders'), named('Secret/tls'));

    await cluster.run(`--restore ${backup} --yes`, { exit: 0 });
    for (const object of all)
      expect((await api.get(object)).metadata.labels, nameOf(object)).to.deep.equal(object.metadata.labels);
    expect((await api.get(named('ConfigMap/tuning'))).data).to.deep.equal({ size: '3' });
  });

  it('lists them without the flag, and gives a command that deletes them afterwards', async () => {
    const namespace = await cluster.namespace();
    const { unused, shared } = await install(namespace);
    const { output } = await cluster.run(`deploy orders -n ${namespace} --yes`, { exit: 0 });
    expect(output).to.match(/^Left unused\n {2}ConfigMap\/tuning, [^]* --with-unused\s+takes\s+them\s+too$/m);
    expect(await api.remaining(unused)).to.have.length(unused.length);
    const [, args] = /12 objects that are left unused:\n {2}kubectl safe-delete (.*)/.exec(output);
    await cluster.run(`${args} --yes`, { exit: 0 });
    expect(await api.remaining(unused)).to.deep.equal([]);
    await expectSpared(api, shared[0]);
  });

  it('keeps each near miss, and says why', async () => {
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const here = { namespace };
    const owner = await api.create(App('owner', { namespace, spec: { configMapRef: { name: 'guessed' } } }));
    const account = ServiceAccount('orders', here);
    const configMaps = {
      idle: [{}, 'also used by Deployment/idle'],
      optional: [{}, 'also used by Pod/reader'],
      guessed: [{}, 'likely used by App/owner'],
      owned: [{ owners: [owner] }, 'owned by App/owner'],
      finalized: [{ finalizers: [CLEAN_UP] }, `an operator has put its finalizer ${CLEAN_UP} on it`],
      helm: [{ annotations: { 'meta.helm.sh/release-name': 'base' } }, 'managed by the Helm release base'],
      argo: [
        { annotations: { 'argocd.argoproj.io/tracking-id': `base:/ConfigMap:${namespace}/argo` } },
        "managed by Argo CD's Application base",
      ],
      flux: [
        { labels: { 'kustomize.toolkit.fluxcd.io/name': 'base' } },
        "managed by Flux's Kustomization base",
      ],
      kept: [
        { annotations: { 'safe-delete.dev/keep': 'true' } },
        'annotated safe-delete.dev/keep (rule annotations/keep)',
      ],
      protected: [
        { annotations: { 'safe-delete.dev/protect': 'true' } },
        'it is annotated safe-delete.dev/protect',
      ],
      flagged: [{}, '--keep'],
    };
    const volumes = [...Object.keys(configMaps), 'own'].map(configMap);
    const pod = {
      ...mounting(...volumes, claim('data-db-0')),
      serviceAccountName: 'orders',
      priorityClassName: namespace,
    };
    const sameManager = { labels: { 'app.kubernetes.io/managed-by': 'kustomize' } };
    const root = workload('orders', namespace, pod, sameManager);
    root.spec.template.metadata.labels.tier = 'web';
    const canary = cronJob('canary', namespace);
    canary.spec.jobTemplate.spec.template.metadata.labels.tier = 'web';
    const subjects = [account, 'alice'].flatMap((to) => grant(Role('both'), to).subjects);
    const allButSome = {
      matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['idle', 'db', 'canary'] }],
    };
    const { spec } = PersistentVolumeClaim('data');
    await api.createAll([
      ...Object.entries(configMaps).map(([name, [fields]]) => ConfigMap(name, { namespace, ...fields })),
      ConfigMap('own', { namespace, ...sameManager }),
      account,
      PriorityClass(namespace, { value: 1 }),
      workload('idle', namespace, reading('idle')),
      Pod('reader', { namespace, spec: mounting({ configMap: { name: 'optional', optional: true } }) }),
      PersistentVolumeClaim('data-db-0', { namespace, spec: UNBOUND }),
      StatefulSet('db', {
        namespace,
        spec: { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] },
      }),
      canary,
      Service('web', { namespace, spec: { selector: { tier: 'web' } } }),
      Ingress('web', { namespace, spec: routeTo('web') }),
      ...['orders', 'routed'].map((name) =>
        Service(name, { namespace, labels: { app: name }, spec: { selector: { app: 'orders' } } }),
      ),
      Service('idle', here),
      Ingress('both', { namespace, spec: routeTo('routed', 'idle') }),
      Monitor('far', { namespace, spec: { selector: SELECTOR, namespaceSelector: { any: true } } }),
      NetworkPolicy('most', { namespace, spec: { podSelector: allButSome } }),
      App('scaler', {
        namespace,
        spec: { targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' } },
      }),
      RoleBinding('both', { namespace, ...grant(Role('both'), account), subjects }),
      RoleBinding('view', { namespace, ...grant(ClusterRole('view'), account) }),
      RoleBinding('far', { namespace: other, ...grant(ClusterRole('view'), account) }),
      ...['own', 'shared'].flatMap((name) => [
        ClusterRole(`${namespace}-${name}`),
        ClusterRoleBinding(`${namespace}-${name}`, grant(ClusterRole(`${namespace}-${name}`), account)),
      ]),
      RoleBinding('theirs', { namespace: other, ...grant(ClusterRole(`${namespace}-shared`), 'bob') }),
      root,
    ]);

    const { taken, kept } = await planOf(`deploy orders -n ${namespace} --keep cm/flagged`);
    expect(kept).to.deep.equal({
      ...Object.fromEntries(Object.entries(configMaps).map(([name, [, why]]) => [`ConfigMap/${name}`, why])),
      [`PriorityClass/${namespace}`]: 'it is there for the whole cluster',
      'PersistentVolumeClaim/data-db-0': 'also used by StatefulSet/db',
      'Service/web': 'also points at CronJob/canary',
      'Service/routed': 'also used by Ingress/both',
      'ServiceMonitor/far': 'it also selects in other namespaces',
      'NetworkPolicy/most': 'its selector takes in whatever it does not leave out',
      'App/scaler': 'only a guessed reference leads to it',
      'RoleBinding/both': 'also binds User/alice',
      'RoleBinding/far': 'it is in another namespace',
      'ClusterRole/view': 'it is part of Kubernetes itself',
      [`ClusterRole/${namespace}-shared`]: `also used by RoleBinding/theirs in ${other}`,
    });
    expect(taken).to.have.all.keys(
      'ConfigMap/own',
      'Service/orders',
      'ServiceAccount/orders',
      'RoleBinding/view',
      `ClusterRole/${namespace}-own`,
      ...['own', 'shared'].map((name) => `ClusterRoleBinding/${namespace}-${name}`),
    );
  });

  it('takes nothing that runs, nothing with a Pod that is made again, and no account whose token is out', async () => {
    const namespace = await cluster.namespace();
    await install(namespace);
    const [pod] = await podsIn(namespace, 1);
    const annotations = { 'kubernetes.io/service-account.name': 'orders' };
    const token = await api.create(
      Secret('ci', { namespace, annotations, type: 'kubernetes.io/service-account-token' }),
    );
    await api.until(token, ({ data }) => data?.token);
    const plans = await Promise.all(
      ['hpa orders', 'ingress orders', `pod ${pod.metadata.name}`, 'deploy orders'].map((root) =>
        planOf(`${root} -n ${namespace}`),
      ),
    );
    expect(plans.slice(0, 3).map(({ taken }) => Object.keys(taken))).to.deep.equal([[], ['Secret/tls'], []]);
    expect(plans[3].kept).to.include({ 'ServiceAccount/orders': 'also used by Secret/ci' });
    expect(plans[3].taken).to.not.have.any.keys('RoleBinding/orders', 'Role/orders');
  });

  it('skips, with all that it uses, a root whose claim is refused', async () => {
    const namespace = await cluster.namespace();
    const claimRef = { namespace, name: 'data' };
    await api.create(
      PersistentVolume(namespace, { spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef } }),
    );
    const going = await api.createAll([
      workload('web', namespace, mounting(configMap('web'), configMap('both'))),
      ConfigMap('web', { namespace }),
    ]);
    const staying = await api.createAll([
      workload('db', namespace, mounting(claim('data'), configMap('both'))),
      PersistentVolumeClaim('data', { namespace, spec: { volumeName: namespace } }),
      ConfigMap('both', { namespace }),
    ]);
    await cluster.run(`deploy --all -n ${namespace} --with-unused --skip-refused --yes`, { exit: 4 });
    expect(await api.remaining(going)).to.deep.equal([]);
    await expectUnmarked(api, ...staying);
  });

  it("calls a StatefulSet's claim data-loss", async () => {
    const namespace = await cluster.namespace();
    const { spec } = PersistentVolumeClaim('data');
    const claimRef = { namespace, name: 'data-db-3' };
    await api.create(
      PersistentVolume(namespace, { spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef } }),
    );
    const objects = await api.createAll([
      PersistentVolumeClaim('data-db-3', { namespace, spec: { volumeName: namespace } }),
      StatefulSet('db', {
        namespace,
        spec: { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] },
      }),
      Service('db', { namespace }),
    ]);
    await stops(`sts db -n ${namespace} --with-unused`, ['data-loss'], objects);
    await cluster.run(`sts db -n ${namespace} --with-unused --keep-data --yes`, { exit: 0 });
    expect(await api.remaining(objects)).to.deep.equal([]);
    expect((await api.get(PersistentVolume(namespace))).spec.persistentVolumeReclaimPolicy).to.equal(
      'Retain',
    );
  });

  it("notes a Service in another workload's environment, keeps it, and prints no value", async () => {
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const value = `postgres://app:hunter2@orders.${namespace}.svc.cluster.local:5432/db`;
    const [, service] = await api.createAll([
      workload('orders', namespace, {}, { replicas: 1 }),
      Service('orders', { namespace }),
      workload('checkout', other, withEnv([{ name: 'ORDERS_URL', value }])),
      workload('namesake', other, withEnv([{ name: 'ORDERS_URL', value: 'http://orders:80' }])),
    ]);
    await podsIn(namespace, 1);
    const { kept, impacts } = await planOf(`deploy orders -n ${namespace}`);
    expect(kept).to.include({ 'Service/orders': `likely used by Deployment/checkout in ${other}` });
    expect(impacts.filter(({ likely }) => likely).map(({ user }) => user.name)).to.deep.equal(['checkout']);
    expect(JSON.stringify(impacts)).to.not.include('hunter2');

    const { output } = await cluster.run(`svc orders -n ${namespace} --yes -o wide -v`, { exit: 0 });
    expect(output.replace(/\s+/g, ' '))
      .to.include(`May be in use Service/orders by Deployment/checkout in ${other} (likely; env ORDERS_URL)`)
      .and.not.include('hunter2');
    expect(await api.remaining([service])).to.deep.equal([]);
  });

  it('keeps a Service that an ExternalName Service of another namespace names', async () => {
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const externalName = `orders.${namespace}.svc.cluster.local`;
    await api.createAll([
      workload('orders', namespace, {}),
      Service('orders', { namespace }),
      Service('legacy', { namespace: other, spec: { type: 'ExternalName', externalName } }),
    ]);
    const { kept } = await planOf(`deploy orders -n ${namespace}`);
    expect(kept).to.include({ 'Service/orders': `likely used by Service/legacy in ${other}` });
  });

  it("reads all the cluster's workloads only where that can change what goes", async () => {
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const calling = withEnv([{ name: 'ORDERS_URL', value: `http://orders.${namespace}.svc` }]);
    const crowd = await api.createAll([
      ...Array.from({ length: 100 }, (_, index) => cronJob(`idle-${index}`, other, {})),
      cronJob('last', other, calling),
    ]);
    await api.createAll([
      workload('orders', namespace, {}),
      Service('orders', { namespace }),
      cronJob('near', namespace, calling),
    ]);
    const callers = async (flags) => {
      const { json } = await cluster.run(`svc orders -n ${namespace} -o json ${flags}`, { exit: 0 });
      return json.impacts.filter(({ likely }) => likely).map(({ user }) => user.name);
    };
    expect(await callers('--dry-run')).to.have.members(['last', 'near']);
    expect(await callers('--yes')).to.deep.equal(['near']);
    await Promise.all(crowd.map((one) => api.delete(one)));
  });

  it("keeps what could have a user that a namespace's editor cannot read", async () => {
    const namespace = await namespaceOf('edit');
    const { unused } = await install(namespace);
    const { json } = await cluster.run(`deploy orders -n ${namespace} --with-unused --yes -o json`, {
      exit: 0,
      user: 'limited',
    });
    const kept = reasonsIn(json, 'keep');
    const unsure = [
      'ConfigMap/tuning',
      'Secret/password',
      'Service/orders',
      'PersistentVolumeClaim/data',
      'ServiceAccount/orders',
    ];
    for (const name of unsure) expect(kept[name], name).to.match(/^may be used by .*, which cannot be read$/);
    expect(await api.remaining(unused)).to.have.length(unused.length);
  });

  /** The root's finalizer holds the run up once the companions have gone. */
  async function heldUp(flags = '') {
    const namespace = await cluster.namespace();
    const app = await install(namespace, { finalizers: [CLEAN_UP] });
    const args = `deploy orders -n ${namespace} --with-unused --yes ${flags} ${DEADLINE}`;
    const run = cluster.start(`${args} --stall-after 2s -o jsonl`);
    await run.until(async () => isMarked(await api.get(app.root)));
    return { ...app, namespace, args, run };
  }

  it('spares what gains a user in mid-run, whatever is allowed, and takes nothing that loses one', async () => {
    const { namespace, run, root, named, shared, all } = await heldUp('--allow=in-use');
    await api.create(workload('late', namespace, { ...reading('tuning'), serviceAccountName: 'orders' }));
    await api.delete(shared[1]);
    // A run relies on a read for a second. By the stall it has read every type again.
    await run.untilOutput(/"type":"stalled"/);
    await api.removeFinalizer(root, CLEAN_UP);
    const done = await run.done;
    expect(done.code, done.output).to.equal(0);
    expect(reasonsIn(resultOf(done), 'keep')).to.include({
      'ConfigMap/tuning': 'also used by Deployment/late',
      'RoleBinding/orders': 'also points at ServiceAccount/orders',
    });
    const spared = ['ConfigMap/tuning', 'ServiceAccount/orders', 'RoleBinding/orders', 'Role/orders'].map(
      named,
    );
    expect(await api.remaining(all)).to.have.length(spared.length);
    for (const object of [...spared, shared[0]]) {
      await expectSpared(api, object);
      expect((await api.get(object)).metadata.labels).to.equal(undefined);
    }
  });

  it('spares what gains a user or another backend during the prompt', async () => {
    const [namespace, other] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const { named, all } = await install(namespace);
    const terminal = cluster.terminal(`deploy orders -n ${namespace} --with-unused --allow=in-use`);
    await terminal.untilOutput(/Delete \d+ objects/);
    await api.createAll([Service('api', { namespace }), ServiceAccount('orders', { namespace: other })]);
    await api.patch(named('Ingress/orders'), { spec: routeTo('orders', 'api') });
    await api.patch(
      named('RoleBinding/orders'),
      grant(Role('orders'), ServiceAccount('orders', { namespace: other })),
    );
    terminal.type(`y${KEYS.enter}`);
    const { code, output } = await terminal.done;
    expect(code, output).to.equal(0);
    const spared = ['Ingress/orders', 'Service/orders', 'Secret/tls', 'RoleBinding/orders', 'Role/orders'];
    expect(await api.remaining(all))
      .to.have.members(await api.remaining(spared.map(named)))
      .and.have.length(5);
  });

  it('carries on after a kill, although the workload has gone, and looks for users afresh', async () => {
    const { namespace, args, run, root, named, all } = await heldUp();
    await run.stopWhen(() => true, 'SIGKILL');
    await api.patch(root, { metadata: { finalizers: null } });
    await api.create(cronJob('late', namespace, mounting(secret('password'))));
    await cluster.run(args, { exit: 0 });
    expect(await api.remaining(all))
      .to.deep.equal(await api.remaining([named('Secret/password')]))
      .and.have.length(1);
    expect((await api.get(named('Secret/password'))).metadata.labels).to.equal(undefined);
    await cluster.run(args, { exit: 1 });
  });

  it('works from a manifest, a selector and a saved plan', () =>
    concurrently(
      {
        manifest: (namespace) => `-f ${manifest([ordersIn(namespace).root])} --with-unused`,
        selector: (namespace) => `deploy -l stage=old -n ${namespace} --with-unused`,
        async saved(namespace) {
          const file = join(scratchDirectory('unused'), 'plan.json');
          await cluster.run(`deploy orders -n ${namespace} --with-unused --save-plan ${file}`, { exit: 0 });
          const late = await api.create(
            Budget('late', { namespace, spec: { minAvailable: 1, selector: SELECTOR } }),
          );
          const { stderr } = await cluster.run(`--plan ${file} --yes`, { exit: 3 });
          expect(stderr).to.match(/PodDisruptionBudget\/late .*is not in the saved plan/);
          await api.delete(late);
          return `--plan ${file}`;
        },
      },
      async (argsFor) => {
        const namespace = await cluster.namespace();
        const { all, shared } = await install(namespace, { labels: { stage: 'old' } });
        await cluster.run(`${await argsFor(namespace)} --yes`, { exit: 0 });
        expect(await api.remaining(all)).to.deep.equal([]);
        await expectSpared(api, shared[0]);
      },
    ));

  // This comes last, since a namespace's editor cannot list the routes that it installs.
  it('takes a route without its Gateway, and a scaler with the autoscaler that it owns', async () => {
    const [Route, Gateway] = ['HTTPRoute', 'Gateway'].map((kind) =>
      approved(customType('gateway.networking.k8s.io', kind)),
    );
    const Scaler = customType('keda.sh', 'ScaledObject');
    await cluster.install([Route, Gateway, Scaler]);
    const namespace = await cluster.namespace();
    const route = (name, ...backends) =>
      Route(name, {
        namespace,
        spec: {
          parentRefs: [{ name: 'edge' }],
          rules: [{ backendRefs: backends.map((one) => ({ name: one })) }],
        },
      });
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' };
    const scaler = await api.create(
      Scaler('orders', { namespace, spec: { scaleTargetRef: { name: 'orders' } } }),
    );
    await api.createAll([
      workload('orders', namespace),
      Autoscaler('keda-orders', { controller: scaler, spec: { scaleTargetRef, maxReplicas: 2 } }),
      ...['orders', 'split'].map((name) =>
        Service(name, { namespace, spec: { selector: { app: 'orders' } } }),
      ),
      Gateway('edge', { namespace }),
      route('orders', 'orders'),
      route('split', 'split', 'missing'),
    ]);
    const plan = await planOf(`deploy orders -n ${namespace}`);
    expect(plan.taken).to.have.all.keys('Service/orders', 'HTTPRoute/orders', 'ScaledObject/orders');
    expect(reasonsIn(plan, 'delete')).to.include({ 'HorizontalPodAutoscaler/keda-orders': 'managed' });
    expect(plan.kept).to.deep.equal({ 'Service/split': 'also used by HTTPRoute/split' });
  });
}
