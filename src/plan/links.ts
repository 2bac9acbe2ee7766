import { append, compareText, groupBy, reachable, uniqueBy } from '../model/collections.js';
import {
  OWN_LABELS,
  asGone,
  CRD,
  isContainer,
  isFormer,
  isHeld,
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  refersTo,
  typeName,
  type GroupKind,
  type KubeObject,
} from '../model/object.js';
import type { Member, Reason } from '../model/plan.js';
import type { RuleMatcher, RuleOrigin } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { PlanRequest, Root } from './request.js';
import { controllersOf, isHeldByLabeller, isLabelledAsOwned, labelledTag } from './root-label.js';

/** One reason why `to` goes with `from`. `earlier` is what a run, this one or another, has recorded. */
export interface Link {
  readonly from: KubeObject;
  readonly to: KubeObject;
  readonly via: 'owner' | 'rule' | 'container' | 'earlier';
  readonly managed: boolean;
  readonly despiteOwners?: boolean;
  readonly reason: Reason;
}

const MANAGED: Reason = { text: 'managed' };
const OWNED: Reason = { text: 'owned' };
export const LEFT_BY_RUN: Reason = { text: 'left by an earlier run' };

export function reasonOf({ pack, rule, because }: RuleOrigin): Reason {
  return { text: because, pack, rule };
}

/** The collector looks for a namespaced owner only in the dependent's own namespace. */
export function isCollectedWith(object: KubeObject, owner: KubeObject): boolean {
  return !owner.namespace || owner.namespace === object.namespace;
}

/** Its Namespace and its CRD. */
export function containersOf(snapshot: Snapshot, object: KubeObject): KubeObject[] {
  const container = (kind: GroupKind, name?: string): KubeObject | undefined => {
    const type = snapshot.type(kind);
    return type && name !== undefined ? snapshot.find({ type, name }) : undefined;
  };
  return [container(NAMESPACE, object.namespace), container(CRD, typeName(object.type))].filter(
    (one) => one !== undefined,
  );
}

export function compareObjects(a: KubeObject, b: KubeObject): number {
  return (
    compareText(a.type.kind, b.type.kind) ||
    compareText(a.type.group, b.type.group) ||
    compareText(a.namespace ?? '', b.namespace ?? '') ||
    compareText(a.name, b.name)
  );
}

