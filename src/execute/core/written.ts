// What follows from the answer to a write.
import { isHeld, isMarked, objectName, type KubeObject } from '../../model/object.js';
import { adoptedAgainText } from '../kept.js';
import { blockUntilReplan, emit, endRun, requestReview, warn } from './actions.js';
import { checkBody } from './changes.js';
import { isStillNeeded } from './due.js';
import { forgetFailure, forgetWriteFailure, noteFailure, reportFailure, retryLater } from './failures.js';
import type { FailureKind, Write, WriteResult } from './messages.js';
import { passProbe } from './probes.js';
import { noteProgress } from './progress.js';
import type { State, Tracked } from './state.js';

/** An operator that writes the whole list of finalizers takes a hold off each time that it is put on. */
const MOST_HOLDS = 3;
/** After this many conflicts in a row, the write is handled as a failure. */
const MOST_CONFLICTS = 4;
const MOST_ADOPTIONS = 6;
const ADOPTION_PAUSE_MS = 50;
/**
 * A controller may answer a detachment by adopting the object again. If that landed after the collector had orphaned the
 * dependents, only a hold could save the object. So the mark of an owner without one waits this long.
 */
const ADOPTION_LANDS_MS = 1000;
/** How often to see whether a Namespace has become empty enough to strip. */
const STRIP_AGAIN_MS = 1000;

export function onWritten(state: State, record: Tracked, write: Write, result: WriteResult): void {
  const since = record.writing?.since ?? state.now;
  record.writing = undefined;
  state.writing.delete(record);
  if (record.strip && result.copy) record.strip.copy = result.copy;

  if (result.outcome === 'done' || result.outcome === 'unneeded') {
    record.conflicts = 0;
    onWriteSucceeded(state, record, write, result.outcome === 'done');
  } else if (record.gone || state.phase !== 'running') {
    // There is nothing to try again.
  } else if (result.outcome === 'conflict') {
    record.conflicts = (record.conflicts ?? 0) + 1;
    record.rereadFor = state.dispatches;
    if (result.body) checkBody(state, record, result.body);
    // The retry does not wait for other changed bodies to be read. Start that read anyway, so that a series of retries
    // does not rely on ever older bodies.
    if (write.type === 'mark' && state.bodies.stale.size > 0) state.bodies.waiters.add(record);
    const message = 'the server says each time that it has changed (409 Conflict)';
    if (record.conflicts > MOST_CONFLICTS) {
      record.conflicts = 0;
      onWriteFailed(state, record, write, since, 'transient', message);
    } else state.urgent.push(record);
  } else if (isStillNeeded(state, record, write.type)) {
    const { failureKind, message, isCutShort } = result;
    // The server may have recovered during the client's last pause, so only a try that began late counts.
    // One such try may have lost only its answer, so it takes two.
    const { since: first = since, triedAt = first } = record.failure ?? {};
    if (isCutShort && triedAt < first + state.settings.options.stallAfterMs)
      noteFailure(state, record, { type: write.type, since }, failureKind, message);
    else onWriteFailed(state, record, write, since, failureKind, message);
  }

  recordStripIfDone(state, record);
  noteProgress(state, record);
}

function onWriteSucceeded(state: State, record: Tracked, write: Write, changed: boolean): void {
  if (write.type === 'detach') return onDetached(state, record, write, changed);
  forgetWriteFailure(state, record);
  if (changed && write.type !== 'probe') state.movedAt = state.now;
  switch (write.type) {
    case 'prepare':
      record.labelled = JSON.stringify(write.labels);
      if (write.hold) onHoldPlaced(state, record);
      return;
    case 'probe':
      return passProbe(state, record);
    case 'mark':
      record.deleted = true;
      return;
    case 'release':
      record.released = isMarked(write.object);
      return finishCleanup(state, record);
    case 'strip':
      if (changed) recordStrip(state, record);
      record.strip = undefined;
      record.stripAgainAt = state.now + (changed ? 0 : STRIP_AGAIN_MS);
      return requestReview(state);
  }
}

