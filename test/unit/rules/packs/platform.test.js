// Variations on the scenes of test/e2e/platform-packs.test.js.
import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { blocksIn, membership, names, object, world } from '../world.js';
import { impactsIn } from './impacts.js';

const rules = builtInRules();
const VALIDATING = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
const API_SERVICE = 'APIService.apiregistration.k8s.io';
const LEASE = 'Lease.coordination.k8s.io';

/** What one pack says when `members` go and `others` stay, as short lines. */
function asking(pack) {
  return (members, others = []) => {
    const { matcher } = world(rules, [...members, ...others]);
    const all = membership(members, members);
    const effects = matcher.effects(all);
    const { orders, recreations } = effects;
    const { blocks, losses, remnants } = matcher.advice(all);
    const lines = (effects, line) => effects.filter((effect) => effect.pack === pack).map(line);
    const remark = ({ object, because }) => `${object.name}: ${because}`;
    return {
      orders: lines(orders, ({ first, then }) => `${names(first)} before ${names(then)}`),
      returning: lines(recreations, ({ objects }) => names(objects)).flat(),
      blocks: lines([...blocksIn(effects), ...blocks], remark),
      losses: lines(losses, remark),
      left: lines(remnants, ({ object }) => object.name),
    };
  };
}

describe('the cert-manager pack', () => {
  const ask = asking('cert-manager');
  const challenge = (name, dns01, issuerRef = { name: 'acme' }) =>
    object('Challenge.acme.cert-manager.io', `shop/${name}`, {
      finalizers: ['finalizer.acme.cert-manager.io'],
      spec: { issuerRef, solver: { dns01 } },
    });
  const route53 = { route53: { secretAccessKeySecretRef: { name: 'aws', key: 'secret' } } };
  const clusterIssuerRef = { kind: 'ClusterIssuer', name: 'acme' };
  const certificate = (path, spec) => object('Certificate.cert-manager.io', path, { spec });

  it("takes a Challenge before a ClusterIssuer's credentials, and before the API of a webhook solver", () => {
    const { orders } = ask([
      challenge('a', route53, clusterIssuerRef),
      challenge('b', { webhook: { groupName: 'dns.example.com' } }),
      object('ClusterIssuer.cert-manager.io', 'acme'),
      object('Secret', 'cert-manager/aws'),
      object('Secret', 'shop/other'),
      object(API_SERVICE, 'v1alpha1.dns.example.com'),
    ]);
    expect(orders).to.deep.equal(['a before acme,aws', 'b before v1alpha1.dns.example.com']);
  });

  it("names a Challenge's missing credentials, where it can know their namespace", () => {
    const members = [challenge('a', route53), challenge('b', route53, clusterIssuerRef)];
    expect(ask(members, [object('Secret', 'other/aws')]).blocks).to.deep.equal([
      'a: its finalizer cannot remove the DNS record without the Secret aws',
    ]);
    expect(ask(members, [object('Secret', 'shop/aws')]).blocks).to.deep.equal([]);
  });

  it("counts a CA's key as data, unless it was issued for an Issuer that goes too", () => {
    const spec = { ca: { secretName: 'root' } };
    const issuers = [
      object('Issuer.cert-manager.io', 'shop/local', { spec }),
      object('ClusterIssuer.cert-manager.io', 'global', { spec }),
    ];
    const secrets = ['shop', 'cert-manager', 'other'].map((namespace) =>
      object('Secret', `${namespace}/root`),
    );
    expect(ask(secrets, issuers).losses).to.deep.equal([
      'root: it holds the private key with which Issuer/local signs',
      'root: it holds the private key with which ClusterIssuer/global signs',
    ]);
    expect(ask([...secrets, ...issuers]).losses).to.have.length(2);
    const issued = { ...secrets[0], annotations: { 'cert-manager.io/certificate-name': 'webhook-ca' } };
    expect(ask([issued, issuers[0]]).losses).to.deep.equal([]);
    expect(ask([issued], issuers).losses).to.have.length(1);
  });

  it('tells the Certificates of an Issuer from those of a ClusterIssuer with its name', () => {
    const users = [
      certificate('shop/local', { issuerRef: { name: 'acme' } }),
      certificate('shop/global', { issuerRef: clusterIssuerRef }),
      certificate('other/elsewhere', { issuerRef: { name: 'acme' } }),
    ];
    expect(impactsIn([object('Issuer.cert-manager.io', 'shop/acme')], users)).to.deep.equal([
      'Issuer/acme < Certificate/local (reference)',
    ]);
    expect(impactsIn([object('ClusterIssuer.cert-manager.io', 'acme')], users)).to.deep.equal([
      'ClusterIssuer/acme < Certificate/global (reference)',
    ]);
  });

  it('warns that an issued Secret comes back, unless its Certificate goes first', () => {
    const secret = object('Secret', 'shop/tls', {
      annotations: { 'cert-manager.io/certificate-name': 'web' },
    });
    const web = certificate('shop/web', { secretName: 'tls' });
    expect(ask([secret], [web]).blocks).to.deep.equal([
      'tls: cert-manager issues it again for Certificate/web',
    ]);
    expect(ask([secret, web])).to.deep.include({ blocks: [], returning: ['tls'] });
  });

  it('names the webhook configuration and the Lease that an uninstall leaves', () => {
    const service = object('Service', 'cert-manager/cert-manager-webhook', {
      labels: { 'app.kubernetes.io/name': 'webhook', 'app.kubernetes.io/component': 'webhook' },
    });
    const role = object('Role.rbac.authorization.k8s.io', 'kube-system/cert-manager:leaderelection', {
      labels: { 'app.kubernetes.io/name': 'cert-manager' },
      rules: [{ resourceNames: ['cert-manager-controller'] }],
    });
    const calling = (name, namespace) =>
      object(VALIDATING, name, {
        webhooks: [{ failurePolicy: 'Fail', clientConfig: { service: { namespace, name: service.name } } }],
      });
    const others = [
      calling('ours', 'cert-manager'),
      calling('theirs', 'other'),
      object(LEASE, 'kube-system/cert-manager-controller'),
      object(LEASE, 'kube-system/kube-scheduler'),
    ];
    expect(impactsIn([service], others)).to.deep.equal([
      'Service/cert-manager-webhook < ValidatingWebhookConfiguration/ours (reference)',
    ]);
    expect(ask([service, role], others).left).to.deep.equal(['cert-manager-controller']);
  });
});

