// The writes that protect an object, or lift its protection. Pure. Those of one object are to be sent in order.
import { groupBy } from '../model/collections.js';
import { ACCOUNT } from '../model/kinds.js';
import { isAnnotated, PROTECT, PROTECT_REASON, type KubeObject, type ObjectRef } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { mayBeCopy, protectedObject, type Obstacle } from './protections.js';
import {
  annotationsOf,
  asProtected,
  placeOf,
  RECORD_KEYS,
  recordFinder,
  recordName,
  tagOf,
  type ProtectionRecord,
  type RecordContent,
} from './record.js';
import { takerFinder, type Taker } from './takers.js';

export type ProtectionWrite =
  | { readonly kind: 'annotate'; readonly object: KubeObject; readonly reason?: string }
  | { readonly kind: 'unannotate' | 'clear'; readonly object: KubeObject }
  | { readonly kind: 'narrow'; readonly object: KubeObject; readonly uids: readonly string[] }
  | {
      readonly kind: 'record';
      /** It is the record itself if that exists. */
      readonly object: ObjectRef | KubeObject;
      readonly tag: string;
      readonly content: RecordContent;
    };

export interface Protecting {
  readonly object: KubeObject;
  readonly reason?: string;
  /** All that a complete protection guards, besides the object. */
  readonly takers: readonly Taker[];
  /** The takers that no readable record guards yet. */
  readonly unguarded: readonly Taker[];
  /** The namespaces that have a record of it which cannot be read, and which is left as it is. */
  readonly hidden: readonly string[];
  /** None if its protection is complete. */
  readonly writes: readonly ProtectionWrite[];
}

/** Without a `reason`, each object keeps the one that it has. */
export function planProtecting(
  snapshot: Snapshot,
  rules: RuleSet,
  objects: readonly KubeObject[],
  newReason?: string,
): Protecting[] {
  const takersOf = takerFinder(snapshot, rules, objects);
  const recordsOf = recordFinder(snapshot);
  const type = snapshot.type(ACCOUNT);
  return objects.map((object) => {
    const [tag, home] = [tagOf(object), placeOf(object)];
    const { records, hidden } = recordsOf(tag, home);
    const own = records.filter(({ protects }) => protects.uid === object.uid);
    const reason = newReason ?? object.annotations[PROTECT_REASON] ?? own[0]?.reason;
    const takers = takersOf(object);
    const guarded = new Set(own.flatMap(({ guards }) => guards));
    // What is above a taker that this user cannot read may have been recorded by one who can.
    const isPartial = takers.some(({ isUnread }) => isUnread);
    const nameable: (ObjectRef & Partial<Taker>)[] = [object, ...takers.filter(({ uid }) => uid)];
    const wanted = groupBy(nameable, placeOf);
    const spare = records.filter(({ account }) => !wanted.has(account.namespace!));
    const staying = isPartial ? spare.map(({ account }) => account.namespace!) : [];
    const places = [...new Set([...wanted.keys(), ...hidden, ...staying])];

    const writes: ProtectionWrite[] = [];
    for (const [namespace, near] of wanted) {
      const isHere = ({ account }: ProtectionRecord): boolean => account.namespace === namespace;
      const [record, earlier] = [records.find(isHere), isPartial ? own.find(isHere) : undefined];
      const uidsOf = (some: typeof near, more: readonly string[] = []): string[] => [
        ...new Set([...some.map(({ uid }) => uid!), ...more]),
      ];
      const content = {
        protects: asProtected(object),
        reason,
        guards: uidsOf(near, earlier?.guards),
        owners: uidsOf(
          near.filter(({ via }) => via === 'owner'),
          earlier?.owners,
        ),
        places,
      };
      if (!type || hidden.includes(namespace) || (record && says(record, content))) continue;
      const target = record?.account ?? { type, namespace, name: recordName(tag) };
      writes.push({ kind: 'record', object: target, tag, content });
    }
    if (!isAnnotated(object, PROTECT) || object.annotations[PROTECT_REASON] !== reason)
      writes.push({ kind: 'annotate', object, reason });
    if (!isPartial) writes.push(...spare.map(clearing));
    const unguarded = takers.filter((one) => !guarded.has(one.uid ?? '') && !hidden.includes(placeOf(one)));
    return { object, reason, takers, unguarded, hidden, writes };
  });
}

function says({ account }: ProtectionRecord, content: RecordContent): boolean {
  const wanted = annotationsOf(content);
  return RECORD_KEYS.every((key) => account.annotations[key] === wanted[key]);
}

function clearing({ account }: ProtectionRecord): ProtectionWrite {
  return { kind: 'clear', object: account };
}

export interface Unprotecting {
  readonly records: readonly ProtectionRecord[];
  /** The namespaces that have a record of it which cannot be read, and so stays. */
  readonly hidden: readonly string[];
  /** None if it is not protected. */
  readonly writes: readonly ProtectionWrite[];
}

/** A protection to lift whole. `home` is the place of its object, or of any of its records. */
export interface Liftable {
  readonly tag: string;
  readonly home: string;
  /** Absent if it has gone. */
  readonly object?: KubeObject;
}

export function planUnprotecting(snapshot: Snapshot, protections: readonly Liftable[]): Unprotecting[] {
  const recordsOf = recordFinder(snapshot);
  return protections.map(({ tag, home, object }) => {
    const { records, hidden } = recordsOf(tag, home);
    // A rollback would bring the annotation back from a ReplicaSet. A Pod's or a Job's comes from a template.
    const copies = (object ? snapshot.dependentsOf(object) : []).filter(
      (one) =>
        one.type.group === 'apps' && mayBeCopy(one) && recordsOf(tagOf(one), home).records.length === 0,
    );
    const annotated = [object ?? [], copies]
      .flat()
      .filter(({ annotations }) => PROTECT in annotations || PROTECT_REASON in annotations);
    const writes = [
      ...annotated.map((one): ProtectionWrite => ({ kind: 'unannotate', object: one })),
      // The record at home leads a later run to the others, so it goes last.
      ...records.toReversed().map(clearing),
    ];
    return { records, hidden, writes };
  });
}

/**
 * For each obstacle: what lets its guarded objects be deleted. A protection whose object goes too, or has gone, is
 * lifted whole. Any other stops guarding only these.
 */
export function planLifting(snapshot: Snapshot, obstacles: readonly Obstacle[]): Unprotecting[] {
  const whole = new Map<Obstacle, Liftable>();
  for (const obstacle of obstacles) {
    const { tag, protects, guarded } = obstacle;
    const object = guarded.find(({ uid }) => uid === protects.uid);
    if (object ?? protectedObject(snapshot, protects) === 'gone')
      whole.set(obstacle, { tag, home: placeOf(object ?? guarded[0]!), object });
  }
  const lifted = whole.size > 0 ? planUnprotecting(snapshot, [...whole.values()]) : [];
  const planned = new Map([...whole.keys()].map((obstacle, index) => [obstacle, lifted[index]!]));
  return obstacles.map((obstacle) => {
    const { records, guarded } = obstacle;
    const uids = guarded.map(({ uid }) => uid);
    const writes = records.map(({ account }): ProtectionWrite => ({ kind: 'narrow', object: account, uids }));
    return planned.get(obstacle) ?? { records, hidden: [], writes };
  });
}
