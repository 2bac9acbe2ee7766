import { groupBy } from '../model/collections.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { HOLD, isContainer, isMarked, ownFinalizers } from '../model/object.js';
import type { KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import { removalDenied, removalFails, withoutDeniedStrip } from './causes/admission.js';
import { collectorIdle, foregroundWaits } from './causes/collector.js';
import { instancesLeft, namespaceWaits, specFinalizerOf } from './causes/container.js';
import { byTeardown, holdsLeft } from './causes/hold.js';
import { noFault, operatorDown, operatorGone, parentGone, waitsToBeLast } from './causes/operator.js';
import { paused, pausedAbove } from './causes/pause.js';
import { jobTracking, waitsForKubelet } from './causes/pod.js';
import { referenceGone, referenceTerminating, stillReferenced, withReferences } from './causes/references.js';
import { claimInUse, volumeInUse } from './causes/volume.js';
import { deadConversion, deadWebhook, holdRejected, reportedWebhook } from './causes/webhook.js';
import {
  ancestorsOf,
  type Blocker,
  type CauseCheck,
  type DiagnosisContext,
  type FoundCause,
} from './context.js';
import { groupBlockers } from './group.js';

/**
 * The first check that finds a cause wins. Finalizers that are waiting for a good reason come first, then faults,
 * then guesses.
 */
const CAUSE_CHECKS: readonly CauseCheck[] = [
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
export function diagnoseStall(context: DiagnosisContext): Diagnosis[] {
  const { blocking, waiting } = followDown(context);
  return groupBlockers(context, blocking, waiting);
}

export function diagnoseAll(context: DiagnosisContext, holds: readonly Hold[]): Diagnosis[] {
  const { blocking, waiting } = followDown(context);
  const parts = groupBy(waiting, (blocker) => isContainer(blocker.object));
  return [
    ...groupBlockers(context, [...blocking, ...(parts.get(true) ?? [])], parts.get(false) ?? []),
    ...byTeardown(holds).map((alike) => holdsLeft(context, alike)),
  ];
}

/** Separates the objects that are really stuck from those that only wait for something stuck below them. */
export function followDown(context: DiagnosisContext): { blocking: Blocker[]; waiting: Blocker[] } {
  const { tree } = context;
  const all = [...tree.live.values()].filter(isMarked).flatMap((object) => blockersOf(context, object));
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

function blockersOf(context: DiagnosisContext, object: KubeObject): Blocker[] {
  const own = ownFinalizers(object);
  const inSpec = specFinalizerOf(context, object);
  const found: [string | undefined, FoundCause | undefined][] = [
    [undefined, waitsForKubelet(context, object)],
    [inSpec, inSpec === undefined ? undefined : namespaceWaits(context, object, inSpec)],
    [HOLD, own.length === 0 ? holdRejected(context, object) : undefined],
    ...own.map((finalizer): [string, FoundCause] => [
      finalizer,
      diagnoseFinalizer(context, object, finalizer),
    ]),
  ];
  return found.flatMap(([finalizer, finding]) => (finding ? { object, finalizer, finding } : []));
}

function diagnoseFinalizer(context: DiagnosisContext, object: KubeObject, finalizer: string): FoundCause {
  const finding = withReferences(context, object, finalizer, firstFinding(context, object, finalizer));
  return withoutDeniedStrip(context, object, finalizer, finding);
}

function firstFinding(context: DiagnosisContext, object: KubeObject, finalizer: string): FoundCause {
  for (const check of CAUSE_CHECKS) {
    const finding = check(context, object, finalizer);
    if (finding) return finding;
  }
  return noFault(context, object, finalizer);
}
