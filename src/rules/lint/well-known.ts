// What every cluster has, and so can be checked without one.
import type { ResourceType } from '../../model/object.js';
import type { Shape } from '../../model/rule-check.js';

/** By group: the namespaced kinds, then the cluster-scoped ones. The list for the core group is complete. */
const KINDS: Record<string, readonly [string, string]> = {
  '': [
    'Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ' +
      'ResourceQuota Secret Service ServiceAccount',
    'ComponentStatus Namespace Node PersistentVolume',
  ],
  apps: ['ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet', ''],
  autoscaling: ['HorizontalPodAutoscaler', ''],
  batch: ['CronJob Job', ''],
  policy: ['PodDisruptionBudget', ''],
  'admissionregistration.k8s.io': ['', 'MutatingWebhookConfiguration ValidatingWebhookConfiguration'],
  'apiextensions.k8s.io': ['', 'CustomResourceDefinition'],
  'apiregistration.k8s.io': ['', 'APIService'],
  'coordination.k8s.io': ['Lease', ''],
  'discovery.k8s.io': ['EndpointSlice', ''],
  'networking.k8s.io': ['Ingress NetworkPolicy', 'IngressClass'],
  'rbac.authorization.k8s.io': ['Role RoleBinding', 'ClusterRole ClusterRoleBinding'],
  'scheduling.k8s.io': ['', 'PriorityClass'],
  'storage.k8s.io': ['', 'CSIDriver StorageClass VolumeAttachment'],
};

export const WELL_KNOWN_TYPES: readonly ResourceType[] = Object.entries(KINDS).flatMap(([group, scopes]) =>
  scopes.flatMap((kinds, index) =>
    (kinds.match(/\w+/g) ?? []).map((kind) => ({
      group,
      kind,
      version: '',
      singular: kind.toLowerCase(),
      plural: `${kind.toLowerCase().replace(/ss$/, 'sse').replace(/y$/, 'ie').replace(/s$/, '')}s`,
      shortNames: [],
      categories: [],
      namespaced: index === 0,
      verbs: kind === 'Binding' ? [] : ['list'],
    })),
  ),
);

const text: Shape = { type: 'string' };
const flag: Shape = { type: 'boolean' };
const whole: Shape = { type: 'integer' };
const texts: Shape = { type: 'array', items: text };
const textMap: Shape = { type: 'object', values: text };

function objectOf(fields: Record<string, Shape>): Shape {
  return { type: 'object', fields: new Map(Object.entries(fields)) };
}

const owner = objectOf({
  apiVersion: text,
  kind: text,
  name: text,
  uid: text,
  controller: flag,
  blockOwnerDeletion: flag,
});

const WITHOUT_PREFIX = {
  name: text,
  namespace: text,
  uid: text,
  labels: textMap,
  annotations: textMap,
  finalizers: texts,
  ownerReferences: { type: 'array', items: owner } satisfies Shape,
  deletionTimestamp: text,
};

/** The paths that an object of any type has. */
export const COMMON_SHAPE = objectOf({
  ...WITHOUT_PREFIX,
  apiVersion: text,
  kind: text,
  group: text,
  resource: text,
  categories: texts,
  metadata: objectOf({
    ...WITHOUT_PREFIX,
    creationTimestamp: text,
    deletionGracePeriodSeconds: whole,
    generateName: text,
    generation: whole,
    resourceVersion: text,
  }),
});
