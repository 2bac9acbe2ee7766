// Components that a DataScienceCluster made and does not own, and the operator that clears their finalizers.
import {
  ConfigMap,
  customType,
  Deployment,
  ensure,
  Namespace,
  Pod,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';

export const Hub = customType('datasciencecluster.opendatahub.io', 'DataScienceCluster', {
  namespaced: false,
});
export const Initialization = customType('dscinitialization.opendatahub.io', 'DSCInitialization', {
  namespaced: false,
});
export const MCAD = customType('codeflare.codeflare.dev', 'MCAD', { versions: ['v1alpha1'] });
export const InstaScale = customType('codeflare.codeflare.dev', 'InstaScale', { versions: ['v1alpha1'] });
export const DashboardConfig = customType('opendatahub.io', 'OdhDashboardConfig', { versions: ['v1alpha'] });
export const TYPES = [Hub, Initialization, MCAD, InstaScale];
const FINALIZER = 'codeflare.codeflare.dev/finalizer';
const labels = { 'app.opendatahub.io/codeflare': 'true' };

const components = (namespace) => [
  MCAD('mcad', { namespace, labels, finalizers: [FINALIZER] }),
  InstaScale('instascale', { namespace, labels, finalizers: [FINALIZER] }),
];

/** The CodeFlare operator works only while its Deployment has a Pod and its ServiceAccount exists. */
export async function install(cluster, namespace, controller) {
  const { api } = cluster;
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
  const needs = [operatorPod, operator[1]];
  for (const Type of [MCAD, InstaScale]) await cluster.finalizer(Type, FINALIZER, { namespace, needs });
  const untouched = await api.createAll([
    ConfigMap('my-settings', { namespace, labels: { 'app.opendatahub.io/created-by': 'me' } }),
    MCAD('mine', { namespace: await cluster.namespace(), labels }),
  ]);
  untouched.push(await api.get(Namespace(namespace)));
  const all = [...resources, ...operator, ...deployments, ...pods];
  // An operator that has no owner stays, whatever its label.
  const running = controller ? [] : [...operator, operatorPod];
  const gone = all.filter((object) => !running.includes(object));
  return { resources, operatorPod, running, gone, untouched };
}

/** Components come back for as long as the DataScienceCluster exists, even while it is terminating. */
export async function keepDeployed(cluster, hub, namespace) {
  const { api } = cluster;
  const redeploy = async () => {
    for (const component of components(namespace)) {
      if (!(await api.exists(component)) && (await api.exists(hub))) await ensure(api, component);
    }
  };
  await cluster.operator(Hub, redeploy, { watches: [MCAD, InstaScale] });
}
