// What the plan makes of an Application's status. No controller runs here: ../argo-cd.test.js has the real one.
import { expect } from 'chai';
import {
  Application,
  AppProject as Project,
  OPEN_PROJECT,
  RESOURCES_FINALIZER as FINALIZER,
} from '../../support/argo-cd.js';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  isMarked,
  ReplicaSet,
  Secret,
  waitFor,
} from '../../support/index.js';
import { entryOf, rulesFor, said } from './checks.js';

export { Application, FINALIZER };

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

  it('shows what an Application deployed, refuses to keep that, and has the AppProject last', async () => {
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
    const { json } = await cluster.run(`appproject/shop application/web -n ${argocd} --dry-run -o json`, {
      exit: 0,
    });

    for (const object of [project, app, set, ...deployed])
      expect(entryOf(json, object).action).to.equal('delete');
    expect(entryOf(json, project).wave).to.be.above(entryOf(json, app).wave);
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
    await api.createAll([
      Project('shop', { namespace: argocd, spec: { ...OPEN_PROJECT, ...limits } }),
      application(team, 'web', [precious, forbidden], { controllerNamespace: argocd, destination: team }),
    ]);

    const inUse = await cluster.run(`appproject shop -n ${argocd} -y`, { exit: 3 });
    expect(said(inUse)).to.include('project of Application/web');
    await cluster.run(`application web -n ${team} -y`, { exit: 3 });
    const run = cluster.start(`application web -n ${team} -y --allow=protected --stall-after 1s`);
    await run.untilOutput(/Fix +kubectl annotate .*deletion-approved/);
    run.kill();

    expect(said(await run.done))
      .to.include('until the deletion of ConfigMap/orders is approved')
      .and.include('does not permit it');
    for (const object of [precious, forbidden]) expect(isMarked(await api.get(object))).to.equal(false);
  });

  it("leaves the namesakes of another cluster's objects, and what an Application without the finalizer deployed", async () => {
    const namespace = await cluster.namespace();
    const local = await api.create(ConfigMap('web', trackedBy('remote', namespace)));
    await api.createAll([
      application(namespace, 'remote', [local], { server: 'https://prod.example.com' }),
      application(namespace, 'plain', [local], { finalizers: [] }),
    ]);

    const run = await cluster.run(`application remote plain -n ${namespace} --dry-run`, { exit: 0 });

    expect(said(run)).to.include('2 to delete');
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
