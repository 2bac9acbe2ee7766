// What it takes for `kubectl create` to accept an object again, and for the cluster to leave it in place.
import {
  HOLD,
  HOLD_NOTE,
  type Json,
  type JsonObject,
  type KubeObject,
  OWN_LABELS,
  field,
  groupOf,
  listField,
  textField,
} from '../model/object.js';

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
];
const PASSING_FINALIZERS: readonly Json[] = [
  HOLD,
  'foregroundDeletion',
  'orphan',
  'batch.kubernetes.io/job-tracking',
];
const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
const BOUND_BY_CONTROLLER = 'pv.kubernetes.io/bound-by-controller';

/** For each of the control plane's own controllers, what it makes. Another's children may hold data that it cannot. */
const MAKES: Readonly<Record<string, readonly string[]>> = {
  'apps/Deployment': ['apps/ReplicaSet'],
  'apps/ReplicaSet': ['/Pod'],
  'apps/StatefulSet': ['/Pod', 'apps/ControllerRevision'],
  'apps/DaemonSet': ['/Pod', 'apps/ControllerRevision'],
  'batch/CronJob': ['batch/Job'],
  'batch/Job': ['/Pod'],
  '/ReplicationController': ['/Pod'],
  '/Service': ['discovery.k8s.io/EndpointSlice'],
  '/Endpoints': ['discovery.k8s.io/EndpointSlice'],
};

/** What others need comes first. What could turn the others away, quotas and webhooks, comes last. */
const FIRST = [
  '/Namespace',
  'apiextensions.k8s.io/CustomResourceDefinition',
  'scheduling.k8s.io/PriorityClass',
  'node.k8s.io/RuntimeClass',
  'storage.k8s.io/StorageClass',
  '/ServiceAccount',
  'rbac.authorization.k8s.io/ClusterRole',
  'rbac.authorization.k8s.io/Role',
  'rbac.authorization.k8s.io/ClusterRoleBinding',
  'rbac.authorization.k8s.io/RoleBinding',
  '/Secret',
  '/ConfigMap',
  '/PersistentVolume',
  '/PersistentVolumeClaim',
  '/Service',
];
const LAST = [
  '/LimitRange',
  '/ResourceQuota',
  'apiregistration.k8s.io/APIService',
  'admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding',
  'admissionregistration.k8s.io/MutatingWebhookConfiguration',
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration',
];

function kindOf({ type }: KubeObject): string {
  return `${type.group}/${type.kind}`;
}

export function restoreRank(object: KubeObject): number {
  const first = FIRST.indexOf(kindOf(object));
  return first >= 0 ? first : FIRST.length + 1 + LAST.indexOf(kindOf(object));
}

/** Whether the control plane makes it again once the rest is restored, so that a copy would collide with it. */
export function isRemade(object: KubeObject, isMember: (uid: string) => boolean): boolean {
  const kind = kindOf(object);
  if (kind === '/ServiceAccount') return object.name === 'default';
  if (kind === '/ConfigMap') return object.name === 'kube-root-ca.crt';
  if (kind === '/Event' || kind === 'events.k8s.io/Event') return true;
  return object.owners.some(
    (owner) =>
      owner.controller &&
      isMember(owner.uid) &&
      MAKES[`${groupOf(owner.apiVersion)}/${owner.kind}`]?.includes(kind),
  );
}

function drop(value: Json | undefined, path: readonly string[], keys: readonly string[]): void {
  const holder = field(value, ...path);
  if (typeof holder !== 'object' || holder === null || Array.isArray(holder)) return;
  for (const key of keys) delete holder[key];
}

export function restorable(object: KubeObject, original: JsonObject): JsonObject {
  const { apiVersion, kind, metadata, ...rest } = structuredClone(original);
  const body: JsonObject = { apiVersion, kind, metadata, ...rest };
  delete body.status;
  // A restored owner has a new UID, so the collector would take whatever still named the old one.
  drop(metadata, [], [...SERVER_METADATA, 'ownerReferences', 'finalizers']);
  drop(metadata, ['labels'], OWN_LABELS);
  drop(metadata, ['annotations'], [HOLD_NOTE]);
  for (const map of ['labels', 'annotations'])
    if (Object.keys(field(metadata, map) ?? {}).length === 0) drop(metadata, [], [map]);
  const finalizers = listField(original, 'metadata', 'finalizers').filter(
    (name) => !PASSING_FINALIZERS.includes(name),
  );
  if (finalizers.length > 0) (metadata as JsonObject).finalizers = finalizers;

  switch (kindOf(object)) {
    case 'batch/Job':
      if (field(body, 'spec', 'manualSelector') === true) break;
      drop(body, ['spec'], ['selector']);
      drop(body, ['spec', 'template', 'metadata', 'labels'], JOB_UID_LABELS);
      drop(metadata, ['labels'], JOB_UID_LABELS);
      break;
    case '/Service':
      if (textField(body, 'spec', 'clusterIP') !== 'None') drop(body, ['spec'], ['clusterIP', 'clusterIPs']);
      break;
    case '/Pod':
      drop(body, ['spec'], ['nodeName', 'ephemeralContainers', 'priority']);
      break;
    case '/PersistentVolumeClaim':
      // A volume that the user chose is part of the claim. One that the cluster chose may be gone.
      if (field(metadata, 'annotations', BOUND_BY_CONTROLLER)) drop(body, ['spec'], ['volumeName']);
      drop(
        metadata,
        ['annotations'],
        [BOUND_BY_CONTROLLER, 'pv.kubernetes.io/bind-completed', 'volume.kubernetes.io/selected-node'],
      );
      break;
    case '/PersistentVolume':
      drop(body, ['spec', 'claimRef'], ['uid', 'resourceVersion']);
      break;
    case '/Secret':
      // A token is tied to its ServiceAccount's UID. The control plane fills in a new one.
      if (body.type !== 'kubernetes.io/service-account-token') break;
      delete body.data;
      drop(metadata, ['annotations'], ['kubernetes.io/service-account.uid']);
      break;
  }
  return body;
}
