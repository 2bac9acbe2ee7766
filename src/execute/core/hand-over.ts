// Some finalizers wait for an object that the plan deletes after them. From outside, that deadlock looks like a slow
// clean-up. Handing over ends it: the next plan does what `kubectl delete` would have done.
import { isHeld, isMarked } from '../../model/object.js';
import { blockAllUntilReplan, emit, endRun, hasCome } from './actions.js';
import { needsDelete } from './due.js';
import { forgetFailure } from './failures.js';
import { isReading } from './reads.js';
import type { State } from './state.js';

/** Whether this tool still holds anything back. */
export function canHandOver({ history, members }: State): boolean {
  if (history.handedOver) return false;
  for (const { object } of members) if (isHeld(object) || !isMarked(object)) return true;
  return false;
}

export function handOver(state: State): void {
  if (state.history.handedOver) return;
  state.history.handedOver = true;
  state.movedAt = state.progressAt = state.now;
  state.questions.pending.clear();
  for (const record of state.failing) forgetFailure(state, record);
  emit(state, { type: 'handed-over' });
  blockAllUntilReplan(state);
}

/** `--wait=false`: the run ends once this tool has nothing more to write. */
export function endIfAccepted(state: State): void {
  const { survey, writing, cleanups, planning, blocked } = state;
  if (!survey.plan.noWait || planning.running || blocked.all) return;
  if (writing.size + cleanups.size + blocked.below.size > 0) return;
  for (const record of state.members) {
    const { object, member, released } = record;
    if (member && (needsDelete(state, record, member) || ((member.hold || isHeld(object)) && !released)))
      return;
  }
  endRun(state, 'accepted');
}

/** `--hand-over-after`. Time that the tool's own requests take is no sign that anything is stuck. */
export function handOverIfStill(state: State): void {
  const { handOverAfterMs } = state.settings.options;
  if (handOverAfterMs === undefined || state.history.handedOver) return;
  if (!hasCome(state, state.movedAt + handOverAfterMs)) return;
  const isBusy = isReading(state) || [...state.writing].some(({ failure }) => !failure);
  if ((handOverAfterMs === 0 || !isBusy) && canHandOver(state)) handOver(state);
}
