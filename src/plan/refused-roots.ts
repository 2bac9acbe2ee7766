// For `--skip-refused`: turns hazards, and effects on roots that are skipped, into refusals of particular roots.
import { userOf } from '../model/impact.js';
import { isKind, NAMESPACE, objectName, type KubeObject } from '../model/object.js';
import type { Hazard, ReviewedPlan, Refusal } from '../model/plan.js';

/** A blind spot inside a member Namespace counts as a refusal of that Namespace. */
export function asRefusal(hazard: Hazard, { members }: ReviewedPlan): Refusal {
  const { uid, spot, message, type } = hazard;
  const isHome = (object: KubeObject): boolean =>
    isKind(object, NAMESPACE) && object.name === spot?.namespace;
  const about = uid ?? members.find(({ object }) => isHome(object))?.object.uid;
  return {
    code: 'hazard',
    message,
    fix: `To accept that, add --allow=${type}`,
    uids: about === undefined ? [] : [about],
  };
}

/**
 * Refuses the members that belong to a skipped root, or that one needs. `spared` gives the skipped root of each
 * such object, by UID.
 */
export function refusalsForSkipped(
  { members, impacts }: ReviewedPlan,
  spared: ReadonlyMap<string, KubeObject>,
): Refusal[] {
  const within = members.flatMap(({ object }): Refusal[] => {
    const root = spared.get(object.uid);
    const message = root && `${objectName(object)} belongs to ${objectName(root)}, which is refused`;
    return message ? [{ code: 'needed', message, uids: [object.uid] }] : [];
  });
  const needed = impacts.flatMap((impact): Refusal[] => {
    const isNeed = !(impact.type === 'reference' && impact.optional);
    const root = isNeed ? spared.get(userOf(impact)?.uid ?? '') : undefined;
    const message = root && `${objectName(impact.object)} is needed by ${objectName(root)}, which is refused`;
    return message ? [{ code: 'needed', message, uids: [impact.object.uid] }] : [];
  });
  return [...within, ...needed];
}
