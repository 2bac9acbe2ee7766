import { object } from '../world.js';

const VALIDATING = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
const MUTATING = 'MutatingWebhookConfiguration.admissionregistration.k8s.io';
const labels = { 'webhook.kyverno.io/managed-by': 'kyverno' };
const servedIn = (namespace) => [{ clientConfig: { service: { namespace, name: 'kyverno-svc' } } }];
const controller = (partOf, component) =>
  object('Deployment.apps', `kyverno/${partOf}-${component}`, {
    labels: { 'app.kubernetes.io/part-of': partOf, 'app.kubernetes.io/component': component },
  });
const registered = (name) => object(VALIDATING, name, { labels, webhooks: servedIn('kyverno') });

export default {
  webhooks: () => [
    {
      subject: controller('kyverno', 'admission-controller'),
      goes: [
        registered('kyverno-policy-validating-webhook-cfg'),
        registered('kyverno-ttl-validating-webhook-cfg'),
        object(MUTATING, 'kyverno-resource-mutating-webhook-cfg', { labels }),
      ],
      stays: [
        object(VALIDATING, 'written-by-hand', { webhooks: servedIn('kyverno') }),
        object(VALIDATING, 'of-another-installation', { labels, webhooks: servedIn('policies') }),
      ],
    },
    {
      subject: controller('kyverno', 'admission-controller'),
      goes: [registered('kyverno-policy-validating-webhook-cfg')],
      stays: [registered('kyverno-ttl-validating-webhook-cfg')],
      others: [controller('kyverno', 'cleanup-controller')],
    },
    ...[controller('kyverno', 'reports-controller'), controller('autoscaler', 'admission-controller')].map(
      (subject) => ({ subject, goes: [], stays: [registered('kyverno-policy-validating-webhook-cfg')] }),
    ),
  ],
};