describe('the KEDA pack', () => {
  const ask = asking('keda');
  const scaled = (path, spec) => object('ScaledObject.keda.sh', path, { spec });

  it('warns only of the very target that stays, and has no replicas', () => {
    const workload = (kind, name, replicas) => object(`${kind}.apps`, `shop/${name}`, { spec: { replicas } });
    const leaving = workload('Deployment', 'leaving', 0);
    const { blocks } = ask(
      [
        scaled('shop/a', { scaleTargetRef: { name: 'busy' } }),
        scaled('shop/b', { scaleTargetRef: { name: 'busy', kind: 'StatefulSet' } }),
        scaled('shop/c', { scaleTargetRef: { name: 'leaving' } }),
        leaving,
      ],
      [workload('Deployment', 'busy', 3), workload('StatefulSet', 'busy', 0)],
    );
    expect(blocks).to.deep.equal([
      'b: StatefulSet/busy has no replicas now, and nothing would scale it up again',
    ]);
  });

  it('tells the users of a TriggerAuthentication from those of a cluster-wide one with its name', () => {
    const using = (path, kind) =>
      scaled(path, { triggers: [{ authenticationRef: { name: 'queue', kind } }] });
    const users = [
      using('shop/local'),
      using('shop/global', 'ClusterTriggerAuthentication'),
      using('other/elsewhere'),
      object('ScaledJob.keda.sh', 'shop/batch', using('shop/batch').body),
    ];
    expect(impactsIn([object('TriggerAuthentication.keda.sh', 'shop/queue')], users)).to.deep.equal([
      'TriggerAuthentication/queue < ScaledJob/batch (rule)',
      'TriggerAuthentication/queue < ScaledObject/local (reference)',
    ]);
    expect(impactsIn([object('ClusterTriggerAuthentication.keda.sh', 'queue')], users)).to.deep.equal([
      'ClusterTriggerAuthentication/queue < ScaledObject/global (reference)',
    ]);
  });

  it('warns of a metrics API that loses its Service', () => {
    const labels = { 'app.kubernetes.io/part-of': 'keda-operator' };
    const services = ['metrics', 'webhooks'].map((name) => object('Service', `keda/${name}`, { labels }));
    const api = object(API_SERVICE, 'v1beta1.external.metrics.k8s.io', {
      spec: { service: { namespace: 'keda', name: 'metrics' } },
    });
    expect(impactsIn(services, [api])).to.deep.equal([
      `Service/metrics < APIService/${api.name} (reference)`,
    ]);
    expect(impactsIn([...services, api], [])).to.deep.equal([]);
  });
});

