import { isBuiltIn } from '../model/kinds.js';
import { isContainer, isHeld, isKind, NAMESPACE, type KubeObject } from '../model/object.js';
import type { Findings, Hazard, Kept } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { BlindSpot } from '../model/snapshot.js';
import type { PlanRequest } from './request.js';

const STORAGE = ['persistentvolumeclaims', 'persistentvolumes'];

export function blindSpotHazard(spot: BlindSpot, hides: Hazard['hides']): Hazard {
  const { subject, namespace, cause } = spot;
  const where = namespace ? ` in namespace ${namespace}` : '';
  return { type: 'blind-spots', message: `${subject} could not be read${where}: ${cause}`, spot, hides };
}

/** A kept object that still has a hold shows that an earlier run did not finish. */
export function mayHaveLeftovers({ options }: PlanRequest, kept: readonly Kept[]): boolean {
  return options.leftovers || kept.some(({ object }) => isHeld(object));
}

/**
 * What cannot be read is a hazard where it may be data, or may go with a Namespace, a CRD or a custom resource. What a
 * built-in or a passive object owns is predictable, and the garbage collector treats it as it would under kubectl.
 */
export function judgeBlindSpots(
  unread: readonly Hazard[],
  members: readonly KubeObject[],
  rules: RuleSet,
): Pick<Findings, 'hazards' | 'gaps'> {
  const reaches = new Set(
    members
      .filter((object) => isContainer(object) || !(isBuiltIn(object.type) || rules.isPassive(object)))
      .map((object) => (isKind(object, NAMESPACE) ? object.name : object.namespace)),
  );
  const matters = ({ spot }: Hazard): boolean =>
    STORAGE.includes(spot?.subject ?? '') ||
    (spot?.namespace === undefined
      ? reaches.size > 0
      : reaches.has(spot.namespace) || reaches.has(undefined));
  return { hazards: unread.filter(matters), gaps: unread.filter((one) => !matters(one)) };
}
