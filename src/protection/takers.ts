// What would take an object along if it were deleted: the planner's links, followed upwards. Pure.
import { append, groupBy, uniqueBy } from '../model/collections.js';
import { CLAIM, isBuiltIn, VOLUME } from '../model/kinds.js';
import {
  CRD,
  groupOf,
  isKind,
  NAMESPACE,
  textField,
  typeName,
  type GroupKind,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { isRetained } from '../volumes/model.js';

export interface Taker extends ObjectRef {
  /** Absent for a Namespace or a CRD that cannot be read, and so cannot be guarded. */
  readonly uid?: string;
  readonly via: 'owner' | 'rule' | 'container';
  /** What it takes directly: the protected object, or another taker. */
  readonly takes: ObjectRef;
  /** It cannot be read, so what would take it along in turn is not known. */
  readonly isUnread?: boolean;
}

/** Gives a function that lists the takers of any of these objects, nearest first. */
export function takerFinder(
  snapshot: Snapshot,
  rules: RuleSet,
  objects: readonly KubeObject[],
): (object: KubeObject) => Taker[] {
  const byRule = ruleTakers(snapshot, rules, objects);

  function* linksTo(takes: KubeObject): Generator<Taker> {
    for (const object of byRule.get(takes.uid) ?? []) yield { ...object, via: 'rule', takes };
    for (const reference of takes.owners) {
      const { uid, kind, name, apiVersion } = reference;
      const owner = snapshot.ownerOf(takes, reference);
      const type = snapshot.type({ group: groupOf(apiVersion), kind });
      const namespace = type?.namespaced ? takes.namespace : undefined;
      if (typeof owner === 'object') yield { ...owner, via: 'owner', takes };
      else if (owner === 'unknown' && type)
        yield { type, namespace, name, uid, via: 'owner', takes, isUnread: true };
    }
    if (isKind(takes, VOLUME)) yield* claimOf(takes);
    if (takes.namespace) yield* container(NAMESPACE, takes.namespace, takes);
    if (!isBuiltIn(takes.type)) yield* container(CRD, typeName(takes.type), takes);
  }

  /** The storage is erased before the volume's own delete is sent, so a denial of that would come too late. */
  function* claimOf(takes: KubeObject): Generator<Taker> {
    const type = snapshot.type(CLAIM);
    const body = snapshot.body(takes);
    const [namespace, name, uid] = ['namespace', 'name', 'uid'].map((key) =>
      textField(body, 'spec', 'claimRef', key),
    );
    if (!type || !body || isRetained(body) || !name) return;
    const claim = snapshot.get({ type, namespace, name });
    if (claim && claim.uid === (uid ?? claim.uid)) yield { ...claim, via: 'rule', takes };
    else if (!claim && !snapshot.canList(type, namespace))
      yield { type, namespace, name, uid, via: 'rule', takes, isUnread: true };
  }

  function* container(kind: GroupKind, name: string, takes: KubeObject): Generator<Taker> {
    const type = snapshot.type(kind);
    const found = type && snapshot.get({ type, name });
    if (found) yield { ...found, via: 'container', takes };
    else if (type && !snapshot.canList(type)) yield { type, name, via: 'container', takes, isUnread: true };
  }

  return (object) => {
    const links: Taker[] = [];
    const reached = new Map([[object.uid, object]]);
    for (const below of reached.values()) {
      for (const link of linksTo(below)) {
        if (link.uid === object.uid) continue;
        links.push(link);
        if (!link.isUnread) reached.set(link.uid!, link as Taker & KubeObject);
      }
    }
    // An owner that also takes it in another way is guarded whether or not it orphans its dependents.
    return [...groupBy(links, ({ uid, name }) => uid ?? name).values()].map(
      (ways) => ways.find(({ via }) => via !== 'owner') ?? ways[0]!,
    );
  };
}

/**
 * By UID: the objects that the rules say take it along. A rule can only be followed downwards, so each possible subject
 * is tried. In other namespaces those are the custom resources, which spares a list of every Pod and Secret.
 */
function ruleTakers(
  snapshot: Snapshot,
  rules: RuleSet,
  objects: readonly KubeObject[],
): Map<string, KubeObject[]> {
  const matcher = rules.on(snapshot);
  const custom = snapshot.types.filter((type) => !isBuiltIn(type) && rules.scan(type) !== 'never');
  const subjects = new Set([
    ...uniqueBy(objects, ({ namespace }) => namespace ?? '').flatMap((one) => snapshot.withinReachOf(one)),
    ...(objects.length > 0 ? custom.flatMap((type) => snapshot.list(type)) : []),
  ]);
  const takers = new Map<string, KubeObject[]>();
  for (const subject of subjects) {
    const added = matcher.membersOf(subject).map(({ object }) => object);
    const members = new Map([subject, ...added].map((object) => [object.uid, object]));
    const membership = { members, roots: new Set([subject.uid]) };
    const going = added.filter((object) => matcher.keeps(object, membership).length === 0);
    for (const { uid } of [...going, ...matcher.deletedWith(subject)]) append(takers, uid, subject);
  }
  return takers;
}
