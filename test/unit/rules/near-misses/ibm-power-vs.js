import { object } from '../world.js';

const CLUSTER = 'Cluster.cluster.x-k8s.io';
const INFRASTRUCTURE = 'IBMPowerVSCluster.infrastructure.cluster.x-k8s.io';

const labels = { 'cluster.x-k8s.io/cluster-name': 'prod' };
const image = (path, clusterName, more) =>
  object('IBMPowerVSImage.infrastructure.cluster.x-k8s.io', path, { spec: { clusterName }, ...more });
const clusterOn = (path, name) =>
  object(CLUSTER, path, { spec: { infrastructureRef: { kind: 'IBMPowerVSCluster', name } } });
const terminating = (live) => ({ ...live, deletionTimestamp: '2026-01-01T00:00:00Z' });
const formerCluster = () => object(CLUSTER, 'a/prod', { gone: true });

export default {
  image: () => [
    {
      subject: object(INFRASTRUCTURE, 'a/prod'),
      goes: [image('a/rhcos', 'prod')],
      stays: [image('a/theirs', 'test', { labels }), image('b/rhcos', 'prod')],
    },
  ],
  'stranded-image': () => [
    {
      subject: clusterOn('a/prod', 'net'),
      goes: [terminating(image('a/stuck', 'net'))],
      stays: [image('a/orphaned', 'net', { labels }), terminating(image('a/theirs', 'prod'))],
    },
  ],
  namesakes: () => [
    {
      subject: formerCluster(),
      goes: [terminating(image('a/stuck', 'prod')), image('a/reconciled', 'prod', { labels })],
      stays: [image('a/never-reconciled', 'prod'), image('a/theirs', 'test', { labels })],
    },
    {
      subject: formerCluster(),
      goes: [terminating(object(INFRASTRUCTURE, 'a/prod'))],
      stays: [terminating(object(INFRASTRUCTURE, 'a/test'))],
    },
    {
      subject: formerCluster(),
      goes: [],
      stays: [object(INFRASTRUCTURE, 'a/prod'), image('a/rhcos', 'prod', { labels })],
    },
    {
      subject: formerCluster(),
      goes: [],
      stays: [terminating(object(INFRASTRUCTURE, 'a/prod'))],
      others: [clusterOn('a/next', 'prod')],
    },
    {
      subject: formerCluster(),
      goes: [],
      stays: [image('a/rhcos', 'prod', { labels })],
      others: [clusterOn('a/next', 'prod')],
    },
  ],
};
