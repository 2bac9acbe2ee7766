// The four teardowns that the product exists for, with slow finalizers, busy members and a distant server.
// Each can run once on a control plane, and beside the others. It gives how often its members changed, in ms.
import { expect } from 'chai';
import { keepBusy, startDistantProxy } from '../../support/busy.js';
import { Deployment, Namespace, Pod, RoleBinding } from '../../support/index.js';
import { expectOutcome } from '../packs/checks.js';
import * as clusterApi from '../packs/cluster-api-scene.js';
import * as fleet from '../packs/open-cluster-management-scene.js';
import * as dataHub from '../packs/open-data-hub-scene.js';
import * as cstor from '../packs/openebs-cstor-scene.js';

const crds = [clusterApi, cstor, dataHub, fleet].flatMap(({ TYPES }) => TYPES);
export const CLUSTER_OPTIONS = { crds, finalizerMs: 2000 };

const hasStatus = (object) => [...crds, Deployment, Pod].some(({ kind }) => kind === object.kind);

async function tearDown(cluster, words, order, { gone, untouched }) {
  const { kubeconfig } = await startDistantProxy(cluster);
  const busy = keepBusy(cluster, gone.filter(hasStatus));
  await cluster.run(`${words} --yes --timeout 150s`, { kubeconfig, exit: 0 }).finally(busy.stop);
  await expectOutcome(cluster, order, { gone, untouched });
  expect(busy.idle(), 'what never changed').to.deep.equal([]);
  return busy.medianMs();
}

async function strandedImage(cluster) {
  const namespace = await cluster.namespace();
  const scene = await clusterApi.createCluster(cluster.api, namespace, 'ibm-powervs-1');
  const neighbour = await clusterApi.createCluster(cluster.api, namespace, 'ibm-powervs-2');
  await clusterApi.startControllers(cluster, namespace, { allAtOnce: true });
  const order = await cluster.record(clusterApi.TYPES, { namespace });

  const beatMs = await tearDown(cluster, `cluster ibm-powervs-1 -n ${namespace}`, order, {
    gone: Object.values(scene),
    untouched: Object.values(neighbour),
  });

  order.assertOrder([scene.image, 'gone'], [scene.infrastructure, 'gone'], [scene.root, 'gone']);
  return beatMs;
}

async function clusterScopedClaim(cluster) {
  const namespace = await cluster.namespace();
  const scene = await cstor.createClaim(cluster.api, namespace, 'cstor-disk-pool');
  const { claim, pool, device } = await cstor.createClaim(cluster.api, namespace, 'other');
  await cstor.startControllers(cluster, namespace);
  const order = await cluster.record([...cstor.TYPES, Deployment]);

  const beatMs = await tearDown(cluster, `storagepoolclaim cstor-disk-pool -n ${namespace}`, order, {
    gone: Object.values(scene),
    untouched: [claim, pool, device],
  });

  cstor.expectOrder(order, scene);
  return beatMs;
}

async function unownedComponents(cluster) {
  const namespace = await cluster.namespace('opendatahub');
  const hub = await cluster.api.create(dataHub.Hub('default'));
  const { resources, operatorPod, gone, untouched } = await dataHub.install(cluster, namespace, hub);
  await dataHub.keepDeployed(cluster, hub, namespace);
  const order = await cluster.record([...dataHub.TYPES, Pod], { namespace });

  const beatMs = await tearDown(cluster, 'datasciencecluster default', order, {
    gone: [hub, ...gone],
    untouched,
  });

  order.assertOrder([hub, 'gone'], [resources, 'marked'], [resources, 'gone'], [operatorPod, 'marked']);
  expect(order.that('created')).to.deep.equal([]);
  return beatMs;
}

async function oneManagedCluster(cluster) {
  const { shared, neighbours } = await fleet.createHub(cluster);
  const scene = await fleet.join(cluster, shared, 'mcl-1', { hooks: true });
  await fleet.startControllers(cluster, shared);
  const order = await cluster.record([...fleet.TYPES, RoleBinding, Namespace], { namespace: 'mcl-1' });

  const beatMs = await tearDown(cluster, 'managedcluster mcl-1', order, {
    gone: Object.values(scene).flat(),
    untouched: neighbours,
  });

  order.assertOrder([scene.root, 'marked'], [scene.addOns, 'marked'], [scene.root, 'gone']);
  fleet.expectOrder(order, scene);
  return beatMs;
}

export const TEARDOWNS = {
  'a Cluster whose image needs its parent': strandedImage,
  'a cluster-scoped claim that is given a namespace': clusterScopedClaim,
  'components that have no owner, before their operator': unownedComponents,
  'one ManagedCluster of three': oneManagedCluster,
};
