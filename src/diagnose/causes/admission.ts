// A dry run is made as the user, and admission may treat the controller differently: many policies exist only to
// keep people from stripping finalizers. So a denial is given as the cause only if the controller reports one
// too, or if no other cause is found.
import { denialIn } from '../../model/denial.js';
import { objectName, typeName, type KubeObject } from '../../model/object.js';
import { sampleOf } from '../controller.js';
import type { Finding, Judge } from '../finding.js';
import { guardOf } from '../guards.js';
import { obstacleTo, type Obstacle } from '../removal.js';
import { complaintsSinceMark } from '../reports.js';
import type { Scene } from '../scene.js';
import { aboutFinalizer, asSuspect } from './operator.js';
import { withFault } from './webhook.js';

/**
 * Finds the obstacles that stop the controller as well as the user: a webhook that cannot be called, an invalid
 * object, or a denial that the controller reports.
 */
export const removalFails: Judge = (scene, object, finalizer) => {
  const obstacle = obstacleTo(scene, object, finalizer);
  if (!obstacle) return undefined;
  const { is, subject, reason } = obstacle;
  if (is === 'unreachable') {
    const known = withFault(aboutFinalizer(scene, object, finalizer), obstacle);
    return {
      ...known,
      cause: 'dead-webhook',
      summary: `${subject} cannot be called, so the finalizer cannot be removed`,
      evidence: [`A dry run on ${objectName(obstacle.sample)} failed: ${reason}`, ...known.evidence],
      offerStrip: false,
    };
  }
  if (is === 'invalid')
    return denied(scene, object, finalizer, obstacle, 'the object is invalid for everybody');
  return reportedGuard(scene, object, finalizer) === subject
    ? denied(scene, object, finalizer, obstacle, 'its controller reports a denial too')
    : undefined;
};

export const removalDenied: Judge = (scene, object, finalizer) => {
  const obstacle = obstacleTo(scene, object, finalizer);
  // A controller that complains of something else has not got as far as removing its finalizer.
  if (!obstacle || complaintsOf(scene, object, finalizer).length > 0) return undefined;
  return denied(scene, object, finalizer, obstacle, 'it was made as you, and the controller may be exempt');
};

/** Whatever the cause, a strip that would be denied is not offered. */
export function withoutDeniedStrip(
  scene: Scene,
  object: KubeObject,
  finalizer: string,
  finding: Finding,
): Finding {
  const obstacle = finding.offerStrip ? obstacleTo(scene, object, finalizer) : undefined;
  if (!obstacle) return finding;
  const line = `A strip would fail at ${obstacle.subject}: ${obstacle.reason}`;
  return { ...finding, evidence: [...finding.evidence, line], offerStrip: false };
}

function denied(
  scene: Scene,
  object: KubeObject,
  finalizer: string,
  obstacle: Obstacle,
  note: string,
): Finding {
  const known = withFault(asSuspect(scene, object, finalizer), obstacle);
  const shared = `${obstacle.subject} denies the finalizer's removal`;
  return {
    ...known,
    cause: 'admission-denied',
    summary: `${shared}: ${obstacle.reason}`,
    shared,
    evidence: [`A dry run on ${objectName(obstacle.sample)} showed this; ${note}`, ...known.evidence],
    offerStrip: false,
  };
}

function complaintsOf({ evidence }: Scene, object: KubeObject, finalizer: string): string[] {
  return evidence.once(`complaints ${typeName(object.type)} ${finalizer}`, () =>
    complaintsSinceMark(evidence, sampleOf(evidence, object, finalizer)).map(({ message }) => message),
  );
}

function reportedGuard(scene: Scene, object: KubeObject, finalizer: string): string | undefined {
  const [denial] = complaintsOf(scene, object, finalizer).flatMap((message) => denialIn(message) ?? []);
  return denial && guardOf(scene, denial, object).subject;
}
