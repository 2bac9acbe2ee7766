// Writes that do not go through: when each is tried again, and when it is reported.
import { isMarked } from '../../model/object.js';
import { containersOf, emit, hasLostOwners, liveRecord, requestReview } from './actions.js';
import type { FailureKind, Write } from './messages.js';
import type { State, Tracked } from './state.js';

const RETRY_MS = { first: 250, most: 10_000 };
/** Long enough for the server to notice that a dead webhook has been removed. */
const DEAD_WEBHOOK_MS = 5000;
/** How long to wait for the garbage collector or the namespace controller to delete what this user may not. */
export const COLLECTOR_MS = 10_000;

export function isLeftToCollector(state: State, { object }: Tracked): boolean {
  const containers = containersOf(state, object).flatMap((uid) => liveRecord(state, uid)?.object ?? []);
  // A run that does not wait deletes only what the collector would not.
  const isHandedOver = state.history.handedOver && !state.survey.plan.noWait;
  return isHandedOver || hasLostOwners(state, object) || containers.some(isMarked);
}

/** How long a write is retried before it is reported as failed. */
function retryWindowMs(state: State, record: Tracked, type: Write['type'], failureKind: FailureKind): number {
  const { stallAfterMs } = state.settings.options;
  if (type === 'mark' && isLeftToCollector(state, record)) return Math.max(stallAfterMs, COLLECTOR_MS);
  // These two are given up once they have failed, so even a refusal is retried for a moment.
  const isGivenUp = type === 'prepare' || record.cleanup === 'release';
  if (isGivenUp && failureKind === 'refused') return Math.min(stallAfterMs, DEAD_WEBHOOK_MS);
  return { transient: stallAfterMs, serverError: Math.min(stallAfterMs, DEAD_WEBHOOK_MS), refused: 0 }[
    failureKind
  ];
}

/** Schedules the next try. Says whether the write has failed for long enough to count. */
export function noteFailure(
  state: State,
  record: Tracked,
  { type, since }: { readonly type: Write['type']; readonly since: number },
  failureKind: FailureKind,
  message: string,
): boolean {
  const { now } = state;
  const last =
    record.failure?.type === type ? record.failure : { type, since, tries: 0, message, reported: false };
  const refusedSince = failureKind === 'refused' ? (last.refusedSince ?? now) : undefined;
  record.failure = { ...last, refusedSince, tries: last.tries + 1, triedAt: since, message };
  state.failing.add(record);
  const countsAt = (refusedSince ?? last.since) + retryWindowMs(state, record, type, failureKind);
  const retryAt = now + Math.min(RETRY_MS.first * 2 ** last.tries, RETRY_MS.most);
  retryLater(state, record, now < countsAt ? Math.min(retryAt, countsAt) : retryAt);
  requestReview(state);
  return now >= countsAt;
}

export function retryLater(state: State, record: Tracked, time: number): void {
  record.retryAt = time;
  state.deadlines.add(time, record);
}

export function reportFailure(state: State, record: Tracked): void {
  const { failure, object } = record;
  if (!failure || failure.reported) return;
  record.failure = { ...failure, reported: true };
  emit(state, { type: 'failed', object, message: failure.message });
}

/** No further write is sent to this object. */
export function failForGood(state: State, record: Tracked, type: 'mark' | 'poll', message: string): void {
  record.failure = { type, since: state.now, tries: 0, message, reported: false };
  record.retryAt = Infinity;
  state.failing.add(record);
  reportFailure(state, record);
  requestReview(state);
}

export function forgetFailure(state: State, record: Tracked): void {
  if (!state.failing.delete(record)) return;
  record.failure = undefined;
  record.retryAt = undefined;
}

/** A write that succeeds does not mend a denied poll, which the result still has to explain. */
export function forgetWriteFailure(state: State, record: Tracked): void {
  if (record.failure?.type !== 'poll') forgetFailure(state, record);
}
