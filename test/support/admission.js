// Admission for tests: webhooks that answer on loopback, and policies.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { builder, ConfigMap, ValidatingWebhookConfiguration } from './objects.js';
import { waitFor } from './wait.js';

const GROUP = 'admissionregistration.k8s.io';
const CLUSTER = { namespaced: false };
const NAME = 'kubernetes.io/metadata.name';

export const MutatingWebhookConfiguration = builder(`${GROUP}/v1`, 'MutatingWebhookConfiguration', CLUSTER);

/** Before Kubernetes 1.30 policies are off by default. A webhook's Service is reached only by its endpoints. */
export const ADMISSION_FLAGS = [
  '--enable-aggregator-routing',
  ...(/^v?1\.2\d\b/.test(process.env.SAFE_DELETE_K8S ?? '')
    ? ['--feature-gates=ValidatingAdmissionPolicy=true', `--runtime-config=${GROUP}/v1beta1=true`]
    : []),
];

export function ruleFor(type, ...operations) {
  const resources = [type.plural ?? `${type.kind.toLowerCase()}s`];
  return { apiGroups: ['*'], apiVersions: ['*'], resources, operations };
}

/** Everything that these make applies to one namespace, is in force when they return, and goes after the test. */
export function admissionIn(cluster, namespace) {
  const { api } = cluster;
  const namespaceSelector = { matchLabels: { [NAME]: namespace } };
  const caBundle = btoa(cluster.ca);
  const admissionReviewVersions = ['v1'];

  async function create(manifest) {
    const object = await api.create(manifest);
    cluster.track({ stop: () => api.delete(object) });
    return object;
  }

  /** The server takes a moment to see a change, so each configuration also rejects one create of its own. */
  function canary(name) {
    const labels = { canary: name };
    const path = `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`;
    const isRejected = () =>
      api.request('POST', path, { body: ConfigMap('canary', { labels }) }).then(
        () => false,
        (error) => error.message.includes(name),
      );
    return {
      rules: [ruleFor(ConfigMap, 'CREATE')],
      objectSelector: { matchLabels: labels },
      inForce: () => waitFor(isRejected, `${name} to be in force`),
    };
  }

  async function configure(name, webhook, type = ValidatingWebhookConfiguration) {
    const common = { admissionReviewVersions, sideEffects: 'None', namespaceSelector };
    const { inForce, ...probe } = canary(`canary-${name}`);
    const webhooks = [
      { name: `${name}.example.com`, ...common, ...webhook },
      {
        name: `canary-${name}.example.com`,
        ...common,
        ...probe,
        clientConfig: { service: { namespace, name: 'canary' } },
      },
    ];
    const configuration = await create(type(`${name}-${namespace}`, { webhooks }));
    await inForce();
    return configuration;
  }

  async function serve(decide) {
    const key = readFileSync(cluster.caFile.replace(/crt$/, 'key'));
    const server = createServer({ cert: cluster.ca, key }, async (incoming, outgoing) => {
      const { request, ...review } = await json(incoming);
      const answer = await decide(request);
      const response = { uid: request.uid, allowed: typeof answer !== 'string' };
      if (typeof answer === 'string') response.status = { message: answer };
      if (Array.isArray(answer))
        Object.assign(response, { patchType: 'JSONPatch', patch: btoa(JSON.stringify(answer)) });
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    cluster.track({ stop: () => server.close().closeAllConnections() });
    return `https://127.0.0.1:${server.address().port}/`;
  }

  return {
    /** `decide(request)` gives a message to deny with, a JSON Patch, or nothing. */
    async webhook(name, rules, decide, type) {
      return configure(name, { rules, clientConfig: { url: await serve(decide), caBundle } }, type);
    },

    /** Its Service has no endpoints, so every call fails without a connection. */
    deadWebhook: (name, rules, type) =>
      configure(name, { rules, clientConfig: { service: { namespace, name } } }, type),

    /** Its server runs, but the API server does not trust it, which nothing in the cluster shows. */
    async untrustedWebhook(name, rules, type) {
      return configure(name, { rules, clientConfig: { url: await serve(() => {}) } }, type);
    },

    /** `spec` and `binding` are laid over those of a policy that denies what fails `expression`. */
    async policy(name, rules, expression, { spec, binding } = {}) {
      const { groupVersion } = (await api.request('GET', `/apis/${GROUP}`)).versions.at(-1);
      const enforce = async (policyName, policy, more) => {
        const make = (kind, fields) =>
          create(builder(groupVersion, kind, CLUSTER)(policyName, { spec: fields }));
        await make('ValidatingAdmissionPolicy', policy);
        await make('ValidatingAdmissionPolicyBinding', {
          policyName,
          validationActions: ['Deny'],
          ...more,
          matchResources: { namespaceSelector, ...more?.matchResources },
        });
      };
      const validations = [{ expression, message: 'not allowed here' }];
      const policy = { matchConstraints: { resourceRules: rules }, validations, ...spec };
      await enforce(`${name}-${namespace}`, policy, binding);

      const probe = `canary-${name}-${namespace}`;
      const { inForce, rules: resourceRules, objectSelector } = canary(probe);
      const matchConstraints = { resourceRules, objectSelector };
      await enforce(probe, { matchConstraints, validations: [{ expression: 'false' }] });
      await inForce();
      return `${name}-${namespace}`;
    },
  };
}
