// Ends a run: lets the writes in flight finish, lifts the holds that are not needed, and builds the result.
import { reachable } from '../../model/collections.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { isFinish, type Ending } from '../../model/event.js';
import { isHeld, isMarked, objectName } from '../../model/object.js';
import type { Kept, Member, ReviewedPlan } from '../../model/plan.js';
import { hasHoldOrNote, isLabelled } from '../patches.js';
import { dependentsOf, hasCome, isHoldNeeded, liveRecord, STOP_GRACE_MS, warn } from './actions.js';
import { sendWrite } from './dispatch.js';
import { noteFailure } from './failures.js';
import { isFresh, startCatchUp } from './freshness.js';
import type { RunSummary, Write, WriteResult } from './messages.js';
import { knownDiagnoses } from './stalls.js';
import type { State, Stop, Tracked } from './state.js';
import { deepestWaiting } from './waiting.js';
import { recordStripIfDone } from './written.js';

const MOST_RELEASE_ROUNDS = 10;
const ABORT_AGAIN_MS = 100;

export function advanceStop(state: State, stop: Stop): void {
  while (state.phase === 'stopping') {
    if (state.writing.size > 0 || stop.reading) {
      if (!hasCome(state, stop.abortAt)) return;
      state.effects.push({ type: 'abort' });
      stop.abortAt = state.now + ABORT_AGAIN_MS;
      return void hasCome(state, stop.abortAt);
    }
    stop.abortAt = state.now + STOP_GRACE_MS;
    nextStage(state, stop);
  }
}

function nextStage(state: State, stop: Stop): void {
  if (isFinish(stop.ending) || stop.leavesHolds || stop.stage === 'diagnosing') return finish(state, stop);
  if (stop.stage === 'draining') {
    stop.stage = 'rereading';
    const objects = [...stop.uncertain].filter(({ gone }) => !gone).map(({ object }) => object);
    stop.reading = objects.length > 0;
    if (stop.reading) state.effects.push({ type: 'reread', objects });
    return;
  }
  if (stop.stage === 'rereading') {
    stop.stage = 'catching-up';
    stop.reading =
      !isFresh(state) && unneededHolds(state, stop).records.some(({ object }) => isMarked(object));
    if (stop.reading && !state.freshness.running) startCatchUp(state, true);
    return;
  }
  stop.stage = 'lifting';
  if (liftUnneeded(state, stop)) return;
  stop.stage = 'diagnosing';
  const objects = stop.ending === 'timeout' ? deepestWaiting(state).map(({ object }) => object) : [];
  stop.reading = objects.length > 0;
  if (stop.reading) state.effects.push({ type: 'diagnose', objects, survey: state.survey });
}

/** Sends one round of releases. Says whether there were any. */
function liftUnneeded(state: State, stop: Stop): boolean {
  const { records: unneeded, unlabel } = unneededHolds(state, stop);
  // Lifting the hold of a marked object lets it go, and it may have become an owner unseen.
  const records = isFresh(state)
    ? unneeded
    : unneeded.filter(({ object }) => !(isMarked(object) && isHeld(object)));
  if (++stop.rounds > MOST_RELEASE_ROUNDS) {
    for (const record of records)
      couldNotLift(state, record, 'it kept changing, or the server did not answer');
    return false;
  }
  // A cancelled delete may still reach the server, so release those objects first. If the delete wins, the release
  // fails its test. If the release wins, it changes the version and the delete fails. Only then is it known whether the
  // holds below the object are needed.
  const racing = records.filter((record) => stop.uncertain.has(record));
  for (const record of racing.length > 0 ? racing : records)
    sendWrite(state, record, { type: 'release', object: record.object, unlabel: unlabel || !record.member });
  return records.length > 0;
}

/**
 * Holds stay on and below every marked owner that still has dependents: lifting one cannot be undone, and would let
 * a controller or the collector strand the rest. The others come off.
 */