describe('the Kyverno pack', () => {
  const ask = asking('kyverno');
  const controller = (component, status) =>
    object('Deployment.apps', `kyverno/${component}`, {
      labels: { 'app.kubernetes.io/part-of': 'kyverno', 'app.kubernetes.io/component': component },
      status,
    });
  const background = controller('background-controller');
  const policy = (name, ...generates) =>
    object('ClusterPolicy.kyverno.io', name, {
      spec: { rules: generates.map((generate) => ({ generate })) },
    });
  const generatedBy = ({ name }, labels) =>
    object('Secret', `shop/of-${name}`, {
      labels: {
        'generate.kyverno.io/policy-name': name,
        'app.kubernetes.io/managed-by': 'kyverno',
        ...labels,
      },
    });
  const destructive = (members, others) => ask(members, others).blocks.map((line) => line.split(':')[0]);

  it('counts a policy as destructive where one rule synchronizes and does not orphan', () => {
    const orphaning = { synchronize: true, orphanDownstreamOnPolicyDelete: true };
    const policies = [
      policy('default', { synchronize: true }),
      policy('mixed', orphaning, { ...orphaning, orphanDownstreamOnPolicyDelete: false }),
      policy('orphaning', orphaning, { synchronize: false }),
    ];
    const generated = policies.map((each) => generatedBy(each));
    expect(destructive(policies, [background, ...generated])).to.deep.equal(['default', 'mixed']);
    expect(destructive([...policies, ...generated], [background])).to.deep.equal([]);
  });

  it('counts a generated Namespace or claim as data, and nothing else', () => {
    const live = policy('live', { synchronize: true });
    const secret = generatedBy(live);
    const space = object('Namespace', 'team', { labels: secret.labels });
    expect(ask([live], [background, secret]).losses).to.deep.equal([]);
    expect(ask([live], [background, secret, space]).losses).to.deep.equal([
      'live: Kyverno deletes Namespace/team, with what is stored there',
    ]);
  });

  it('counts a GeneratingPolicy as destructive too, whose clones stay', () => {
    const generating = (name, more) =>
      object('GeneratingPolicy.policies.kyverno.io', name, {
        spec: { evaluation: { synchronize: { enabled: true }, ...more } },
      });
    const [data, orphaning, cloning] = [
      generating('data'),
      generating('orphaning', { orphanDownstreamOnPolicyDelete: { enabled: true } }),
      generating('cloning'),
    ];
    const clone = generatedBy(cloning, { 'generate.kyverno.io/source-uid': 'x' });
    const generated = [generatedBy(data), generatedBy(orphaning), clone];
    expect(destructive([data, orphaning, cloning], [background, ...generated])).to.deep.equal(['data']);
    expect(ask([data, background], generated)).to.deep.include({
      blocks: [],
      orders: ['background-controller before data'],
    });
  });

  it("warns that a source's clones go with it, and that a clone comes back, if the policy synchronizes", () => {
    const source = object('Secret', 'base/registry', { labels: { 'generate.kyverno.io/clone-source': '' } });
    const [live, once] = [policy('live', { synchronize: true }), policy('once', { synchronize: false })];
    const clones = [live, once].map((each) =>
      generatedBy(each, { 'generate.kyverno.io/source-uid': source.uid }),
    );
    expect(ask([source], [live, once, ...clones]).blocks).to.deep.equal([
      'registry: Kyverno would delete its clone Secret/of-live',
    ]);
    expect(ask(clones, [live, once]).blocks).to.deep.equal([
      'of-live: ClusterPolicy/live generates it again',
    ]);
  });

  it('looks for what an object triggered only where a policy that synchronizes names its kind', () => {
    const trigger = object('Deployment.apps', 'shop/web');
    const generated = generatedBy({ name: 'p' }, { 'generate.kyverno.io/trigger-uid': trigger.uid });
    const matching = (match, synchronize = true) =>
      object('ClusterPolicy.kyverno.io', 'p', { spec: { rules: [{ match, generate: { synchronize } }] } });
    const of = (kind) => ({ resources: { kinds: [kind] } });
    const cel = object('GeneratingPolicy.policies.kyverno.io', 'p', {
      spec: {
        evaluation: { synchronize: { enabled: true } },
        matchConstraints: { resourceRules: [{ resources: ['deployments'] }] },
      },
    });
    const isSaid = (one) => ask([trigger], [one, generated]).blocks.length > 0;

    const triggered = [of('Deployment'), { any: [of('Deployment')] }, { all: [of('apps/v1/Deployment')] }];
    expect([...triggered.map((match) => matching(match)), cel].map(isSaid)).to.deep.equal(
      Array(4).fill(true),
    );
    expect([matching(of('Service')), matching(of('Deployment'), false)].map(isSaid)).to.deep.equal([
      false,
      false,
    ]);
  });

  it('leaves what a Namespace triggered to go with it, unless it is a custom resource', () => {
    const byNamespace = { 'generate.kyverno.io/trigger-kind': 'Namespace' };
    const objects = [
      generatedBy({ name: 'a' }, byNamespace),
      object('Database.example.com', 'shop/b', { labels: generatedBy({ name: 'b' }, byNamespace).labels }),
      generatedBy({ name: 'c' }, { 'generate.kyverno.io/trigger-kind': 'Service' }),
    ];
    expect(names(objects.filter(rules.isRegenerated))).to.deep.equal(['of-a']);
  });

  it('holds a webhook configuration back only while a controller that would register it is ready', () => {
    const webhooks = ['kyverno-policy-validating-webhook-cfg', 'kyverno-ttl-validating-webhook-cfg'].map(
      (name) =>
        object(VALIDATING, name, {
          labels: { 'webhook.kyverno.io/managed-by': 'kyverno' },
          webhooks: [{ clientConfig: { service: { namespace: 'kyverno', name: 'kyverno-svc' } } }],
        }),
    );
    const controllers = [
      controller('admission-controller', { unavailableReplicas: 1 }),
      controller('cleanup-controller', { readyReplicas: 1 }),
    ];
    expect(ask([...controllers, ...webhooks]).returning).to.deep.equal([
      'kyverno-ttl-validating-webhook-cfg',
    ]);
  });
});

