import { object } from '../world.js';

const version = (path, more) => object('ClusterServiceVersion.operators.coreos.com', path, more);
const subscription = (path, installedCSV, currentCSV = installedCSV) =>
  object('Subscription.operators.coreos.com', path, { status: { installedCSV, currentCSV } });

const madeFor = (name, namespace) => ({
  labels: { 'olm.owner': name, 'olm.owner.namespace': namespace, 'olm.owner.kind': 'ClusterServiceVersion' },
});
const ROLE = 'ClusterRole.rbac.authorization.k8s.io';

export default {
  installed: () => [
    {
      subject: version('ops/mq.v1'),
      goes: [
        object(ROLE, 'mq', madeFor('mq.v1', 'ops')),
        object('MutatingWebhookConfiguration.admissionregistration.k8s.io', 'mq', madeFor('mq.v1', 'ops')),
        object('APIService.apiregistration.k8s.io', 'v1.mq.example.com', madeFor('mq.v1', 'ops')),
      ],
      stays: [
        object(ROLE, 'of-the-next-version', madeFor('mq.v2', 'ops')),
        object(ROLE, 'of-another-installation', madeFor('mq.v1', 'other')),
        object('CustomResourceDefinition.apiextensions.k8s.io', 'queues', madeFor('mq.v1', 'ops')),
      ],
    },
  ],
  subscription: () => [
    {
      subject: version('ops/mq.v1'),
      goes: [
        subscription('ops/awaits-approval', 'mq.v1', 'mq.v2'),
        subscription('ops/installing', undefined, 'mq.v1'),
      ],
      stays: [subscription('other/mq', 'mq.v1'), subscription('ops/db', 'db.v1')],
    },
    {
      subject: version('ops/mq.v1', { labels: { 'olm.copiedFrom': 'global' } }),
      goes: [],
      stays: [subscription('ops/mq', 'mq.v1')],
    },
    ...[
      ['ops/mq.v1', 'ops/mq.v2'],
      ['ops/mq.v2', 'ops/mq.v1'],
    ].map(([going, staying]) => ({
      subject: version(going),
      goes: [],
      stays: [subscription('ops/mq', 'mq.v1', 'mq.v2')],
      others: [version(staying)],
    })),
  ],
};
