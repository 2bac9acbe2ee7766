// A hub whose managed clusters share three add-ons, which come back while their cluster lives.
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
import { deleteAll } from './checks.js';

const type = (group, kind, namespaced) =>
  customType(`${group}.open-cluster-management.io`, kind, { namespaced });
export const ManagedCluster = type('cluster', 'ManagedCluster', false);
const SharedAddOn = type('addon', 'ClusterManagementAddOn', false);
export const AddOn = type('addon', 'ManagedClusterAddOn', true);
export const Work = type('work', 'ManifestWork', true);
export const TYPES = [ManagedCluster, SharedAddOn, AddOn, Work];
export const HUB_FINALIZER = 'cluster.open-cluster-management.io/api-resource-cleanup';
export const WORK_FINALIZER = 'cluster.open-cluster-management.io/manifest-work-cleanup';
const PRE_DELETE = 'addon.open-cluster-management.io/addon-pre-delete';

const binding = (namespace) =>
  RoleBinding(`open-cluster-management:managedcluster:${namespace}:work`, {
    namespace,
    ...grant(ClusterRole('view'), 'agent'),
  });
const addOn = (namespace, controller, finalizers) =>
  AddOn(controller.metadata.name, { namespace, controller, finalizers });

export async function join(cluster, shared, name, { hooks, finalizers = [] } = {}) {
  const { api } = cluster;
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
  const root = await api.create(ManagedCluster(name, { finalizers: [HUB_FINALIZER, ...finalizers] }));
  return { root, addOns, addOnWorks, works, rights, space: await api.get(Namespace(name)) };
}

/** The shared add-ons, and two managed clusters that stay. */
export async function createHub(cluster) {
  const shared = await cluster.api.createAll(
    ['policy', 'search', 'metrics'].map((name) => SharedAddOn(name)),
  );
  const others = [await join(cluster, shared, 'mcl-2'), await join(cluster, shared, 'mcl-3')];
  return { shared, neighbours: [shared, ...others.map(Object.values)].flat(2) };
}

export async function startControllers(cluster, shared) {
  const { api } = cluster;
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
  await cluster.finalizer(AddOn, PRE_DELETE, {
    needs: ({ metadata }) => [ManagedCluster(metadata.namespace)],
  });
  await cluster.finalizer(Work, WORK_FINALIZER, { needs: ({ metadata }) => [binding(metadata.namespace)] });
}

export function expectOrder(order, { addOns, addOnWorks, works, rights, space }) {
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
  // Other tests may be making Namespaces on the same control plane.
  expect(order.that('created').filter(({ kind }) => kind !== 'Namespace')).to.deep.equal([]);
}
