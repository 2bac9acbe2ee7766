import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  concurrently,
  ConfigMap,
  Deployment,
  grant,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podTemplate,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
} from '../../support/index.js';
import {
  App,
  Autoscaler,
  Budget,
  Ingress,
  manifest,
  Monitor,
  NetworkPolicy,
  reading,
  routeTo,
  sceneOn,
} from './scene.js';

export const title = 'everyday work, with --yes alone';

function web(namespace) {
  const selector = { matchLabels: { app: 'web' } };
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const template = podTemplate('web', { ...reading('web'), serviceAccountName: 'web' });
  return [
    ServiceAccount('web', { namespace }),
    ConfigMap('web', { namespace }),
    Deployment('web', { namespace, spec: { template } }),
    Service('web', { namespace }),
    Ingress('web', { namespace, spec: routeTo('web') }),
    Autoscaler('web', { namespace, spec: { scaleTargetRef, maxReplicas: 2 } }),
    Budget('web', { namespace, spec: { minAvailable: 1, selector } }),
    NetworkPolicy('web', { namespace, spec: { podSelector: selector } }),
  ];
}

const companionsOf = ({ impacts }) => [
  ...new Set(impacts.filter(({ companion }) => companion).map(({ user }) => `${user.kind}/${user.name}`)),
];

