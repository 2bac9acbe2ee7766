import { object } from '../world.js';

const version = (path, more) => object('ClusterServiceVersion.operators.coreos.com', path, more);
const subscription = (path, installedCSV, currentCSV = installedCSV) =>
  object('Subscription.operators.coreos.com', path, { status: { installedCSV, currentCSV } });

export default {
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
