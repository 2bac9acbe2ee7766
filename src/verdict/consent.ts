import { SafeDeleteError } from '../model/error.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Acceptance, Findings, Hazard, Plan } from '../model/plan.js';
import { combine, isUnread, unaccepted } from './verdict.js';

/** What a newer plan would do that the user did not accept with the one that was shown. */
export function beyondConsent(
  shown: Plan,
  plan: Findings,
  acceptance: Acceptance,
): { hazards: Hazard[]; refusals: string[] } {
  const known = [...shown.hazards, ...shown.gaps.filter(isUnread)];
  const accepted = new Set(known.flatMap(keysOf));
  // To accept that a type's fields cannot be read is not to accept that its objects cannot be found.
  const unlisted = new Set(known.filter(({ hides }) => hides !== 'hazards').flatMap(keysOf));
  const harms = new Set(known.filter(({ type, affects }) => type === 'in-use' && affects).flatMap(harmsOf));
  const isAccepted = (hazard: Hazard): boolean =>
    keysOf(hazard).every((key) => (hazard.hides === 'dependents' ? unlisted : accepted).has(key)) ||
    harmsOf(hazard).every((key) => harms.has(key));
  // A type that could be read when the plan was shown may have members, so a run cannot do without it.
  const lost = plan.gaps.filter(isUnread).filter(({ hides }) => hides === 'dependents');
  const hazards = unaccepted(combine(plan, { hazards: lost }), acceptance);
  return {
    hazards: [...new Set(hazards)].filter((hazard) => !isAccepted(hazard)),
    refusals: plan.refusals.map(({ message }) => message),
  };
}

/** Consent to a hazard is consent to each of these. */
export function keysOf({ type, uid, spot, message, affects = [''] }: Hazard): string[] {
  return affects.map(
    (key) => `${type} ${uid ?? (spot ? `${spot.subject} ${spot.namespace}` : message)} ${key}`,
  );
}

/** A member that is re-created has a new UID, but its users lose nothing more. */
function harmsOf(hazard: Hazard): string[] {
  return keysOf({ ...hazard, uid: undefined });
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

/** For a change that only its finder can see, such as a new revision of a release. */
export function consentOutdated(message: string, advice: string): SafeDeleteError {
  return new SafeDeleteError(message, [advice], 'cluster-changed');
}

export function describeHazard({ type, message }: Hazard): string {
  return `${message} (hazard ${type})`;
}

export function describeReplacement(root: KubeObject): string {
  return `${objectName(root)} was replaced by another object of that name`;
}
