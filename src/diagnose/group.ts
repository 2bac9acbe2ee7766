import { groupBy, uniqueBy } from '../model/collections.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { isContainer, objectName, type KubeObject } from '../model/object.js';
import { some } from '../model/words.js';
import { ancestorsOf, type Blocker, type DiagnosisContext, type FoundCause } from './context.js';
import { complaintsSinceMark, reportsOn, type Report } from './reports.js';
import { safeDeleteCommands } from './wording.js';

/** How many objects of a group give their own evidence and fixes. */
const SAMPLES = 3;

/** How many groups are worth the requests for their conditions and Events. */
const DETAILED_GROUPS = 20;

/** One diagnosis for all that share a finalizer, a cause and a controller. */
export function groupBlockers(
  context: DiagnosisContext,
  blocking: readonly Blocker[],
  waiting: readonly Blocker[],
): Diagnosis[] {
  const groups = groupBy(blocking, ({ finalizer, finding }) =>
    [
      finalizer,
      finding.cause,
      finding.controller.name,
      finding.offerStrip,
      finding.shared ?? finding.summary,
    ].join('\n'),
  );
  return [...groups.values()].map((group, index) => {
    const diagnosis = merge(context, group);
    const { summary, details } =
      index < DETAILED_GROUPS
        ? detailsOf(context, diagnosis, group[0]!.finding, waiting)
        : { summary: diagnosis.summary, details: [] };
    return {
      ...diagnosis,
      summary,
      evidence: [...new Set([...diagnosis.evidence, ...details, ...context.evidence.unread])],
    };
  });
}

function merge({ cluster }: DiagnosisContext, group: readonly Blocker[]): Diagnosis {
  const { finalizer, finding: first } = group[0]!;
  const objects = group.map((blocker) => blocker.object);
  const findings = group.map((blocker) => blocker.finding);
  const samples = findings.slice(0, SAMPLES);
  const alike = findings.every((finding) => finding.summary === first.summary);
  const strip =
    finalizer && first.offerStrip && first.lastResort
      ? safeDeleteCommands(cluster, objects, '--strip-finalizer', finalizer, '--strip-after', '0s')
      : [];
  return {
    cause: first.cause,
    objects,
    finalizer,
    summary: alike ? first.summary : (first.shared ?? first.summary),
    controller: first.controller,
    evidence: [
      ...(alike
        ? []
        : group.slice(0, SAMPLES).map((one) => `${objectName(one.object)}: ${one.finding.summary}`)),
      ...samples.flatMap((finding) => finding.evidence),
    ],
    fixes: [...new Set([...samples.flatMap((finding) => finding.fixes), ...strip])],
    ifForced: first.ifForced,
    offerStrip: first.offerStrip,
  };
}

function detailsOf(
  context: DiagnosisContext,
  { objects, summary }: Diagnosis,
  { beforeComplaint }: FoundCause,
  waiting: readonly Blocker[],
): { summary: string; details: string[] } {
  const ancestors = ancestorsOf(context.tree, objects);
  const above = waiting
    .filter(({ object }) => ancestors.has(object.uid))
    .map(({ object, finalizer }) => `${objectName(object)} (${finalizer})`);
  const samples = objects.slice(0, SAMPLES);
  const complaint = beforeComplaint === undefined ? undefined : bestComplaint(context, samples);
  const reports = samples
    .flatMap((object) => reportsOn(context.evidence, object))
    .filter(({ line }) => line !== complaint?.line);
  return {
    summary: complaint ? `${beforeComplaint}. ${complaint.quote}` : summary,
    details: [
      // Objects that are stuck alike mostly report the same words.
      ...uniqueBy(reports, ({ message, line }) => message || line).map(({ line }) => line),
      ...(above.length > 0 ? [`Waiting above: ${some(above)}`] : []),
    ],
  };
}

/**
 * Picks the report that best explains the wait. A condition's `lastTransitionTime` stays the same when only its
 * message changes, so one from before the delete may still be about it.
 */
function bestComplaint(
  { evidence, tree }: DiagnosisContext,
  objects: readonly KubeObject[],
): Report | undefined {
  const first = objects[0]!;
  const parents = tree.above(first.uid).flatMap((uid) => tree.members.get(uid) ?? []);
  const parent = parents.find((one) => !isContainer(one));
  return (
    objects.flatMap((object) => complaintsSinceMark(evidence, object))[0] ??
    objects.flatMap((object) => reportsOn(evidence, object, 0)).find(({ complains }) => complains) ??
    (parent && complaintsSinceMark(evidence, parent, first)[0])
  );
}