describe('the Knative pack', () => {
  const ask = asking('knative');
  const eventing = (path, more) => object('KnativeEventing.operator.knative.dev', path, more);
  const installed = (name, application) =>
    object('Deployment.apps', `knative/${name}`, { labels: { 'app.kubernetes.io/name': application } });

  it('counts as data only the Kafka topics that Knative would delete', () => {
    const broker = (name, type, more) =>
      object('Broker.eventing.knative.dev', `shop/${name}`, {
        annotations: { 'eventing.knative.dev/broker.class': type, ...more },
      });
    const sink = (name, owner) =>
      object('KafkaSink.eventing.knative.dev', `shop/${name}`, {
        status: { annotations: { 'eventing.knative.dev/topic.owner': owner } },
      });
    const { losses } = ask([
      broker('kafka', 'Kafka'),
      broker('external', 'Kafka', { 'kafka.eventing.knative.dev/external.topic': 'orders' }),
      broker('in-memory', 'MTChannelBasedBroker'),
      sink('creator', 'kafkasink-controller'),
      sink('writer', 'external'),
      object('KafkaChannel.messaging.knative.dev', 'shop/channel'),
      object('KafkaSource.sources.knative.dev', 'shop/source'),
    ]);
    expect(losses.map((line) => line.split(':')[0])).to.deep.equal(['kafka', 'creator', 'channel', 'source']);
  });

  it("takes users' Eventing objects before the KnativeEventing, but not those that it installed", () => {
    const installation = eventing('knative/main');
    const { orders } = ask([
      installation,
      object('Subscription.messaging.knative.dev', 'shop/orders'),
      object('Broker.eventing.knative.dev', 'knative/built-in', { owners: [installation] }),
    ]);
    expect(orders).to.deep.equal(['orders before main']);
  });

  it('says what else the operator deletes, here or on another cluster', () => {
    const remote = eventing('edge/edge', { spec: { clusterProfileRef: { name: 'spoke' } } });
    const main = eventing('knative/main');
    expect(ask([main], [remote]).blocks.join()).to.include('also deletes its ClusterRoles');
    expect(ask([main], [eventing('other/second')]).blocks).to.deep.equal([]);
    expect(ask([remote]).blocks).to.deep.equal([
      'edge: the operator uninstalls it from the cluster spoke, which this plan cannot show',
    ]);
  });

  it('takes Ingresses before the networking layer', () => {
    const ingress = object('Ingress.networking.internal.knative.dev', 'shop/hello', {
      finalizers: ['ingresses.networking.internal.knative.dev'],
    });
    const workloads = ['net-istio-controller', 'activator'].map((name) => installed(name, 'knative-serving'));
    expect(ask([ingress, ...workloads]).orders).to.deep.equal(['hello before net-istio-controller']);
  });

  it('names the finalizers that would be left without their controller', () => {
    const impacts = impactsIn(
      [
        object('Deployment.apps', 'knative/eventing-controller', { labels: { app: 'eventing-controller' } }),
        object('Deployment.apps', 'knative/knative-operator', { labels: { name: 'knative-operator' } }),
      ],
      [
        eventing('knative/main', { finalizers: ['knativeeventings.operator.knative.dev'] }),
        object('Subscription.messaging.knative.dev', 'shop/orders', {
          finalizers: ['subscriptions.messaging.knative.dev'],
        }),
        object('Trigger.eventing.knative.dev', 'shop/plain'),
      ],
    );
    expect(impacts).to.deep.equal([
      'Deployment/eventing-controller < Subscription/orders (operator)',
      'Deployment/knative-operator < KnativeEventing/main (operator)',
    ]);
  });
});

