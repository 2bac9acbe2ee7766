import { expect } from 'chai';
import { ConfigMap, isMarked, Secret } from '../../support/index.js';
import { entryOf, expectOutcome, rulesFor, said } from './checks.js';
import {
  ClusterClass,
  createCluster,
  FINALIZER,
  MachineDeployment,
  NAME_LABEL,
  reference,
  startControllers,
  Template,
  TYPES,
} from './cluster-api-scene.js';

export const title = 'Cluster API and IBM Power VS';
export const crds = TYPES;

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  let neighbour;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    neighbour = Object.values(await createCluster(api, namespace, 'ibm-powervs-2', { machines: true }));
  });
  const create = (options) => createCluster(api, namespace, 'ibm-powervs-1', options);
  const record = () => cluster.record([...TYPES, Secret], { namespace });
  const run = (flags, exit = 0) => cluster.run(`cluster ibm-powervs-1 -n ${namespace} ${flags}`, { exit });
  const abandon = async (object, finalizer) => {
    await api.removeFinalizer(object, finalizer);
    await api.delete(object, { propagationPolicy: 'Orphan' });
    await api.untilGone(object);
  };

  for (const [version, reconciled] of [
    ['v1beta1', true],
    ['v1beta1', false],
    ['v1beta2', false],
  ]) {
    it(`runs an image's finalizer while its parent exists (${version}, ${reconciled ? 'with' : 'before'} owner references)`, async () => {
      const scene = await create({ version, reconciled });
      await startControllers(cluster, namespace, { allAtOnce: true });
      const order = await record();

      const { json } = await run('-y -o json');

      await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: neighbour });
      order.assertOrder([scene.image, 'gone'], [scene.infrastructure, 'gone'], [scene.root, 'gone']);
      expect(rulesFor(json, scene.image)).to.include('ibm-power-vs/image');
    });
  }

  for (const version of ['v1beta1', 'v1beta2']) {
    it(`marks the Cluster first, then takes machines, the image and the infrastructure (${version})`, async () => {
      const scene = await create({ version, machines: true });
      const { root, worker, workerServer, master, masterServer, image, infrastructure, kubeconfig } = scene;
      await startControllers(cluster, namespace);
      const order = await record();

      await run('-y');

      await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: neighbour });
      order.assertOrder(
        [root, 'marked'],
        [worker, 'marked'],
        [workerServer, 'marked'],
        [worker, 'gone'],
        [master, 'marked'],
        [masterServer, 'marked'],
      );
      order.assertOrder(
        [masterServer, 'gone'],
        [image, 'marked'],
        [image, 'gone'],
        [infrastructure, 'gone'],
        [kubeconfig, 'gone'],
        [root, 'gone'],
      );
    });
  }

  it('finishes in order what a Cluster that has gone left behind', async () => {
    const { root, ...left } = await create({ machines: true });
    await abandon(root, FINALIZER.cluster);
    await startControllers(cluster, namespace);
    const order = await record();

    expect(said(await run('-y', 1))).to.include('--leftovers');
    await run('-y --leftovers');

    await expectOutcome(cluster, order, { gone: Object.values(left), untouched: neighbour });
    order.assertOrder(
      [left.worker, 'gone'],
      [left.master, 'marked'],
      [left.masterServer, 'gone'],
      [left.image, 'marked'],
    );
    order.assertOrder([left.image, 'gone'], [left.infrastructure, 'marked']);
  });

  it('finds a stranded image once the Cluster and its parent have both gone, and strips only with consent', async () => {
    const { root, infrastructure, image, kubeconfig } = await create({ reconciled: false });
    await startControllers(cluster, namespace, { allAtOnce: true });
    await api.delete(root);
    await api.untilGone(infrastructure);
    await api.untilGone(root);
    await api.delete(image);
    const order = await record();

    const explained = await run('--leftovers --explain');
    expect(said(explained)).to.include('the image stays in the cloud');
    expect(isMarked(await api.get(image))).to.equal(true);
    await run(`-y --leftovers --strip-finalizer ${FINALIZER.image} --strip-after 0s`);

    await expectOutcome(cluster, order, { gone: [image, kubeconfig], untouched: neighbour });
  });

  it('leaves what the user supplied, a ClusterClass, and a template that another Cluster uses', async () => {
    const scene = await create();
    const labels = { [NAME_LABEL]: 'ibm-powervs-1' };
    const infrastructureRef = reference(Template, 'shared', 'v1beta2');
    const supplied = await api.createAll([
      Secret('ibm-powervs-1-ca', { namespace, labels }),
      Secret('ibm-powervs-1-apiserver-etcd-client', { namespace }),
      Secret('cloud-credentials', { namespace, labels }),
      ConfigMap('cni', { namespace, labels }),
    ]);
    const [own, shared, clusterClass] = await api.createAll([
      Template('own', { owners: [scene.root] }),
      Template('shared', { owners: [scene.root] }),
      ClusterClass('standard', { namespace, labels }),
      MachineDeployment('theirs', {
        owners: [neighbour[0]],
        spec: { template: { spec: { infrastructureRef } } },
      }),
    ]);
    await startControllers(cluster, namespace);
    const order = await record();

    const { json } = await run('-y -o json');

    await expectOutcome(cluster, order, {
      gone: [own, scene.root, scene.kubeconfig],
      untouched: [...neighbour, ...supplied, clusterClass],
    });
    expect((await api.get(shared)).metadata).to.not.have.any.keys('ownerReferences', 'deletionTimestamp');
    expect(entryOf(json, shared).action).to.equal('keep');
    expect(supplied.flatMap((object) => rulesFor(json, object))).to.deep.equal([
      'cluster-api/supplied-secrets',
      'cluster-api/supplied-secrets',
      'cluster-api/only-labelled',
      'cluster-api/only-labelled',
    ]);
  });

  it('deletes a ClusterClass that a selector picks, with its templates', async () => {
    const clusterClass = await api.create(ClusterClass('standard', { namespace }));
    const template = await api.create(Template('standard', { owners: [clusterClass] }));

    await cluster.run(`clusterclass --all -n ${namespace} -y`, { exit: 0 });

    expect(await api.remaining([clusterClass, template])).to.deep.equal([]);
  });

  it('refuses to keep an image that the provider would delete, and notes that the one in the cloud goes', async () => {
    await create();
    await startControllers(cluster, namespace);
    const order = await record();

    const [kept, planned] = await Promise.all([run('-y --keep ibmpowervsimage', 3), run('-y --dry-run')]);

    expect(said(kept)).to.include('would delete IBMPowerVSImage/ibm-powervs-1-rhcos');
    expect(said(planned)).to.include('its image in the Power VS workspace is deleted');
    await order.sync();
    expect(order.changes).to.deep.equal([]);
  });

  it('refuses a paused Cluster, with a command that resumes it, and a keep that its controller would ignore', async () => {
    const { root } = await create();
    await api.patch(root, { spec: { paused: true } });
    const order = await record();

    const refused = await run('-y --keep ibmpowervscluster', 3);

    expect(said(refused)).to.include('would delete IBMPowerVSCluster/ibm-powervs-1');

    await order.sync();
    expect(order.changes).to.deep.equal([]);
    expect(said(refused)).to.include(
      `clusters.cluster.x-k8s.io/ibm-powervs-1 -n ${namespace} --type merge -p '{"spec":{"paused":false}}'`,
    );
  });

  it('keeps the same order when the root is the Namespace', async () => {
    const doomed = await cluster.namespace();
    const scene = await createCluster(api, doomed, 'prod', { machines: true });
    const clusterClass = await api.create(ClusterClass('standard', { namespace: doomed }));
    await startControllers(cluster, doomed);
    const order = await cluster.record([...TYPES, Secret], { namespace: doomed });

    await cluster.run(`namespace ${doomed} -y`, { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [...Object.values(scene), clusterClass],
      untouched: neighbour,
    });
    order.assertOrder(
      [scene.root, 'marked'],
      [scene.worker, 'marked'],
      [scene.image, 'marked'],
      [scene.infrastructure, 'gone'],
    );
  });

  it('holds the infrastructure for an image that has no owner yet and is in use', async () => {
    const scene = await create({ machines: true });
    await api.patch(scene.image, { metadata: { ownerReferences: null } });
    await startControllers(cluster, namespace, { allAtOnce: true });
    const order = await record();

    await run('-y');

    await expectOutcome(cluster, order, { gone: Object.values(scene), untouched: neighbour });
    order.assertOrder([scene.root, 'marked'], [[scene.worker, scene.master], 'marked']);
    order.assertOrder(
      [[scene.workerServer, scene.masterServer], 'gone'],
      [scene.image, 'marked'],
      [scene.infrastructure, 'gone'],
    );
  });
}
