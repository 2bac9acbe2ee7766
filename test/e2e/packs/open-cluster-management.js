import { expect } from 'chai';
import {
  ClusterRole,
  customType,
  ensure,
  grant,
  isMarked,
  Namespace,
  RoleBinding,
} from '../../support/index.js';
import { deleteAll, expectOutcome } from './checks.js';

const type = (group, kind, namespaced) =>
  customType(`${group}.open-cluster-management.io`, kind, { namespaced });
const ManagedCluster = type('cluster', 'ManagedCluster', false);
const SharedAddOn = type('addon', 'ClusterManagementAddOn', false);
const AddOn = type('addon', 'ManagedClusterAddOn', true);
const Work = type('work', 'ManifestWork', true);
const HUB_FINALIZER = 'cluster.open-cluster-management.io/api-resource-cleanup';
const WORK_FINALIZER = 'cluster.open-cluster-management.io/manifest-work-cleanup';
const PRE_DELETE = 'addon.open-cluster-management.io/addon-pre-delete';

export const title = 'Open Cluster Management';
export const crds = [ManagedCluster, SharedAddOn, AddOn, Work];

export function tests(cluster) {
  const { api } = cluster;
  let shared;
  let neighbours;

  const binding = (namespace) =>
    RoleBinding(`open-cluster-management:managedcluster:${namespace}:work`, {
      namespace,
      ...grant(ClusterRole('view'), 'agent'),
    });
  const addOn = (namespace, controller, finalizers) =>
    AddOn(controller.metadata.name, { namespace, controller, finalizers });

  async function join(name, { hooks } = {}) {
    const namespace = await cluster.namespace(name, {
      labels: { 'open-cluster-management.io/cluster-name': name },
    });
    const work = (workName, more) => Work(workName, { namespace, finalizers: [WORK_FINALIZER], ...more });
    const priority = (value) => ({ annotations: { 'open-cluster-management.io/cleanup-priority': value } });
    const addOns = await api.createAll(shared.map((owner) => addOn(namespace, owner, hooks && [PRE_DELETE])));
    const addOnWorks = await api.createAll(
      addOns.map((controller) => work(`addon-${controller.metadata.name}`, { controller })),
    );
    const works = await api.createAll([
      work('plain'),
      work('resources', priority('9')),
      work('operator', priority('100')),
    ]);
    const rights = await api.create(binding(namespace));
    // Last, so that the hub finds nothing to restore.
    const root = await api.create(ManagedCluster(name, { finalizers: [HUB_FINALIZER] }));
    return { root, addOns, addOnWorks, works, rights, space: await api.get(Namespace(name)) };
  }

  before(async () => {
    shared = await api.createAll(['policy', 'search', 'metrics'].map((name) => SharedAddOn(name)));
    neighbours = [shared, Object.values(await join('mcl-2')), Object.values(await join('mcl-3'))].flat(2);
  });

  beforeEach(async () => {
    const restore = async ({ metadata }) => {
      for (const owner of shared) {
        if (await api.exists(addOn(metadata.name, owner))) continue;
        const latest = await api.get(ManagedCluster(metadata.name));
        if (latest && !isMarked(latest)) await ensure(api, addOn(metadata.name, owner));
      }
    };
    await cluster.operator(ManagedCluster, restore, { watches: [AddOn] });
    // The hub takes the agent's rights away at once.
    await cluster.finalizer(
      ManagedCluster,
      HUB_FINALIZER,
      async ({ metadata }) => void (await deleteAll(api, [binding(metadata.name)])),
    );
    await cluster.finalizer(AddOn, PRE_DELETE, ({ metadata }) =>
      api.exists(ManagedCluster(metadata.namespace)),
    );
    await cluster.finalizer(Work, WORK_FINALIZER, ({ metadata }) => api.exists(binding(metadata.namespace)));
  });

  function expectOrder(order, { addOns, addOnWorks, works, rights, space }) {
    order.assertOrder([addOnWorks, 'gone'], [works[0], 'marked']);
    order.assertOrder(
      [addOns, 'gone'],
      [works[0], 'marked'],
      [works[0], 'gone'],
      [works[1], 'marked'],
      [works[1], 'gone'],
      [works[2], 'marked'],
    );
    order.assertOrder([works, 'gone'], [rights, 'gone'], [space, 'marked']);
    expect(order.that('created')).to.deep.equal([]);
  }

  it('takes add-ons and works while the agent has its rights, and then the Namespace', async () => {
    const scene = await join('mcl-1', { hooks: true });
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    await cluster.run('managedcluster mcl-1 -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene).flat(), untouched: neighbours });
    order.assertOrder([scene.root, 'marked'], [scene.addOns, 'marked'], [scene.root, 'gone']);
    expectOrder(order, scene);
  });

  it('does the same for a ManagedCluster that has gone', async () => {
    const { root, ...left } = await join('mcl-4');
    await api.removeFinalizer(root, HUB_FINALIZER);
    await api.delete(root);
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    await cluster.run('managedcluster mcl-4 -y --leftovers', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(left).flat(), untouched: neighbours });
    expectOrder(order, left);
  });

  it('does not wait for a hub that waits for the add-ons and works to go', async () => {
    const scene = await join('mcl-5', { hooks: true });
    const waiting = 'cluster.open-cluster-management.io/resource-cleanup';
    await api.addFinalizer(scene.root, waiting);
    const contents = [...scene.addOns, ...scene.works];
    await cluster.finalizer(
      ManagedCluster,
      waiting,
      async () => (await api.remaining(contents)).length === 0,
    );
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    await cluster.run('managedcluster mcl-5 -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene).flat(), untouched: neighbours });
    expectOrder(order, scene);
  });
}
