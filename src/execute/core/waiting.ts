// What the reviews ask about the members that wait, and about the rest of the run.
import { ancestorsOf } from './actions.js';
import { isReading } from './reads.js';
import type { State, Tracked } from './state.js';

export const REVIEW_AGAIN_MS = 1000;

/** Whether that time has come. If not, there is another review then. */
export function isDue(state: State, time: number): boolean {
  if (time > state.now) state.stalls.reviewAt = Math.min(state.stalls.reviewAt, time);
  return time <= state.now;
}

export function hasNotMovedFor(state: State, { wait }: Tracked, ms: number): boolean {
  return isDue(state, (wait?.movedAt ?? state.now) + ms);
}

/** The waiting members that have no waiting member below them. */
export function deepestWaiting(state: State): Tracked[] {
  const waiting = [...state.stalls.waiting];
  const above = ancestorsOf(state, uidsOf(waiting));
  return waiting.filter(({ object }) => !above.has(object.uid));
}

export function hasFailed({ failure, gone }: Tracked): boolean {
  return gone || failure?.reported === true;
}

/** Whether this tool has nothing to read, plan or write, apart from writes that have failed. */
export function isIdle(state: State): boolean {
  return (
    [...state.writing, ...state.dirty.slice(state.head), ...state.deadlines.items()].every(hasFailed) &&
    !isReading(state) &&
    !state.blocked.all &&
    state.blocked.below.size === 0
  );
}

export function uidsOf(records: readonly Tracked[]): string[] {
  return records.map(({ object }) => object.uid);
}
