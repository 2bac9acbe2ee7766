// Updates the gates and the state's sets from an object's latest state, and reports its new steps.
import { isCleared, isHeld, isMarked, markedAt, ownFinalizers } from '../../model/object.js';
import { foreignFinalizers } from '../../model/rules.js';
import {
  ancestorsOf,
  blockUntilReplan,
  dependentsOf,
  emit,
  liveRecord,
  parentsOf,
  requestReview,
  addReachable,
} from './actions.js';
import { noteStaleness } from './changes.js';
import { isStillNeeded, needsPreparing } from './due.js';
import { forgetFailure } from './failures.js';
import { dropProbeIfUnheld } from './probes.js';
import type { State, Tracked } from './state.js';

/**
 * A controller learns of an owner's mark and of a child's deletion through separate watches. The child's delete waits
 * this long, so that the controller sees the mark first and does not replace a Pod by mistake.
 */
const MARK_NOTICE_MS = 100;

export function noteProgress(state: State, record: Tracked): void {
  const { object, member, gone } = record;
  noteStaleness(state, record);
  if (gone) {
    for (const set of [state.members, state.cleanups]) set.delete(record);
    forgetFailure(state, record);
  } else if (record.failure && !isStillNeeded(state, record, record.failure.type)) {
    forgetFailure(state, record);
  }
  if (member) noteForeignFinalizers(state, record);
  if (member) noteStepsLeft(state, record);
  // The effect of a strip can be seen before its answer. The steps wait for that, to be reported after the strip.
  if (member && record.writing?.write.type !== 'strip') {
    passGates(state, record);
    if (reportSteps(state, record)) noteMove(state, record);
  }
  const waiting = member && !gone && isMarked(object) && !(isHeld(object) && isCleared(object));
  if (waiting) state.stalls.waiting.add(record);
  else state.stalls.waiting.delete(record);

  dropProbeIfUnheld(state, record);
  updateBarrier(state, state.beforeAll, record, member?.beforeAll === true && !gone);
  const wasPreparing = state.preparing.has(record);
  updateBarrier(state, state.preparing, record, !gone && needsPreparing(state, record));
  if (wasPreparing && !state.preparing.has(record)) wakeLateLabelled(state, record);
  if (!gone) state.dirty.push(record);
}

/** Late arrivals do not count, since a controller can make them for ever. Nor does a step that is taken a second time. */
function noteStepsLeft(state: State, record: Tracked): void {
  const left = stepsLeft(record);
  if (left >= (record.leastStepsLeft ?? Infinity) || !state.history.wasShown(record.object.uid)) return;
  record.leastStepsLeft = left;
  state.progressAt = state.now;
}

/** Until an object is marked it can gain finalizers, so only its hold is a step. */
function stepsLeft({ object, gone }: Tracked): number {
  if (gone) return 0;
  return isMarked(object) ? 1 + object.finalizers.length : Number.MAX_SAFE_INTEGER - Number(isHeld(object));
}

function updateBarrier(state: State, barrier: Set<Tracked>, record: Tracked, within: boolean): void {
  if (within) barrier.add(record);
  else if (barrier.delete(record) && barrier.size === 0)
    for (const member of state.members) state.dirty.push(member);
}

/**
 * A finalizer may create dependents, so its owner needs a full read that begins after it has cleared. Several owners
 * can share that read.
 */
function noteForeignFinalizers(state: State, record: Tracked): void {
  const { object } = record;
  const { finalizers, busy } = state.history;
  if (finalizers.has(object.uid)) {
    if (isCleared(object)) record.scanAfter ??= state.scans.begun;
  } else if (object.finalizers.length > 0) {
    const foreign = foreignFinalizers(state.settings.rules, object);
    if (foreign.length === 0) return;
    finalizers.set(object.uid, foreign);
    addReachable(busy, [object.uid], (uid) => parentsOf(state, uid));
  }
}

function passGates(state: State, record: Tracked): void {
  const { object, gone } = record;
  if (!gone && (!isMarked(object) || mayBeUnnoticed(state, record))) return;
  state.gates.pass(object.uid, 'marked');
  if (gone || isCleared(object)) state.gates.pass(object.uid, 'cleared');
  if (gone) state.gates.pass(object.uid, 'gone');
}

/** A controller that has cleared a finalizer has seen the mark. Any other may not have yet. */
function mayBeUnnoticed(state: State, record: Tracked): boolean {
  if (record.markNoticedAt === undefined) {
    const isReplaceable = (uid: string): boolean => liveRecord(state, uid)?.object.generateName !== undefined;
    const needed =
      ownFinalizers(record.member?.object ?? record.object).length === 0 &&
      dependentsOf(state, record.object.uid).some(isReplaceable);
    record.markNoticedAt = state.now + (needed ? MARK_NOTICE_MS : 0);
    if (needed) state.deadlines.add(record.markNoticedAt, record);
  }
  return state.now < record.markNoticedAt;
}

/** Reports the steps that a member has newly taken. Says whether anything about it has moved. */
function reportSteps(state: State, record: Tracked): boolean {
  const { object, gone, reported: last } = record;
  const step = gone ? 'gone' : isCleared(object) ? 'cleared' : isMarked(object) ? 'marked' : undefined;
  if (!step || last?.step === 'gone') return false;
  const finalizers = object.finalizers.join(' ');
  if (last?.step === step && last.finalizers === finalizers) return false;
  record.reported = { step, finalizers };
  if (!gone && !last) emit(state, { type: 'marked', object });
  if (step !== 'marked' && step !== last?.step) emit(state, { type: step, object });
  else if (last) emit(state, { type: 'changed', object });
  return true;
}

/** The writes to an owner may wait for a held workload below it. */
function wakeLateLabelled(state: State, { object, member }: Tracked): void {
  for (const uid of member?.hold ? ancestorsOf(state, [object.uid]) : []) {
    const owner = liveRecord(state, uid);
    if (owner?.member?.labelsAfter) state.dirty.push(owner);
  }
}

function noteMove(state: State, record: Tracked): void {
  const { object, gone } = record;
  const { now, history } = state;
  if (gone || isCleared(object)) {
    // The order gave way to its finalizer. The next plan restores what was shown.
    const hadGivenWay = [history.stalled, history.awaiting].map((uids) => uids.delete(object.uid));
    if (hadGivenWay.includes(true)) blockUntilReplan(state, object);
    history.overdue.delete(object.uid);
    history.aboveOverdue.delete(object.uid);
    if (history.overdue.size === 0) history.aboveOverdue.clear();
  }
  // An owner without a hold may have gone unseen, which would make this mark the collector's and not its finalizer's.
  for (const uid of record.wait ? [] : parentsOf(state, object.uid)) {
    const owner = liveRecord(state, uid)?.object;
    if (owner && !isHeld(owner)) history.awaiting.delete(uid);
  }
  wakeLateLabelled(state, record);
  state.movedAt = now;
  state.stalls.moved.add(object.uid);
  requestReview(state);
  if (record.wait) record.wait.movedAt = now;
  else if (!gone) {
    // A deletion timestamp is rounded down to the second.
    const age = Math.max(now + state.serverOffset - (markedAt(object) ?? Infinity) - 1000, 0) || 0;
    record.wait = { since: now - age, movedAt: now - age };
  }
}
