// What Argo CD and Flux bring back, and what they delete out of the plan's sight.
import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  ConfigMap,
  customType,
  Deployment,
  grant,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  RoleBinding,
} from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { Application, FINALIZER as ARGO_FINALIZER } from './argo-cd.js';
import { deleteAll, hazardsIn } from './checks.js';
import { appliedBy, FINALIZER as FLUX_FINALIZER, HelmRelease, kustomization } from './flux.js';
import { giveVolume, isLive, startWorkload } from './scene.js';

const ApplicationSet = customType('argoproj.io', 'ApplicationSet', { versions: ['v1alpha1'] });
const Repository = customType('source.toolkit.fluxcd.io', 'GitRepository');
const URL_WITH_LOGIN = 'https://ci:hunter2@git.example.com/fleet';
const sourceRef = { kind: 'GitRepository', name: 'fleet' };

export const title = 'deployers';
export const crds = [ApplicationSet, Repository];

export function tests(cluster) {
  const { api } = cluster;

  async function stopped(words, untouched) {
    const { json, output } = await cluster.run(`${words} -y -o json ${DEADLINE}`, { exit: 3 });
    for (const object of untouched) expect(await isLive(api, object), object.metadata.name).to.equal(true);
    expect(output).to.not.include('hunter2');
    return json;
  }

  async function deployedByArgo(namespace, name, syncPolicy) {
    const configs = await api.createAll(
      ['a', 'b'].map((suffix) => {
        const id = `${name}:/ConfigMap:${namespace}/${name}-${suffix}`;
        return ConfigMap(`${name}-${suffix}`, {
          namespace,
          annotations: { 'argocd.argoproj.io/tracking-id': id },
        });
      }),
    );
    const app = Application(name, {
      namespace: await cluster.namespace(),
      spec: {
        source: { repoURL: URL_WITH_LOGIN, path: `apps/${name}` },
        destination: { name: 'in-cluster', namespace },
        syncPolicy,
      },
      status: { resources: configs.map(({ kind, metadata }) => ({ kind, namespace, name: metadata.name })) },
    });
    await api.create(app);
    return configs;
  }

  it('stops for what an Application syncs by itself, and not for what it syncs by hand', async () => {
    const namespace = await cluster.namespace();
    const [healed] = await deployedByArgo(namespace, 'healed', { automated: { selfHeal: true } });
    const [manual] = await deployedByArgo(namespace, 'manual');

    const json = await stopped(`configmap healed-a -n ${namespace}`, [healed]);
    const byHand = await cluster.run(`configmap manual-a -n ${namespace} -y -o json`, { exit: 0 });
    await cluster.run(`configmap healed-a -n ${namespace} -y --allow=comes-back`, { exit: 0 });

    expect(hazardsIn(json, 'comes-back').join())
      .to.include('Application/healed')
      .and.include('git.example.com/fleet, at apps/healed');
    expect(byHand.json.warnings.join()).to.include('when somebody syncs Application/manual');
    expect(await api.remaining([healed, manual])).to.deep.equal([]);
  });

  it('says once for each manager that a Namespace is filled again', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const deployed = await deployedByArgo(namespace, 'filling', { automated: {} });
    const applied = await api.createAll(
      ['c', 'd'].map((name) => ConfigMap(name, { namespace, labels: appliedBy(system, 'apps') })),
    );
    await api.createAll([
      Repository('fleet', { namespace: system, spec: { url: URL_WITH_LOGIN } }),
      kustomization(system, 'apps', applied, { sourceRef, path: './prod' }),
    ]);

    const json = await stopped(`namespace ${namespace}`, [Namespace(namespace), ...deployed, ...applied]);

    const messages = hazardsIn(json, 'comes-back');
    expect(messages).to.have.length(2);
    expect(messages.join())
      .to.include('Application/filling')
      .and.match(/Kustomization\/apps syncs from \S+git.example.com\/fleet, at \.\/prod/);
  });

  it("lets a Pod go that has its managers' labels, and stops for its Deployment", async () => {
    const namespace = await cluster.namespace();
    const labels = { ...appliedBy(namespace, 'apps'), 'app.kubernetes.io/instance': 'restarted' };
    const { workload, pod } = await startWorkload(api, Deployment, 'web', { namespace, labels });
    await api.createAll([
      kustomization(namespace, 'apps', [workload], { sourceRef, path: './prod' }),
      Application('restarted', {
        namespace,
        spec: { source: { repoURL: URL_WITH_LOGIN, path: 'web' }, syncPolicy: { automated: {} } },
        status: { resources: [{ group: 'apps', kind: 'Deployment', namespace, name: 'web' }] },
      }),
    ]);

    await cluster.run(`pod ${pod.metadata.name} -n ${namespace} -y`, { exit: 0 });
    const json = await stopped(`deployment web -n ${namespace}`, [workload]);

    expect(await api.exists(Pod(pod.metadata.name, { namespace }))).to.equal(false);
    expect(hazardsIn(json, 'comes-back')).to.have.length(2);
  });

  it("only notes the managers that a namespace's admin may not read", async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const [tracked] = await deployedByArgo(namespace, 'unseen', { automated: {} });
    const applied = await api.create(ConfigMap('applied', { namespace, labels: appliedBy(system, 'apps') }));
    await api.createAll([
      kustomization(system, 'apps', [applied], { sourceRef }),
      RoleBinding('admin', { namespace, ...grant(ClusterRole('admin'), 'limited') }),
    ]);

    const { json } = await cluster.run(`configmap unseen-a applied -n ${namespace} -y -o json --as limited`, {
      exit: 0,
    });

    expect(json.warnings.join())
      .to.include('Application unseen, which is elsewhere or cannot be read')
      .and.include("Flux's apps");
    expect(await api.remaining([tracked, applied])).to.deep.equal([]);
  });

  it('names the clusters and the claims that an ApplicationSet takes with it', async () => {
    const namespace = await cluster.namespace();
    const set = await api.create(ApplicationSet('shop', { namespace }));
    const generated = (name, destination, kind) =>
      Application(name, {
        controller: set,
        finalizers: [ARGO_FINALIZER],
        spec: { project: 'default', destination },
        status: { resources: [{ kind, namespace: 'shop', name: `orders-${name}` }] },
      });
    const apps = await api.createAll([
      generated('eu', { name: 'prod-eu' }, 'PersistentVolumeClaim'),
      generated('us', { server: 'https://us.example.com' }, 'ConfigMap'),
    ]);
    await cluster.finalizer(Application, ARGO_FINALIZER, { namespace });
    const words = `applicationset shop -n ${namespace}`;

    const json = await stopped(words, [set, ...apps]);
    await stopped(`${words} --allow=blind-spots`, [set, ...apps]);
    await cluster.run(`${words} -y --allow=blind-spots,data-loss`, { exit: 0 });

    expect(hazardsIn(json, 'blind-spots').join()).to.include('prod-eu').and.include('https://us.example.com');
    expect(hazardsIn(json, 'data-loss').join()).to.include('orders-eu').and.not.include('orders-us');
    expect(await api.remaining([set, ...apps])).to.deep.equal([]);
  });

  it('names the cluster and the claims of a Kustomization that applies elsewhere', async () => {
    const namespace = await cluster.namespace();
    const claim = PersistentVolumeClaim('orders', { namespace: 'shop' });
    const kubeConfig = { secretRef: { name: 'prod-kubeconfig' } };
    const root = await api.create(kustomization(namespace, 'prod', [claim], { prune: true, kubeConfig }));

    const json = await stopped(`kustomization prod -n ${namespace}`, [root]);

    expect(hazardsIn(json, 'blind-spots').join()).to.include('the cluster of prod-kubeconfig');
    expect(hazardsIn(json, 'data-loss').join()).to.include('the claims orders');
  });

  /** A HelmRelease that has installed the release `orders-db`, with one claim. */
  async function installRelease() {
    const namespace = await cluster.namespace();
    const claim = await api.create(PersistentVolumeClaim('orders', { namespace }));
    await giveVolume(api, claim);
    const release = await api.create(
      HelmRelease('db', {
        namespace,
        finalizers: [FLUX_FINALIZER],
        status: {
          storageNamespace: namespace,
          history: [{ name: 'orders-db', namespace }],
          inventory: { entries: [{ id: `${namespace}_orders__PersistentVolumeClaim` }] },
        },
      }),
    );
    await cluster.finalizer(HelmRelease, FLUX_FINALIZER, () => deleteAll(api, [claim]), { namespace });
    return { namespace, claim, release };
  }

  function expectNamed(json, namespace) {
    expect(hazardsIn(json, 'blind-spots').join()).to.include(
      `orders-db, whose record in the namespace ${namespace}`,
    );
    expect(hazardsIn(json, 'data-loss').join()).to.include('PersistentVolumeClaim/orders');
  }

  it('names the release and the claims of a HelmRelease whose record is missing', async () => {
    const { namespace, claim, release } = await installRelease();
    const words = `helmrelease db -n ${namespace}`;

    expectNamed(await stopped(words, [release, claim]), namespace);
    await cluster.run(`${words} -y --allow=blind-spots --keep-data`, { exit: 0 });

    expect(await api.remaining([release, claim])).to.deep.equal([]);
  });

  it("stops for a release that Flux would install again, and for Flux's own chart", async () => {
    const { 3: helm } = await findHelms(cluster);
    const { namespace, claim, release } = await installRelease();
    const labels = { 'helm.toolkit.fluxcd.io/name': 'db', 'helm.toolkit.fluxcd.io/namespace': namespace };
    const configs = ['a', 'b'].map((name) => ConfigMap(name, { namespace, labels }));
    const entries = ['a__ConfigMap', 'b__ConfigMap', 'orders__PersistentVolumeClaim'].map((id) => ({
      id: `${namespace}_${id}`,
    }));
    await api.patch(release, {
      spec: { releaseName: 'orders-db', chart: { spec: { chart: './charts/db', sourceRef } } },
      status: { inventory: { entries } },
    });
    await api.create(Repository('fleet', { namespace, spec: { url: URL_WITH_LOGIN } }));
    await helm(`install orders-db ${writeChart(configs)} -n ${namespace}`);
    const system = await cluster.namespace();
    await helm(`install flux ${writeChart([HelmRelease.crd])} -n ${system} --take-ownership`);

    const managed = await stopped(`--helm orders-db -n ${namespace}`, configs);
    const single = await stopped(`configmap a -n ${namespace}`, configs);
    const own = await stopped(`--helm flux -n ${system}`, [HelmRelease.crd, release, claim]);

    expect(hazardsIn(managed, 'comes-back').join()).to.include('HelmRelease/db');
    expect(hazardsIn(single, 'comes-back').join()).to.match(
      /HelmRelease\/db follows the chart \.\/charts\/db from \S+git.example.com\/fleet/,
    );
    expect(own.objects.map(({ uid }) => uid)).to.include.members([release.metadata.uid]);
    expect(own.objects.map(({ name }) => name)).to.include.members(['a', 'b']);
  });
}
