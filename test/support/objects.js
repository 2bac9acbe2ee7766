// Builders for manifests. Each is also a type, so `api.list(Secret)` works.
//   Secret('token', { namespace, controller: parent, owners: [other], finalizers, labels, annotations, ...fields })

export const HOLD = 'safe-delete.dev/hold';

export const isMarked = (object) => object.metadata.deletionTimestamp !== undefined;
export const finalizersOf = (object) => object.metadata.finalizers ?? [];
export const isHeld = (object) => finalizersOf(object).includes(HOLD);

export function ownerReference({ apiVersion, kind, metadata }, extra) {
  if (!metadata.uid) throw new Error(`${kind}/${metadata.name} has no UID: pass what create() returned`);
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, ...extra };
}

/** `defaults(name)` gives the fields that the type requires. A `spec` is laid over the default one. */
export function builder(apiVersion, kind, { namespaced = true, defaults = () => ({}) } = {}) {
  const build = (name, options = {}) => {
    const { namespace, controller, owners = [], finalizers, labels, annotations, ...fields } = options;
    const ownerReferences = [
      ...(controller ? [ownerReference(controller, { controller: true, blockOwnerDeletion: true })] : []),
      ...owners.map((owner) => (owner.metadata ? ownerReference(owner) : owner)),
    ];
    const inherited = (controller ?? owners[0])?.metadata?.namespace;
    const metadata = { name, finalizers, labels, annotations };
    if (namespaced) metadata.namespace = namespace ?? inherited;
    if (ownerReferences.length > 0) metadata.ownerReferences = ownerReferences;
    const base = defaults(name);
    const spec = base.spec && { spec: { ...base.spec, ...fields.spec } };
    return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, ...base, ...fields, ...spec }));
  };
  return Object.assign(build, { apiVersion, kind });
}

/** A builder for a custom type, with its definition as `.crd`. The first version is the stored one. */
export function customType(group, kind, options = {}) {
  const { versions = ['v1'], namespaced = true, shortNames, categories, status = false } = options;
  const singular = kind.toLowerCase();
  const plural = options.plural ?? `${singular.replace(/(s|x)$/, '$1e').replace(/([^aeiou])y$/, '$1ie')}s`;
  const crd = CustomResourceDefinition(`${plural}.${group}`, {
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural, singular, shortNames, categories },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        ...(status && { subresources: { status: {} } }),
      })),
    },
  });
  return Object.assign(builder(`${group}/${versions[0]}`, kind, { namespaced }), { crd, plural, group });
}

export function podSpec(extra) {
  return { containers: [{ name: 'main', image: 'example.invalid/app' }], ...extra };
}

export function podTemplate(app, extra) {
  return { metadata: { labels: { app } }, spec: podSpec(extra) };
}

const CLUSTER = { namespaced: false };
const RBAC = 'rbac.authorization.k8s.io/v1';
const withSpec = (spec) => ({ defaults: (name) => ({ spec: spec(name) }) });
const workload = withSpec((app) => ({ selector: { matchLabels: { app } }, template: podTemplate(app) }));
const jobSpec = (name) => ({ template: podTemplate(name, { restartPolicy: 'Never' }) });

export const CustomResourceDefinition = builder(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  CLUSTER,
);
export const Namespace = builder('v1', 'Namespace', CLUSTER);
export const Node = builder('v1', 'Node', CLUSTER);
export const ConfigMap = builder('v1', 'ConfigMap');
export const Secret = builder('v1', 'Secret');
export const ServiceAccount = builder('v1', 'ServiceAccount');
export const Endpoints = builder('v1', 'Endpoints');
export const EndpointSlice = builder('discovery.k8s.io/v1', 'EndpointSlice');
export const Lease = builder('coordination.k8s.io/v1', 'Lease');
export const Pod = builder(
  'v1',
  'Pod',
  withSpec(() => podSpec()),
);
export const Service = builder(
  'v1',
  'Service',
  withSpec((app) => ({ selector: { app }, ports: [{ port: 443 }] })),
);
export const Deployment = builder('apps/v1', 'Deployment', workload);
export const ReplicaSet = builder('apps/v1', 'ReplicaSet', workload);
export const StatefulSet = builder('apps/v1', 'StatefulSet', {
  defaults: (name) => ({ spec: { ...workload.defaults(name).spec, serviceName: name } }),
});
export const DaemonSet = builder('apps/v1', 'DaemonSet', workload);
export const ControllerRevision = builder('apps/v1', 'ControllerRevision');
export const Job = builder('batch/v1', 'Job', withSpec(jobSpec));
export const CronJob = builder(
  'batch/v1',
  'CronJob',
  withSpec((name) => ({ schedule: '0 0 29 2 *', jobTemplate: { spec: jobSpec(name) } })),
);
export const PersistentVolumeClaim = builder(
  'v1',
  'PersistentVolumeClaim',
  withSpec(() => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } })),
);
export const PersistentVolume = builder('v1', 'PersistentVolume', {
  ...CLUSTER,
  ...withSpec((name) => ({
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '1Gi' },
    csi: { driver: 'disks.example.com', volumeHandle: name },
  })),
});
export const Role = builder(RBAC, 'Role');
export const RoleBinding = builder(RBAC, 'RoleBinding');
export const ClusterRole = builder(RBAC, 'ClusterRole', CLUSTER);
export const ClusterRoleBinding = builder(RBAC, 'ClusterRoleBinding', CLUSTER);
export const APIService = builder('apiregistration.k8s.io/v1', 'APIService', CLUSTER);
export const ValidatingWebhookConfiguration = builder(
  'admissionregistration.k8s.io/v1',
  'ValidatingWebhookConfiguration',
  CLUSTER,
);

/** The fields of a binding that gives `role` to a ServiceAccount, or to the user with this name. */
export function grant(role, to) {
  const subject = to.metadata
    ? { kind: 'ServiceAccount', name: to.metadata.name, namespace: to.metadata.namespace }
    : { kind: 'User', name: to };
  return { roleRef: { kind: role.kind, name: role.metadata.name }, subjects: [subject] };
}
