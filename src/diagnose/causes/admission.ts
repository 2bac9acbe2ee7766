// A dry run is made as the user, and admission may treat the controller differently: many policies exist only to
// keep people from stripping finalizers. So a denial is given as the cause only if the controller reports one
// too, or if no other cause is found.
import { denialIn } from '../../admission/denial.js';
import { objectName, typeName, type KubeObject } from '../../model/object.js';
import { sampleOf } from '../controller.js';
import type { CauseCheck, DiagnosisContext, FoundCause } from '../context.js';
import { denierOf } from '../../admission/faults.js';
import { obstacleTo, type Obstacle } from '../removal.js';
import { complaintsSinceMark } from '../reports.js';
import { aboutFinalizer, suspectedCauseDetails } from './operator.js';
import { withFault } from './webhook.js';

/**
 * Finds the obstacles that stop the controller as well as the user: a webhook that cannot be called, an invalid
 * object, or a denial that the controller reports.
 */
export const removalFails: CauseCheck = (context, object, finalizer) => {
  const obstacle = obstacleTo(context, object, finalizer);
  if (!obstacle) return undefined;
  const { is, subject, reason } = obstacle;
  if (is === 'unreachable') {
    const known = withFault(aboutFinalizer(context, object, finalizer), obstacle);
    return {
      ...known,
      cause: 'dead-webhook',
      summary: `${subject} cannot be called, so the finalizer cannot be removed`,
      evidence: [`A dry run on ${objectName(obstacle.sample)} failed: ${reason}`, ...known.evidence],
      offerStrip: false,
    };
  }
  if (is === 'invalid')
    return denied(context, object, finalizer, obstacle, 'the object is invalid for everybody');
  return reportedDenier(context, object, finalizer) === subject
    ? denied(context, object, finalizer, obstacle, 'its controller reports a denial too')
    : undefined;
};

export const removalDenied: CauseCheck = (context, object, finalizer) => {
  const obstacle = obstacleTo(context, object, finalizer);
  // A controller that complains of something else has not got as far as removing its finalizer.
  if (!obstacle || complaintsOf(context, object, finalizer).length > 0) return undefined;
  return denied(context, object, finalizer, obstacle, 'it was made as you, and the controller may be exempt');
};

/** Whatever the cause, a strip that would be denied is not offered. */
export function withoutDeniedStrip(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
  finding: FoundCause,
): FoundCause {
  const obstacle = finding.offerStrip ? obstacleTo(context, object, finalizer) : undefined;
  if (!obstacle) return finding;
  const line = `A strip would fail at ${obstacle.subject}: ${obstacle.reason}`;
  return { ...finding, evidence: [...finding.evidence, line], offerStrip: false };
}

function denied(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
  obstacle: Obstacle,
  note: string,
): FoundCause {
  const known = withFault(suspectedCauseDetails(context, object, finalizer), obstacle);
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

function complaintsOf({ evidence }: DiagnosisContext, object: KubeObject, finalizer: string): string[] {
  return evidence.once(`complaints ${typeName(object.type)} ${finalizer}`, () =>
    complaintsSinceMark(evidence, sampleOf(evidence, object, finalizer)).map(({ message }) => message),
  );
}

function reportedDenier(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
): string | undefined {
  const [denial] = complaintsOf(context, object, finalizer).flatMap((message) => denialIn(message) ?? []);
  return denial && denierOf(context.evidence, context.cluster, denial, object).subject;
}
