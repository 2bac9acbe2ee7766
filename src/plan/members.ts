import { append, reachable } from '../model/collections.js';
import { asGone, isHeld, isMarked, objectName, orphansDependents, type KubeObject } from '../model/object.js';
import type { Kept, Reason, Refusal } from '../model/plan.js';
import type { Membership, RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { goingTest, leadsToGoing, NOT_GOING } from './going.js';
import { isAlreadyGoing, KeepDecider, type Reached } from './keep-decider.js';
import { compareObjects, goingDirectlyWith, LEFT_BY_RUN, linker, type Link } from './links.js';
import type { PlanRequest, Root } from './request.js';
import { controllersOf, isHeldByLabeller, labelledTag } from './root-label.js';

/** Who goes and who stays. `members` is in the order in which they were reached, and includes gone ones. */
export interface ResolvedMembers extends Membership {
  /** By the UID of a member: why it goes. */
  readonly linksTo: ReadonlyMap<string, readonly Link[]>;
  readonly kept: readonly Kept[];
  readonly refusals: readonly Refusal[];
  readonly warnings: readonly string[];
}

export const UNRELATED: Reason = { text: 'it no longer goes with anything that is being deleted' };
const BEGUN: Reason = { text: 'it was terminating before its owner was kept' };

/**
 * Starts with everything that the roots reach, and removes what must stay until nothing changes. Building the set
 * up instead would never include objects that own each other.
 */
export function resolveMembers(
  snapshot: Snapshot,
  matcher: RuleMatcher,
  request: PlanRequest,
): ResolvedMembers {
  const linksFrom = linker(snapshot, matcher, request);
  const decider = new KeepDecider(snapshot, matcher, request);
  const current = ({ object }: Root): KubeObject => snapshot.byUid(object.uid) ?? asGone(object);
  // What is unused is shown below the root that leaves it so, and so has to come later.
  const roots = [false, true].flatMap((isUnused) =>
    request.roots
      .filter(({ origin }) => (origin === 'unused') === isUnused)
      .map(current)
      .sort(compareObjects),
  );
  const staying = new Map<string, readonly Reason[]>();

  /**
   * If a kept object has descendants that a run has marked already, they stay members, linked to the member above
   * the kept object.
   */
  const linksPastKept = (from: KubeObject): readonly Link[] => {
    const links = linksFrom(from);
    if (staying.size === 0) return links;
    const stay = links.map(({ to }) => to).filter(({ uid }) => staying.has(uid));
    const isBegun = (object: KubeObject): boolean => isAlreadyGoing(object, request);
    const below = reachable(stay, (object) =>
      isBegun(object) ? [] : goingDirectlyWith(snapshot, matcher, object),
    );
    const begun = [...below].filter(isBegun).sort(compareObjects);
    return [
      ...links,
      ...begun.map((to): Link => ({ from, to, via: 'earlier', managed: true, reason: BEGUN })),
    ];
  };

  for (;;) {
    const isGoing = request.onlyGoing ? goingTest(snapshot, (uid) => staying.has(uid)) : undefined;
    const follow = (from: KubeObject): readonly Link[] =>
      isGoing
        ? linksPastKept(from).filter((link) => leadsToGoing(link, isGoing, request))
        : linksPastKept(from);
    const reached = reachFrom(roots, follow, staying);
    const leaving = new Map<KubeObject, readonly Reason[]>();
    for (const object of reached.members.values()) {
      const reasons = isGoing?.(object) === false ? [NOT_GOING] : decider.reasonsToStay(object, reached);
      if (reasons.length > 0) leaving.set(object, reasons);
    }
    if (leaving.size === 0) {
      const kept = listKept(snapshot, matcher, request, reached, roots, staying);
      const { refusals, warnings } = decider.objections(reached);
      return { ...reached, kept, refusals, warnings: [...keptRoots(roots, staying), ...warnings] };
    }
    for (const [object, reasons] of leaving) {
      staying.set(object.uid, reasons);
      reached.members.delete(object.uid);
      for (const { to } of linksFrom(object)) {
        const following =
          reached.members.has(to.uid) && !leaving.has(to) ? decider.reasonsToFollow(to, object, reached) : [];
        if (following.length > 0) leaving.set(to, following);
      }
    }
  }
}

/** The members with these UIDs that still exist. */
export function liveAmong({ members }: Membership, uids: Iterable<string>): KubeObject[] {
  return [...uids].flatMap((uid) => members.get(uid) ?? []).filter(({ gone }) => !gone);
}

function keptRoots(roots: readonly KubeObject[], staying: ReadonlyMap<string, readonly Reason[]>): string[] {
  return roots.flatMap((root) => {
    const [reason] = staying.get(root.uid) ?? [];
    if (!reason?.rule) return [];
    return `${objectName(root)} stays: ${reason.text}. To delete it, name it on the command line, or add --allow=kept`;
  });
}

function reachFrom(
  roots: readonly KubeObject[],
  linksFrom: (object: KubeObject) => readonly Link[],
  staying: ReadonlyMap<string, unknown>,
): Reached {
  const members = new Map(roots.filter(({ uid }) => !staying.has(uid)).map((root) => [root.uid, root]));
  const reached = { members, roots: new Set(members.keys()), linksTo: new Map<string, Link[]>() };
  for (const object of members.values()) {
    for (const link of linksFrom(object)) {
      append(reached.linksTo, link.to.uid, link);
      if (!members.has(link.to.uid) && !staying.has(link.to.uid)) members.set(link.to.uid, link.to);
    }
  }
  return reached;
}

function listKept(
  snapshot: Snapshot,
  matcher: RuleMatcher,
  request: PlanRequest,
  { members, linksTo, roots: rootUids }: Reached,
  roots: readonly KubeObject[],
  staying: ReadonlyMap<string, readonly Reason[]>,
): Kept[] {
  const kept = new Map<string, Kept>();
  const rootWith = new Map(roots.map((root) => [root.uid, root]));
  for (const [uid, reasons] of staying) {
    const link = linksTo.get(uid)?.[0];
    const object = link?.to ?? rootWith.get(uid);
    if (!object) continue;
    const anchored = object.owners.some(
      (owner) => owner.uid !== uid && !members.has(owner.uid) && snapshot.ownerOf(object, owner) !== 'gone',
    );
    const isOrphaning = (uid: string): boolean => {
      const owner = members.get(uid);
      return (
        owner !== undefined &&
        !owner.gone &&
        (request.options.orphan === true || orphansDependents(owner, rootUids.has(uid)))
      );
    };
    const detachFrom =
      link && !anchored ? object.owners.map((owner) => owner.uid).filter((owner) => !isOrphaning(owner)) : [];
    // What `--resume` leaves needs its label for the original command.
    const isLabelled =
      !request.onlyGoing &&
      labelledTag(object) !== undefined &&
      linksTo.get(uid)?.some(({ reason }) => reason === LEFT_BY_RUN);
    kept.set(uid, { object, parent: link?.from.uid, reasons, detachFrom, ...(isLabelled && { isLabelled }) });
  }
  for (const object of heldAbove(snapshot, request, [...kept.values()]))
    if (!kept.has(object.uid) && !members.has(object.uid))
      kept.set(object.uid, { object, reasons: [UNRELATED], detachFrom: [] });
  for (const { object: owner } of kept.values()) {
    const reasons = [{ text: `stays with ${objectName(owner)}` }];
    // Nothing else may lead to a hold that an earlier run has left on what only a rule ties to it.
    const held = isHeld(owner)
      ? matcher
          .membersOf(owner)
          .map(({ object }) => object)
          .filter(isHeld)
      : [];
    for (const object of [...snapshot.dependentsOf(owner), ...held].sort(compareObjects)) {
      if (kept.has(object.uid) || members.has(object.uid)) continue;
      kept.set(object.uid, { object, parent: owner.uid, reasons, detachFrom: [] });
    }
  }
  return [...kept.values()];
}

/** An owner's label waits for its workloads. So only they lead to its hold, once it no longer goes with a root. */
function heldAbove(snapshot: Snapshot, { roots }: PlanRequest, kept: readonly Kept[]): KubeObject[] {
  const tags = new Set<string | undefined>(roots.map(({ tag }) => tag));
  return kept
    .filter(({ object }) => tags.has(labelledTag(object)))
    .flatMap(({ object: workload }) =>
      controllersOf(workload, (uid) => snapshot.byUid(uid)).filter(
        (owner) => !isMarked(owner) && isHeldByLabeller(owner, workload),
      ),
    );
}
