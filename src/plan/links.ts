import { append, compareText, groupBy } from '../model/collections.js';
import {
  CRD,
  groupOf,
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  ROOT_LABEL,
  typeName,
  type KubeObject,
  type OwnerReference,
} from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { RuleMatcher, RuleOrigin } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { PlanRequest, Root } from './request.js';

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
const LEFT_BY_RUN: Reason = { text: 'left by an earlier run' };

export function reasonOf({ pack, rule, because }: RuleOrigin): Reason {
  return { text: because, pack, rule };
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
  const pastRecall = membersPastRecall(snapshot, request);
  const traces = tracer(snapshot);
  const known = new Map<string, Link[]>();

  function* linksFrom(from: KubeObject): Generator<Link> {
    const root = roots.get(from.uid);
    if (!root?.selector) yield* ownerLinks(snapshot, from);
    if (root?.object.gone && !root.selector) yield* danglingLinks(snapshot, from, traces(root).owning);
    for (const { to, reason } of pastRecall.get(from.uid) ?? []) {
      yield { from, to, via: to.gone ? 'owner' : 'earlier', managed: true, reason };
    }

    // Labels and rules go by name, and a name belongs to whichever object lives under it.
    if (from.gone && !root?.selector && snapshot.find(from)) return;
    for (const to of root ? traces(root).labelled : []) {
      const { progress } = request;
      if (progress && !progress.planned.get(to.uid)?.reasons.includes(LEFT_BY_RUN)) continue;
      yield { from, to, via: 'earlier', managed: true, reason: LEFT_BY_RUN };
    }
    if (root?.selector) return;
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

function ownerLink(from: KubeObject, to: KubeObject, reference: OwnerReference | undefined): Link {
  const managed = reference?.controller === true;
  return { from, to, via: 'owner', managed, reason: managed ? MANAGED : OWNED };
}

function ownerLinks(snapshot: Snapshot, from: KubeObject): Link[] {
  return snapshot.dependentsOf(from).map((to) => {
    const reference = to.owners.find(({ uid }) => uid === from.uid);
    return ownerLink(from, to, reference);
  });
}

/** The UID of a root that has gone is unknown, so references to it are matched by kind and name. */
function danglingLinks(snapshot: Snapshot, from: KubeObject, candidates: readonly KubeObject[]): Link[] {
  return candidates.flatMap((to) => {
    const reference = to.owners.find(
      (owner) =>
        owner.name === from.name &&
        isKind(from, { group: groupOf(owner.apiVersion), kind: owner.kind }) &&
        snapshot.ownerOf(to, owner) === 'gone',
    );
    return reference ? [ownerLink(from, to, reference)] : [];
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

/** Finds what names a root, by its label or as an owner, with one pass for all the roots of a namespace. */
function tracer(snapshot: Snapshot): (root: Root) => { labelled: KubeObject[]; owning: KubeObject[] } {
  const byTag = new Map<string | undefined, Map<string | undefined, KubeObject[]>>();
  const byOwnerName = new Map<string | undefined, Map<string, KubeObject[]>>();
  return ({ object, tag }) => {
    const { namespace, name } = object;
    if (!byTag.has(namespace)) {
      const labelled = snapshot.withinReachOf(object).filter(({ labels }) => labels[ROOT_LABEL]);
      byTag.set(
        namespace,
        groupBy(labelled, ({ labels }) => labels[ROOT_LABEL]),
      );
    }
    if (object.gone && !byOwnerName.has(namespace)) {
      const index = new Map<string, KubeObject[]>();
      for (const dependent of snapshot.withinReachOf(object)) {
        for (const owner of new Set(dependent.owners.map((reference) => reference.name)))
          append(index, owner, dependent);
      }
      byOwnerName.set(namespace, index);
    }
    return {
      labelled: byTag.get(namespace)?.get(tag) ?? [],
      owning: byOwnerName.get(namespace)?.get(name) ?? [],
    };
  };
}

/** A member that is marked or gone stays one whatever becomes of its references. By the UID it goes with. */
function membersPastRecall(
  snapshot: Snapshot,
  { progress }: PlanRequest,
): Map<string, { to: KubeObject; reason: Reason }[]> {
  const below = new Map<string, { to: KubeObject; reason: Reason }[]>();
  for (const { object, goesWith, reasons } of progress?.planned.values() ?? []) {
    const to = snapshot.byUid(object.uid) ?? { ...object, gone: true };
    if (!to.gone && !isMarked(to)) continue;
    for (const uid of goesWith) append(below, uid, { to, reason: reasons[0] ?? OWNED });
  }
  return below;
}