/** Gives a function that lists, in order of name, all that goes with an object. */
export function linker(
  snapshot: Snapshot,
  matcher: RuleMatcher,
  request: PlanRequest,
): (from: KubeObject) => readonly Link[] {
  const roots = new Map(request.roots.map((root) => [root.object.uid, root]));
  const planned = plannedBefore(snapshot, matcher, request);
  const labelledWith = labelIndex(snapshot, matcher);
  const known = new Map<string, Link[]>();

  function* linksFrom(from: KubeObject): Generator<Link> {
    const root = roots.get(from.uid);
    const isSelector = root?.origin === 'selector';
    if (!isSelector) yield* ownerLinks(snapshot, from);
    const earlier = planned.get(from.uid) ?? [];
    const mayHaveGone = from.gone === true || (isMarked(from) && !isHeld(from));
    for (const { to, reason } of earlier) {
      // The collector removes the reference to an owner that has gone, where another owner lives. The object keeps its
      // place below that owner, so that the order does not depend on whether the collector has got to it. That edit may
      // be heard of before the owner's end.
      if (mayHaveGone && !reason.rule && to.owners.length > 0 && !to.gone) {
        const wasOwner = reason !== LEFT_BY_RUN && !isContainer(from);
        const removed = wasOwner && !to.owners.some((owner) => refersTo(owner, from));
        if (removed || from.gone)
          yield { from, to, via: removed ? 'owner' : 'earlier', managed: true, reason };
      }
      // A member that is marked or gone stays one, whatever becomes of its references. So does one whose Namespace or
      // CRD has gone: it has gone too, and only its watch has yet to say so.
      if (to.gone || isMarked(to) || (from.gone && isContainer(from)))
        yield { from, to, via: to.gone ? 'owner' : 'earlier', managed: true, reason };
    }

    // Labels and rules match by name. If a new object has taken this name, their matches belong to that one.
    const namesake = from.gone && !isSelector ? snapshot.find(from) : undefined;
    // What an earlier run left stays a member while it is unchanged, though the labels that led to it may have gone.
    const left = earlier.filter(({ reason, unchanged }) => from.gone && reason === LEFT_BY_RUN && unchanged);
    const claimed = left.length > 0 && namesake ? goingWith(snapshot, matcher, namesake) : undefined;
    for (const { to, reason } of left)
      if (!claimed?.has(to.uid)) yield { from, to, via: 'earlier', managed: true, reason };
    if (namesake) return;
    const labelled = root && (root.origin === 'named' || isSelector) ? labelledWith(root) : [];
    const strays = (root && root === request.roots[0] && request.strays) || [];
    for (const to of [...labelled, ...strays.flatMap((uid) => snapshot.byUid(uid) ?? [])]) {
      const { progress } = request;
      if (progress && !progress.planned.get(to.uid)?.reasons.includes(LEFT_BY_RUN)) continue;
      yield { from, to, via: 'earlier', managed: true, reason: LEFT_BY_RUN };
    }
    if (isSelector) return;
    // Keep the members that rules added in an earlier plan. The run may have destroyed the objects and fields
    // that those rules matched on.
    for (const { to, reason, unchanged } of from.gone || isMarked(from) ? earlier : []) {
      if (reason.rule && unchanged)
        yield { from, to, via: 'earlier', managed: true, despiteOwners: true, reason };
    }
    for (const member of matcher.membersOf(from)) {
      const { object: to, managed, despiteOwners } = member;
      yield { from, to, via: 'rule', managed, despiteOwners, reason: reasonOf(member) };
    }
    if (!from.gone) yield* contentLinks(snapshot, from);
  }

  return (from) => {
    let links = known.get(from.uid);
    if (!links) {
      links = [...linksFrom(from)].filter(({ to }) => to.uid !== from.uid);
      known.set(
        from.uid,
        links.sort((a, b) => compareObjects(a.to, b.to)),
      );
    }
    return links;
  };
}

/** Its dependents, and what rules add to it. */
export function goingDirectlyWith(
  snapshot: Snapshot,
  matcher: RuleMatcher,
  object: KubeObject,
): KubeObject[] {
  return [...snapshot.dependentsOf(object), ...matcher.membersOf(object).map((member) => member.object)];
}

/** The UIDs of the object, and of all that owner references and rules lead to from it. */
function goingWith(snapshot: Snapshot, matcher: RuleMatcher, top: KubeObject): Set<string> {
  const below = (object: KubeObject): KubeObject[] => goingDirectlyWith(snapshot, matcher, object);
  return new Set([...reachable([top], below)].map(({ uid }) => uid));
}

function ownerLinks(snapshot: Snapshot, from: KubeObject): Link[] {
  return snapshot.dependentsOf(from).map((to) => {
    const managed = to.owners.some((owner) => owner.controller && refersTo(owner, from));
    const reason = isFormer(from)
      ? { text: `left behind by ${objectName(from)}` }
      : managed
        ? MANAGED
        : OWNED;
    return { from, to, via: 'owner', managed, reason };
  });
}

function contentLinks(snapshot: Snapshot, from: KubeObject): Link[] {
  const inside = (objects: readonly KubeObject[], reason: Reason): Link[] =>
    objects.map((to) => ({ from, to, via: 'container', managed: true, reason }));
  if (isKind(from, NAMESPACE))
    return inside(snapshot.everythingIn(from.name), { text: `in ${objectName(from)}` });
  const type = isKind(from, CRD) && snapshot.types.find((served) => typeName(served) === from.name);
  return type ? inside(snapshot.list(type), { text: 'instance' }) : [];
}

