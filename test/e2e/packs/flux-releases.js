// A HelmRelease, whose scripted finalizer runs the real Helm as helm-controller does.
import { expect } from 'chai';
import { findHelms, hook, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  ConfigMap,
  customType,
  Deployment,
  grant,
  Namespace,
  PersistentVolumeClaim,
  Role,
  RoleBinding,
  scratchDirectory,
  Secret,
} from '../../support/index.js';
import { expectOutcome, hazardsIn, said } from './checks.js';
import { FINALIZER, HelmRelease, inventoryOf } from './flux.js';
import { destroyedIn, giveVolume, keptIn, tearDown } from './scene.js';

const Order = customType('released.example.com', 'Order');
const KEEP = { 'helm.sh/resource-policy': 'keep' };

export const title = "Flux's Helm releases";
export const crds = [];

export function tests(cluster) {
  const { api } = cluster;
  let helm;
  before(async () => ({ 4: helm } = await findHelms(cluster)));

  /** Installs the release `orders` under the HelmRelease `db`. `fieldsOf` gives that its spec and status. */
  async function install(templatesOf, fieldsOf, chartCrds) {
    const namespace = await cluster.namespace();
    const labels = { 'helm.toolkit.fluxcd.io/name': 'db', 'helm.toolkit.fluxcd.io/namespace': namespace };
    const templates = templatesOf({ namespace, labels });
    await helm(`install orders ${writeChart(templates, chartCrds)} -n ${namespace}`);
    const fields = fieldsOf(namespace, templates);
    const release = await api.create(HelmRelease('db', { namespace, finalizers: [FINALIZER], ...fields }));
    const uninstall = () => helm(`uninstall orders --ignore-not-found -n ${namespace}`);
    await cluster.finalizer(HelmRelease, FINALIZER, uninstall, { namespace, takesMs: 0 });
    const record = await api.get(Secret('sh.helm.release.v1.orders.v1', { namespace }));
    return { namespace, release, record, objects: await Promise.all(templates.map(api.get)) };
  }

  const current = (namespace, objects) => ({
    status: {
      storageNamespace: namespace,
      history: [{ name: 'orders', namespace }],
      ...inventoryOf(objects),
    },
  });

  it('shows what the release has and what Helm keeps, lets Flux uninstall it, and can undo that', async () => {
    const { namespace, release, record, objects } = await install(
      (own) => [
        PersistentVolumeClaim('data', own),
        Deployment('web', own),
        Secret('password', { ...own, annotations: KEEP }),
        ConfigMap('farewell', { ...own, ...hook('pre-delete') }),
      ],
      (at, templates) => current(at, [...templates.slice(0, 3), Order.crd]),
      [Order.crd],
    );
    const [claim, web, password] = objects;
    const [words, directory] = [`helmrelease db -n ${namespace}`, scratchDirectory('backup')];
    await giveVolume(api, claim);
    const order = await cluster.record([HelmRelease, PersistentVolumeClaim, Deployment, Secret, ConfigMap], {
      namespace,
    });

    const { json: plan } = await cluster.run(`${words} -y -o json`, { exit: 3 });
    const keeping = await cluster.run(`${words} -y --allow=data-loss --keep pvc`, { exit: 3 });
    const result = await tearDown(cluster, `${words} --keep-data --backup ${directory}`);

    expect(destroyedIn(plan)).to.deep.equal(['PersistentVolumeClaim/data']);
    expect(hazardsIn(plan, 'blind-spots')).to.deep.equal([]);
    expect(keptIn(result)).to.have.members([
      'Secret/password',
      `CustomResourceDefinition/${Order.crd.metadata.name}`,
    ]);
    expect(plan.warnings.join()).to.include('delete hooks, farewell');
    expect(said(keeping)).to.include('Flux would uninstall PersistentVolumeClaim/data');
    await expectOutcome(cluster, order, { gone: [release, claim, web, record], untouched: [password] });
    const farewell = await api.get(ConfigMap('farewell', { namespace }));
    order.assertOrder([release, 'marked'], [farewell, 'created'], [[claim, web], 'marked']);

    await cluster.run(`--restore ${directory} -y`, { exit: 0 });

    const { json: history } = await helm(`history orders -n ${namespace} -o json`);
    expect(history.map(({ status }) => status)).to.deep.equal(['deployed']);
    const [restored, ...installed] = await Promise.all([release, claim, web, record].map(api.get));
    await order.sync();
    order.assertOrder([installed, 'created'], [restored, 'created']);
  });

  it('keeps the record for an earlier Flux while its Namespace goes, so that what is outside goes too', async () => {
    const { namespace, record, objects } = await install(
      ({ labels, namespace: name }) => [ClusterRole(name, { labels })],
      () => ({ spec: { releaseName: 'orders' }, status: { lastReleaseRevision: 1 } }),
    );

    await tearDown(cluster, `namespace ${namespace}`);

    expect(await api.remaining([Namespace(namespace), record, ...objects])).to.deep.equal([]);
  });

  it('names what its user may not read of the release, as a blind spot', async () => {
    const { namespace } = await install(
      ({ labels, namespace: name }) => [ClusterRole(name, { labels })],
      current,
    );
    const role = await api.create(
      Role('all', { namespace, rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
    );
    await api.create(RoleBinding('all', { namespace, ...grant(role, 'limited') }));

    const { json } = await cluster.run(`helmrelease db -n ${namespace} -y -o json --as limited`, { exit: 3 });

    expect(hazardsIn(json, 'blind-spots').join()).to.include(
      `ClusterRole objects that cannot be read, named ${namespace}`,
    );
  });

  it('goes by the inventory where the record is damaged, which is a blind spot', async () => {
    const { namespace, record } = await install((own) => [ConfigMap('web', own)], current);
    await api.patch(record, { data: { release: btoa('not a release') } });

    const { json } = await cluster.run(`helmrelease db -n ${namespace} -y -o json`, { exit: 3 });

    expect(hazardsIn(json, 'blind-spots').join()).to.include('release orders').and.include('cannot be read');
    expect(json.objects.map(({ name }) => name)).to.have.members(['db', 'web']);
  });
}
