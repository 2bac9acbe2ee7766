import { expect } from 'chai';
import {
  ClusterRole,
  ConfigMap,
  customType,
  Deployment,
  ensure,
  isMarked,
  ReplicaSet,
  Secret,
  waitFor,
} from '../../support/index.js';
import { deleteAll, entryOf, expectOutcome, rulesFor, said } from './checks.js';
import { isLive } from './scene.js';

export const Application = customType('argoproj.io', 'Application', { versions: ['v1alpha1'] });
const Project = customType('argoproj.io', 'AppProject', { versions: ['v1alpha1'] });
export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const APPROVED = 'argocd.argoproj.io/deletion-approved';
const OPEN_PROJECT = {
  destinations: [{ server: '*', namespace: '*' }],
  clusterResourceWhitelist: [{ group: '*', kind: '*' }],
};

/** Of the annotation, only the Application's name decides what is deleted. */
const trackedBy = (instance, namespace, more) => ({
  namespace,
  annotations: { 'argocd.argoproj.io/tracking-id': `${instance}:/Kind:${namespace}/name`, ...more },
});

export const title = 'Argo CD';
export const crds = [Application, Project];

function application(
  namespace,
  name,
  resources,
  {
    server = 'https://kubernetes.default.svc',
    finalizers = [FINALIZER],
    controllerNamespace = namespace,
    destination,
  } = {},
) {
  const entries = resources.map(({ apiVersion, kind, metadata }) => ({
    group: apiVersion.includes('/') ? apiVersion.split('/')[0] : undefined,
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
    // As for a kind that the project does not permit.
    status: kind === 'Secret' ? 'Unknown' : 'Synced',
  }));
  return Application(name, {
    namespace,
    finalizers,
    spec: { project: 'shop', destination: { server, namespace: destination } },
    status: { controllerNamespace, resources: entries },
  });
}

