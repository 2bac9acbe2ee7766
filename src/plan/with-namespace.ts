// Members that cannot go before their Namespace is marked, and what has to stay with them until then.
import { reachable } from '../model/collections.js';
import { isKind, NAMESPACE, objectName, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Link } from './links.js';
import type { ResolvedMembers } from './members.js';
import type { MemberTree } from './tree.js';

export interface MemberRelations {
  readonly membership: ResolvedMembers;
  readonly tree: MemberTree;
  /** The UIDs of the members with a foreign finalizer at or below them. */
  readonly busy: ReadonlySet<string>;
}

/** The member Namespace that an object is in. */
export function namespaceOf(
  { uid }: KubeObject,
  { linksTo, members }: ResolvedMembers,
): KubeObject | undefined {
  return linksTo
    .get(uid)
    ?.find(
      ({ via, from }) =>
        via === 'container' && isKind(from, NAMESPACE) && !from.gone && members.has(from.uid),
    )?.from;
}

/** Such a dependent is deleted before its owner is marked, so it can go whenever its owner does. */
export function goesEarly({ managed, to }: Link, { busy }: MemberRelations): boolean {
  return !managed && busy.has(to.uid);
}

/**
 * These objects, their owners and their dependents, within their Namespace. An owner that went first would
 * leave an orphan or wait for it, and a dependent that went first would be made again.
 */
function familyOf(objects: readonly KubeObject[], relations: MemberRelations): KubeObject[] {
  const { membership, tree } = relations;
  const inside = ({ from, to }: Link): boolean => from.namespace === to.namespace;
  const owners = reachable(
    objects.map(({ uid }) => uid),
    (uid) => (tree.up.get(uid) ?? []).filter(inside).map(({ from }) => from.uid),
  );
  const family = reachable(owners, (uid) =>
    (tree.down.get(uid) ?? []).flatMap((link) =>
      inside(link) && !goesEarly(link, relations) ? link.to.uid : [],
    ),
  );
  return [...family].flatMap((uid) => membership.members.get(uid) ?? []).filter(({ gone }) => !gone);
}

/** The UIDs of the namespaced members whose family has a foreign finalizer. */
export function finalizingFamilies(relations: MemberRelations): Set<string> {
  const busy = relations.tree.objects.filter(({ uid, namespace }) => namespace && relations.busy.has(uid));
  return new Set(familyOf(busy, relations).map(({ uid }) => uid));
}

/** By UID: why each other member goes with its Namespace, given that these do. */
export function companionsOf(
  objects: readonly KubeObject[],
  relations: MemberRelations,
): Map<string, Reason> {
  const { tree, busy } = relations;
  const family = familyOf(objects, relations);
  const reasons = new Map<string, Reason>();
  const finalizing = new Map(family.filter(({ uid }) => busy.has(uid)).map((one) => [one.namespace, one]));
  const related = { text: 'an owner or a dependent has to wait for the Namespace' };

  // A finalizer may need anything in its namespace, such as its operator, so the rest of the namespace waits too.
  // Members with finalizers of their own still go first.
  const first = finalizingFamilies(relations);
  for (const { uid, namespace } of tree.objects) {
    const finalizingMember = finalizing.get(namespace);
    if (finalizingMember && !first.has(uid))
      reasons.set(uid, { text: `a finalizer of ${objectName(finalizingMember)} or below it may need it` });
  }
  for (const { uid } of family) reasons.set(uid, related);
  for (const { uid } of objects) reasons.delete(uid);
  return reasons;
}
