// Tells an edit, which a backup has to take in, from the changes that a teardown and a status bring.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isUninstalling } from '../helm/revisions.js';
import { exactText } from '../model/exact-json.js';
import {
  apiVersionOf,
  field,
  HOLD,
  isHeld,
  isMarked,
  listField,
  ownFinalizers,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import { groupKindOf } from '../model/body.js';
import { isOwnKey, makerOf } from './restorable.js';

/** Their status or their heartbeat is all that changes, and a restore has no use for that. */
const PASSING_KINDS = [
  '/Endpoints',
  '/Event',
  '/PersistentVolume',
  '/Pod',
  'coordination.k8s.io/Lease',
  'events.k8s.io/Event',
];

/** The same for two versions that differ only by this tool's hold and labels. */
export function contentDigest(body: JsonObject): string {
  const metadata = {
    ...(body.metadata as JsonObject),
    resourceVersion: undefined,
    managedFields: undefined,
    labels: undefined,
    finalizers: undefined,
  };
  const labels = entriesOf(field(body, 'metadata', 'labels') as JsonObject | undefined, false);
  const finalizers = listField(body, 'metadata', 'finalizers').filter((name) => name !== HOLD);
  const text = exactText([{ ...body, metadata }, labels as string[][], finalizers]);
  return createHash('sha1').update(text).digest('base64');
}

/** By the metadata of two versions. Without a generation, any write may have changed the contents. */
export function mayDiffer(a: KubeObject, b: KubeObject): boolean {
  const seen = (one: KubeObject): unknown => [
    one.generation ?? one.resourceVersion,
    entriesOf(one.labels, false),
    one.annotations,
    one.owners,
    ownFinalizers(one),
  ];
  return !isDeepStrictEqual(seen(a), seen(b));
}

/** Whether the step from one version to the next is a patch of this tool's, whose answer has the whole object. */
export function isOwnPatch(before: KubeObject, after: KubeObject): boolean {
  const marks = (one: KubeObject): unknown => [isHeld(one), entriesOf(one.labels, true)];
  return !isDeepStrictEqual(marks(before), marks(after));
}

/** Its deletion has begun, so a restore has no use for this version or a later one. */
export function isGoing(object: KubeObject): boolean {
  return isMarked(object) || isUninstalling(object);
}

/** Controllers take finalizers and owners off what they are about to delete. That is part of the deletion. */
export function isEdit(before: KubeObject, after: KubeObject): boolean {
  if (before.generation !== after.generation) return true;
  const ties = ({ finalizers, owners }: KubeObject): unknown => [finalizers, owners];
  return mayDiffer(before, after) && isDeepStrictEqual(ties(before), ties(after));
}

/** Whether a backup is the worse for lacking its latest version. */
export function isWorthSaving({ type, owners }: KubeObject): boolean {
  const ownerReferences = owners as unknown as JsonObject[];
  const body = { apiVersion: apiVersionOf(type), kind: type.kind, metadata: { ownerReferences } };
  return !PASSING_KINDS.includes(groupKindOf(body)) && !makerOf(body) && !type.partOf;
}

function entriesOf(labels: object | undefined, own: boolean): [string, unknown][] {
  return Object.entries(labels ?? {}).filter(([key]) => isOwnKey(key) === own);
}
