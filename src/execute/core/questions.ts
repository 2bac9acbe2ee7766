// Asks the user about stalls, one at a time, while the run goes on.
import type { Diagnosis } from '../../model/diagnosis.js';
import type { StallAnswer } from '../../model/event.js';
import { isCleared, isHeld } from '../../model/object.js';
import { endRun, liveRecord, requestReview } from './actions.js';
import { canHandOver, handOver } from './hand-over.js';
import { liftHold, scheduleDiagnosis, stillTrue, waitedMs } from './stalls.js';
import type { State } from './state.js';

export function queueQuestion({ questions, settings }: State, diagnosis: Diagnosis): void {
  if (!settings.canAsk) return;
  const key = `${diagnosis.cause} ${diagnosis.finalizer} ${diagnosis.summary}`;
  const objects = [...(questions.pending.get(key)?.objects ?? []), ...diagnosis.objects];
  questions.pending.set(key, { ...diagnosis, objects });
}

/** The UIDs in the open question and the pending ones. */
export function askedAbout({ questions: { open, pending } }: State): Set<string> {
  const all = [...pending.values(), ...(open ? [open] : [])];
  return new Set(all.flatMap(({ objects }) => objects.map(({ uid }) => uid)));
}

/** Withdraws the open question if its objects are no longer stuck. With none open, asks the next. */
export function reviewQuestions(state: State): void {
  const { questions } = state;
  if (questions.open) {
    if (stillTrue(state, questions.open).objects.length === 0) state.effects.push({ type: 'withdraw' });
    return;
  }
  for (const [key, waiting] of questions.pending) {
    questions.pending.delete(key);
    const diagnosis = stillTrue(state, waiting);
    const { objects, finalizer, offerStrip } = diagnosis;
    if (objects.length === 0) continue;
    const choices: StallAnswer[] = ['wait'];
    if (finalizer && offerStrip) choices.push('strip');
    if (finalizer && objects.some((object) => isHeld(object) && !isCleared(object))) choices.push('lift');
    if (canHandOver(state)) choices.push('hand-over');
    choices.push('stop');
    questions.open = diagnosis;
    state.effects.push({ type: 'ask', question: { diagnosis, waitedMs: waitedMs(state, objects), choices } });
    return;
  }
}

export function onAnswer(state: State, answer: StallAnswer | 'withdrawn' | 'interrupted'): void {
  const { open } = state.questions;
  state.questions.open = undefined;
  requestReview(state);
  if (!open || state.stop || answer === 'withdrawn') return;
  if (answer === 'stop' || answer === 'interrupted')
    return endRun(state, answer === 'stop' ? 'stopped' : 'SIGINT');
  if (answer === 'hand-over') handOver(state);
  for (const record of stillTrue(state, open).objects.flatMap(({ uid }) => liveRecord(state, uid) ?? [])) {
    scheduleDiagnosis(state, record, 1);
    if (answer === 'strip' && open.finalizer) record.strip ??= { finalizers: [open.finalizer] };
    if (answer === 'lift') liftHold(state, record.object);
  }
}
