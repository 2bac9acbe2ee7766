import {
  isFormer,
  isHeld,
  isMarked,
  KEPT_LABEL,
  objectName,
  orphansDependents,
  refersTo,
  typeName,
  type KubeObject,
  type OwnerReference,
} from '../model/object.js';
import type { Reason, Refusal } from '../model/plan.js';
import type { Membership, RuleKeep, RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { covers } from '../model/target.js';
import { LEFT_BY_RUN, reasonOf, type Link } from './links.js';
import type { PlanRequest } from './request.js';

/** What the roots reach, less what has been found to stay. */
export interface Reached extends Membership {
  readonly members: Map<string, KubeObject>;
  readonly linksTo: Map<string, Link[]>;
}

type Linked = Membership & Pick<Reached, 'linksTo'>;

export const KEEP_FLAG: Reason = { text: '--keep', kind: 'keep-flag' };
const ORPHAN_FLAG: Reason = { text: '--cascade=orphan' };
export const END_OTHER_TEARDOWN = 'Finish that teardown first, or end it: add --release to its command.';
export const UNPLANNED: Reason = { text: 'appeared after the plan was shown', kind: 'unplanned' };

/** Decides whether one reached object stays. */
export class KeepDecider {
  /** The UIDs of the roots that go whatever a keep rule says. */
  private readonly overriding: ReadonlySet<string>;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly matcher: RuleMatcher,
    private readonly request: PlanRequest,
  ) {
    this.overriding = new Set(request.roots.flatMap(({ object, keepable }) => (keepable ? [] : object.uid)));
  }

  reasonsToStay(object: KubeObject, reached: Reached): readonly Reason[] {
    if (this.goesRegardless(object, reached)) return [];
    if (this.overriding.has(object.uid)) return this.firmKeeps(object);
    const shown = this.request.progress?.kept.get(object.uid);
    if (shown) return shown;
    // It is too late for a rule to keep a root that is terminating.
    if (reached.roots.has(object.uid) && isMarked(object) && this.firmKeeps(object).length === 0) return [];
    const reasons = [
      ...this.protections(object, reached),
      ...this.sharedOwnership(object, reached),
      ...this.orphaning(object, reached),
    ];
    return reasons.length === 0 && this.isUnplanned(object, reached) ? [UNPLANNED] : reasons;
  }

  /**
   * Why an object stays now that `leader`, which it went with, stays. A label from an earlier run is not enough
   * to delete it alone.
   */
  reasonsToFollow(object: KubeObject, leader: KubeObject, reached: Reached): Reason[] {
    const shared = this.sharedOwnership(object, reached);
    const links = (reached.linksTo.get(object.uid) ?? []).filter(({ from }) => reached.members.has(from.uid));
    const isOnlyLabelled = links.length > 0 && links.every(({ reason }) => reason === LEFT_BY_RUN);
    if (
      shared.length > 0 ||
      !isOnlyLabelled ||
      reached.roots.has(object.uid) ||
      this.goesRegardless(object, reached)
    )
      return shared;
    return [{ text: `stays with ${objectName(leader)}` }];
  }

  private sharedOwnership(object: KubeObject, reached: Reached): Reason[] {
    if (reached.roots.has(object.uid) || this.goesRegardless(object, reached)) return [];
    if (reached.linksTo.get(object.uid)?.some(({ despiteOwners }) => despiteOwners)) return [];
    return this.outsideOwners(object, reached).map((owner) => ({ text: `also owned by ${owner}` }));
  }

  /** What would have kept a member, had it not been a root or inside a Namespace or CRD that goes. */
  objections(reached: Reached): { refusals: Refusal[]; warnings: string[] } {
    const refusals: Refusal[] = [];
    const warnings: string[] = [];
    for (const object of reached.members.values()) {
      const root = reached.roots.has(object.uid);
      const container = containerOf(object, reached);
      if (root && object.gone && this.snapshot.find(object)) {
        warnings.push(`A new ${objectName(object)} exists. It is left alone, with all that goes with it`);
      }
      if (object.gone || isMarked(object) || (!root && !container)) continue;
      const name = objectName(object);
      const overrides = this.overriding.has(object.uid);
      const keeps = this.ruleKeeps(object, reached).filter(({ unlessInside }) => overrides || !unlessInside);
      const [firm] = this.firmKeeps(object);
      const why = firm?.text ?? (!overrides && keeps[0]?.because);
      if (container && why) {
        const override = root ? 'add --allow=kept' : 'name it on the command line too';
        refusals.push({
          code: 'cannot-keep',
          message: `${name} cannot be kept (${why}): it would go with ${objectName(container)}`,
          fix:
            firm?.kind === 'keep-flag' && firm !== KEEP_FLAG
              ? END_OTHER_TEARDOWN
              : this.request.manager && firm !== KEEP_FLAG
                ? `Add --keep ${typeName(container.type)}/${container.name}, or remove it yourself first.`
                : `Stop keeping it, ${firm ? '' : `${override}, `}or leave ${objectName(container)} in place.`,
          uids: [object.uid],
          ...(root && !firm && { allow: 'kept' }),
        });
      } else if (keeps[0]) {
        warnings.push(`${name} is deleted as you asked, although it would be kept: ${keeps[0].because}`);
      }
      const [owner] = this.outsideOwners(object, reached);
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

  private goesRegardless(object: KubeObject, reached: Reached): boolean {
    return Boolean(object.gone ?? (isAlreadyGoing(object, this.request) || containerOf(object, reached)));
  }

  protections(object: KubeObject, reached: Linked): Reason[] {
    const byManager = this.request.manager?.keeps(object);
    // If its manager keeps the object, leave out the rules' reasons: they would suggest an override that does not apply.
    const byRules = byManager ? [] : this.ruleKeeps(object, reached).map(reasonOf);
    // A label may be all that is left of its teardown. It then keeps what it can, and refuses nothing.
    const byFlag = this.flagKeep(object) ?? labelKeep(object);
    return [byManager, byFlag, ...byRules].filter((reason) => reason !== undefined);
  }

  /** The keeps that neither a name on the command line nor `--allow` overrides. */
  private firmKeeps(object: KubeObject): Reason[] {
    return [this.request.manager?.keeps(object), this.flagKeep(object)].filter(
      (reason) => reason !== undefined,
    );
  }

  private flagKeep(object: KubeObject): Reason | undefined {
    const { keep, meets } = this.request;
    const pattern = keep.find((one) => covers(one, object));
    if (pattern) return pattern.from === undefined ? KEEP_FLAG : keepOf(pattern.from);
    return meets?.includes(object.labels[KEPT_LABEL] ?? '') ? labelKeep(object) : undefined;
  }

  private ruleKeeps(object: KubeObject, reached: Linked): RuleKeep[] {
    const isInherited = (annotation: string): boolean =>
      (reached.linksTo.get(object.uid) ?? []).some(
        ({ via, managed, from }) =>
          via === 'owner' && managed && from.annotations[annotation] === object.annotations[annotation],
      );
    return this.matcher
      .keeps(object, reached)
      .filter(({ inheritable }) => !inheritable || !isInherited(inheritable));
  }

  /** An owner that cannot be read counts as alive, as it does to the garbage collector. */
  private outsideOwners(object: KubeObject, { members, linksTo }: Reached): string[] {
    const isNamed = (owner: OwnerReference): boolean =>
      linksTo.get(object.uid)?.some(({ from }) => isFormer(from) && refersTo(owner, from)) ?? false;
    // The earlier run may have deleted the owner's CRD too.
    const isLeftTerminating =
      isMarked(object) && linksTo.get(object.uid)?.some(({ reason }) => reason === LEFT_BY_RUN);
    return object.owners.flatMap((owner) => {
      const found = members.has(owner.uid) ? 'gone' : this.snapshot.ownerOf(object, owner);
      if (found === 'gone' || (found === 'unserved' && (isLeftTerminating || isNamed(owner)))) return [];
      return `${owner.kind}/${owner.name}${found === 'unserved' ? ', whose kind is not served' : ''}`;
    });
  }

  /**
   * An owner with the `orphan` finalizer keeps its dependents: the garbage collector removes their references to
   * it, and does not delete them.
   */
  private orphaning(object: KubeObject, { linksTo, roots }: Reached): Reason[] {
    if (this.request.options.orphan) return roots.has(object.uid) ? [] : [ORPHAN_FLAG];
    const owner = linksTo
      .get(object.uid)
      ?.find(({ via, from }) => via === 'owner' && orphansDependents(from, roots.has(from.uid)))?.from;
    if (!owner || roots.has(object.uid)) return [];
    return [{ text: `its owner ${objectName(owner)} has the orphan finalizer` }];
  }

  /** A late arrival joins only where a member owns it, or it replaces a planned dependent. */
  private isUnplanned(object: KubeObject, { linksTo }: Reached): boolean {
    const { progress } = this.request;
    if (!progress || progress.planned.has(object.uid)) return false;
    if (progress.planned.get(progress.memberNamed(object) ?? '')?.root === false) return false;
    return !linksTo.get(object.uid)?.some(({ via }) => via === 'owner');
  }
}

/**
 * Whether this run or an earlier one has marked the object. It must then stay a member, so that its dependents
 * are still deleted in order, or detached.
 */
export function isAlreadyGoing(object: KubeObject, { progress }: PlanRequest): boolean {
  return isMarked(object) && (isHeld(object) || progress?.planned.has(object.uid) === true);
}

function keepOf(from: string): Reason {
  return { text: `--keep of ${from}`, kind: 'keep-flag' };
}

function labelKeep({ labels }: KubeObject): Reason | undefined {
  return KEPT_LABEL in labels ? keepOf(`teardown ${labels[KEPT_LABEL]}`) : undefined;
}

function containerOf(object: KubeObject, { linksTo, members }: Reached): KubeObject | undefined {
  return linksTo.get(object.uid)?.find(({ via, from }) => via === 'container' && members.has(from.uid))?.from;
}
