// Notices members that make no progress, has them diagnosed, and strips or relaxes the order where that is allowed.
import { groupBy } from '../../model/collections.js';
import type { Cause, Diagnosis } from '../../model/diagnosis.js';
import {
  isCleared,
  isContainer,
  isHeld,
  isMarked,
  objectName,
  ownFinalizers,
  type KubeObject,
} from '../../model/object.js';
import { hasForeignFinalizer } from '../../model/rules.js';
import {
  ancestorsOf,
  dependentsOf,
  descendantsOf,
  emit,
  hasLostOwners,
  liveRecord,
  requestPlan,
  requestReview,
  warn,
} from './actions.js';
import type { State, Tracked } from './state.js';
import { namedFinalizers, reviewStrips } from './strips.js';
import { deepestWaiting, hasNotMovedFor, isDue } from './waiting.js';

/**
 * The interval between diagnoses of a stall doubles each time. It also grows with the number of waiting members, since
 * a diagnosis reads them all.
 */
const DIAGNOSE_AGAIN_MS = { least: 1000, forEach: 100, most: 300_000 };
/** After the order is relaxed, it is relaxed further only after this long. */
const RELAX_GAP_MS = 5000;
/** A finalizer that deletes a child, and does not wait for it, is likely to have finished by then. */
const AWAITING_MS = 1000;

/** The causes of a stall that this tool's order or holds may be behind. No change of order helps with the others. */
const MAY_WAIT_ON_THIS_TOOL: readonly Cause[] = [
  'operator-working',
  'operator-gone',
  'parent-gone',
  'reference-gone',
  'still-referenced',
  'admission-denied',
  'waits-for-dependents',
  'claim-in-use',
  'hold',
  'unknown',
];

export function reviewStalls(state: State, isAskedAbout: (uid: string) => boolean): void {
  const { stalls } = state;
  if (stalls.waiting.size > 0) {
    // An owner is making progress for as long as anything below it does.
    for (const uid of ancestorsOf(state, stalls.moved)) {
      const wait = state.tracked.get(uid)?.wait;
      if (wait) wait.movedAt = Math.max(wait.movedAt, state.movedAt);
    }
    actOnOverdue(state);
    reviewStrips(state);
    noteAboveOverdue(state);
    noteAwaiting(state);
    if (!stalls.diagnosing) startDiagnosis(state, isAskedAbout);
  }
  stalls.moved.clear();
}

function actOnOverdue(state: State): void {
  const { stallAfterMs, stripAfterMs } = state.settings.options;
  const gapMs = Math.min(stallAfterMs, RELAX_GAP_MS);
  // What was stuck before the run began may be waiting only for the run's first steps.
  const isStill = (record: Tracked): boolean =>
    hasNotMovedFor(state, record, stallAfterMs + gapMs) && isDue(state, state.startedAt + gapMs);
  for (const record of state.stalls.waiting) {
    const { object, wait } = record;
    if (!wait || !isDue(state, wait.since + stripAfterMs)) continue;
    const finalizers = namedFinalizers(state, record);
    if (finalizers.length > 0) {
      if (isDue(state, record.stripAgainAt ?? 0)) record.strip ??= { finalizers };
    } else if (state.history.stalled.has(object.uid) && isStill(record)) relaxOrder(state, record);
  }
}

function noteAboveOverdue(state: State): void {
  const { overdue, aboveOverdue } = state.history;
  const above = ancestorsOf(state, overdue);
  for (const uid of aboveOverdue) if (!above.has(uid)) aboveOverdue.delete(uid);
  for (const uid of above) {
    const { object, wait } = liveRecord(state, uid) ?? {};
    if (!object || !wait || isCleared(object) || aboveOverdue.has(uid)) continue;
    if (!isDue(state, wait.since + state.settings.options.stallAfterMs)) continue;
    aboveOverdue.add(uid);
    requestPlan(state);
  }
}

/** A finalizer that has deleted a child may wait for it, and the child's dependents may be waiting for that finalizer. */
function noteAwaiting(state: State): void {
  const { awaiting } = state.history;
  const liveBelow = (uid: string): Tracked[] =>
    dependentsOf(state, uid).flatMap((one) => liveRecord(state, one) ?? []);
  // What has lost its owners was marked by the collector.
  const isHeldUp = ({ object }: Tracked): boolean =>
    isMarked(object) && !hasLostOwners(state, object) && liveBelow(object.uid).length > 0;
  const mayAwait = ({ object }: Tracked): boolean =>
    !awaiting.has(object.uid) && !isContainer(object) && liveBelow(object.uid).some(isHeldUp);
  if (![...state.stalls.waiting].some(mayAwait)) return;
  for (const record of deepestWaiting(state).filter(mayAwait)) {
    if (!hasNotMovedFor(state, record, AWAITING_MS)) continue;
    awaiting.add(record.object.uid);
    requestPlan(state);
  }
}

/**
 * After a long stall, this tool's order or hold is a likely cause. So the next plan relaxes the order, and a run that
 * cannot ask may lift the hold.
 */
function relaxOrder(state: State, { object }: Tracked): void {
  const { overdue, unholdable } = state.history;
  if (!overdue.has(object.uid)) requestPlan(state);
  overdue.add(object.uid);
  if (state.settings.canAsk || !isHeld(object) || unholdable.has(object.uid)) return;
  const isFinalizing = (uid: string): boolean => {
    const dependent = liveRecord(state, uid);
    return dependent !== undefined && hasForeignFinalizer(state.settings.rules, dependent.object);
  };
  if (!descendantsOf(state, object.uid).some(isFinalizing)) liftHold(state, object);
}

