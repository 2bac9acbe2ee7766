// What it takes for the server to accept an object again, and for the cluster to leave it in place.
import { INSTALLER_KIND } from '../helm/saving.js';
import { groupKindOf, metadataText, ownersOf } from '../model/body.js';
import { isRecordBody } from '../protection/record.js';
import { FORMER_POLICY } from '../volumes/model.js';
import {
  field,
  isObject,
  KEEP,
  LIFTED,
  listField,
  PROTECT,
  PROTECT_REASON,
  textField,
  type Json,
  type JsonObject,
  type OwnerReference,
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
  'foregroundDeletion',
  'orphan',
  'batch.kubernetes.io/job-tracking',
  'customresourcecleanup.apiextensions.k8s.io',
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
  // It gives the Pods that follow their default requests and limits.
  '/LimitRange',
];
/** The rank of every kind that is in neither list. */
export const ORDINARY_RANK = FIRST.length;
const LAST = [
  INSTALLER_KIND,
  '/ResourceQuota',
  'apiregistration.k8s.io/APIService',
  'admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding',
  'admissionregistration.k8s.io/MutatingWebhookConfiguration',
  'admissionregistration.k8s.io/ValidatingWebhookConfiguration',
];

/** Where a kind, as `group/Kind`, comes in a restore. */
export function restoreRank(kind: string): number {
  const first = FIRST.indexOf(kind);
  return first >= 0 ? first : ORDINARY_RANK + 1 + LAST.indexOf(kind);
}

/** The reference to the controller of the control plane's that makes such an object, if it has one. */
export function makerOf(body: JsonObject): OwnerReference | undefined {
  return ownersOf(body).find(
    (owner) => owner.controller && MAKES[groupKindOf(owner)]?.includes(groupKindOf(body)),
  );
}

/** Tells what the control plane makes again once the rest of these is restored, so that a copy would collide with it. */
export function remadeTest(bodies: readonly JsonObject[]): (body: JsonObject) => boolean {
  const placeOf = (body: JsonObject): string =>
    `${metadataText(body, 'namespace')}/${metadataText(body, 'name')}`;
  const uids = new Set(bodies.map((body) => metadataText(body, 'uid')));
  const withSelector = new Set(
    bodies.filter((body) => groupKindOf(body) === '/Service' && field(body, 'spec', 'selector')).map(placeOf),
  );
  return (body) => {
    switch (groupKindOf(body)) {
      case '/ServiceAccount':
        return metadataText(body, 'name') === 'default' || isRecordBody(body);
      case '/ConfigMap':
        return metadataText(body, 'name') === 'kube-root-ca.crt';
      case '/Event':
      case 'events.k8s.io/Event':
        return true;
      // They have no owner reference. They are made for the Service of their name, if it has a selector.
      case '/Endpoints':
        return withSelector.has(placeOf(body));
      default: {
        const maker = makerOf(body);
        return maker !== undefined && uids.has(maker.uid);
      }
    }
  };
}

/** A label, an annotation or a finalizer that this tool put on. The others in its domain are the user's. */
export function isOwnKey(key: string): boolean {
  return key.startsWith('safe-delete.dev/') && ![KEEP, PROTECT, PROTECT_REASON].includes(key);
}

export function drop(value: Json | undefined, path: readonly string[], keys: readonly string[]): void {
  const holder = field(value, ...path);
  if (!isObject(holder)) return;
  for (const key of keys) delete holder[key];
}

export function restorable(original: JsonObject): JsonObject {
  const { apiVersion, kind, metadata, ...rest } = structuredClone(original);
  const body: JsonObject = { apiVersion, kind, metadata, ...rest };
  delete body.status;
  // A restored owner has a new UID, so the collector would take whatever still named the old one.
  drop(metadata, [], [...SERVER_METADATA, 'ownerReferences', 'finalizers']);
  for (const map of ['labels', 'annotations']) {
    const keys = Object.keys(field(metadata, map) ?? {});
    if (keys.every(isOwnKey)) drop(metadata, [], [map]);
    else drop(metadata, [map], keys.filter(isOwnKey));
  }
  const annotations = field(metadata, 'annotations');
  if (isObject(annotations) && annotations[PROTECT] === LIFTED) annotations[PROTECT] = 'true';
  const finalizers = listField(original, 'metadata', 'finalizers').filter(
    (name) => !PASSING_FINALIZERS.includes(name) && !isOwnKey(name as string),
  );
  if (finalizers.length > 0) (metadata as JsonObject).finalizers = finalizers;

  switch (groupKindOf(body)) {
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
      drop(body, ['spec'], ['ephemeralContainers', 'priority']);
      dropMergedKeys(body.spec);
      // No manager owns the node that the scheduler chose.
      if (
        !listField(original, 'metadata', 'managedFields').some((one) =>
          field(one, 'fieldsV1', 'f:spec', 'f:nodeName'),
        )
      )
        drop(body, ['spec'], ['nodeName']);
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
    case '/PersistentVolume': {
      drop(body, ['spec', 'claimRef'], ['uid', 'resourceVersion']);
      const policy = textField(original, 'metadata', 'annotations', FORMER_POLICY);
      if (policy) body.spec = { ...(body.spec as JsonObject), persistentVolumeReclaimPolicy: policy };
      break;
    }
    case '/Secret':
      // A token is tied to its ServiceAccount's UID. The control plane fills in a new one.
      if (body.type !== 'kubernetes.io/service-account-token') break;
      delete body.data;
      drop(metadata, ['annotations'], ['kubernetes.io/service-account.uid']);
      break;
  }
  return body;
}

/** The server adds a Pod's `matchLabelKeys` to the selector beside them, and refuses a new Pod that has a key in both. */
function dropMergedKeys(spec: Json | undefined): void {
  const affinities = ['podAffinity', 'podAntiAffinity'].map((key) => field(spec, 'affinity', key));
  const terms = [
    ...affinities.flatMap((one) => listField(one, 'requiredDuringSchedulingIgnoredDuringExecution')),
    ...affinities
      .flatMap((one) => listField(one, 'preferredDuringSchedulingIgnoredDuringExecution'))
      .map((weighted) => field(weighted, 'podAffinityTerm')),
    ...listField(spec, 'topologySpreadConstraints'),
  ];
  for (const term of terms) {
    const expressions = listField(term, 'labelSelector', 'matchExpressions');
    for (const [keys, operator] of Object.entries({ matchLabelKeys: 'In', mismatchLabelKeys: 'NotIn' })) {
      for (const key of listField(term, keys)) {
        const index = expressions.findLastIndex(
          (one) => field(one, 'key') === key && field(one, 'operator') === operator,
        );
        if (index >= 0) expressions.splice(index, 1);
      }
    }
    if (expressions.length === 0) drop(term, ['labelSelector'], ['matchExpressions']);
  }
}
