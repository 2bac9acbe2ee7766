import type { V1ManagedFieldsEntry, V1ObjectMeta } from '@kubernetes/client-node';
import {
  apiVersionOf,
  CRD,
  field,
  isKind,
  type Json,
  type JsonObject,
  type KubeObject,
  nameKey,
  type OwnField,
  PROTECT_REASON,
  type ResourceType,
  ROOT_LABEL,
  typeName,
} from '../model/object.js';
import { MANAGER_PREFIX, parseManager, USER_AGENT } from '../model/run.js';
import { ApiError } from './api-error.js';
import type { WholeObject } from './client.js';

/** An aggregated server may not know the metadata-only forms, and sends whole objects instead. */
export const ACCEPT_METADATA =
  'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
export const ACCEPT_METADATA_LIST =
  'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

const NO_ITEMS: readonly never[] = Object.freeze([]);
const NO_ENTRIES: Readonly<Record<string, string>> = Object.freeze({});

/** As it is on the wire, where a time is text. */
type Metadata = Omit<V1ObjectMeta, Time> & Partial<Record<Time, string>>;
type Time = 'creationTimestamp' | 'deletionTimestamp';

/** Takes only what planning needs, so that the rest of the response can be collected. */
export function toObject(type: ResourceType, body: Json | undefined): KubeObject {
  const metadata = field(body, 'metadata') as Metadata | undefined;
  if (typeof metadata?.name !== 'string') {
    throw new ApiError(`The server sent something that is not one of ${typeName(type)}`, 0);
  }
  const { name, uid = '' } = metadata;
  const namespace = metadata.namespace || undefined;
  const hasOwnUid = uid !== '' && !type.partOf;
  return {
    type,
    namespace,
    name,
    uid: hasOwnUid ? uid : `${uid}/${nameKey({ type, namespace, name })}`,
    ...(!hasOwnUid && { serverUid: uid }),
    resourceVersion: metadata.resourceVersion ?? '',
    generation: metadata.generation,
    generateName: metadata.generateName,
    labels: metadata.labels ?? NO_ENTRIES,
    ...withoutCopies(metadata.annotations ?? NO_ENTRIES),
    // An object that is part of another (`partOf`) may repeat that one's owners and finalizers, so they are ignored.
    owners: (!type.partOf && metadata.ownerReferences) || NO_ITEMS,
    finalizers: (!type.partOf && metadata.finalizers) || NO_ITEMS,
    creationTimestamp: metadata.creationTimestamp ?? undefined,
    deletionTimestamp: metadata.deletionTimestamp ?? undefined,
    deletionGracePeriodSeconds: metadata.deletionGracePeriodSeconds,
    ...(metadata.managedFields?.some(isOwn) && {
      ownFields: metadata.managedFields.filter(isOwn).flatMap(ownFieldsOf),
    }),
    ...(isKind({ type }, CRD) && { writers: metadata.managedFields?.map(({ manager = '' }) => manager) }),
    ...(metadata.labels?.[ROOT_LABEL] && isLabelCopied(metadata) && { hasCopiedLabel: true }),
  };
}

function isOwn({ manager }: V1ManagedFieldsEntry): boolean {
  return manager?.startsWith(MANAGER_PREFIX) === true;
}

/** The server tracks no writer for an object that was created empty. */
function isLabelCopied({ managedFields = [] }: Metadata): boolean {
  const writers = managedFields.filter(({ fieldsV1 }) =>
    field(fieldsV1 as Json, 'f:metadata', 'f:labels', `f:${ROOT_LABEL}`),
  );
  return writers.length > 0 && !writers.some((entry) => isOwn(entry) || entry.manager === USER_AGENT);
}

/** The server lists a label as `f:NAME`, a finalizer as `v:"NAME"`, and their map or list itself as `.`. */
function ownFieldsOf({ manager = '', time, fieldsV1 }: V1ManagedFieldsEntry): OwnField[] {
  return ['f:finalizers', 'f:labels']
    .flatMap((part) => Object.keys(field(fieldsV1 as Json, 'f:metadata', part) ?? {}))
    .filter((key) => key !== '.')
    .map((key) => ({
      key: key.slice(2).replaceAll('"', ''),
      ...parseManager(manager),
      at: time as string | undefined,
    }));
}

/** The items of a built-in type's list come without `apiVersion` and `kind`. */
export function toWhole(type: ResourceType, body: Json): WholeObject {
  const object = toObject(type, body);
  return { object, body: { apiVersion: apiVersionOf(type), kind: type.kind, ...(body as JsonObject) } };
}

function withoutCopies(
  annotations: KubeObject['annotations'],
): Pick<KubeObject, 'annotations' | 'unreadAnnotations'> {
  const copies = Object.keys(annotations).filter((key) => mayBeCopy(key, annotations[key]!));
  if (copies.length === 0) return { annotations };
  const kept = Object.entries(annotations).filter(([key]) => !copies.includes(key));
  return { annotations: kept.length > 0 ? Object.fromEntries(kept) : NO_ENTRIES, unreadAnnotations: copies };
}

/** Tools that apply manifests keep the last one in an annotation: as it is, or compressed and in base64. */
function mayBeCopy(key: string, value: string): boolean {
  if (key === PROTECT_REASON) return false;
  if (/last-applied|\/(applied|original)$|secret\.value$/.test(key)) return true;
  if (/(^|[\s"{,])(data|stringData)\\?"?\s*:/.test(value) && /[{\n]/.test(value)) return true;
  if (value.length > 1024 && value.startsWith('{')) return true;
  // Looks for base64. A name or a reference can be as long, but has few capitals.
  return (
    value.length > 64 && /^[\w+/=.-]+$/.test(value) && value.replace(/[^A-Z]/g, '').length > value.length / 5
  );
}
