// Which protections there are, and which of them stand in the way of a delete. Pure.
import { append, groupBy } from '../model/collections.js';
import { isMarked, isProtected, PROTECT_REASON, typeName, type KubeObject } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Protected, Protection, ProtectionRecord } from './model.js';
import { asProtected, placeOf, recordsIn, tagOf } from './record.js';

export interface Obstacle extends Protection {
  /** The objects whose deletes it denies. The protected object itself may be one, and so may its records. */
  readonly guarded: readonly KubeObject[];
  /** The records that deny them. There is none for an object that was annotated by hand. */
  readonly records: readonly ProtectionRecord[];
}

/** `isRoutine` in deploy/protection.yaml. */
const COPIED_TO = new Set([
  'pods',
  'replicasets.apps',
  'controllerrevisions.apps',
  'jobs.batch',
  'endpointslices.discovery.k8s.io',
]);

/** Whether its controller may have copied the annotation to it, from itself or from a template. The policy ignores that. */
export function mayBeCopy({ type, owners }: KubeObject): boolean {
  return COPIED_TO.has(typeName(type)) && owners.some(({ controller }) => controller);
}

/** The protection that an object's own annotation gives it. */
export function annotatedProtection(object: KubeObject): Protection | undefined {
  if (!isProtected(object) || mayBeCopy(object)) return undefined;
  return { tag: tagOf(object), protects: asProtected(object), reason: object.annotations[PROTECT_REASON] };
}

/**
 * The protections for whose sake the policy denies this tool's deletes of these objects, or that would lose a record.
 * A protected Namespace is none for its contents, since the policy lets a delete through that names a UID.
 */
export function protectionsAgainst(
  snapshot: Snapshot,
  objects: readonly KubeObject[],
  { orphan = false } = {},
): Obstacle[] {
  const found: (Protection & { object: KubeObject; record?: ProtectionRecord })[] = [];
  const live = objects.filter((object) => !object.gone && !isMarked(object));
  for (const [place, near] of groupBy(live, placeOf)) {
    const guarding = new Map<string, ProtectionRecord[]>();
    for (const record of recordsIn(snapshot, place)) {
      for (const uid of [...record.guards, record.account.uid])
        if (!orphan || !record.owners.includes(uid)) append(guarding, uid, record);
    }
    for (const object of near) {
      const own = annotatedProtection(object);
      if (own) found.push({ ...own, object });
      for (const record of guarding.get(object.uid) ?? []) found.push({ ...record, object, record });
    }
  }
  return [...groupBy(found, ({ protects }) => protects.uid).values()].map((alike) => ({
    tag: alike[0]!.tag,
    protects: alike[0]!.protects,
    reason: alike.find(({ reason }) => reason)?.reason,
    guarded: [...new Set(alike.map(({ object }) => object))],
    records: [...new Set(alike.flatMap(({ record }) => record ?? []))],
  }));
}

/** The object that a record protects. `gone` also where another has taken its name. */
export function protectedObject(snapshot: Snapshot, protects: Protected): KubeObject | 'gone' | 'unknown' {
  const { namespace, name, uid } = protects;
  const type = snapshot.types.find((one) => typeName(one) === protects.type);
  if (!type) return snapshot.blindSpots().some(isAbout(protects)) ? 'unknown' : 'gone';
  const ref = { type, namespace, name };
  // The list of its type may be older than the record.
  const object = snapshot.get(ref) ?? snapshot.confirm(ref);
  if (object) return object.uid === uid ? object : 'gone';
  return snapshot.canList(type, namespace) ? 'gone' : 'unknown';
}

/** A group that could not be discovered is a blind spot under `group/version`. */
function isAbout({ type }: Protected): (spot: { subject: string }) => boolean {
  return ({ subject }) => subject.startsWith(`${type.slice(type.indexOf('.') + 1)}/`);
}
