import { groupBy } from '../model/collections.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { HOLD, isContainer, isMarked, ownFinalizers } from '../model/object.js';
import type { KubeObject } from '../model/object.js';
import { removalDenied, removalFails, withoutDeniedStrip } from './causes/admission.js';
import { collectorIdle, foregroundWaits } from './causes/collector.js';
import { instancesLeft, namespaceWaits, specFinalizerOf } from './causes/container.js';
import { holdsLeft } from './causes/hold.js';
import { noFault, operatorDown, operatorGone, parentGone, waitsToBeLast } from './causes/operator.js';
import { paused, pausedAbove } from './causes/pause.js';
import { jobTracking, waitsForKubelet } from './causes/pod.js';
import { referenceGone, referenceTerminating, stillReferenced, withReferences } from './causes/references.js';
import { claimInUse, volumeInUse } from './causes/volume.js';
import { deadConversion, deadWebhook, holdRejected, reportedWebhook } from './causes/webhook.js';
import type { Blocker, Finding, Judge } from './finding.js';
import type { Scene } from './scene.js';
import { groupBlockers } from './group.js';
import { ancestorsOf } from './tree.js';

/**
 * The first check that finds a cause wins. Finalizers that are waiting for a good reason come first, then faults,
 * then guesses.
 */
const JUDGES: readonly Judge[] = [
  claimInUse,
  volumeInUse,
  instancesLeft,
  foregroundWaits,
  deadWebhook,
  jobTracking,
  collectorIdle,
  paused,
  operatorDown,
  operatorGone,
  deadConversion,
  reportedWebhook,
  pausedAbove,
  waitsToBeLast,
  removalFails,
  parentGone,
  referenceGone,
  stillReferenced,
  referenceTerminating,
  removalDenied,
];

/**
 * For a stall during a run. It reports neither the holds, which are the run's own, nor a Namespace or CRD that
 * only waits for its contents.
 */
export function judgeStall(scene: Scene): Diagnosis[] {
  const { blocking, waiting } = followDown(scene);
  return groupBlockers(scene, blocking, waiting);
}

export function judgeAll(scene: Scene): Diagnosis[] {
  const { blocking, waiting } = followDown(scene);
  const parts = groupBy(waiting, (blocker) => isContainer(blocker.object));
  return [
    ...groupBlockers(scene, [...blocking, ...(parts.get(true) ?? [])], parts.get(false) ?? []),
    ...holdsLeft(scene),
  ];
}

/** Separates the objects that are really stuck from those that only wait for something stuck below them. */
export function followDown(scene: Scene): { blocking: Blocker[]; waiting: Blocker[] } {
  const { tree } = scene;
  const all = [...tree.live.values()].filter(isMarked).flatMap((object) => blockersOf(scene, object));
  const aboveAny = ancestorsOf(tree, objectsOf(all));
  const definite = all.filter(({ object, finding }) => !finding.defers || !aboveAny.has(object.uid));
  // If objects own each other and all of them only wait, nothing below them explains it, so all are reported.
  const aboveDefinite = ancestorsOf(tree, objectsOf(definite));
  const parts = groupBy(all, ({ object, finding }) => !!finding.defers && aboveDefinite.has(object.uid));
  return { blocking: parts.get(false) ?? [], waiting: parts.get(true) ?? [] };
}

function objectsOf(blockers: readonly Blocker[]): KubeObject[] {
  return blockers.map((blocker) => blocker.object);
}

function blockersOf(scene: Scene, object: KubeObject): Blocker[] {
  const own = ownFinalizers(object);
  const inSpec = specFinalizerOf(scene, object);
  const found: [string | undefined, Finding | undefined][] = [
    [undefined, waitsForKubelet(scene, object)],
    [inSpec, inSpec === undefined ? undefined : namespaceWaits(scene, object, inSpec)],
    [HOLD, own.length === 0 ? holdRejected(scene, object) : undefined],
    ...own.map((finalizer): [string, Finding] => [finalizer, judgeFinalizer(scene, object, finalizer)]),
  ];
  return found.flatMap(([finalizer, finding]) => (finding ? { object, finalizer, finding } : []));
}

function judgeFinalizer(scene: Scene, object: KubeObject, finalizer: string): Finding {
  const finding = withReferences(scene, object, finalizer, firstFinding(scene, object, finalizer));
  return withoutDeniedStrip(scene, object, finalizer, finding);
}

function firstFinding(scene: Scene, object: KubeObject, finalizer: string): Finding {
  for (const judge of JUDGES) {
    const finding = judge(scene, object, finalizer);
    if (finding) return finding;
  }
  return noFault(scene, object, finalizer);
}
