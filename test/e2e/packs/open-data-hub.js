import { expect } from 'chai';
import {
  ConfigMap,
  customType,
  Deployment,
  ensure,
  isMarked,
  Namespace,
  Pod,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { entryOf, expectOutcome, rulesFor } from './checks.js';

const Hub = customType('datasciencecluster.opendatahub.io', 'DataScienceCluster', { namespaced: false });
const Initialization = customType('dscinitialization.opendatahub.io', 'DSCInitialization', {
  namespaced: false,
});
const MCAD = customType('codeflare.codeflare.dev', 'MCAD', { versions: ['v1alpha1'] });
const InstaScale = customType('codeflare.codeflare.dev', 'InstaScale', { versions: ['v1alpha1'] });
const FINALIZER = 'codeflare.codeflare.dev/finalizer';
const labels = { 'app.opendatahub.io/codeflare': 'true' };

export const title = 'Open Data Hub';
export const crds = [Hub, Initialization, MCAD, InstaScale];

export function tests(cluster) {
  const { api } = cluster;
  const components = (namespace) => [
    MCAD('mcad', { namespace, labels, finalizers: [FINALIZER] }),
    InstaScale('instascale', { namespace, labels, finalizers: [FINALIZER] }),
  ];

  /** The CodeFlare operator works only while its Deployment has a Pod and its ServiceAccount exists. */
  async function install(namespace, controller) {
    const resources = await api.createAll(components(namespace));
    const operator = await api.createAll([
      Deployment('codeflare-operator', { namespace, labels, controller }),
      ServiceAccount('codeflare-operator', { namespace, labels, controller }),
    ]);
    const deployments = await api.createAll(
      resources.map((owner) => Deployment(owner.metadata.name, { controller: owner })),
    );
    const pods = await waitFor(async () => {
      const found = await api.list(Pod, { namespace });
      return found.length === 3 && found;
    });
    const operatorPod = pods.find(({ metadata }) => metadata.labels.app === 'codeflare-operator');
    const works = async () => (await api.remaining([operatorPod, operator[1]])).length === 2;
    for (const Type of [MCAD, InstaScale]) await cluster.finalizer(Type, FINALIZER, works);
    const untouched = await api.createAll([
      ConfigMap('my-settings', { namespace, labels: { 'app.opendatahub.io/created-by': 'me' } }),
      MCAD('mine', { namespace: await cluster.namespace(), labels }),
    ]);
    untouched.push(await api.get(Namespace(namespace)));
    return { resources, operatorPod, gone: [...resources, ...operator, ...deployments, ...pods], untouched };
  }

  it('lets a DataScienceCluster go first, then sweeps its components, and their operator last', async () => {
    const namespace = await cluster.namespace('opendatahub');
    const hub = await api.create(Hub('default'));
    const { resources, operatorPod, gone, untouched } = await install(namespace, hub);
    const redeploy = async () => {
      for (const component of components(namespace)) {
        if (!(await api.exists(component)) && (await api.exists(hub))) await ensure(api, component);
      }
    };
    await cluster.operator(Hub, redeploy, { watches: [MCAD, InstaScale] });
    const order = await cluster.record([Hub, MCAD, InstaScale, Pod]);

    const { json } = await cluster.run('datasciencecluster default -y -o json', { exit: 0 });

    await expectOutcome(cluster, order, { gone: [hub, ...gone], untouched });
    order.assertOrder([hub, 'gone'], [resources, 'marked'], [operatorPod, 'marked']);
    expect(order.that('created')).to.deep.equal([]);
    expect(rulesFor(json, resources[0])).to.include('open-data-hub/default-components');
  });

  it('takes labelled leftovers in the configured namespace, but only while no other DataScienceCluster lives', async () => {
    const namespace = await cluster.namespace();
    const initialization = await api.create(
      Initialization('default', { spec: { applicationsNamespace: namespace } }),
    );
    const { resources, operatorPod, gone, untouched } = await install(namespace);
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
