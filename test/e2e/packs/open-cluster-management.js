import { expect } from 'chai';
import {
  customType,
  ensure,
  finalizersOf,
  isMarked,
  Namespace,
  RoleBinding,
  Secret,
} from '../../support/index.js';
import { expectOutcome, said } from './checks.js';
import {
  AddOn,
  createHub,
  expectOrder,
  HUB_FINALIZER,
  join,
  ManagedCluster,
  startControllers,
  TYPES,
  Work,
  WORK_FINALIZER,
} from './open-cluster-management-scene.js';

const ClusterDeployment = customType('hive.openshift.io', 'ClusterDeployment');
const IMPORTED = 'managedcluster-import-controller.open-cluster-management.io/cleanup';

export const title = 'Open Cluster Management';
export const crds = [...TYPES, ClusterDeployment];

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

  it("leaves a Namespace that holds somebody's own Secret, as the hub does", async () => {
    const { space, ...scene } = await join(cluster, shared, 'mcl-9');
    const mine = await api.create(Secret('kubeconfig', { namespace: 'mcl-9' }));
    const order = await cluster.record([...crds, Namespace]);

    const result = await cluster.run('managedcluster mcl-9 -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene).flat(), untouched: [space, mine] });
    expect(said(result)).to.include('it holds something that the hub did not put there');
  });

  it('takes what a ManagedCluster that has gone left behind', async () => {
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

  it('leaves the Namespace of a provisioned cluster, and lets the import controller be last', async () => {
    const { root, space, ...provisioned } = await join(cluster, shared, 'mcl-6', {
      hooks: true,
      finalizers: [IMPORTED],
    });
    const imported = await join(cluster, shared, 'mcl-7', { hooks: true, finalizers: [IMPORTED] });
    const deployment = await api.create(ClusterDeployment('mcl-6', { namespace: 'mcl-6' }));
    const [agent, definitions] = await api.createAll(
      ['mcl-6-klusterlet', 'mcl-6-klusterlet-crds'].map((name) =>
        Work(name, { namespace: 'mcl-6', finalizers: [WORK_FINALIZER] }),
      ),
    );
    await cluster.finalizer(ManagedCluster, IMPORTED, async (managed) => {
      const addOns = await api.list(AddOn, { namespace: managed.metadata.name });
      return finalizersOf(managed).length === 1 && addOns.length === 0;
    });
    const order = await cluster.record([...crds, RoleBinding, Namespace]);

    const result = await cluster.run('managedcluster mcl-6 mcl-7 -y --timeout 60s', { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [root, agent, definitions, ...Object.values(provisioned), ...Object.values(imported)].flat(),
      untouched: [space, deployment, ...neighbours],
    });
    expect(said(result)).to.include('it holds what the real cluster is provisioned from');
    expect(order.that('held', ManagedCluster)).to.deep.equal([]);
    order.assertOrder(
      [provisioned.works, 'gone'],
      [agent, 'marked'],
      [agent, 'gone'],
      [definitions, 'marked'],
    );
    expectOrder(order, imported);
  });

  it('keeps the Namespace if a ClusterDeployment arrives there during the run', async () => {
    const { space, ...scene } = await join(cluster, shared, 'mcl-8', { hooks: true });
    let deployment;
    await cluster.operator(ManagedCluster, async (managed) => {
      if (managed.metadata.name !== 'mcl-8' || !isMarked(managed)) return;
      deployment ??= await ensure(api, ClusterDeployment('mcl-8', { namespace: 'mcl-8' }));
    });
    const order = await cluster.record([...crds, Namespace]);

    await cluster.run('managedcluster mcl-8 -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: Object.values(scene).flat(), untouched: [deployment] });
    expect(order.at(space, 'marked')).to.equal(undefined);
  });
}