/** Finds what carries a root's tag, with one pass for all the roots of a namespace. */
function labelIndex(snapshot: Snapshot, matcher: RuleMatcher): (root: Root) => readonly KubeObject[] {
  const indexes = new Map<string | undefined, Map<string | undefined, KubeObject[]>>();
  return ({ object, tag }) => {
    const index = indexes.get(object.namespace) ?? groupBy(snapshot.withinReachOf(object), labelledTag);
    indexes.set(object.namespace, index);
    const labelled = index.get(tag) ?? [];
    // An owner's label waits for its workloads, so only they lead to its hold if what it went with has gone by then.
    const find = (uid: string): KubeObject | undefined =>
      uid === object.uid ? undefined : snapshot.byUid(uid);
    const isLeft = (owner: KubeObject, workload: KubeObject): boolean =>
      isMarked(owner) || (owner.owners.length === 0 && isHeldByLabeller(owner, workload));
    const unlabelled = labelled.flatMap((workload) =>
      controllersOf(workload, find).filter(
        (one) => isHeld(one) && labelledTag(one) === undefined && isLeft(one, workload),
      ),
    );
    const overwritten = isFormer(object) ? ruledOwners(matcher, object, labelled) : [];
    return [...labelled, ...uniqueBy([...unlabelled, ...overwritten], ({ uid }) => uid)];
  };
}

/**
 * A controller may have overwritten the labels of what a rule tied to a root that has gone. Its own dependents then show
 * that it was a member: they have the root's label, and no other owner.
 */
function ruledOwners(matcher: RuleMatcher, root: KubeObject, labelled: readonly KubeObject[]): KubeObject[] {
  const owners = new Set(
    labelled.flatMap((one) => (one.owners.length === 1 && isLabelledAsOwned(one) ? one.owners[0]!.uid : [])),
  );
  if (owners.size === 0) return [];
  return matcher.possibleMembersOf(root).filter((one) => owners.has(one.uid) && !labelledTag(one));
}

interface Planned {
  readonly to: KubeObject;
  readonly reason: Reason;
  readonly unchanged: boolean;
}

/** A run's members as they are now, by the UID of each thing that they went with. */
function plannedBefore(
  snapshot: Snapshot,
  matcher: RuleMatcher,
  { progress }: PlanRequest,
): Map<string, Planned[]> {
  const below = new Map<string, Planned[]>();
  const planned = [...(progress?.planned.values() ?? [])];
  // Once all members have gone, only those that can lead to a new member matter. Skipping the leaves keeps the
  // closing plan fast.
  const allGone = !planned.some(({ object }) => snapshot.byUid(object.uid));
  const parents = new Set(allGone ? planned.flatMap(({ goesWith }) => goesWith) : []);
  const leadsOn = ({ object }: Member): boolean =>
    parents.has(object.uid) ||
    snapshot.dependentsOf(object).length > 0 ||
    matcher.membersOf(asGone(object)).length > 0;
  for (const { object, goesWith, reasons } of allGone ? planned.filter(leadsOn) : planned) {
    const to = snapshot.byUid(object.uid) ?? asGone(object);
    const [reason = OWNED] = reasons;
    const item = { to, reason, unchanged: !to.gone && sameOwnersAndLabels(object, to) };
    for (const uid of goesWith) append(below, uid, item);
  }
  return below;
}

/**
 * Whether two versions of an object have the same owners and labels. Annotations are ignored, since controllers
 * often change them.
 */
function sameOwnersAndLabels(a: KubeObject, b: KubeObject): boolean {
  return a.resourceVersion === b.resourceVersion || ownersAndLabelsOf(a) === ownersAndLabelsOf(b);
}

function ownersAndLabelsOf({ owners, labels }: KubeObject): string {
  return JSON.stringify([
    owners.map(({ uid, controller }) => [uid, controller ?? false]),
    Object.entries(labels).filter(([key]) => !OWN_LABELS.includes(key)),
  ]);
}