export function tests(cluster) {
  const { api } = cluster;

  it('shows what an Application deployed, lets Argo CD delete it, and takes the AppProject last', async () => {
    const [argocd, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const tracked = trackedBy('web', namespace);
    const manifests = [
      Deployment('web', { ...tracked, spec: { replicas: 0 } }),
      ConfigMap('web', tracked),
      ClusterRole('shop-web', tracked),
    ];
    const deployed = await api.createAll(manifests);
    const neighbour = await api.create(ConfigMap('mine', { namespace }));
    const kept = await api.createAll([
      ConfigMap('orders', trackedBy('web', namespace, { 'argocd.argoproj.io/sync-options': 'Delete=false' })),
      ConfigMap('moved', trackedBy('billing', namespace)),
      ConfigMap('never-synced', { namespace }),
      ConfigMap('adopted', { ...tracked, controller: neighbour }),
    ]);
    kept.push(await api.until(Project.crd));
    const [project, app] = await api.createAll([
      Project('shop', { namespace: argocd, spec: OPEN_PROJECT }),
      application(argocd, 'web', [...deployed, ...kept]),
    ]);
    const set = await waitFor(async () => (await api.list(ReplicaSet, { namespace }))[0]);
    const selfHeal = async () => {
      for (const manifest of manifests) {
        if (await api.exists(manifest)) continue;
        const latest = await api.get(app);
        if (latest && !isMarked(latest)) await ensure(api, manifest);
      }
    };
    await cluster.operator(Application, selfHeal, { watches: [ConfigMap, Deployment] });
    const prune = () => deleteAll(api, deployed, { propagationPolicy: 'Foreground' });
    await cluster.finalizer(Application, FINALIZER, prune, { needs: [project] });
    const order = await cluster.record([...crds, Deployment, ReplicaSet, ConfigMap, ClusterRole]);

    expect(said(await cluster.run(`appproject shop -n ${argocd} -y`, { exit: 3 }))).to.include(
      'Application/web',
    );
    const keeping = await cluster.run(
      `application web -n ${argocd} -y --keep configmap/web --keep replicasets`,
      { exit: 3 },
    );
    expect(said(keeping))
      .to.include('Argo CD would delete ConfigMap/web, which')
      .and.include(`would take ReplicaSet/${set.metadata.name} with its owner`);
    const { json } = await cluster.run(`appproject/shop application/web -n ${argocd} -y -o json`, {
      exit: 0,
    });

    await expectOutcome(cluster, order, {
      gone: [project, app, set, ...deployed],
      untouched: [...kept, neighbour],
    });
    order.assertOrder([app, 'marked'], [deployed, 'gone'], [app, 'gone'], [project, 'marked']);
    expect(order.that('created')).to.deep.equal([]);
    expect(rulesFor(json, deployed[2])).to.include('argo-cd/resources');
    for (const object of kept) expect(entryOf(json, object).action).to.equal('keep');
  });

  it('waits for an approval, leaves what the project forbids, and counts Applications in other namespaces', async () => {
    const [argocd, team] = [await cluster.namespace(), await cluster.namespace()];
    const instance = `${team}_web`;
    const [precious, forbidden] = await api.createAll([
      ConfigMap('orders', trackedBy(instance, team, { 'argocd.argoproj.io/sync-options': 'Delete=confirm' })),
      Secret('key', trackedBy(instance, team)),
    ]);
    const limits = { sourceNamespaces: ['*'], namespaceResourceBlacklist: [{ group: '', kind: 'Secret' }] };
    const [project, app] = await api.createAll([
      Project('shop', { namespace: argocd, spec: { ...OPEN_PROJECT, ...limits } }),
      application(team, 'web', [precious, forbidden], { controllerNamespace: argocd, destination: team }),
    ]);
    const prune = ({ metadata }) => Boolean(metadata.annotations?.[APPROVED]) && deleteAll(api, [precious]);
    await cluster.finalizer(Application, FINALIZER, prune, { namespace: team, needs: [project] });
    const order = await cluster.record([...crds, ConfigMap]);

    const inUse = await cluster.run(`appproject shop -n ${argocd} -y`, { exit: 3 });
    expect(said(inUse)).to.include('project of Application/web');
    await cluster.run(`application web -n ${team} -y`, { exit: 3 });
    const run = cluster.start(`application web -n ${team} -y --allow=protected --stall-after 1s`, {
      exit: 0,
    });
    await run.untilOutput(/Fix +kubectl annotate .*deletion-approved/);
    expect(isMarked(await api.get(precious))).to.equal(false);
    await api.patch(app, { metadata: { annotations: { [APPROVED]: new Date().toISOString() } } });

    expect(said(await run.done))
      .to.include('until the deletion of ConfigMap/orders is approved')
      .and.include('does not permit it');
    await expectOutcome(cluster, order, { gone: [app, precious], untouched: [forbidden, project] });
  });

  it('leaves what the project has ceased to permit since the last refresh', async () => {
    const [argocd, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const tracked = trackedBy('web', namespace);
    const [permitted, forbidden] = await api.createAll([
      ConfigMap('web', tracked),
      Deployment('web', { ...tracked, spec: { replicas: 0 } }),
    ]);
    const namespaceResourceWhitelist = [{ group: '', kind: '*' }];
    const [, app] = await api.createAll([
      Project('shop', { namespace: argocd, spec: { ...OPEN_PROJECT, namespaceResourceWhitelist } }),
      application(argocd, 'web', [permitted, forbidden], { destination: namespace }),
    ]);
    await cluster.finalizer(Application, FINALIZER, () => deleteAll(api, [permitted]), { namespace: argocd });

    const { json } = await cluster.run(`application web -n ${argocd} -y -o json`, { exit: 0 });

    expect(await api.remaining([app, permitted])).to.deep.equal([]);
    expect(await isLive(api, forbidden)).to.equal(true);
    expect(rulesFor(json, forbidden)).to.deep.equal(['argo-cd/forbidden-stay']);
  });

  it("leaves the namesakes of another cluster's objects, and what an Application without the finalizer deployed", async () => {
    const namespace = await cluster.namespace();
    const local = await api.create(ConfigMap('web', trackedBy('remote', namespace)));
    const apps = await api.createAll([
      application(namespace, 'remote', [local], { server: 'https://prod.example.com' }),
      application(namespace, 'plain', [local], { finalizers: [] }),
    ]);
    await cluster.finalizer(Application, FINALIZER, { namespace });
    const order = await cluster.record([Application]);

    const run = await cluster.run(`application remote plain -n ${namespace} -y --allow=blind-spots`, {
      exit: 0,
    });

    await expectOutcome(cluster, order, { gone: apps, untouched: [local] });
    expect(said(run))
      .to.include('the cluster https://prod.example.com')
      .and.include('what it deployed stays');
  });

  it('notes the Application that may bring a root back', async () => {
    const [argocd, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const [, labelled] = await api.createAll([
      ConfigMap('a', {
        namespace,
        annotations: { 'argocd.argoproj.io/tracking-id': `billing:/ConfigMap:${namespace}/a` },
      }),
      ConfigMap('b', { namespace, labels: { 'app.kubernetes.io/instance': 'search' } }),
      ConfigMap('c', { namespace, labels: { 'app.kubernetes.io/instance': 'search' } }),
    ]);
    await api.create(application(argocd, 'search', [labelled]));

    const { json } = await cluster.run(`configmap a b c -n ${namespace} --dry-run -o json`, { exit: 0 });

    expect(json.warnings).to.have.length(2);
    expect(json.warnings.join())
      .to.include('Application billing, which is elsewhere or cannot be read')
      .and.include('Application/search');
  });
}
