import { SafeDeleteError } from '../model/error.js';
import { objectName, type KubeObject } from '../model/object.js';
import { isAccepted, type Acceptance, type Hazard, type Plan } from '../model/plan.js';

/** What a newer plan would do that the user did not accept with the one that was shown. */
export function beyondConsent(
  shown: Plan,
  plan: Plan,
  acceptance: Acceptance,
): { hazards: Hazard[]; refusals: string[] } {
  const identify = ({ type, uid, spot, message }: Hazard): string =>
    `${type} ${uid ?? (spot ? `${spot.subject} ${spot.namespace}` : message)}`;
  const accepted = new Set(shown.hazards.map(identify));
  return {
    hazards: plan.hazards.filter(
      (hazard) => !isAccepted(hazard, acceptance) && !accepted.has(identify(hazard)),
    ),
    refusals: plan.refusals.map(({ message }) => message),
  };
}

export class ClusterChanged extends SafeDeleteError {
  constructor(readonly changes: readonly string[]) {
    const suggestions = [...changes, 'Nothing was changed. Run the command again to see the new plan.'];
    super('The cluster changed after the plan was shown', suggestions, 'cluster-changed');
  }
}

/** For use before the first write. */
export function refuseIfChanged(changes: readonly string[]): void {
  if (changes.length > 0) throw new ClusterChanged(changes);
}

export function describeHazard({ type, message }: Hazard): string {
  return `${message} (hazard ${type})`;
}

export function describeReplacement(root: KubeObject): string {
  return `${objectName(root)} was replaced by another object of that name`;
}
