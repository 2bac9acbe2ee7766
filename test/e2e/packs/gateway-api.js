import { expect } from 'chai';
import { terminating } from '../../support/diagnosis.js';
import { customType, Deployment, grant, podTemplate, Role, RoleBinding } from '../../support/index.js';
import { builder, Service, ServiceAccount } from '../../support/index.js';
import { deleteAll, expectOutcome, hazardsIn, impactsIn } from './checks.js';
import { approved, recreating, tearDown } from './scene.js';

const GROUP = 'gateway.networking.k8s.io';
const GatewayClass = approved(customType(GROUP, 'GatewayClass', { namespaced: false }));
const Gateway = approved(customType(GROUP, 'Gateway'));
const HTTPRoute = approved(customType(GROUP, 'HTTPRoute'));
const Ingress = builder('networking.k8s.io/v1', 'Ingress');
const GATEWAY_EXISTS = `gateway-exists-finalizer.${GROUP}`;
const LOAD_BALANCER = 'service.kubernetes.io/load-balancer-cleanup';

export const title = 'Gateway API';
export const crds = [GatewayClass, Gateway, HTTPRoute];

export function tests(cluster) {
  const { api } = cluster;

  it('takes Gateways before their class and their load balancer, and warns of the routes that remain', async () => {
    const [namespace, shop] = [await cluster.namespace(), await cluster.namespace()];
    const [envoyClass, envoy, istio, route] = await api.createAll([
      GatewayClass('envoy', { finalizers: [GATEWAY_EXISTS] }),
      Gateway('public', { namespace, spec: { gatewayClassName: 'envoy' } }),
      Gateway('mesh', { namespace, spec: { gatewayClassName: 'istio' } }),
      HTTPRoute('checkout', {
        namespace: shop,
        spec: { parentRefs: [{ group: GROUP, kind: 'Gateway', namespace, name: 'public' }] },
      }),
    ]);
    // Istio's reference lacks `controller: true`, so without the pack this would go ahead of its Gateway.
    const proxy = Service('mesh-istio', {
      owners: [istio],
      labels: { 'gateway.istio.io/managed': 'istio.io-gateway-controller' },
      finalizers: [LOAD_BALANCER],
      spec: { type: 'LoadBalancer' },
    });
    const service = await api.create(proxy);
    const proxiesOf = ({ spec }) => (spec.gatewayClassName === 'istio' ? [proxy] : []);
    await recreating(cluster, Gateway, proxiesOf, { namespace, watches: [Service] });
    await cluster.finalizer(Service, LOAD_BALANCER, { namespace });
    await cluster.finalizer(GatewayClass, GATEWAY_EXISTS, async ({ metadata }) =>
      (await api.list(Gateway)).every(({ spec }) => spec.gatewayClassName !== metadata.name),
    );
    const order = await cluster.record([GatewayClass, Gateway, Service]);

    const alone = await cluster.run('gatewayclass/envoy -y -o json', { exit: 3 });
    expect(impactsIn(alone.json)).to.deep.equal(['GatewayClass/envoy < Gateway/public']);
    expect(alone.json.impacts[0].fields).to.deep.equal(['spec.gatewayClassName']);
    expect(alone.json.warnings).to.deep.equal([]);
    const run = await cluster.run(
      `gatewayclass/envoy gateway/public gateway/mesh -n ${namespace} -y --allow=in-use -o json`,
      {
        exit: 0,
      },
    );

    await expectOutcome(cluster, order, { gone: [envoyClass, envoy, istio, service], untouched: [route] });
    expect(order.that('created')).to.deep.equal([]);
    order.assertOrder([envoy, 'gone'], [envoyClass, 'marked']);
    order.assertOrder([istio, 'gone'], [service, 'marked']);
    expect(impactsIn(run.json)).to.deep.equal(['Gateway/public < HTTPRoute/checkout']);
  });

  it('puts no label on a Gateway, since Istio would restart its proxies', async () => {
    const namespace = await cluster.namespace();
    const spec = { gatewayClassName: 'istio' };
    const gateways = await api.createAll(['east', 'west'].map((name) => Gateway(name, { namespace, spec })));
    const labels = { 'gateway.istio.io/managed': 'istio.io-gateway-controller' };
    const proxies = await api.createAll(
      gateways.map((one) => Deployment(`${one.metadata.name}-istio`, { owners: [one], labels })),
    );
    const order = await cluster.record([Gateway], { namespace });

    await cluster.run(`gateway east west -n ${namespace} -y`, { exit: 0 });

    await order.sync();
    expect(order.changes.flatMap(({ object }) => object.metadata.labels ?? [])).to.deep.equal([]);
    expect(await api.remaining([...gateways, ...proxies])).to.deep.equal([]);
  });

  it('finds a running controller by its right on the whole group, although that is under k8s.io', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubelet({ namespace });
    const rules = [{ apiGroups: [GROUP], resources: ['*'], verbs: ['*'] }];
    const [account, role] = await api.createAll([
      ServiceAccount('edge', { namespace }),
      Role('edge', { namespace, rules }),
    ]);
    await api.create(RoleBinding('edge', { namespace, ...grant(role, account) }));
    const template = podTemplate('edge', { serviceAccountName: 'edge' });
    const controller = await api.create(Deployment('edge', { namespace, spec: { template } }));
    await api.until(controller, ({ status }) => status.readyReplicas === 1);
    await terminating(api, Gateway('stuck', { namespace, finalizers: ['example.com/proxy'] }));

    const { json } = await cluster.run(`gateway/stuck -n ${namespace} --explain -o json`, { exit: 0 });

    expect(json.diagnoses.map(({ controller: { name, health } }) => ({ name, health }))).to.deep.equal([
      { name: `Deployment ${namespace}/edge`, health: 'healthy' },
    ]);
  });

  it('says that a terminating class waits for the Gateway that names it', async () => {
    const namespace = await cluster.namespace();
    await api.create(Gateway('left', { namespace, spec: { gatewayClassName: 'old' } }));
    await terminating(api, GatewayClass('old', { finalizers: [GATEWAY_EXISTS] }));

    const { json } = await cluster.run('gatewayclass/old --explain -o json', { exit: 0 });

    expect(json.diagnoses.map(({ summary }) => summary).join()).to.include(
      'its finalizer waits for Gateway/left',
    );
  });

  it('says that Envoy Gateway deletes the load balancer of a Gateway, which is in another namespace', async () => {
    const [namespace, system] = [await cluster.namespace(), await cluster.namespace()];
    const controllerName = 'gateway.envoyproxy.io/gatewayclass-controller';
    const owner = await api.create(GatewayClass('eg', { spec: { controllerName } }));
    const proxyOf = (name) =>
      Service(`envoy-${name}`, {
        namespace: system,
        owners: [owner],
        labels: {
          'gateway.envoyproxy.io/owning-gateway-name': name,
          'gateway.envoyproxy.io/owning-gateway-namespace': namespace,
        },
        spec: { type: 'LoadBalancer' },
      });
    const [proxy] = await api.createAll([
      proxyOf('shop'),
      proxyOf('blog'),
      Gateway('shop', { namespace, spec: { gatewayClassName: 'eg' } }),
    ]);
    const removeProxy = (change) => change === 'DELETED' && deleteAll(api, [proxy]);
    cluster.track(await api.watch(Gateway, removeProxy, { namespace }));

    const { warnings } = await tearDown(cluster, `gateway shop -n ${namespace}`);

    expect(warnings.join())
      .to.include('deletes Service/envoy-shop and its load balancer')
      .and.not.include('blog');
  });

  it('stops where an Ingress without a finalizer goes with the controller that would delete its load balancer', async () => {
    const namespace = await cluster.namespace();
    const [controller, ingress] = await api.createAll([
      Deployment('alb', {
        namespace,
        labels: { 'app.kubernetes.io/name': 'aws-alb-ingress-controller' },
        spec: { replicas: 0 },
      }),
      Ingress('shop', {
        namespace,
        annotations: { 'alb.ingress.kubernetes.io/scheme': 'internet-facing' },
        spec: { defaultBackend: { service: { name: 'shop', port: { number: 80 } } } },
      }),
    ]);
    const order = await cluster.record([Deployment, Ingress], { namespace });
    const both = `deployment/alb ingress/shop -n ${namespace}`;

    const { json } = await cluster.run(`${both} -y -o json`, { exit: 3 });
    expect(hazardsIn(json, 'in-use').join()).to.include('the load balancer of Ingress/shop');
    await tearDown(cluster, `${both} --allow=in-use`);

    await expectOutcome(cluster, order, { gone: [controller, ingress] });
    order.assertOrder([ingress, 'gone'], [controller, 'marked']);
  });
}
