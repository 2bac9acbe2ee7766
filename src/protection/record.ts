// The records that deploy/protection.yaml reads as its parameters. Each names, by UID, what must not be deleted for the
// sake of one protected object. It is a ServiceAccount with no rights: the policy's file says why. Records stay in
// clusters, and policies of other releases read them, so their format never changes.
import { groupBy, uniqueBy } from '../model/collections.js';
import { ACCOUNT } from '../model/kinds.js';
import {
  authorizedIn,
  field,
  isKind,
  objectName,
  PROTECT_REASON,
  typeName,
  type JsonObject,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import { rootTag } from '../runs/tags.js';
import type { Protected, ProtectionRecord, RecordContent } from './model.js';

const LABEL = 'safe-delete.dev/protection';

const KEYS = {
  object: 'safe-delete.dev/object',
  type: 'safe-delete.dev/type',
  namespace: 'safe-delete.dev/namespace',
  uid: 'safe-delete.dev/uid',
  reason: PROTECT_REASON,
  guards: 'safe-delete.dev/guards',
  owners: 'safe-delete.dev/owners',
  places: 'safe-delete.dev/records',
} as const;

export const RECORD_KEYS: readonly string[] = Object.values(KEYS);

/** Has the records that guard cluster-scoped objects, other than Namespaces. */
const CLUSTER_PLACE = 'kube-system';

/** The one namespace whose records can guard an object. So nobody can guard what they have no say over. */
export function placeOf(ref: ObjectRef): string {
  return authorizedIn(ref) ?? CLUSTER_PLACE;
}

export function asProtected(object: KubeObject): Protected {
  const { type, namespace, name, uid } = object;
  return { object: objectName(object), type: typeName(type), namespace, name, uid };
}

/** It depends on the name and not the UID, so that a record is still found when its object has gone. */
export const tagOf: (ref: ObjectRef) => string = rootTag;

export function recordName(tag: string): string {
  return `safe-delete-protection-${tag}`;
}

export function recordIn(account: KubeObject): ProtectionRecord | undefined {
  const tag = account.labels[LABEL];
  if (tag === undefined || !isKind(account, ACCOUNT)) return undefined;
  const read = (key: keyof typeof KEYS): string | undefined => account.annotations[KEYS[key]];
  const list = (key: keyof typeof KEYS): string[] => read(key)?.split(' ').filter(Boolean) ?? [];
  const object = read('object') ?? '';
  const protects = {
    object,
    type: read('type') ?? '',
    namespace: read('namespace'),
    name: object.slice(object.indexOf('/') + 1),
    uid: read('uid') ?? '',
  };
  const [guards, owners, places] = [list('guards'), list('owners'), list('places')];
  return { tag, account, protects, reason: read('reason'), guards, owners, places };
}

export function isRecordBody(body: JsonObject): boolean {
  return body.kind === ACCOUNT.kind && field(body, 'metadata', 'labels', LABEL) !== undefined;
}

export function annotationsOf({ protects, reason, ...lists }: RecordContent): Record<string, string> {
  const values = { ...protects, reason, ...lists };
  const entries = Object.entries(KEYS).map(([field, key]) => {
    const value = values[field as keyof typeof KEYS];
    return [key, typeof value === 'object' ? value.toSorted().join(' ') : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value)) as Record<string, string>;
}

export function labelsOf(tag: string): Record<string, string> {
  return { [LABEL]: tag };
}

export function manifestOf(tag: string, content: RecordContent): JsonObject {
  const metadata = { name: recordName(tag), labels: labelsOf(tag), annotations: annotationsOf(content) };
  return { apiVersion: 'v1', kind: ACCOUNT.kind, metadata, automountServiceAccountToken: false };
}

/** The records of one namespace, or of the whole cluster. None where they cannot be listed. */
export function recordsIn(snapshot: Snapshot, namespace?: string): ProtectionRecord[] {
  const type = snapshot.type(ACCOUNT);
  return type ? snapshot.list(type, namespace).flatMap((account) => recordIn(account) ?? []) : [];
}

/**
 * Gives a function that finds the records of one protection: in the whole cluster if that can be listed, or else from
 * the one in `home`. `hidden` has the namespaces that may have one, and cannot be listed.
 */
export function recordFinder(
  snapshot: Snapshot,
): (tag: string, home: string) => { records: ProtectionRecord[]; hidden: string[] } {
  const type = snapshot.type(ACCOUNT);
  const everywhere = groupBy(recordsIn(snapshot), ({ tag }) => tag);
  return (tag, home) => {
    const at = (namespace: string): ProtectionRecord[] => {
      const account = type && snapshot.find({ type, namespace, name: recordName(tag) });
      return [(account && recordIn(account)) ?? []].flat();
    };
    const places = at(home).flatMap((record) => record.places);
    return {
      records: uniqueBy(
        [...[home, ...places].flatMap(at), ...(everywhere.get(tag) ?? [])],
        (one) => one.account.uid,
      ),
      hidden: [...new Set([home, ...places])].filter(
        (namespace) => type && !snapshot.canList(type, namespace),
      ),
    };
  };
}