describe('the Gateway API pack', () => {
  const ask = asking('gateway-api');
  const gateway = (path, more) => object('Gateway.gateway.networking.k8s.io', path, more);
  const gatewayClass = (name, more) => object('GatewayClass.gateway.networking.k8s.io', name, more);
  const route = (name, spec) => object('HTTPRoute.gateway.networking.k8s.io', `shop/${name}`, { spec });

  it("takes a Gateway before its own Envoy proxies, and not before a namesake's", () => {
    const proxy = (namespace) =>
      object('Service', `envoy-gateway-system/of-${namespace}`, {
        labels: {
          'gateway.envoyproxy.io/owning-gateway-name': 'public',
          'gateway.envoyproxy.io/owning-gateway-namespace': namespace,
        },
      });
    expect(ask([gateway('shop/public'), proxy('shop'), proxy('other')]).returning).to.deep.equal(['of-shop']);
  });

  it('counts a load balancer in AWS as a loss', () => {
    const { losses } = ask([
      gateway('shop/aws', { finalizers: ['gateway.k8s.aws/nlb'] }),
      gateway('shop/mesh'),
    ]);
    expect(losses.join()).to.match(/^aws: its load balancer[^:]*$/);
  });

  it('takes what uses an AWS configuration before it', () => {
    const configuration = (kind, name, spec) => object(`${kind}.gateway.k8s.aws`, `shop/${name}`, { spec });
    const to = ({ type: { group, kind }, name }) => ({ group, kind, name });
    const balancer = configuration('LoadBalancerConfiguration', 'balancer');
    const listener = configuration('ListenerRuleConfiguration', 'listener');
    const { orders } = ask([
      balancer,
      listener,
      configuration('TargetGroupConfiguration', 'targets', { targetReference: { name: 'web' } }),
      gatewayClass('alb', { spec: { parametersRef: { ...to(balancer), namespace: 'shop' } } }),
      gateway('shop/public', { spec: { infrastructure: { parametersRef: to(balancer) } } }),
      route('login', { rules: [{ filters: [{ extensionRef: to(listener) }] }] }),
      route('home', { rules: [{ backendRefs: [{ name: 'web' }] }] }),
    ]);
    expect(orders).to.deep.equal([
      'alb,public before balancer',
      'login before listener',
      'home before targets',
    ]);
  });

  it("names what would be left without its own controller, and no other implementation's objects", () => {
    const finalizers = ['gateway-exists-finalizer.gateway.networking.k8s.io'];
    const impacts = impactsIn(
      [
        object('Deployment.apps', 'system/envoy', { labels: { 'control-plane': 'envoy-gateway' } }),
        object('Deployment.apps', 'system/aws', {
          labels: { 'app.kubernetes.io/name': 'aws-load-balancer-controller' },
        }),
      ],
      [
        gatewayClass('eg', {
          finalizers,
          spec: { controllerName: 'gateway.envoyproxy.io/gatewayclass-controller' },
        }),
        gatewayClass('other', { finalizers, spec: { controllerName: 'example.com/gateway' } }),
        gateway('shop/public', { finalizers: ['gateway.k8s.aws/alb'] }),
        gateway('shop/mesh'),
      ],
    );
    expect(impacts).to.deep.equal([
      'Deployment/aws < Gateway/public (operator)',
      'Deployment/envoy < GatewayClass/eg (rule)',
    ]);
  });
});
