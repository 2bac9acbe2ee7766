import { object } from '../world.js';

const CLUSTER = 'Cluster.cluster.x-k8s.io';
const MACHINE = 'Machine.cluster.x-k8s.io';
const CONTROL_PLANE = 'KubeadmControlPlane.controlplane.cluster.x-k8s.io';
const CONFIG = 'KubeadmConfig.bootstrap.cluster.x-k8s.io';
const INFRASTRUCTURE = 'DockerCluster.infrastructure.cluster.x-k8s.io';
const SERVER = 'DockerMachine.infrastructure.cluster.x-k8s.io';
const TEMPLATE = 'DockerMachineTemplate.infrastructure.cluster.x-k8s.io';

const of = (name, more) => ({ labels: { 'cluster.x-k8s.io/cluster-name': name, ...more } });
const generated = { type: 'cluster.x-k8s.io/secret' };
const cluster = (spec = {}) => object(CLUSTER, 'a/prod', { spec });

function ref(type, name) {
  const [kind, ...group] = type.split('.');
  return { apiGroup: group.join('.'), kind, name };
}

export default {
  references: () => [
    {
      subject: cluster({
        infrastructureRef: ref(INFRASTRUCTURE, 'net'),
        controlPlaneRef: ref(CONTROL_PLANE, 'plane'),
      }),
      goes: [object(INFRASTRUCTURE, 'a/net'), object(CONTROL_PLANE, 'a/plane')],
      stays: [
        object(INFRASTRUCTURE, 'b/net'),
        object('DockerCluster.example.com', 'a/net'),
        object(INFRASTRUCTURE, 'a/spare', of('prod')),
      ],
    },
  ],
  'machine-references': () => [
    {
      subject: object(MACHINE, 'a/m', {
        spec: { infrastructureRef: ref(SERVER, 'vm'), bootstrap: { configRef: ref(CONFIG, 'join') } },
      }),
      goes: [object(SERVER, 'a/vm'), object(CONFIG, 'a/join')],
      stays: [object(SERVER, 'a/m'), object(TEMPLATE, 'a/vm')],
    },
  ],
  'cluster-name': () => [
    {
      subject: cluster(),
      goes: [object(MACHINE, 'a/m', of('prod')), object('MachinePool.cluster.x-k8s.io', 'a/p', of('prod'))],
      stays: [
        object(MACHINE, 'a/theirs', of('test')),
        object(MACHINE, 'b/m', of('prod')),
        object('MachineDrainRule.cluster.x-k8s.io', 'a/drain', of('prod')),
        object('ConfigMap', 'a/cni', of('prod')),
        object('Secret', 'a/credentials', of('prod')),
        object(TEMPLATE, 'a/unused', of('prod')),
        object(CLUSTER, 'a/management', of('prod')),
      ],
    },
  ],
  'left-behind': () => [
    {
      subject: object(CLUSTER, 'a/prod', { gone: true }),
      goes: [
        object(CONTROL_PLANE, 'a/plane', of('prod')),
        object('MachineHealthCheck.cluster.x-k8s.io', 'a/health', of('prod')),
        object(TEMPLATE, 'a/cloned', of('prod', { 'topology.cluster.x-k8s.io/owned': '' })),
      ],
      stays: [
        object(INFRASTRUCTURE, 'a/reused', of('prod')),
        object(TEMPLATE, 'a/mine', of('prod')),
        object('ConfigMap', 'a/cni', of('prod')),
      ],
      others: [object(CLUSTER, 'a/next', { spec: { infrastructureRef: ref(INFRASTRUCTURE, 'reused') } })],
    },
  ],
  'not-yet-labelled': () => [
    {
      subject: cluster(),
      goes: [object(MACHINE, 'a/new', { spec: { clusterName: 'prod' } })],
      stays: [
        object(MACHINE, 'a/theirs', { spec: { clusterName: 'test' } }),
        object('Machine.example.com', 'a/new', { spec: { clusterName: 'prod' } }),
      ],
    },
  ],
  secrets: () => [
    {
      subject: cluster({ controlPlaneRef: ref(CONTROL_PLANE, 'plane') }),
      goes: [object('Secret', 'a/prod-kubeconfig', { ...of('prod'), ...generated })],
      stays: [
        object('Secret', 'a/prod-ca', { ...of('prod'), type: 'kubernetes.io/tls' }),
        object('Secret', 'a/prod-sa', { type: 'Opaque' }),
        object('Secret', 'a/prod-proxy', { ...of('test'), ...generated }),
        object('Secret', 'a/prod-apiserver-etcd-client', { ...of('prod'), ...generated }),
      ],
    },
    {
      subject: object(CLUSTER, 'a/prod', { gone: true }),
      goes: [object('Secret', 'a/prod-etcd', generated)],
      stays: [object('Secret', 'a/prod-ca', { ...of('prod'), type: 'kubernetes.io/tls' })],
    },
    {
      subject: cluster({ controlPlaneRef: ref('HostedControlPlane.example.com', 'plane') }),
      goes: [],
      stays: [object('Secret', 'a/prod-kubeconfig', { ...of('prod'), ...generated })],
    },
  ],
};
