// The part of a saved object that stays in memory. Only what is listed here can be used to plan a restore.
import { createHash } from 'node:crypto';
import { isHelmRecord } from '../helm/saving.js';
import { groupKindOf } from '../model/body.js';
import { field, isObject, textField, type Json, type JsonObject } from '../model/object.js';
import { FORMER_POLICY } from '../volumes/model.js';
import { hasOwnStatus } from './restore/field-managers.js';

/** `true` takes a whole value. The shape of a list applies to each of its items. */
interface Shape {
  readonly [key: string]: Shape | true;
}

const all = (...keys: string[]): Shape => Object.fromEntries(keys.map((key) => [key, true]));

const OF_EVERY_KIND: Shape = {
  ...all('apiVersion', 'kind'),
  metadata: {
    ...all('name', 'namespace', 'uid', 'resourceVersion', 'labels', 'finalizers', 'ownerReferences'),
    ...all('creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'),
    annotations: all(
      'deployment.kubernetes.io/revision',
      'helm.sh/hook',
      'kubernetes.io/service-account.name',
      'pv.kubernetes.io/bound-by-controller',
      FORMER_POLICY,
    ),
  },
  status: {},
};

const BY_KIND: Readonly<Record<string, Shape>> = {
  '/PersistentVolume': { spec: all('persistentVolumeReclaimPolicy') },
  '/PersistentVolumeClaim': { spec: all('volumeName') },
  '/Pod': { status: all('phase') },
  '/Secret': all('type'),
  '/Service': { spec: all('type', 'clusterIP', 'selector') },
  'apiextensions.k8s.io/CustomResourceDefinition': { spec: all('group', 'names') },
  'apps/Deployment': { spec: all('paused') },
  'apps/ReplicaSet': { spec: all('replicas') },
  'apps/StatefulSet': { status: all('currentRevision', 'updateRevision') },
  'autoscaling/HorizontalPodAutoscaler': { spec: all('scaleTargetRef') },
  'batch/Job': {
    spec: all('ttlSecondsAfterFinished'),
    status: { startTime: true, conditions: all('type', 'status') },
  },
};

/**
 * It has a `status` only where a create cannot bring that back. A `default` ServiceAccount is whole, and a Helm record
 * has a digest in the place of its release.
 */
export function outlineOf(body: JsonObject): JsonObject {
  const kind = groupKindOf(body);
  if (kind === '/ServiceAccount' && textField(body, 'metadata', 'name') === 'default') return body;
  const outline = pick(body, { ...OF_EVERY_KIND, ...BY_KIND[kind] }) as JsonObject;
  if (hasOwnStatus(body)) delete outline.status;
  if (isHelmRecord(body)) outline.data = { release: digestOf(textField(body, 'data', 'release')!) };
  return outline;
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64');
}

function pick(value: Json, shape: Shape | true): Json {
  if (shape === true) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, shape));
  if (!isObject(value)) return null;
  const present = Object.entries(shape).filter(([key]) => field(value, key) !== undefined);
  return Object.fromEntries(present.map(([key, inner]) => [key, pick(value[key]!, inner)]));
}
