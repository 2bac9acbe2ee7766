// The writes that protect an object, or lift its protection. Pure. Those of one object are to be sent in order.
import { groupBy } from '../model/collections.js';
import { ACCOUNT } from '../model/kinds.js';
import { isAnnotated, PROTECT, PROTECT_REASON, type KubeObject, type ObjectRef } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { mayBeCopy } from './protections.js';
import type { ProtectionRecord, RecordContent } from './model.js';
import {
  annotationsOf,
  asProtected,
  placeOf,
  RECORD_KEYS,
  recordFinder,
  recordName,
  tagOf,
} from './record.js';
import { takerFinder, type Taker } from './takers.js';

export type ProtectionWrite =
  | { readonly kind: 'annotate'; readonly object: KubeObject; readonly reason?: string }
  | { readonly kind: 'unannotate' | 'lift' | 'clear'; readonly object: KubeObject }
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
  /** Those of them that these writes do not guard either, since this user cannot read them, or write their record. */
  readonly outOfReach: readonly Taker[];
  /** None if its protection is as complete as this user can make it. */
  readonly writes: readonly ProtectionWrite[];
}

/** Without a `reason`, each object keeps the one that it has. No record is written in the namespaces in `barred`. */
export function planProtecting(
  snapshot: Snapshot,
  rules: RuleSet,
  objects: readonly KubeObject[],
  newReason?: string,
  barred: ReadonlySet<string> = new Set(),
): Protecting[] {
  const takersOf = takerFinder(snapshot, rules, objects);
  const recordsOf = recordFinder(snapshot);
  const type = snapshot.type(ACCOUNT);
  const mayRecordIn = (place: string): boolean =>
    !!type && !barred.has(place) && snapshot.canList(type, place);
  const hasFailedRead = snapshot.blindSpots().some(({ forbidden }) => !forbidden);
  return objects.map((object) => {
    const tag = tagOf(object);
    const { records, hidden: unlisted } = recordsOf(tag, placeOf(object));
    // Only a record at home tells that there is one elsewhere.
    const hidden = unlisted.filter((place) => place !== placeOf(object));
    const own = records.filter(({ protects }) => protects.uid === object.uid);
    const reason = newReason ?? object.annotations[PROTECT_REASON] ?? own[0]?.reason;
    const takers = takersOf(object);
    const canGuard = (one: Guardable): boolean => one.uid !== undefined && mayRecordIn(placeOf(one));
    const wanted = groupBy<string, Guardable>([object, ...takers].filter(canGuard), placeOf);
    // What this run cannot see may have been recorded by one that could, so it takes nothing out.
    const isPartial = hasFailedRead || takers.some(({ isUnread }) => isUnread);
    const others = records.filter((record) => !wanted.has(placeOf(record.account)));
    const spare = others.filter(({ account }) => !isPartial && mayRecordIn(placeOf(account)));
    const staying = others.filter((record) => !spare.includes(record)).map(({ account }) => placeOf(account));
    const places = [...new Set([...wanted.keys(), ...hidden, ...staying])];

    const writes = [...wanted].flatMap(([namespace, near]): ProtectionWrite[] => {
      const record = records.find(({ account }) => account.namespace === namespace);
      const earlier = isPartial && record && own.includes(record) ? record : undefined;
      const owners = near.filter(({ via }) => via === 'owner');
      const content = {
        protects: asProtected(object),
        reason,
        guards: uidsOf(near, earlier?.guards),
        owners: uidsOf(
          owners.filter(({ uid }) => !earlier?.guards.includes(uid!)),
          earlier?.owners,
        ),
        places,
      };
      if (record && says(record, content)) return [];
      return [
        {
          kind: 'record',
          object: record?.account ?? { type: type!, namespace, name: recordName(tag) },
          tag,
          content,
        },
      ];
    });
    if (!isAnnotated(object, PROTECT) || object.annotations[PROTECT_REASON] !== reason)
      writes.push({ kind: 'annotate', object, reason });

    const guarded = new Set(own.flatMap(({ guards }) => guards));
    const unguarded = takers.filter((one) => !guarded.has(one.uid ?? '') && !hidden.includes(placeOf(one)));
    const outOfReach = unguarded.filter((one) => !canGuard(one));
    return { object, reason, takers, unguarded, outOfReach, writes: [...writes, ...spare.map(clearing)] };
  });
}

/** The protected object, or a taker. */
type Guardable = ObjectRef & Partial<Taker>;

function uidsOf(objects: readonly Guardable[], more: readonly string[] = []): string[] {
  return [...new Set([...objects.map(({ uid }) => uid!), ...more])];
}

function says({ account }: ProtectionRecord, content: RecordContent): boolean {
  const wanted = annotationsOf(content);
  return RECORD_KEYS.every((key) => account.annotations[key] === wanted[key]);
}

function unannotating(object: KubeObject): ProtectionWrite[] {
  const { annotations } = object;
  return PROTECT in annotations || PROTECT_REASON in annotations ? [{ kind: 'unannotate', object }] : [];
}

function clearing({ account }: ProtectionRecord): ProtectionWrite {
  return { kind: 'clear', object: account };
}

export interface Unprotecting {
  readonly records: readonly ProtectionRecord[];
  /** The namespaces that may have a record of it, and cannot be listed. */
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
    const writes = [
      ...(object ? unannotating(object) : []),
      // The record at home leads a later run to the others, so it goes after them.
      ...records.toReversed().map(clearing),
      // By now the controller has seen the annotation go, and will not copy it again.
      ...copies.flatMap(unannotating),
    ];
    return { records, hidden, writes };
  });
}
