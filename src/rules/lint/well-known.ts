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
const flag: Shape = { type: 'boolean', choices: ['true', 'false'] };
const whole: Shape = { type: 'integer' };
const textMap: Shape = { type: 'object', values: text };

/** `texts` names the fields that are text. A list counts as its entries, as it does in a path. */
function objectOf(texts: string, others: Record<string, Shape>): Shape {
  const fields = texts.split(' ').map((name) => [name, text] as const);
  return { type: 'object', fields: new Map([...fields, ...Object.entries(others)]) };
}

/** These need no `metadata.` before them. */
const TEXTS = 'name namespace uid finalizers deletionTimestamp';
const OTHERS = {
  labels: textMap,
  annotations: textMap,
  ownerReferences: objectOf('apiVersion kind name uid', { controller: flag, blockOwnerDeletion: flag }),
};

/** The paths that an object of any type has. */
export const COMMON_SHAPE = objectOf(`${TEXTS} apiVersion kind group resource categories`, {
  ...OTHERS,
  metadata: objectOf(`${TEXTS} creationTimestamp generateName resourceVersion`, {
    ...OTHERS,
    deletionGracePeriodSeconds: whole,
    generation: whole,
  }),
});

const NAMED = 'group kind namespace name';

/** The paths that a Secret has if it is a Helm record. */
export const RECORD_SHAPE = objectOf('type', {
  release: objectOf('name', {
    objects: objectOf(NAMED, { kept: flag, labels: textMap }),
    unseen: objectOf(NAMED, {}),
    crds: objectOf(NAMED, {}),
    hooks: objectOf(NAMED, { onDelete: flag }),
  }),
});
