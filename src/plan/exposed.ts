// An operator's clean-up may delete whatever its object owns, and knows nothing of keeps.
import { isMarked } from '../model/object.js';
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
): Kept[] {
  return kept.map((entry) => {
    const { object, detachFrom } = entry;
    const detachFirst = object.owners.flatMap(({ uid, controller }) => {
      const owner = members.get(uid);
      if (!owner || owner.gone || isMarked(object) || !hasForeignFinalizer(rules, owner)) return [];
      if (detachFrom.includes(uid)) return uid;
      return (controller || options.orphan) &&
        snapshot.may('patch', object) &&
        !foreseen?.denied?.detach?.has(object.uid)
        ? uid
        : [];
    });
    return detachFirst.length > 0 ? { ...entry, detachFirst } : entry;
  });
}
