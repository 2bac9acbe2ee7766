// The executor: a state machine with no I/O, clock or randomness. The same inputs always give the same effects.
import { timeoutAt, timeoutWarning } from '../../model/timeout.js';
import { endRun, hasCome, requestReview, warn } from './actions.js';
import { onPlanned, onPlanFailed, watchPlan } from './adopt.js';
import { dispatch } from './dispatch.js';
import { beginFreshness, onCaughtUp, onUnwatched, renewFreshness } from './freshness.js';
import { endIfAccepted, handOverIfStill } from './hand-over.js';
import type { Effect, Input } from './messages.js';
import { noteIfNew, onNewcomersChecked } from './newcomers.js';
import { onObserved, onRemoved } from './observe.js';
import { noteProgress } from './progress.js';
import { onAnswer, queueQuestion } from './questions.js';
import { onBodiesRead, onPolled, startReads } from './reads.js';
import { reviewWaiting } from './review.js';
import { onDiagnosed } from './stalls.js';
import type { State } from './state.js';
import { advanceStop, writtenWhileStopping } from './stop.js';
import { onWritten } from './written.js';

/**
 * Every input but `timer` only updates the state, and asks for an immediate timer. Decisions are made on `timer`, once
 * all pending events have been handled: a later event may make a write unnecessary, and writes that go out together
 * cost less.
 */
export function step(state: State, input: Input, now: number): Effect[] {
  if (state.phase === 'done') return [];
  state.now = now;
  if (input.type === 'timer') state.wakeAt = Infinity;
  const wakeAt = state.wakeAt;
  handleInput(state, input);
  if (input.type !== 'timer' && state.phase !== 'ready') state.wakeAt = Math.min(state.wakeAt, now);
  if (state.wakeAt < wakeAt) state.effects.push({ type: 'wakeAt', time: state.wakeAt });
  return state.effects.splice(0);
}

function handleInput(state: State, input: Input): void {
  const { stop } = state;
  switch (input.type) {
    case 'start':
      state.startedAt = state.movedAt = state.progressAt = state.now;
      state.scans.made = input.scans;
      beginFreshness(state, input.scannedAt);
      if (stop) return;
      state.phase = 'running';
      return watchPlan(state);
    case 'timer':
      return advance(state);
    case 'stop':
      return endRun(state, input.ending, input.leavesHolds);
    case 'observed':
      noteIfNew(state, input.object, input.before);
      return onObserved(state, input.object);
    case 'checked':
      return stop ? undefined : onNewcomersChecked(state, input.newcomers, input.found);
    case 'removed':
      return onRemoved(state, input.object);
    case 'watch':
      if (input.blind) state.polls.scopes.add(input.scope);
      else state.polls.scopes.delete(input.scope);
      return;
    case 'caughtUp':
      if (stop?.stage === 'catching-up') stop.reading = false;
      return onCaughtUp(state, input.result);
    case 'unwatched':
      return onUnwatched(state);
    case 'retrying': {
      const writing = state.tracked.get(input.uid)?.writing;
      if (writing) writing.cause = input.cause;
      return requestReview(state);
    }
    case 'written': {
      const record = state.tracked.get(input.write.object.uid);
      if (!record) return;
      if (input.result.outcome !== 'done') state.lone = undefined;
      if (stop) writtenWhileStopping(state, stop, record, input.write, input.result);
      return onWritten(state, record, input.write, input.result);
    }
    case 'planned':
      state.serverOffset = input.serverTime - state.now;
      return onPlanned(state, input.survey);
    case 'unplanned':
      return onPlanFailed(state, input.message);
    case 'bodies':
      return onBodiesRead(state, input.bodies, input.failure);
    case 'polled':
      return stop ? undefined : onPolled(state, input.failures);
    case 'reread':
      if (stop) stop.reading = false;
      return;
    case 'diagnosed':
      if (!stop) for (const diagnosis of onDiagnosed(state, input.diagnoses)) queueQuestion(state, diagnosis);
      else if (stop.stage === 'diagnosing')
        Object.assign(stop, { diagnoses: input.diagnoses, reading: false });
      return;
    case 'answered':
      return onAnswer(state, input.answer);
  }
}

function endIfTimedOut(state: State): void {
  const { options } = state.settings;
  if (!hasCome(state, timeoutAt(options, state.startedAt, state.progressAt))) return;
  const warning = timeoutWarning(options);
  if (warning) warn(state, warning);
  endRun(state, 'timeout');
}

function advance(state: State): void {
  if (!state.stop) endIfTimedOut(state);
  if (!state.stop) {
    for (const record of state.deadlines.takeDue(state.now)) noteProgress(state, record);
    if (state.settings.options.handOverAfterMs === 0) handOverIfStill(state);
    dispatch(state);
    endIfAccepted(state);
  }
  if (!state.stop) {
    reviewWaiting(state);
    handOverIfStill(state);
  }
  if (!state.stop) {
    // A review may have made a strip due.
    if (state.head < state.dirty.length) dispatch(state);
    startReads(state);
    renewFreshness(state);
    hasCome(state, state.deadlines.next);
  }
  if (state.stop) advanceStop(state, state.stop);
}