function onHoldPlaced(state: State, record: Tracked): void {
  record.holdsPlaced = (record.holdsPlaced ?? 0) + 1;
  if (record.holdsPlaced === 2)
    warn(state, `Something else took the hold off ${objectName(record.object)}, and it was put back`);
  if (record.holdsPlaced === MOST_HOLDS)
    goWithoutHold(state, record.object, 'something keeps taking the hold off');
}

function goWithoutHold(state: State, object: KubeObject, why: string): void {
  state.history.unholdable.set(object.uid, why);
  warn(state, `${objectName(object)} takes no hold, so its dependents are swept after it: ${why}`);
  blockUntilReplan(state, object);
}

function onDetached(state: State, record: Tracked, write: Write & { type: 'detach' }, found: boolean): void {
  if (write.isFirst) {
    forgetWriteFailure(state, record);
    for (const { object } of write.kept) (record.detachedFirst ??= new Set()).add(object.uid);
    const isUnguarded = record.member?.orphans && !isHeld(record.object) && !isMarked(record.object);
    if (found && isUnguarded) retryLater(state, record, state.now + ADOPTION_LANDS_MS);
    return;
  }
  record.detachments = (record.detachments ?? 0) + Number(found);
  if (!found) {
    forgetWriteFailure(state, record);
    record.detachedFor = state.dispatches;
    state.urgent.push(record);
    finishCleanup(state, record);
  } else if (record.detachments >= MOST_ADOPTIONS) {
    onWriteFailed(state, record, write, state.now, 'refused', adoptedAgainText(write.kept));
  } else if (record.detachments > 1)
    retryLater(state, record, state.now + record.detachments * ADOPTION_PAUSE_MS);
}

function finishCleanup(state: State, record: Tracked): void {
  if (!record.cleanup) return;
  if (record.cleanup === 'release') record.marks = 'removed';
  record.cleanup = record.marks === 'left' ? 'release' : undefined;
  if (!record.cleanup) state.cleanups.delete(record);
}

function onWriteFailed(
  state: State,
  record: Tracked,
  write: Write,
  since: number,
  failureKind: FailureKind,
  cause: string,
): void {
  const { object } = record;
  const name = objectName(object);
  const lifts = isHeld(object) && (write.type === 'probe' || write.type === 'release');
  const message =
    lifts && failureKind === 'refused'
      ? `you may not lift its hold: ${cause}. Someone who may, such as a cluster administrator, has to run: ` +
        `${state.settings.releaseCommand(object)} (--no-hold avoids this)`
      : cause;
  if (!noteFailure(state, record, { type: write.type, since }, failureKind, message)) return;

  // A cluster that admits deletes but no updates can still be torn down.
  if (failureKind !== 'transient' && (write.type === 'prepare' || record.cleanup === 'release')) {
    forgetFailure(state, record);
    if (write.type !== 'prepare') {
      warn(state, `${name} stays, and still has this tool's hold or label: ${message}`);
      finishCleanup(state, record);
    } else if (write.hold) goWithoutHold(state, object, cause);
    else {
      record.labelled = JSON.stringify(write.labels);
      warn(state, `After a stop, only --leftovers may find ${name}, which takes no label: ${cause}`);
    }
    return;
  }
  reportFailure(state, record);
  if (write.type === 'probe') endRun(state, 'failed');
}

/** If the response to a strip was lost, the finalizer's absence is the only sign that it worked. */
export function recordStripIfDone(state: State, record: Tracked): void {
  const { strip, object, gone, writing } = record;
  const copy = strip?.copy;
  if (!copy || writing || !(gone || (!copy.inSpec && !object.finalizers.includes(copy.finalizer)))) return;
  recordStrip(state, record);
  record.strip = undefined;
}

function recordStrip(state: State, { object, strip: pending }: Tracked): void {
  if (!pending?.copy) return;
  const strip = { object, finalizer: pending.copy.finalizer, savedTo: pending.copy.savedTo };
  state.strips.push(strip);
  emit(state, { type: 'stripped', strip });
}