function unneededHolds(state: State, stop: Stop): { records: Tracked[]; unlabel: boolean } {
  const hasBegun = (uid: string): boolean => {
    const record = liveRecord(state, uid);
    return !record || isMarked(record.object) || record.deleted === true;
  };
  const begun = [...new Set([...state.history.planned.keys(), ...state.dependents.keys()])].filter(hasBegun);
  // An owner whose finalizer has run may have dependents that no scan has found yet.
  const awaitsScan = ({ object, scanAfter = Infinity }: Tracked): boolean =>
    state.history.finalizers.has(object.uid) && state.scans.completed <= scanAfter;
  // No plan is made during a stop, so what has arrived since the last one may be a dependent that is to stay.
  const { all, above } = state.blocked;
  const awaitsPlan = (uid: string): boolean => all || above.has(uid) || state.freshness.isBlind;
  const needed = reachable(
    begun.filter((uid) => {
      const record = liveRecord(state, uid);
      return !record || isHoldNeeded(state, uid) || awaitsScan(record) || awaitsPlan(uid);
    }),
    (uid) => dependentsOf(state, uid),
  );
  // The labels let the same command carry on, so they stay once this run or an earlier one has deleted anything.
  const carriesOn = state.settings.shown.plan.members.some(({ object }) => isLabelled(object));
  const unlabel = !carriesOn && begun.length === 0 && stop.uncertain.size === 0;
  const records = [...state.members, ...state.cleanups].filter((record) => {
    const { object, member, released } = record;
    if (needed.has(object.uid) || stop.settled.has(record) || released) return false;
    return hasHoldOrNote(object) || ((unlabel || !member) && isLabelled(object));
  });
  return { records, unlabel };
}

export function writtenWhileStopping(
  state: State,
  stop: Stop,
  record: Tracked,
  write: Write,
  result: WriteResult,
): void {
  const failure = result.outcome === 'failed' ? result : undefined;
  if (stop.stage === 'draining') {
    if (failure?.failureKind !== 'transient') return;
    stop.uncertain.add(record);
    // The client was still trying when time ran out, and the result has to say why.
    const { cause, since = state.now } = record.writing ?? {};
    if (cause && stop.ending === 'timeout')
      noteFailure(state, record, { type: write.type, since }, 'transient', cause);
    // A delete that is pinned to no version can still arrive, whatever is written meanwhile.
    if (write.type === 'mark' && write.version === undefined) record.deleted = true;
    return;
  }
  if (result.outcome !== 'conflict') stop.settled.add(record);
  if (failure) couldNotLift(state, record, failure.message);
  else stop.abortAt = state.now + STOP_GRACE_MS;
}

function couldNotLift(state: State, { object, gone }: Tracked, why: string): void {
  if (!gone) warn(state, `The hold on ${objectName(object)} could not be taken off: ${why}`);
}

function finish(state: State, { ending, diagnoses = [] }: Stop): void {
  state.phase = 'done';
  const summary = summaryOf(state, ending, diagnoses);
  state.effects.push({ type: 'finish', summary });
}

export function summaryOf(state: State, ending: Ending, diagnoses: readonly Diagnosis[] = []): RunSummary {
  for (const record of state.tracked.values()) if (record.strip) recordStripIfDone(state, record);
  const failures = new Map<string, string>();
  for (const { object, failure } of state.failing) if (failure) failures.set(object.uid, failure.message);
  return {
    plan: finalPlan(state),
    ending,
    failures,
    diagnoses: diagnoses.length > 0 ? diagnoses : knownDiagnoses(state),
    strips: state.strips,
    handedOver: state.history.handedOver,
    elapsedMs: state.now - state.startedAt,
  };
}

/** The plan as it was shown, with all that has changed since. */
function finalPlan({ tracked, settings, warnings }: State): ReviewedPlan {
  const members: Member[] = [];
  const kept: Kept[] = [];
  for (const { shown, member, object, gone } of tracked.values()) {
    if (!shown) continue;
    const parent = shown.parent !== undefined && tracked.get(shown.parent)?.shown ? shown.parent : undefined;
    const latest = { ...shown, object: gone ? shown.object : object, parent };
    if ('wave' in latest)
      members.push({
        ...latest,
        deletedBy: settings.shown.plan.noWait && member ? member.deletedBy : latest.deletedBy,
      });
    else kept.push(latest);
  }
  return { ...settings.shown.plan, members, kept, warnings: [...warnings] };
}