export function liftHold(state: State, object: KubeObject): void {
  if (!isHeld(object) || isCleared(object)) return;
  const why = `${ownFinalizers(object).join(', ')} may be waiting to be the last finalizer`;
  state.history.unholdable.set(object.uid, why);
  warn(state, `Lifting the hold on ${objectName(object)}: ${why}`);
  requestPlan(state);
}

/** Objects that wait on the same finalizers are reported together, so the first waits a while for the last. */
function startDiagnosis(state: State, isAskedAbout: (uid: string) => boolean): void {
  const { stallAfterMs } = state.settings.options;
  const unseen = deepestWaiting(state).filter(
    ({ nextDiagnosis, object }) => isDue(state, nextDiagnosis?.at ?? 0) && !isAskedAbout(object.uid),
  );
  const due = [...groupBy(unseen, ({ object }) => ownFinalizers(object).join()).values()].flatMap((alike) => {
    const still = alike.filter((record) => hasNotMovedFor(state, record, stallAfterMs / 2));
    const stalledMs = stallAfterMs * (still.length === alike.length ? 1 : 3);
    return still.some((record) => hasNotMovedFor(state, record, stalledMs)) ? still : [];
  });
  if (due.length === 0) return;
  state.stalls.diagnosing = due;
  state.effects.push({ type: 'diagnose', objects: due.map(({ object }) => object), survey: state.survey });
}

/** Records and reports new diagnoses. Returns those that are still true. */
export function onDiagnosed(state: State, given: readonly Diagnosis[]): Diagnosis[] {
  const { stalled, operators } = state.history;
  const records = state.stalls.diagnosing ?? [];
  const stalledBefore = stalled.size;
  // A newly stalled member may be waiting for a new object of a type that is not watched.
  if (records.some(({ nextDiagnosis }) => !nextDiagnosis)) state.planning.readWanted ??= 'any';
  for (const record of records) scheduleDiagnosis(state, record, 2);
  state.stalls.diagnosing = undefined;

  const diagnoses = given.map((one) => stillTrue(state, one)).filter(({ objects }) => objects.length > 0);
  for (const diagnosis of diagnoses) {
    reportStall(state, diagnosis);
    if (diagnosis.controller.health === 'down' || !MAY_WAIT_ON_THIS_TOOL.includes(diagnosis.cause)) continue;
    // A diagnosis also covers similar objects that have waited less. Those do not count as stalled yet.
    for (const { uid } of diagnosis.objects)
      if (hasNotMovedFor(state, state.tracked.get(uid)!, state.settings.options.stallAfterMs))
        stalled.add(uid);
    for (const uid of diagnosis.controller.workloads) operators.add(uid);
  }
  if (stalled.size > stalledBefore) requestPlan(state);
  requestReview(state);
  return diagnoses;
}

/** A stall is reported again only when its cause changes. */
function reportStall(state: State, diagnosis: Diagnosis): void {
  const key = `${diagnosis.finalizer} ${diagnosis.cause}`;
  let isNews = false;
  for (const record of diagnosis.objects.flatMap(({ uid }) => liveRecord(state, uid) ?? [])) {
    isNews ||= !record.causes?.has(key);
    (record.causes ??= new Set()).add(key);
    record.diagnosis = diagnosis;
  }
  if (isNews) emit(state, { type: 'stalled', diagnosis, waitedMs: waitedMs(state, diagnosis.objects) });
}

export function scheduleDiagnosis(state: State, record: Tracked, factor: number): void {
  const { least, forEach, most } = DIAGNOSE_AGAIN_MS;
  const grown = Math.min(factor * (record.nextDiagnosis?.interval ?? 0), most);
  const affordable = forEach * state.stalls.waiting.size;
  const interval = Math.max(grown, affordable, state.settings.options.stallAfterMs, least);
  record.nextDiagnosis = { at: state.now + interval, interval };
}

export function waitedMs(state: State, objects: readonly KubeObject[]): number {
  const since = ({ uid }: KubeObject): number => {
    const record = state.tracked.get(uid);
    return record?.wait?.since ?? record?.failure?.since ?? state.now;
  };
  return state.now - objects.reduce((first, object) => Math.min(first, since(object)), state.now);
}

/** A diagnosis with just the objects that it is still true of, as they are now. */
export function stillTrue(state: State, diagnosis: Diagnosis): Diagnosis {
  const { finalizer, cause } = diagnosis;
  const objects = diagnosis.objects.flatMap((then) => {
    const record = liveRecord(state, then.uid);
    if (!record?.member || (cause === 'write-failed' && !record.failure)) return [];
    const has = ({ finalizers }: KubeObject): boolean => finalizers.includes(finalizer ?? '');
    return has(then) && !has(record.object) ? [] : [record.object];
  });
  return { ...diagnosis, objects };
}

/** What is known about the members that still wait. */
export function knownDiagnoses(state: State): Diagnosis[] {
  const groups = groupBy(state.stalls.waiting, ({ diagnosis }) => diagnosis);
  return [...groups].flatMap(([diagnosis, records]) =>
    diagnosis ? { ...diagnosis, objects: records.map(({ object }) => object) } : [],
  );
}
