import { expect } from 'chai';
import { startFaultProxy } from '../support/fault-proxy.js';
import { refuse } from '../support/faults.js';
import {
  builder,
  ClusterRole,
  concurrently,
  ConfigMap,
  CronJob,
  customType,
  Deployment,
  grant,
  isMarked,
  Job,
  KEYS,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podSpec,
  podTemplate,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
  useCluster,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../support/index.js';
import { expectValid } from '../support/schemas.js';

const CLUSTER = { namespaced: false };
const Ingress = builder('networking.k8s.io/v1', 'Ingress');
const IngressClass = builder('networking.k8s.io/v1', 'IngressClass', CLUSTER);
const StorageClass = builder('storage.k8s.io/v1', 'StorageClass', CLUSTER);
const CSIDriver = builder('storage.k8s.io/v1', 'CSIDriver', CLUSTER);
const PriorityClass = builder('scheduling.k8s.io/v1', 'PriorityClass', CLUSTER);
const RuntimeClass = builder('node.k8s.io/v1', 'RuntimeClass', CLUSTER);
const Autoscaler = builder('autoscaling/v2', 'HorizontalPodAutoscaler');

function described(kind, properties) {
  const type = customType('shop.example.com', kind);
  const struct = (fields) => ({ type: 'object', properties: fields });
  const text = { type: 'string' };
  type.crd.spec.versions[0].schema.openAPIV3Schema = struct({ spec: struct(properties(struct, text)) });
  return type;
}
const Feed = described('Feed', (struct, text) => ({
  tokenSecretRef: struct({ name: text, namespace: text }),
}));
const Note = described('Note', (_, text) => ({ title: text }));
const Store = customType('shop.example.com', 'Store');
const Snapshot = customType('disks.example.com', 'Snapshot');
const Gadget = customType('gadgets.example.com', 'Gadget');

const named = (object) => object && `${object.kind}/${object.name}`;
const lines = ({ impacts }) =>
  impacts.map(({ object, user, fields = [], optional, likely, through }) =>
    [
      named(object),
      user && `< ${named(user)}`,
      ...fields,
      optional && 'optional',
      likely && 'likely',
      named(through),
    ]
      .filter(Boolean)
      .join(' '),
  );

describe('what a plan would break', () => {
  const cluster = useCluster({ crds: [Feed, Note, Store, Snapshot, Gadget], audit: true });
  const { api } = cluster;
  const createAll = (...objects) => Promise.all(objects.map((object) => api.create(object)));
  const plan = async (args, options) =>
    expectValid('document', (await cluster.run(`${args} --dry-run -o json`, { exit: 0, ...options })).json);
  const podsOf = (namespace, count) =>
    waitFor(async () => (await api.list(Pod, { namespace })).length === count, `${count} Pods`);
  const mounting = (name) => ({ volumes: [{ name: 'settings', configMap: { name } }] });

  it('names the top owner and the field, for each built-in reference', async () => {
    const namespace = await cluster.namespace();
    const here = { namespace };
    const labels = { doomed: 'true' };
    const doomed = { namespace, labels };
    const [account, role] = await createAll(
      ServiceAccount('web', doomed),
      ClusterRole('reader', { labels: { ...labels, 'aggregate-to-all': 'true' } }),
      ...['settings', 'extras', 'unused'].map((name) => ConfigMap(name, doomed)),
      ...['password', 'registry', 'tls', 'disk-key', 'settings'].map((name) => Secret(name, doomed)),
      PersistentVolumeClaim('uploads', doomed),
      Service('front', doomed),
      PriorityClass('urgent', { labels, value: 10 }),
      RuntimeClass('sandbox', { labels, handler: 'sandbox' }),
      IngressClass('edge', { labels, spec: { controller: 'example.com/edge' } }),
      CSIDriver('disks.example.com', { labels, spec: {} }),
      StorageClass('fast', { labels, provisioner: 'none.example.com' }),
      Deployment('scaled', { ...doomed, spec: { replicas: 0 } }),
    );
    const container = {
      ...podSpec().containers[0],
      envFrom: [{ configMapRef: { name: 'extras', optional: true } }],
      env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'password', key: 'value' } } }],
    };
    const template = podTemplate('web', {
      containers: [container],
      volumes: [
        ...mounting('settings').volumes,
        { name: 'uploads', persistentVolumeClaim: { claimName: 'uploads' } },
      ],
      imagePullSecrets: [{ name: 'registry' }],
      serviceAccountName: 'web',
      priorityClassName: 'urgent',
      runtimeClassName: 'sandbox',
    });
    await api.create(Pod('finished', { namespace, spec: mounting('unused') }));
    await cluster.kubectl(
      [
        'patch',
        'pod',
        'finished',
        '-n',
        namespace,
        '--subresource=status',
        '-p',
        '{"status":{"phase":"Succeeded"}}',
      ],
      { exit: 0 },
    );
    const job = { template: podTemplate('report', { restartPolicy: 'Never', ...mounting('settings') }) };
    const csi = {
      driver: 'disks.example.com',
      volumeHandle: 'a',
      nodeStageSecretRef: { name: 'disk-key', namespace },
    };
    const backend = { service: { name: 'front', port: { number: 443 } } };
    await createAll(
      Deployment('web', { namespace, spec: { replicas: 3, template } }),
      CronJob('report', { namespace, spec: { jobTemplate: { spec: job } } }),
      StatefulSet('db', { namespace, spec: { replicas: 0, serviceName: 'front' } }),
      Ingress('shop', {
        namespace,
        spec: { ingressClassName: 'edge', defaultBackend: backend, tls: [{ secretName: 'tls' }] },
      }),
      PersistentVolumeClaim('logs', { namespace, spec: { storageClassName: 'fast' } }),
      PersistentVolume('disk', { spec: { csi, storageClassName: 'other' } }),
      RoleBinding('readers', { ...here, ...grant(role, account) }),
      ClusterRole('all', {
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { 'aggregate-to-all': 'true' } }] },
      }),
      Autoscaler('scaler', {
        namespace,
        spec: {
          maxReplicas: 2,
          scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
        },
      }),
    );
    await podsOf(namespace, 4);

    const types =
      'cm,secret,sa,pvc,svc,deploy,clusterrole,priorityclass,runtimeclass,ingressclass,csidriver,sc';
    const document = await plan(`${types} -l doomed=true -n ${namespace}`);
    const pod = 'spec.template.spec';
    expect(lines(document)).to.have.members([
      `ConfigMap/settings < Deployment/web ${pod}.volumes.configMap`,
      `ConfigMap/settings < CronJob/report spec.jobTemplate.${pod}.volumes.configMap`,
      `ConfigMap/extras < Deployment/web ${pod}.containers.envFrom.configMapRef optional`,
      `Secret/password < Deployment/web ${pod}.containers.env.valueFrom.secretKeyRef`,
      `Secret/registry < Deployment/web ${pod}.imagePullSecrets`,
      `PersistentVolumeClaim/uploads < Deployment/web ${pod}.volumes.persistentVolumeClaim.claimName`,
      `ServiceAccount/web < Deployment/web ${pod}.serviceAccountName`,
      `PriorityClass/urgent < Deployment/web ${pod}.priorityClassName`,
      `RuntimeClass/sandbox < Deployment/web ${pod}.runtimeClassName`,
      'ServiceAccount/web < RoleBinding/readers subjects optional',
      'ClusterRole/reader < RoleBinding/readers roleRef',
      'ClusterRole/reader < ClusterRole/all aggregationRule.clusterRoleSelectors optional',
      'Service/front < StatefulSet/db spec.serviceName',
      'Service/front < Ingress/shop spec.defaultBackend.service',
      'Secret/tls < Ingress/shop spec.tls.secretName',
      'IngressClass/edge < Ingress/shop spec.ingressClassName',
      'StorageClass/fast < PersistentVolumeClaim/logs spec.storageClassName',
      'CSIDriver/disks.example.com < PersistentVolume/disk spec.csi.driver',
      'Secret/disk-key < PersistentVolume/disk spec.csi.nodeStageSecretRef',
      'Deployment/scaled < HorizontalPodAutoscaler/scaler spec.scaleTargetRef',
    ]);
    expect(document.unchecked).to.deep.equal([]);

    await concurrently({
      'a user that goes too is no impact': async () => {
        const both = await plan(`cm/settings deploy/web cronjob/report -n ${namespace}`);
        expect(both).to.deep.include({ impacts: [], hazards: [] });
      },
      'a workload uses the binding of its account': async () =>
        expect(lines(await plan(`rolebinding readers -n ${namespace}`))).to.deep.equal([
          'RoleBinding/readers < Deployment/web spec.template.spec.serviceAccountName ServiceAccount/web',
          'RoleBinding/readers < ServiceAccount/web subjects optional',
        ]),
      'cluster-admin': async () =>
        expect(lines(await plan('clusterrole cluster-admin'))).to.deep.equal([
          'ClusterRole/cluster-admin < ClusterRoleBinding/cluster-admin roleRef',
        ]),
      'the default class': async () => {
        const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
        const standard = await api.create(
          StorageClass('standard', { annotations, provisioner: 'none.example.com' }),
        );
        const { impacts, hazards } = await plan('storageclass standard');
        await api.delete(standard);
        expect(impacts.find(({ type }) => type === 'rule').effect).to.include('it is the default');
        expect(hazards.map(({ type }) => type)).to.deep.equal(['in-use']);
      },
    });
  });

  it('finds the webhook behind a Service or its last Pods, and gives a command that takes it too', async () => {
    const namespace = await cluster.namespace();
    const [service, deployment] = await createAll(
      Service('hook', { namespace }),
      Deployment('hook', { namespace }),
    );
    const configuration = await api.create(
      ValidatingWebhookConfiguration('guard', {
        webhooks: [
          {
            name: 'guard.example.com',
            clientConfig: { service: { namespace, name: 'hook' } },
            rules: [
              { operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] },
            ],
            namespaceSelector: { matchLabels: { guarded: 'true' } },
            sideEffects: 'None',
            admissionReviewVersions: ['v1'],
          },
        ],
      }),
    );
    await podsOf(namespace, 1);
    const [{ metadata: pod }] = await api.list(Pod, { namespace });
    const field = 'webhooks[failurePolicy=Fail].clientConfig.service';
    const [ofPods, ofPod, ofBoth, ofNamespace] = await Promise.all(
      ['deploy hook', `pod ${pod.name}`, 'deploy,svc hook', `namespace ${namespace}`].map((args) =>
        plan(`${args} -n ${namespace}`),
      ),
    );
    expect(lines(ofPods)).to.have.members([
      'Deployment/hook < Service/hook spec.selector',
      `Deployment/hook < ValidatingWebhookConfiguration/guard ${field} Service/hook`,
    ]);
    expect(lines(ofPod), 'a Pod that is replaced').to.deep.equal([]);
    for (const document of [ofBoth, ofNamespace])
      expect(lines(document)).to.deep.equal([`Service/hook < ValidatingWebhookConfiguration/guard ${field}`]);

    const [, , ...words] = ofBoth.impacts[0].fix.split(' ').filter((word) => word !== '--dry-run=client');
    await cluster.run([...words, '--yes', '--strict'], { exit: 0 });
    expect(await api.remaining([service, deployment, configuration])).to.deep.equal([]);
  });

  it('reads custom resources by the conventions, only where their schema can name the member', async () => {
    const [namespace, elsewhere] = [await cluster.namespace(), await cluster.namespace()];
    await createAll(
      Secret('token', { namespace, stringData: { value: 'correct-horse' } }),
      Feed('near', { namespace, spec: { tokenSecretRef: { name: 'token' } } }),
      Feed('far', { namespace: elsewhere, spec: { tokenSecretRef: { name: 'token', namespace } } }),
      Feed('own', { namespace: elsewhere, spec: { tokenSecretRef: { name: 'token' } } }),
      Store('pair', { namespace, spec: { sources: [{ from: { kind: 'Secret', name: 'token' } }] } }),
      Store('namesake', { namespace, spec: { secretRef: { kind: 'ConfigMap', name: 'token' } } }),
      Note('plain', { namespace, spec: { title: 'token' } }),
    );
    const before = cluster.requests().length;
    const document = await plan(`secret token -n ${namespace}`);
    expect(lines(document)).to.have.members([
      'Secret/token < Feed/near spec.tokenSecretRef likely',
      'Secret/token < Feed/far spec.tokenSecretRef likely',
      'Secret/token < Store/pair spec.sources.from likely',
    ]);
    expect(document.objects.map(named)).to.deep.equal(['Secret/token']);

    // A list of metadata asks for 2,000 objects a page.
    const whole = cluster
      .requests()
      .slice(before)
      .filter(({ verb, requestURI }) => ['get', 'list'].includes(verb) && !requestURI.includes('limit=2000'))
      .map(({ verb, objectRef }) => `${verb} ${objectRef?.resource}`);
    expect(whole)
      .to.include('list feeds')
      .and.not.to.include('list notes')
      .and.not.to.include('list secrets');
    expect(
      whole.filter((request) => request === 'get secrets'),
      'only the lookup of the root',
    ).to.have.length(1);
  });

  it('counts the instances that a CRD takes and that were not named', async () => {
    const [one, other] = [await cluster.namespace(), await cluster.namespace()];
    await createAll(
      ...['a', 'b', 'named'].map((name) => Gadget(name, { namespace: one })),
      Gadget('c', { namespace: other }),
    );
    const definition = `crd/${Gadget.crd.metadata.name}`;
    const [some, within] = await Promise.all([
      plan(`${definition} gadget/named -n ${one}`),
      plan(`${definition} namespace/${one} namespace/${other}`),
    ]);
    expect(some.impacts.map(({ type, counts }) => ({ type, counts }))).to.deep.equal([
      {
        type: 'instances',
        counts: [
          { namespace: one, count: 2 },
          { namespace: other, count: 1 },
        ],
      },
    ]);
    expect(within.impacts).to.deep.equal([]);
  });

  async function usedSettings() {
    const namespace = await cluster.namespace();
    const [settings] = await createAll(
      ConfigMap('settings', { namespace }),
      Job('report', {
        namespace,
        spec: {
          suspend: true,
          template: podTemplate('report', { restartPolicy: 'Never', ...mounting('settings') }),
        },
      }),
    );
    return { namespace, settings, args: `configmap settings -n ${namespace}` };
  }

  it('takes consent for what is in use', () =>
    concurrently({
      '--yes stops, unless it is allowed': async () => {
        const { settings, args } = await usedSettings();
        expect((await cluster.run(`${args} --yes`, { exit: 3 })).stderr).to.include('--allow=in-use');
        expect(isMarked(await api.get(settings))).to.equal(false);
        const { stderr, json } = await cluster.run(`${args} --yes --allow=in-use -o json`, { exit: 0 });
        expect(stderr).to.match(/Still in use[^]*Job\/report/);
        expect(json.impacts).to.have.length(1);
        expect(await api.exists(settings)).to.equal(false);
      },
      'a terminal asks for the name': async () => {
        const { settings, args } = await usedSettings();
        const terminal = cluster.terminal(args);
        await terminal.untilOutput('Type "settings"');
        terminal.type(`y${KEYS.enter}`);
        expect((await terminal.done).code).to.equal(3);
        expect(await api.exists(settings)).to.equal(true);
      },
      'a user that appears during the question ends the run': async () => {
        const namespace = await cluster.namespace();
        const [settings, deployment] = await createAll(
          ConfigMap('settings', { namespace }),
          Deployment('web', { namespace, spec: { replicas: 0 } }),
        );
        const terminal = cluster.terminal(`configmap settings -n ${namespace}`);
        await terminal.untilOutput('(y/N)');
        await api.patch(deployment, { spec: { template: { spec: mounting('settings') } } });
        terminal.type(`y${KEYS.enter}`);
        const { code, output } = await terminal.done;
        expect([code, await api.exists(settings)]).to.deep.equal([3, true]);
        expect(output).to.include('is used by Deployment/web');
      },
    }));

  it('says what it could not read, and never takes that for unused', () =>
    concurrently({
      'a fault': async () => {
        const { settings, args } = await usedSettings();
        const proxy = await startFaultProxy(cluster);
        const isWholeList = ({ resource, url }) =>
          resource === 'jobs' && url.searchParams.get('limit') === '500';
        proxy.inject(isWholeList, refuse(403, 'Forbidden'), Infinity);
        const { kubeconfig } = proxy;
        const refused = await cluster.run(`${args} --yes --strict -o json`, { exit: 3, kubeconfig });
        expect(refused.json.unchecked.map(({ subject }) => subject)).to.deep.equal(['jobs.batch']);
        await cluster.run(`${args} --yes`, { exit: 0, kubeconfig });
        expect(await api.exists(settings)).to.equal(false);
      },
      'rights in one namespace': async () => {
        const namespace = await cluster.namespace();
        const role = await api.create(
          Role('all', { namespace, rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
        );
        await createAll(
          RoleBinding('all', { namespace, ...grant(role, 'limited') }),
          Service('hook', { namespace }),
          Store('shop', { namespace, spec: { serviceName: 'hook' } }),
        );
        const document = await plan(`service hook -n ${namespace}`, { user: 'limited' });
        expect(lines(document)).to.deep.equal(['Service/hook < Store/shop spec.serviceName likely']);
        expect(document.unchecked.map(({ subject }) => subject)).to.include(
          'validatingwebhookconfigurations.admissionregistration.k8s.io',
        );
        expect(document.hazards.map(({ type }) => type)).to.deep.equal(['in-use']);
      },
    }));

  it('deletes a user before what it uses, where no pack says so', async () => {
    const namespace = await cluster.namespace();
    const [PROTECTION, FLUSH] = ['disks.example.com/source-protection', 'shop.example.com/flush'];
    const dataSourceRef = { apiGroup: Snapshot.group, kind: 'Snapshot', name: 'daily' };
    const [snapshot, claim, store, feed] = await createAll(
      Snapshot('daily', { namespace, finalizers: [PROTECTION] }),
      PersistentVolumeClaim('restored', { namespace, spec: { dataSourceRef } }),
      Store('shop', { namespace, finalizers: [FLUSH], spec: { feedRef: { name: 'prices' } } }),
      Feed('prices', { namespace, finalizers: [FLUSH] }),
    );
    await cluster.finalizer(Snapshot, PROTECTION, async () => !(await api.exists(claim)));
    await cluster.finalizer(Store, FLUSH, { needs: [feed], takesMs: 800 });
    await cluster.finalizer(Feed, FLUSH);
    const order = await cluster.record([Snapshot, PersistentVolumeClaim, Store, Feed], { namespace });

    await cluster.run(`namespace ${namespace} --yes --strict --timeout=40s`, { exit: 0 });

    await order.sync();
    order.assertOrder([claim, 'gone'], [snapshot, 'marked']);
    order.assertOrder([store, 'gone'], [feed, 'marked']);
  });
});
