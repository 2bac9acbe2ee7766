// The JSON Patches that this tool sends. Each tests the entries that its decision read, and not the version,
// which changes with every status update.
import type { KubeClient, PatchOperation, PatchOptions } from '../kube/client.js';
import {
  apiVersionOf,
  HOLD,
  HOLD_NOTE,
  isHeld,
  isMarked,
  OWN_LABELS,
  type KubeObject,
} from '../model/object.js';
import { MANAGER_PREFIX } from '../model/run.js';

type Entries = Readonly<Record<string, string>>;

const FINALIZERS = '/metadata/finalizers';
const OWNERS = '/metadata/ownerReferences';
const ANNOTATIONS = '/metadata/annotations';

/**
 * An object that was read without annotations may still have some: a Secret's copy of its data is dropped as it is
 * read, and the server gives a DaemonSet one that a read of its metadata lacks. So a patch that would have made the
 * map is sent again, to add to it.
 */
export async function sendPatch(
  client: KubeClient,
  object: KubeObject,
  operations: readonly PatchOperation[],
  options?: PatchOptions,
): ReturnType<KubeClient['patch']> {
  const response = await client.patch(object, operations, options);
  if (response !== 'conflict' || !operations.some(({ path }) => path === ANNOTATIONS)) return response;
  const adding = operations.flatMap((operation) => {
    if (operation.path !== ANNOTATIONS) return operation;
    return operation.op === 'add' ? addEach('annotations', operation.value as Entries) : [];
  });
  return client.patch(object, adding, options);
}

/**
 * Adds the hold. It tests the whole list of finalizers, so that a retry cannot add a second hold. It tests
 * the owners too, so that it cannot land on an object that has been kept and detached meanwhile.
 */
export function holdPatch(object: KubeObject): PatchOperation[] {
  return [
    ...stillUnmarked(object),
    sameFinalizers(object),
    ...object.owners.map(({ uid }, index): PatchOperation => ({
      op: 'test',
      path: `${OWNERS}/${index}/uid`,
      value: uid,
    })),
    { op: 'add', path: FINALIZERS, value: [...object.finalizers, HOLD] },
  ];
}

const RELEASE = 'release-';

/**
 * Tells a running teardown that its hold is about to be lifted on purpose, or it would put the hold back. It adds a
 * second manager of the hold, which changes nothing that a controller or a policy looks at, and goes with the hold.
 */
export function liftingPatch({ type }: KubeObject, time: number): PatchOperation[] {
  const value = {
    manager: `${MANAGER_PREFIX}${RELEASE}${Math.floor(time)}`,
    operation: 'Update',
    apiVersion: apiVersionOf(type),
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:metadata': { 'f:finalizers': { [`v:"${HOLD}"`]: {} } } },
  };
  return [{ op: 'add', path: '/metadata/managedFields/-', value }];
}

export function isLiftingAnnounced(object: KubeObject, before: KubeObject): boolean {
  const isNew = (by: string): boolean => !before.ownFields?.some((field) => field.by === by);
  return object.ownFields?.some(({ by }) => by.startsWith(RELEASE) && isNew(by)) ?? false;
}

export function annotationPatch(object: KubeObject, annotations: Entries): PatchOperation[] {
  return addEntries(object, 'annotations', annotations);
}

export function labelPatch(object: KubeObject, labels: Entries): PatchOperation[] {
  return addEntries(object, 'labels', labels);
}

/** Takes the hold off, with an earlier version's note, and with `unlabel` this tool's labels too. */
export function releasePatch(object: KubeObject, { unlabel = false } = {}): PatchOperation[] {
  return [
    ...stillUnmarked(object),
    ...finalizerPatch(object, HOLD),
    ...removeEntries(object, 'annotations', [HOLD_NOTE]),
    ...removeEntries(object, 'labels', unlabel ? OWN_LABELS : []),
  ];
}

/** Removes one finalizer, wherever it stands in the list. */
export function finalizerPatch({ finalizers }: KubeObject, finalizer: string): PatchOperation[] {
  return removeItems(FINALIZERS, finalizers, '', (name) => name === finalizer);
}

/**
 * Nothing leads a later run to a detached object, so the hold and the labels that are for such a run come off too.
 */
export function detachPatch(object: KubeObject, ownerUids: readonly string[]): PatchOperation[] {
  const uids = object.owners.map(({ uid }) => uid);
  return [
    ...removeItems(OWNERS, uids, '/uid', (uid) => ownerUids.includes(uid)),
    ...(isMarked(object) ? [] : [sameFinalizers(object), ...releasePatch(object, { unlabel: true })]),
  ];
}

function sameFinalizers({ finalizers }: KubeObject): PatchOperation {
  return { op: 'test', path: FINALIZERS, value: finalizers.length > 0 ? [...finalizers] : null };
}

/**
 * Tests that an unmarked object is still unmarked. A marked one needs no test: it stays marked, and a Pod's timestamp
 * may change.
 */
function stillUnmarked(object: KubeObject): PatchOperation[] {
  return isMarked(object) ? [] : [{ op: 'test', path: '/metadata/deletionTimestamp', value: null }];
}

/** From the end of the list, so that one removal does not move the next. */
function removeItems(
  list: string,
  values: readonly string[],
  key: string,
  unwanted: (value: string) => boolean,
): PatchOperation[] {
  return [...values.entries()]
    .filter(([, value]) => unwanted(value))
    .reverse()
    .flatMap(([index, value]): PatchOperation[] => [
      { op: 'test', path: `${list}/${index}${key}`, value },
      { op: 'remove', path: `${list}/${index}` },
    ]);
}

/**
 * JSON Patch cannot add a key to a missing map. Adding the whole map would replace one that appeared meanwhile, so that
 * is tested first.
 */
function addEntries(object: KubeObject, map: 'labels' | 'annotations', entries: Entries): PatchOperation[] {
  if (Object.keys(entries).length === 0) return [];
  if (Object.keys(object[map]).length > 0) return addEach(map, entries);
  const path = `/metadata/${map}`;
  return [
    { op: 'test', path, value: null },
    { op: 'add', path, value: entries },
  ];
}

function addEach(map: string, entries: Entries): PatchOperation[] {
  return Object.entries(entries).map(([key, value]) => ({ op: 'add', path: entryPath(map, key), value }));
}

export function removeEntries(
  object: KubeObject,
  map: 'labels' | 'annotations',
  keys: readonly string[],
): PatchOperation[] {
  return keys.filter((key) => key in object[map]).map((key) => ({ op: 'remove', path: entryPath(map, key) }));
}

function entryPath(map: string, key: string): string {
  return `/metadata/${map}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

/** A Deployment's controller copies annotations to its ReplicaSets, so a note can be there without a hold. */
export function hasHoldOrNote(object: KubeObject): boolean {
  return isHeld(object) || HOLD_NOTE in object.annotations;
}

export function isLabelled({ labels }: KubeObject): boolean {
  return OWN_LABELS.some((label) => label in labels);
}
