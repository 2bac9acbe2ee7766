import { Namespace, RoleBinding } from '../../support/index.js';
import { expectOutcome } from './checks.js';
import {
  createHub,
  expectOrder,
  HUB_FINALIZER,
  join,
  ManagedCluster,
  startControllers,
  TYPES,
} from './open-cluster-management-scene.js';

export const title = 'Open Cluster Management';
export const crds = TYPES;

export function tests(cluster) {
  const { api } = cluster;
  let shared;
  let neighbours;

  before(async () => {
    ({ shared, neighbours } = await createHub(cluster));
  });
  beforeEach(() => startControllers(cluster, shared));

  it('takes add-ons and works while the agent has its rights, and then the Namespace', async () => {
    const scene = await join(cluster, shared, 'mcl-1', { hooks: true });
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    await cluster.run('managedcluster mcl-1 -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene).flat(), untouched: neighbours });
    order.assertOrder([scene.root, 'marked'], [scene.addOns, 'marked'], [scene.root, 'gone']);
    expectOrder(order, scene);
  });

  it('does the same for a ManagedCluster that has gone', async () => {
    const { root, ...left } = await join(cluster, shared, 'mcl-4');
    await api.removeFinalizer(root, HUB_FINALIZER);
    await api.delete(root);
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    await cluster.run('managedcluster mcl-4 -y --leftovers', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(left).flat(), untouched: neighbours });
    expectOrder(order, left);
  });

  it('does not wait for a hub that waits for the add-ons and works to go', async () => {
    const scene = await join(cluster, shared, 'mcl-5', { hooks: true });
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
