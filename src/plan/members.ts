import { append, reachable } from '../model/collections.js';
import {
  asGone,
  isFormer,
  isHeld,
  isKind,
  isMarked,
  objectName,
  orphansDependents,
  refersTo,
  type KubeObject,
  type OwnerReference,
} from '../model/object.js';
import type { Kept, Reason, Refusal } from '../model/plan.js';
import type { Membership, RuleKeep, RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { compareObjects, LEFT_BY_RUN, linker, reasonOf, type Link } from './links.js';
import type { PlanRequest } from './request.js';

/** Who goes and who stays. `members` is in the order in which they were reached, and includes gone ones. */
export interface Census extends Membership {
  /** By the UID of a member: why it goes. */
  readonly linksTo: ReadonlyMap<string, readonly Link[]>;
  readonly kept: readonly Kept[];
  readonly refusals: readonly Refusal[];
  readonly warnings: readonly string[];
}

interface Reach extends Membership {
  readonly members: Map<string, KubeObject>;
  readonly linksTo: Map<string, Link[]>;
}

const KEEP_FLAG: Reason = { text: '--keep' };
const BEGUN: Reason = { text: 'it was terminating before its owner was kept' };
export const UNPLANNED: Reason = { text: 'appeared after the plan was shown' };

/**
 * Takes everything that the roots reach, and removes what must stay until nothing more must. Starting from
 * the most is what lets objects that own each other go.
 */
export function takeCensus(snapshot: Snapshot, matcher: RuleMatcher, request: PlanRequest): Census {
  const linksFrom = linker(snapshot, matcher, request);
  const judge = new Judge(snapshot, matcher, request);
  const roots = request.roots.map(({ object }) => snapshot.byUid(object.uid) ?? asGone(object));
  const staying = new Map<string, readonly Reason[]>();

  /** What is already going below an object that stays goes with the member above that object. */
  const linksPastKept = (from: KubeObject): readonly Link[] => {
    const links = linksFrom(from);
    if (staying.size === 0) return links;
    const stay = links.map(({ to }) => to).filter(({ uid }) => staying.has(uid));
    const isBegun = (object: KubeObject): boolean => isAlreadyGoing(object, request);
    const below = reachable(stay, (object) => (isBegun(object) ? [] : snapshot.dependentsOf(object)));
    const begun = [...below].filter(isBegun).sort(compareObjects);
    return [
      ...links,
      ...begun.map((to): Link => ({ from, to, via: 'earlier', managed: true, reason: BEGUN })),
    ];
  };

  for (;;) {
    const reach = reachFrom(roots.sort(compareObjects), linksPastKept, staying);
    const leaving = new Map<KubeObject, readonly Reason[]>();
    for (const object of reach.members.values()) {
      const reasons = judge.reasonsToStay(object, reach);
      if (reasons.length > 0) leaving.set(object, reasons);
    }
    if (leaving.size === 0) {
      const kept = listKept(snapshot, reach, roots, staying);
      const { refusals, warnings } = judge.objections(reach);
      return { ...reach, kept, refusals, warnings: [...keptRoots(roots, staying), ...warnings] };
    }
    for (const [object, reasons] of leaving) {
      staying.set(object.uid, reasons);
      reach.members.delete(object.uid);
      for (const { to } of linksFrom(object)) {
        const following =
          reach.members.has(to.uid) && !leaving.has(to) ? judge.reasonsToFollow(to, object, reach) : [];
        if (following.length > 0) leaving.set(to, following);
      }
    }
  }
}

function keptRoots(roots: readonly KubeObject[], staying: ReadonlyMap<string, readonly Reason[]>): string[] {
  return roots.flatMap((root) => {
    const [reason] = staying.get(root.uid) ?? [];
    if (!reason?.rule) return [];
    return `${objectName(root)} stays: ${reason.text}. To delete it, name it on the command line, or add --allow=protected`;
  });
}

function reachFrom(
  roots: readonly KubeObject[],
  linksFrom: (object: KubeObject) => readonly Link[],
  staying: ReadonlyMap<string, unknown>,
): Reach {
  const members = new Map(roots.filter(({ uid }) => !staying.has(uid)).map((root) => [root.uid, root]));
  const reach = { members, roots: new Set(members.keys()), linksTo: new Map<string, Link[]>() };
  for (const object of members.values()) {
    for (const link of linksFrom(object)) {
      append(reach.linksTo, link.to.uid, link);
      if (!members.has(link.to.uid) && !staying.has(link.to.uid)) members.set(link.to.uid, link.to);
    }
  }
  return reach;
}

function listKept(
  snapshot: Snapshot,
  { members, linksTo, roots: rootUids }: Reach,
  roots: readonly KubeObject[],
  staying: ReadonlyMap<string, readonly Reason[]>,
): Kept[] {
  const kept = new Map<string, Kept>();
  for (const [uid, reasons] of staying) {
    const link = linksTo.get(uid)?.[0];
    const object = link?.to ?? roots.find((root) => root.uid === uid);
    if (!object) continue;
    const anchored = object.owners.some(
      (owner) => owner.uid !== uid && !members.has(owner.uid) && snapshot.ownerOf(object, owner) !== 'gone',
    );
    const isOrphaning = (uid: string): boolean => {
      const owner = members.get(uid);
      return owner !== undefined && !owner.gone && orphansDependents(owner, rootUids.has(uid));
    };
    const detachFrom =
      link && !anchored ? object.owners.map((owner) => owner.uid).filter((owner) => !isOrphaning(owner)) : [];
    kept.set(uid, { object, parent: link?.from.uid, reasons, detachFrom });
  }
  for (const { object: owner } of kept.values()) {
    const reasons = [{ text: `stays with ${objectName(owner)}` }];
    for (const object of snapshot.dependentsOf(owner).toSorted(compareObjects)) {
      if (kept.has(object.uid) || members.has(object.uid)) continue;
      kept.set(object.uid, { object, parent: owner.uid, reasons, detachFrom: [] });
    }
  }
  return [...kept.values()];
}

/** Decides whether one reached object stays. */
class Judge {
  /** The UIDs of the roots that go whatever a keep rule says. */
  private readonly overriding: ReadonlySet<string>;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly matcher: RuleMatcher,
    private readonly request: PlanRequest,
  ) {
    this.overriding = new Set(request.roots.flatMap(({ object, keepable }) => (keepable ? [] : object.uid)));
  }

  reasonsToStay(object: KubeObject, reach: Reach): readonly Reason[] {
    if (this.goesRegardless(object, reach)) return [];
    if (this.overriding.has(object.uid)) return this.isNamedByKeepFlag(object) ? [KEEP_FLAG] : [];
    const shown = this.request.progress?.kept.get(object.uid);
    if (shown) return shown;
    const reasons = [
      ...this.protections(object, reach),
      ...this.sharedOwnership(object, reach),
      ...this.orphaning(object, reach),
    ];
    return reasons.length === 0 && this.isUnplanned(object, reach) ? [UNPLANNED] : reasons;
  }

  /** For what went with `leader`, which stays. An earlier run's label is no reason to go without it. */
  reasonsToFollow(object: KubeObject, leader: KubeObject, reach: Reach): Reason[] {
    const shared = this.sharedOwnership(object, reach);
    const links = (reach.linksTo.get(object.uid) ?? []).filter(({ from }) => reach.members.has(from.uid));
    const isOnlyLabelled = links.length > 0 && links.every(({ reason }) => reason === LEFT_BY_RUN);
    if (
      shared.length > 0 ||
      !isOnlyLabelled ||
      reach.roots.has(object.uid) ||
      this.goesRegardless(object, reach)
    )
      return shared;
    return [{ text: `stays with ${objectName(leader)}` }];
  }

  private sharedOwnership(object: KubeObject, reach: Reach): Reason[] {
    if (reach.roots.has(object.uid) || this.goesRegardless(object, reach)) return [];
    if (reach.linksTo.get(object.uid)?.some(({ despiteOwners }) => despiteOwners)) return [];
    return this.outsideOwners(object, reach).map((owner) => ({ text: `also owned by ${owner}` }));
  }

  /** What would have kept a member, had it not been a root or inside a Namespace or CRD that goes. */
  objections(reach: Reach): { refusals: Refusal[]; warnings: string[] } {
    const refusals: Refusal[] = [];
    const warnings: string[] = [];
    for (const object of reach.members.values()) {
      const root = reach.roots.has(object.uid);
      const container = containerOf(object, reach);
      if (root && object.gone && this.snapshot.find(object)) {
        warnings.push(`A new ${objectName(object)} exists. It is left alone, with all that goes with it`);
      }
      if (object.gone || isMarked(object) || (!root && !container)) continue;
      const name = objectName(object);
      const overrides = this.overriding.has(object.uid);
      const keeps = this.ruleKeeps(object, reach).filter(({ unlessInside }) => overrides || !unlessInside);
      const why = this.isNamedByKeepFlag(object) ? KEEP_FLAG.text : !overrides && keeps[0]?.because;
      if (container && why) {
        refusals.push({
          message: `${name} cannot be kept (${why}): it would go with ${objectName(container)}`,
          fix: `Stop keeping it, or leave ${objectName(container)} in place.${root && why !== KEEP_FLAG.text ? ' To delete it too, add --allow=protected.' : ''}`,
        });
      } else if (keeps[0]) {
        warnings.push(`${name} is deleted as you asked, although it would be kept: ${keeps[0].because}`);
      }
      const [owner] = this.outsideOwners(object, reach);
      if (owner && container) {
        warnings.push(
          `${name} goes with ${objectName(container)}, although it is owned by ${owner}, which stays`,
        );
      } else if (owner) {
        warnings.push(`${name} is owned by ${owner}, which stays and may create it again`);
      }
    }
    return { refusals, warnings };
  }

  private goesRegardless(object: KubeObject, reach: Reach): boolean {
    return Boolean(object.gone ?? (isAlreadyGoing(object, this.request) || containerOf(object, reach)));
  }

  private protections(object: KubeObject, reach: Reach): Reason[] {
    const reasons = this.ruleKeeps(object, reach).map(reasonOf);
    return this.isNamedByKeepFlag(object) ? [KEEP_FLAG, ...reasons] : reasons;
  }

  private isNamedByKeepFlag(object: KubeObject): boolean {
    return this.request.keep.some(
      ({ type, name }) => isKind(object, type) && (name ?? object.name) === object.name,
    );
  }

  private ruleKeeps(object: KubeObject, reach: Reach): RuleKeep[] {
    const isInherited = (annotation: string): boolean =>
      (reach.linksTo.get(object.uid) ?? []).some(
        ({ via, managed, from }) =>
          via === 'owner' && managed && from.annotations[annotation] === object.annotations[annotation],
      );
    return this.matcher
      .keeps(object, reach)
      .filter(({ inheritable }) => !inheritable || !isInherited(inheritable));
  }

  /** An owner that cannot be read counts as alive, as it does to the garbage collector. */
  private outsideOwners(object: KubeObject, { members, linksTo }: Reach): string[] {
    const isNamed = (owner: OwnerReference): boolean =>
      linksTo.get(object.uid)?.some(({ from }) => isFormer(from) && refersTo(owner, from)) ?? false;
    return object.owners.flatMap((owner) => {
      const found = members.has(owner.uid) ? 'gone' : this.snapshot.ownerOf(object, owner);
      if (found === 'gone' || (found === 'unserved' && isNamed(owner))) return [];
      return `${owner.kind}/${owner.name}${found === 'unserved' ? ', whose kind is not served' : ''}`;
    });
  }

  /** The garbage collector would detach it from this owner, which is still alive when its other owners go. */
  private orphaning(object: KubeObject, { linksTo, roots }: Reach): Reason[] {
    const owner = linksTo
      .get(object.uid)
      ?.find(({ via, from }) => via === 'owner' && orphansDependents(from, roots.has(from.uid)))?.from;
    if (!owner || roots.has(object.uid)) return [];
    return [{ text: `its owner ${objectName(owner)} has the orphan finalizer` }];
  }

  /** A late arrival joins only where a member owns it, or it replaces a planned dependent. */
  private isUnplanned(object: KubeObject, { linksTo }: Reach): boolean {
    const { progress } = this.request;
    if (!progress || progress.planned.has(object.uid)) return false;
    if (progress.planned.get(progress.memberNamed(object) ?? '')?.root === false) return false;
    return !linksTo.get(object.uid)?.some(({ via }) => via === 'owner');
  }
}

/** A run, this one or an earlier, has begun to take it down. Its dependents still need their order, or their rescue. */
function isAlreadyGoing(object: KubeObject, { progress }: PlanRequest): boolean {
  return isMarked(object) && (isHeld(object) || progress?.planned.has(object.uid) === true);
}

function containerOf(object: KubeObject, { linksTo, members }: Reach): KubeObject | undefined {
  return linksTo.get(object.uid)?.find(({ via, from }) => via === 'container' && members.has(from.uid))?.from;
}
