import { expect } from 'chai';
import { ConfigMap, isMarked, Namespace, Pod } from '../../support/index.js';
import { expectOutcome, rulesFor } from './checks.js';
import {
  DashboardConfig,
  Hub,
  Initialization,
  install,
  InstaScale,
  keepDeployed,
  MCAD,
  TYPES,
} from './open-data-hub-scene.js';
import { isLive } from './scene.js';

export const title = 'Open Data Hub';
export const crds = [...TYPES, DashboardConfig];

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
    const { resources, running, gone, untouched } = await install(cluster, namespace);
    const [first, second] = await api.createAll([Hub('default'), Hub('second')]);
    const order = await cluster.record([MCAD, InstaScale, Pod]);

    const { json } = await cluster.run('datasciencecluster default -y -o json', { exit: 0 });
    expect(rulesFor(json, resources[0])).to.deep.equal(['open-data-hub/ambiguous']);
    expect(isMarked(await api.get(resources[0]))).to.equal(false);
    await api.delete(second);
    await cluster.run('datasciencecluster default -y --leftovers', { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [first, ...gone],
      untouched: [...untouched, initialization],
    });
    for (const object of running) expect(await isLive(api, object), object.kind).to.equal(true);
  });

  it("leaves a Namespace, the dashboard's configuration and what the operator does not own", async () => {
    const hub = await api.create(Hub('default'));
    const namespace = await cluster.namespace(undefined, { controller: hub });
    const initialization = await api.create(
      Initialization('configured', { spec: { applicationsNamespace: namespace } }),
    );
    const component = { namespace, labels: { 'app.opendatahub.io/dashboard': 'true' } };
    const annotations = { 'platform.opendatahub.io/instance.uid': hub.metadata.uid };
    const [deployed, early, ...unowned] = await api.createAll([
      ConfigMap('deployed', { ...component, annotations, controller: hub }),
      DashboardConfig('early', { ...component, controller: hub }),
      DashboardConfig('odh-dashboard-config', component),
      ConfigMap('found-in-place', component),
      ConfigMap('created-once', { ...component, annotations }),
      ConfigMap('taken-over', { ...component, annotations: { 'opendatahub.io/managed': 'false' } }),
    ]);
    const order = await cluster.record([Hub]);

    const { json } = await cluster.run('datasciencecluster default -y -o json', { exit: 0 });

    await expectOutcome(cluster, order, { gone: [hub, deployed], untouched: [...unowned, initialization] });
    for (const object of unowned) expect(rulesFor(json, object)).to.deep.equal(['open-data-hub/not-owned']);
    for (const object of [Namespace(namespace), early]) {
      expect((await api.get(object)).metadata).to.not.have.any.keys('ownerReferences', 'deletionTimestamp');
    }
  });
}
