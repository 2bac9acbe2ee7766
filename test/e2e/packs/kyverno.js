import { expect } from 'chai';
import {
  ConfigMap,
  customType,
  Deployment,
  ensure,
  grant,
  Namespace,
  Pod,
  Role,
  RoleBinding,
  Service,
  ValidatingWebhookConfiguration,
} from '../../support/index.js';
import { deleteAll, expectOutcome, hazardsIn, rulesFor, said } from './checks.js';
import { startWorkload, isLive, manifestOf } from './scene.js';

const ClusterPolicy = customType('kyverno.io', 'ClusterPolicy', { namespaced: false });

export const title = 'Kyverno';
export const crds = [ClusterPolicy];

/** It sees only creates of policies, so nothing in the scene calls it. */
function webhookConfiguration(name, namespace, labels) {
  const webhook = {
    name: 'validate-policy.kyverno.svc',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace, name: 'kyverno-svc' } },
    rules: [
      { apiGroups: ['kyverno.io'], apiVersions: ['*'], resources: ['policies'], operations: ['CREATE'] },
    ],
  };
  return ValidatingWebhookConfiguration(name, { labels, webhooks: [webhook] });
}

export function tests(cluster) {
  const { api } = cluster;

  it('stops for what a trigger generated, and refuses where that is kept', async () => {
    const namespace = await cluster.namespace();
    const match = { any: [{ resources: { kinds: ['v1/ConfigMap'] } }] };
    const [policy, trigger, other] = await api.createAll([
      ClusterPolicy('teams', {
        spec: { rules: [{ name: 'space', match, generate: { synchronize: true } }] },
      }),
      ConfigMap('team', { namespace }),
      ConfigMap('other', { namespace }),
    ]);
    cluster.track({ stop: () => api.delete(policy) });
    const labels = {
      'app.kubernetes.io/managed-by': 'kyverno',
      'generate.kyverno.io/policy-name': 'teams',
      'generate.kyverno.io/trigger-uid': trigger.metadata.uid,
    };
    const space = await api.create(Namespace(`${namespace}-team`, { labels }));
    const removeGenerated = async (change, { metadata }) => {
      if (change === 'DELETED' && metadata.uid === trigger.metadata.uid) await deleteAll(api, [space]);
    };
    cluster.track(await api.watch(ConfigMap, removeGenerated, { namespace }));
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const role = await api.create(Role('all', { namespace, rules }));
    await api.create(RoleBinding('all', { namespace, ...grant(role, 'limited') }));
    const run = (args, exit, user) => cluster.run(`configmap ${args} -n ${namespace} -y`, { exit, user });

    const [plain, keeping] = await Promise.all([
      run('team -o json', 3),
      run(`team --keep namespace/${space.metadata.name} --allow=data-loss,in-use`, 3),
    ]);
    // The admin of one namespace may not list the policies, and is not told so at every delete.
    expect(said(await run('other', 0, 'limited'))).to.not.include('clusterpolicies');

    expect(hazardsIn(plain.json, 'data-loss').join()).to.include(`Namespace/${space.metadata.name}`);
    expect(said(keeping)).to.include('which this plan keeps');
    expect([await isLive(api, space), await api.exists(other)]).to.deep.equal([true, false]);
  });

  it('uninstalls it with the webhooks that it registered, and spares what its policies generated', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    await cluster.kubelet({ namespace: system });
    const install = (component) =>
      startWorkload(api, Deployment, `kyverno-${component}`, {
        namespace: system,
        labels: { 'app.kubernetes.io/part-of': 'kyverno', 'app.kubernetes.io/component': component },
      });
    const admission = await install('admission-controller');
    const background = await install('background-controller');
    await api.until(admission.workload, ({ status }) => status.readyReplicas === 1);
    const selector = admission.workload.metadata.labels;
    const service = await api.create(Service('kyverno-svc', { namespace: system, spec: { selector } }));
    const registered = webhookConfiguration('kyverno-policy-validating-webhook-cfg', system, {
      'webhook.kyverno.io/managed-by': 'kyverno',
    });
    const [policy, generated, webhooks, neighbour] = await api.createAll([
      ClusterPolicy('defaults', { spec: { rules: [{ name: 'settings', generate: { synchronize: true } }] } }),
      ConfigMap('settings', {
        namespace,
        labels: { 'generate.kyverno.io/policy-name': 'defaults', 'app.kubernetes.io/managed-by': 'kyverno' },
      }),
      registered,
      webhookConfiguration('written-by-hand', system),
    ]);
    cluster.track({ stop: () => api.delete(neighbour) });
    // Its Pod is killed before it can take its webhooks away.
    const register = async () => {
      if (!(await api.exists(registered)) && (await isLive(api, admission.pod)))
        await ensure(api, registered);
    };
    await cluster.operator(Pod, register, { namespace: system, watches: [ValidatingWebhookConfiguration] });
    const removeGenerated = async (change) => {
      if (change === 'DELETED' && (await api.exists(background.pod))) await api.delete(generated);
    };
    cluster.track(await api.watch(ClusterPolicy, removeGenerated));
    const order = await cluster.record([Deployment, Pod, Service, ValidatingWebhookConfiguration]);

    const alone = await cluster.run('clusterpolicy/defaults -y', { exit: 3 });
    expect(said(alone)).to.include('Kyverno would delete the generated ConfigMap/settings');
    const installed = [ClusterPolicy.crd, admission.workload, background.workload, service];
    const { json } = await cluster.run('-f - -y --allow=in-use -o json', {
      input: manifestOf(installed),
      exit: 0,
    });

    await expectOutcome(cluster, order, {
      gone: [...installed, policy, webhooks],
      untouched: [generated, neighbour],
    });
    expect(order.that('created', ValidatingWebhookConfiguration)).to.deep.equal([]);
    order.assertOrder([admission.pod, 'marked'], [webhooks, 'marked'], [service, 'marked']);
    expect(rulesFor(json, webhooks)).to.include('kyverno/webhooks');
  });
}