export function tests(cluster) {
  const { api } = cluster;
  const { passes, stops, podsIn, namespaceOf } = sceneOn(cluster);
  const ROLES = { administrator: undefined, admin: 'admin', edit: 'edit' };
  const enter = async (role) => [
    await (role ? namespaceOf(role) : cluster.namespace()),
    { user: role ? 'limited' : 'admin' },
  ];

  it('deletes a Pod and then its Deployment, and lists the companions as left unused', () =>
    concurrently(ROLES, async (role) => {
      const [namespace, user] = await enter(role);
      const objects = await api.createAll([
        ...web(namespace),
        Service('api', { namespace }),
        Ingress('shared', { namespace, spec: routeTo('web', 'api') }),
      ]);
      const [pod] = await podsIn(namespace, 1);
      const restart = await passes(`pod ${pod.metadata.name} -n ${namespace}`, [pod], user);
      expect(restart.json.impacts).to.deep.equal([]);
      await podsIn(namespace, 1);

      const deployment = objects.find(({ kind }) => kind === 'Deployment');
      const { json, stderr } = await passes(`deploy web -n ${namespace}`, [deployment], user);
      const kinds = ['Service', 'Ingress', 'HorizontalPodAutoscaler', 'PodDisruptionBudget', 'NetworkPolicy'];
      expect(companionsOf(json)).to.have.members(kinds.map((kind) => `${kind}/web`));
      expect(stderr)
        .to.match(/^Left unused\n {2}.*Service\/web/ms)
        .and.not.match(/still in use/i);
      expect(await api.remaining(objects)).to.have.length(objects.length - 1);
    }));

  it('deletes a workload together with its Service, behind an Ingress that stays', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll(web(namespace));
    await podsIn(namespace, 1);
    const { json } = await passes(`deploy,svc,cm,sa web -n ${namespace}`, objects.slice(0, 4));
    expect(companionsOf(json)).to.include('Ingress/web');
  });

  it('does so too when the workload is scaled to zero', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll([
      Deployment('web', { namespace, spec: { replicas: 0 } }),
      Service('web', { namespace }),
      Ingress('web', { namespace, spec: routeTo('web') }),
    ]);
    await stops(`svc web -n ${namespace}`, ['in-use'], objects);
    await passes(`deploy,svc web -n ${namespace}`, objects.slice(0, 2));
  });

  it("lists a monitor as left unused, and deletes one for a namespace's admin", async () => {
    const [namespace, user] = await enter('admin');
    const rules = [{ apiGroups: [Monitor.group], resources: [Monitor.plural], verbs: ['*'] }];
    const labels = { app: 'web' };
    const [monitor, service] = await api.createAll([
      Monitor('web', { namespace, spec: { selector: { matchLabels: labels } } }),
      Service('web', { namespace, labels }),
      Role('monitors', { namespace, rules }),
      RoleBinding('monitors', { namespace, ...grant(Role('monitors'), 'limited') }),
    ]);
    expect(companionsOf((await passes(`svc web -n ${namespace}`, [service], user)).json)).to.deep.equal([
      'ServiceMonitor/web',
    ]);
    await passes(`servicemonitor web -n ${namespace}`, [monitor], user);
  });

  it('deletes a Pod with its scratch volume', async () => {
    const namespace = await cluster.namespace();
    const { spec } = PersistentVolumeClaim('scratch', { spec: { volumeName: namespace } });
    const volumes = [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec } } }];
    const claimRef = { namespace, name: 'build-scratch' };
    await api.create(
      PersistentVolume(namespace, { spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef } }),
    );
    const pod = await api.create(Pod('build', { namespace, spec: { volumes } }));
    const claim = await api.until(PersistentVolumeClaim('build-scratch', { namespace }));
    await stops(`pvc build-scratch -n ${namespace}`, ['data-loss'], [claim]);
    await passes(`pod build -n ${namespace}`, [pod, claim]);
  });

  it("deletes an app's own Namespace with what the app has left in it", async () => {
    const namespace = await cluster.namespace();
    const { spec } = PersistentVolumeClaim('data');
    const objects = [
      ConfigMap('settings-7b2m5k8c9h', { namespace }),
      ServiceAccount('db', { namespace }),
      StatefulSet('db', {
        namespace,
        spec: { replicas: 0, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] },
      }),
    ];
    const annotations = { 'kubernetes.io/service-account.name': 'db' };
    await api.createAll([
      ...objects,
      ConfigMap('settings-g4t6d2f7mc', { namespace }),
      ConfigMap('istio-ca-root-cert', { namespace }),
      PersistentVolumeClaim('data-db-0', { namespace }),
      Secret('token', { namespace, annotations, type: 'kubernetes.io/service-account-token' }),
    ]);
    await api.until(Secret('token', { namespace }), ({ data }) => data?.token);
    await passes(`-f ${manifest([Namespace(namespace), ...objects])}`, [Namespace(namespace)]);
  });

  it('uninstalls an ordinary chart', async () => {
    const { 4: helm } = await findHelms(cluster);
    await concurrently(ROLES, async (role) => {
      const [namespace, user] = await enter(role);
      const rights = [
        Role('web', { namespace }),
        RoleBinding('web', { namespace, ...grant(Role('web'), ServiceAccount('web', { namespace })) }),
      ];
      const objects = [...web(namespace), ...(role === 'edit' ? [] : rights)];
      await helm(`install shop ${writeChart(objects)} -n ${namespace}`, user);
      await podsIn(namespace, 1);
      await passes(`--helm shop -n ${namespace}`, objects, user);
    });
  });

  it('deletes a bare Pod for a namespace admin, and says what it could not read, at which --strict stops', async () => {
    const [namespace, user] = await enter('admin');
    const pod = await api.create(Pod('debug', { namespace }));
    await stops(`pod debug -n ${namespace} --strict`, ['blind-spots'], [pod], user);
    const { json, stderr } = await passes(`pod debug -n ${namespace}`, [pod], user);
    expect(json.unchecked.map(({ subject }) => subject)).to.include('apps.shop.example.com');
    expect(stderr).to.include('Could not be checked for dependents');
  });

  it('deletes a Namespace that has no data, a bundle of aggregated roles, and what is made again', () =>
    concurrently({
      async namespace() {
        const namespace = await cluster.namespace();
        await api.createAll([...web(namespace), Secret('key', { namespace })]);
        await podsIn(namespace, 1);
        await passes(`namespace ${namespace}`, [Namespace(namespace)]);
      },
      async bundle() {
        const role = ClusterRole('widget-viewer', {
          labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' },
          rules: [{ apiGroups: ['widgets.example.com'], resources: ['widgets'], verbs: ['get'] }],
        });
        const { stderr } = await passes(`-f ${manifest([role])}`, [await api.create(role)]);
        expect(stderr).to.not.match(/still in use|left unused/i);
      },
      async remade() {
        const namespace = await cluster.namespace();
        const app = await api.create(App('site', { namespace, spec: { secretName: 'tls' } }));
        const secret = await api.create(Secret('tls', { controller: app }));
        const authority = await api.until(ConfigMap('kube-root-ca.crt', { namespace }));
        await api.create(Pod('web', { namespace }));
        await passes(`secret,cm --all -n ${namespace}`, [secret, authority]);
      },
    }));
}
