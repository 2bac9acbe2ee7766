// When a finalizer that the user has agreed to strip comes off.
import { HOLD, isHeld, isKind, NAMESPACE, ownFinalizers } from '../../model/object.js';
import { ancestorsOf, descendantsOf, liveRecord } from './actions.js';
import type { State, Tracked } from './state.js';
import { deepestWaiting, hasNotMovedFor, isDue, isIdle, REVIEW_AGAIN_MS, uidsOf } from './waiting.js';

/** Those of a member's finalizers that `--strip-finalizer` names. A Namespace's metadata does not show all of its own. */
export function namedFinalizers({ settings }: State, { object }: Tracked): string[] {
  return settings.options.stripFinalizers.filter(
    (name) => name !== HOLD && (object.finalizers.includes(name) || isKind(object, NAMESPACE)),
  );
}

/**
 * Lets the strips that have consent go out. An owner without a hold disappears once it is stripped, so it waits for as
 * long as its dependents can get further without that.
 */
export function reviewStrips(state: State): void {
  const waiting = [...state.stalls.waiting];
  const pending = waiting.filter(({ strip }) => strip && strip.plan !== state.plans);
  if (pending.length === 0) return;
  const aboveWork = ancestorsOf(state, uidsOf(waiting.filter((record) => isAtWork(state, record))));
  // A dependent's delete may wait for a read, for a write, or for a finalizer elsewhere in the plan.
  const isMoving =
    !isIdle(state) || deepestWaiting(state).some((record) => !record.strip && isAtWork(state, record));

  for (const record of pending) {
    const { object, strip } = record;
    const isNeeded = aboveWork.has(object.uid) || (isMoving && hasDependents(state, object.uid));
    if (isNeeded && !isHeld(object)) isDue(state, state.now + REVIEW_AGAIN_MS);
    else if (strip) {
      strip.plan = state.plans;
      state.dirty.push(record);
    }
  }
}

function isAtWork(state: State, record: Tracked): boolean {
  const { stripFinalizers, stallAfterMs } = state.settings.options;
  const finalizers = ownFinalizers(record.object);
  const isGivenUp = finalizers.length > 0 && finalizers.every((name) => stripFinalizers.includes(name));
  return !isGivenUp && !hasNotMovedFor(state, record, stallAfterMs);
}

function hasDependents(state: State, uid: string): boolean {
  return state.keptUnder.has(uid) || descendantsOf(state, uid).some((one) => liveRecord(state, one));
}
