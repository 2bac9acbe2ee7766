import { object } from '../world.js';

const DOMAIN = 'cnrm.cloud.google.com';
const definition = (name, labels) =>
  object('CustomResourceDefinition.apiextensions.k8s.io', name, { labels });
const webhook = (name) => object('ValidatingWebhookConfiguration.admissionregistration.k8s.io', name);
const installation = (finalizers) => object(`ConfigConnector.core.${DOMAIN}`, 'main', { finalizers });
const system = { [`${DOMAIN}/system`]: 'true' };

export default {
  uninstall: () => [
    {
      subject: installation([`configconnector.${DOMAIN}/finalizer`]),
      goes: [definition(`storagebuckets.storage.${DOMAIN}`, system), webhook(`validating-webhook.${DOMAIN}`)],
      stays: [
        definition(`configconnectors.core.${DOMAIN}`, { [`${DOMAIN}/operator-system`]: 'true' }),
        definition(`servicemappings.core.${DOMAIN}`, system),
        webhook('validating-webhook.example.com'),
      ],
    },
    { subject: installation([]), goes: [], stays: [definition(`storagebuckets.storage.${DOMAIN}`, system)] },
  ],
};
