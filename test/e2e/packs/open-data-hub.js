import { expect } from 'chai';
import { ConfigMap, isMarked, Namespace, Pod } from '../../support/index.js';
import { entryOf, expectOutcome, rulesFor } from './checks.js';
import {
  Hub,
  Initialization,
  install,
  InstaScale,
  keepDeployed,
  MCAD,
  TYPES,
} from './open-data-hub-scene.js';

export const title = 'Open Data Hub';
export const crds = TYPES;

export function tests(cluster) {
  const { api } = cluster;

  it('lets a DataScienceCluster go first, then sweeps its components, and their operator last', async () => {
    const namespace = await cluster.namespace('opendatahub');
    const hub = await api.create(Hub('default'));
    const { resources, operatorPod, gone, untouched } = await install(cluster, namespace, hub);
    await keepDeployed(cluster, hub, namespace);
    const order = await cluster.record([Hub, MCAD, InstaScale, Pod]);

    const { json } = await cluster.run('datasciencecluster default -y -o json --timeout 90s', { exit: 0 });

    await expectOutcome(cluster, order, { gone: [hub, ...gone], untouched });
    order.assertOrder([hub, 'gone'], [resources, 'marked'], [resources, 'gone'], [operatorPod, 'marked']);
    expect(order.that('created')).to.deep.equal([]);
    expect(rulesFor(json, resources[0])).to.include('open-data-hub/default-components');
  });

  it('takes labelled leftovers in the configured namespace, but only while no other DataScienceCluster lives', async () => {
    const namespace = await cluster.namespace();
    const initialization = await api.create(
      Initialization('default', { spec: { applicationsNamespace: namespace } }),
    );
    const { resources, operatorPod, gone, untouched } = await install(cluster, namespace);
    const [first, second] = await api.createAll([Hub('default'), Hub('second')]);
    const order = await cluster.record([MCAD, InstaScale, Pod]);

    const { json } = await cluster.run('datasciencecluster default -y -o json', { exit: 0 });
    expect(entryOf(json, resources[0])).to.equal(undefined);
    expect(isMarked(await api.get(resources[0]))).to.equal(false);
    await api.delete(second);
    await cluster.run('datasciencecluster default -y --leftovers', { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [first, ...gone],
      untouched: [...untouched, initialization],
    });
    order.assertOrder([resources, 'gone'], [operatorPod, 'marked']);
  });

  it('leaves a Namespace that the DataScienceCluster owns, and takes what carries its UID', async () => {
    const hub = await api.create(Hub('default'));
    const namespace = await cluster.namespace(undefined, { controller: hub });
    const of = (uid) => ({ namespace, annotations: { 'platform.opendatahub.io/instance.uid': uid } });
    const [deployed, neighbour] = await api.createAll([
      ConfigMap('deployed', of(hub.metadata.uid)),
      ConfigMap('other', of('another')),
    ]);
    const order = await cluster.record([Hub]);

    await cluster.run('datasciencecluster default -y', { exit: 0 });

    await expectOutcome(cluster, order, { gone: [hub, deployed], untouched: [neighbour] });
    expect((await api.get(Namespace(namespace))).metadata).to.not.have.any.keys(
      'ownerReferences',
      'deletionTimestamp',
    );
  });
}
