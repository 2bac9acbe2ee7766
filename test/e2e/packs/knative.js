import { expect } from 'chai';
import { customType, Deployment } from '../../support/index.js';
import { deleteAll, expectOutcome, said, impactsIn } from './checks.js';
import { startWorkload, manifestOf } from './scene.js';

const KnativeServing = customType('operator.knative.dev', 'KnativeServing', { versions: ['v1beta1'] });
const KnativeService = customType('serving.knative.dev', 'Service');
const Route = customType('serving.knative.dev', 'Route');
const Ingress = customType('networking.internal.knative.dev', 'Ingress', { versions: ['v1alpha1'] });
const finalizerOf = ({ crd }) => crd.metadata.name;

export const title = 'Knative';
export const crds = [KnativeServing, KnativeService, Route, Ingress];

export function tests(cluster) {
  const { api } = cluster;

  it('takes Knative Services before the KnativeServing, whose operator deletes their controllers', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const finalized = (type, name, options) =>
      api.create(type(name, { finalizers: [finalizerOf(type)], ...options }));
    const installation = await finalized(KnativeServing, 'knative-serving', { namespace: system });
    const install = (name, component) =>
      startWorkload(api, Deployment, name, {
        controller: installation,
        labels: { 'app.kubernetes.io/name': 'knative-serving', 'app.kubernetes.io/component': component },
      });
    const controller = await install('controller', 'controller');
    const kourier = await install('net-kourier-controller', 'net-kourier');
    const deployments = [controller.workload, kourier.workload];
    const service = await api.create(KnativeService('hello', { namespace }));
    const route = await finalized(Route, 'hello', { controller: service });
    const ingress = await finalized(Ingress, 'hello', { controller: route });
    // The operator does not wait for what it deletes.
    const uninstall = async () => void (await deleteAll(api, deployments));
    await cluster.finalizer(KnativeServing, finalizerOf(KnativeServing), uninstall);
    await cluster.finalizer(Route, finalizerOf(Route), { needs: [controller.pod] });
    await cluster.finalizer(Ingress, finalizerOf(Ingress), { needs: [kourier.pod] });
    const order = await cluster.record([...crds, Deployment]);

    const alone = await cluster.run(`knativeserving/knative-serving -n ${system} -y -o json`, {
      exit: 3,
    });
    expect(impactsIn(alone.json)).to.deep.equal([
      'Deployment/controller < Route/hello',
      'Deployment/net-kourier-controller < Service/hello',
    ]);
    const run = await cluster.run('-f - -y', { input: manifestOf([installation, service]), exit: 0 });

    await expectOutcome(cluster, order, { gone: [installation, ...deployments, service, route, ingress] });
    order.assertOrder([[service, route, ingress], 'gone'], [installation, 'marked'], [deployments, 'marked']);
    expect(said(run)).to.include('the operator also deletes its ClusterRoles');
  });
}
