import { groupBy } from '../model/collections.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { objectName } from '../model/object.js';
import { safeDelete } from './commands.js';
import type { Blocker } from './finding.js';
import type { Scene } from './scene.js';
import { reportsOn } from './reports.js';
import { ancestorsOf } from './tree.js';
import { some } from './wording.js';

/** How many objects of a group give their own evidence and fixes. */
const SAMPLES = 3;

/** How many groups are worth the requests for their conditions and Events. */
const DETAILED_GROUPS = 20;

/** One diagnosis for all that share a finalizer, a cause and a controller. */
export function groupBlockers(
  scene: Scene,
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
    const diagnosis = merge(scene, group);
    const details = index < DETAILED_GROUPS ? detailsOf(scene, diagnosis, waiting) : [];
    return {
      ...diagnosis,
      evidence: [...new Set([...diagnosis.evidence, ...details, ...scene.evidence.unread])],
    };
  });
}

function merge({ cluster }: Scene, group: readonly Blocker[]): Diagnosis {
  const { finalizer, finding: first } = group[0]!;
  const objects = group.map((blocker) => blocker.object);
  const findings = group.map((blocker) => blocker.finding);
  const samples = findings.slice(0, SAMPLES);
  const alike = findings.every((finding) => finding.summary === first.summary);
  const strip =
    finalizer && first.offerStrip && first.lastResort
      ? safeDelete(cluster, objects, '--strip-finalizer', finalizer, '--strip-after', '0s')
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

function detailsOf({ evidence, tree }: Scene, { objects }: Diagnosis, waiting: readonly Blocker[]): string[] {
  const ancestors = ancestorsOf(tree, objects);
  const above = waiting
    .filter(({ object }) => ancestors.has(object.uid))
    .map(({ object, finalizer }) => `${objectName(object)} (${finalizer})`);
  return [
    ...objects.slice(0, SAMPLES).flatMap((object) => reportsOn(evidence, object)),
    ...(above.length > 0 ? [`Waiting above: ${some(above)}`] : []),
  ];
}
