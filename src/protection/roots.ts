// Which protections the roots of an `--unprotect` stand for. Pure.
import { uniqueBy } from '../model/collections.js';
import { typeName, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import type { RootSelection, Targets } from '../model/target.js';
import type { Liftable } from './changes.js';
import { protectedObject } from './protections.js';
import type { Protected, ProtectionRecord } from './model.js';
import { asProtected, placeOf, recordFinder, recordIn, recordsIn, tagOf } from './record.js';

export interface NamedProtection extends Liftable {
  readonly protects: Protected;
  /** Absent where its type has gone. */
  readonly ref?: ObjectRef;
}

/**
 * A root that has gone counts if it has left a record, and `--all` has every such one of its type. A record stands for
 * its protection, which is the only way to name one whose type has gone.
 */
export function namedProtections(
  snapshot: Snapshot,
  { found, missing, selections }: Targets,
): NamedProtection[] {
  const recordsOf = recordFinder(snapshot);
  const ofRecord = ({ tag, protects, account }: ProtectionRecord): NamedProtection => {
    const type = snapshot.types.find((one) => typeName(one) === protects.type);
    const ref = type && { type, namespace: protects.namespace, name: protects.name };
    const object = protectedObject(snapshot, protects);
    return {
      tag,
      protects,
      ref,
      home: placeOf(ref ?? account),
      object: typeof object === 'object' ? object : undefined,
    };
  };
  const ofObject = (object: KubeObject): NamedProtection => {
    const record = recordIn(object);
    if (record) return ofRecord(record);
    return { tag: tagOf(object), protects: asProtected(object), ref: object, home: placeOf(object), object };
  };
  const ofSelection = (selection: RootSelection): NamedProtection[] => {
    const { type, namespace, objects, labelSelector, fieldSelector, olderThanMs } = selection;
    if (labelSelector ?? fieldSelector) return objects.map(ofObject);
    const left = (
      olderThanMs === undefined ? [...recordsIn(snapshot, namespace), ...recordsIn(snapshot)] : []
    ).filter(
      ({ protects }) =>
        protects.type === typeName(type) && (namespace ?? protects.namespace) === protects.namespace,
    );
    return [...objects.filter((object) => !recordIn(object)).map(ofObject), ...left.map(ofRecord)];
  };
  const gone = missing.flatMap((ref) => recordsOf(tagOf(ref), placeOf(ref)).records.slice(0, 1));
  return uniqueBy(
    [...found.map(ofObject), ...selections.flatMap(ofSelection), ...gone.map(ofRecord)],
    ({ tag }) => tag,
  );
}
