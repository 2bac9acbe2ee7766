import { object } from '../world.js';

const cluster = (name, more) => object('ManagedCluster.cluster.open-cluster-management.io', name, more);
const HUB_LABEL = { 'open-cluster-management.io/cluster-name': 'edge' };
const IMPORT_LABEL = { 'cluster.open-cluster-management.io/managedCluster': 'edge' };
const PREFIX = 'open-cluster-management:managedcluster';
const rbac = (kind, path) => object(`${kind}.rbac.authorization.k8s.io`, path);
const addOn = (path, more) => object('ManagedClusterAddOn.addon.open-cluster-management.io', path, more);
const work = (path, more) => object('ManifestWork.work.open-cluster-management.io', path, more);

function namespace(outcome, others, metadata, subject = cluster('edge')) {
  const space = object('Namespace', 'edge', { labels: HUB_LABEL, ...metadata });
  return { subject, goes: [], stays: [], others, [outcome]: [space] };
}

export default {
  namespace: () => {
    const finalizers = ['example.com/clean-up'];
    const imported = { labels: { ...HUB_LABEL, ...IMPORT_LABEL } };
    const host = object('BareMetalHost.metal3.io', 'edge/one', { finalizers });
    return [
      namespace('goes', [
        object('ClusterDeployment.hive.openshift.io', 'other/edge'),
        object('ConfigMap', 'edge/kube-root-ca.crt'),
        object('ServiceAccount', 'edge/default'),
        object('Lease.coordination.k8s.io', 'edge/managed-cluster-lease'),
        object('Secret', 'edge/token', { owners: [addOn('edge/search')] }),
        object('Widget.example.com', 'edge/held', { finalizers: ['safe-delete.dev/hold'] }),
        object('RoleBinding.rbac.authorization.k8s.io', 'edge/agent', { finalizers }),
        work('edge/app', { finalizers }),
      ]),
      namespace('goes', [host, object('Pod', 'edge/curator-job-x1', { status: { phase: 'Succeeded' } })], {
        labels: IMPORT_LABEL,
      }),
      ...['Secret', 'Cluster.postgresql.cnpg.io', 'Placement.cluster.open-cluster-management.io'].map(
        (kind) => namespace('stays', [object(kind, 'edge/mine')]),
      ),
      namespace('stays', [], { labels: {} }),
      namespace('stays', [], { labels: { 'open-cluster-management.io/cluster-name': 'other' } }),
      namespace('stays', [], { annotations: { 'open-cluster-management.io/retain-namespace': '' } }),
      namespace('stays', [host]),
      namespace('stays', [object('PersistentVolumeClaim', 'edge/data', { finalizers })]),
      ...[
        object('ClusterDeployment.hive.openshift.io', 'edge/any'),
        object('HostedCluster.hypershift.openshift.io', 'edge/any'),
        object('InfraEnv.agent-install.openshift.io', 'edge/any'),
        object('Cluster.cluster.x-k8s.io', 'edge/any'),
        object('Pod', 'edge/web', { status: { phase: 'Succeeded' } }),
        object('Pod', 'edge/curator-job-x1', { status: { phase: 'Running' } }),
      ].flatMap((content) => [
        namespace('stays', [content], imported),
        namespace('stays', [content], imported, cluster('edge', { gone: true })),
      ]),
    ];
  },

  rights: () => [
    {
      subject: cluster('edge'),
      goes: [
        rbac('ClusterRole', `${PREFIX}:edge`),
        rbac('ClusterRoleBinding', `${PREFIX}:edge`),
        rbac('RoleBinding', `edge/${PREFIX}:edge:work`),
        rbac('RoleBinding', `edge/${PREFIX}:edge:registration`),
      ],
      stays: [rbac('ClusterRole', `${PREFIX}:edge-2`), rbac('RoleBinding', `other/${PREFIX}:edge:work`)],
    },
    { subject: cluster('work'), goes: [], stays: [rbac('ClusterRole', `${PREFIX}:work`)] },
  ],

  'add-ons-and-works': () => {
    const shared = object('ClusterManagementAddOn.addon.open-cluster-management.io', 'search');
    return [
      {
        subject: cluster('edge'),
        goes: [addOn('edge/search', { owners: [shared] }), work('edge/app')],
        stays: [shared, addOn('edge-2/search', { owners: [shared] }), work('edge-2/edge')],
      },
    ];
  },
};
