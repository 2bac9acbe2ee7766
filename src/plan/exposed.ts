// An operator's clean-up may delete whatever its object owns, and knows nothing of keeps.
import { isHeld, isMarked, orphansDependents, type KubeObject } from '../model/object.js';
import type { Kept } from '../model/plan.js';
import { hasForeignFinalizer, type RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ResolvedMembers } from './members.js';
import type { PlanRequest } from './request.js';

/**
 * Gives each kept object its `detachFirst`. One that another owner keeps alive loses only its controller, and only where
 * that is allowed: if the run stops short of the mark, a controller takes it back, whereas a plain owner would not.
 */
export function withExposures(
  snapshot: Snapshot,
  rules: RuleSet,
  { foreseen, options }: PlanRequest,
  { kept, members }: ResolvedMembers,
  canHold: (owner: KubeObject) => boolean,
): Kept[] {
  return kept.map((entry) => {
    const { object, detachFrom } = entry;
    const mayDetach = (): boolean =>
      snapshot.may('patch', object) && !foreseen?.denied?.detach?.has(object.uid);
    const exposed = object.owners.flatMap(({ uid, controller }) => {
      const owner = members.get(uid);
      if (!owner || owner.gone || isMarked(object)) return [];
      const isDetached = detachFrom.includes(uid);
      const isOrphaned = !isDetached && (options.orphan === true || orphansDependents(owner, false));
      // The controller may adopt it again just after the collector has orphaned it. Only a hold leaves time to undo that.
      const needsHold =
        isOrphaned &&
        canHold(owner) &&
        (isHeld(owner) || (!isMarked(owner) && hasForeignFinalizer(rules, owner)));
      if (!needsHold && !hasForeignFinalizer(rules, owner)) return [];
      // Without a hold, the run waits for such an adoption before the mark. It does so only for a root.
      if (isOrphaned && !needsHold && !isMarked(owner) && !options.orphan) return [];
      return isDetached || ((controller || options.orphan) && mayDetach()) ? { uid, needsHold } : [];
    });
    if (exposed.length === 0) return entry;
    return {
      ...entry,
      detachFirst: exposed.map(({ uid }) => uid),
      detachFrom: [...detachFrom, ...exposed.filter(({ needsHold }) => needsHold).map(({ uid }) => uid)],
    };
  });
}
