// Checks on every member that waits and every write that fails. It runs after a change or at a time that it has asked
// for, and not at a fixed interval.
import { groupBy } from '../../model/collections.js';
import type { Diagnosis } from '../../model/diagnosis.js';
import { isMarked, objectName } from '../../model/object.js';
import { endRun, hasCome, warn } from './actions.js';
import { COLLECTOR_MS, isLeftToCollector } from './failures.js';
import { canHandOver } from './hand-over.js';
import { askedAbout, queueQuestion, reviewQuestions } from './questions.js';
import { isReading } from './reads.js';
import { reviewStalls } from './stalls.js';
import type { State, Tracked } from './state.js';
import { hasFailed, hasNotMovedFor, isDue, isIdle, REVIEW_AGAIN_MS } from './waiting.js';

/** A review takes time in proportion to what waits, so reviews are further apart when more does. */
const GAP_MS = { least: 50, forEach: 0.2 };

export function reviewWaiting(state: State): void {
  const { stalls } = state;
  const gap = Math.max(GAP_MS.least, GAP_MS.forEach * (stalls.waiting.size + state.failing.size));
  if (!hasCome(state, Math.max(stalls.reviewAt, stalls.reviewedAt + gap))) return;
  stalls.reviewedAt = state.now;
  stalls.reviewAt = Infinity;

  const asked = askedAbout(state);
  reviewStalls(state, (uid) => asked.has(uid));
  reportSlowWrites(state);
  if (state.failing.size > 0) reviewFailures(state, asked);
  else reportNoProgress(state);
  if (!state.stop) reviewQuestions(state);
  hasCome(state, Math.max(stalls.reviewAt, state.now + gap));
}

/** The client retries through an outage for longer than `--stall-after`, so tell the user why nothing moves. */
function reportSlowWrites(state: State): void {
  const { waiters, waitingSince } = state.freshness;
  if (waiters.size > 0 && isDue(state, waitingSince + state.settings.options.stallAfterMs))
    warn(state, 'Nothing is deleted until the cluster can be read again, which is still tried');
  for (const { writing, failure } of state.writing) {
    if (!writing || !isDue(state, (failure ?? writing).since + state.settings.options.stallAfterMs)) continue;
    const cause = writing.cause ?? failure?.message;
    if (cause === undefined || failure?.reported) continue;
    warn(state, `A write to ${objectName(writing.write.object)} keeps failing, and is still tried: ${cause}`);
  }
}

/** After a failed write, ends the run or asks the user, but only once no other member can make progress. */
function reviewFailures(state: State, asked: ReadonlySet<string>): void {
  const { options, canAsk } = state.settings;
  const failing = [...state.failing];
  const awaitsStrip = ({ object }: Tracked): boolean =>
    options.stripFinalizers.some((name) => object.finalizers.includes(name));
  const isStuck = (record: Tracked): boolean =>
    hasFailed(record) ||
    (!canAsk && !awaitsStrip(record) && hasNotMovedFor(state, record, options.stallAfterMs));
  if (!failing.every(hasFailed) || ![...state.stalls.waiting].every(isStuck)) return;
  if (!isIdle(state)) return void isDue(state, state.now + REVIEW_AGAIN_MS);

  const denied = failing.filter(({ failure }) => failure?.type === 'mark');
  const mayBeCollected = denied.some((record) => isLeftToCollector(state, record));
  if (mayBeCollected && !isDue(state, state.movedAt + COLLECTOR_MS)) return;
  if (denied.length === 0 || !canHandOver(state)) return endRun(state, 'failed');
  if (!canAsk) return options.handOverAfterMs === undefined ? endRun(state, 'failed') : undefined;
  const unasked = denied.filter(
    ({ object, nextDiagnosis }) => !asked.has(object.uid) && isDue(state, nextDiagnosis?.at ?? 0),
  );
  for (const [message, records] of groupBy(unasked, ({ failure }) => failure?.message))
    queueQuestion(state, failedDelete(records, message));
}

function failedDelete(records: readonly Tracked[], message = ''): Diagnosis {
  return {
    cause: 'write-failed',
    objects: records.map(({ object }) => object),
    summary: `the delete fails: ${message}`,
    controller: { name: 'unknown', confidence: 'unknown', health: 'unknown', workloads: [] },
    evidence: ['Handing over leaves it to the garbage collector, which a guard may not stop'],
    fixes: [],
    offerStrip: false,
  };
}

/**
 * Warns and scans when nothing is terminating and no write is due. Either the cluster has yet to delete what was left
 * to it, or a watch missed that.
 */
function reportNoProgress(state: State): void {
  const { stalls, movedAt } = state;
  if (stalls.waiting.size > 0 || stalls.quietSince === movedAt) return;
  if (!isDue(state, movedAt + Math.max(state.settings.options.stallAfterMs, REVIEW_AGAIN_MS))) return;
  if (state.writing.size > 0 || state.deadlines.next < Infinity || isReading(state))
    return void isDue(state, state.now + REVIEW_AGAIN_MS);
  stalls.quietSince = movedAt;
  state.planning.readWanted = 'scan';
  const left = [...state.members].find(
    ({ object, member, deleted }) =>
      !isMarked(object) && (deleted === true || member?.deletedBy === 'cluster'),
  );
  if (left) warn(state, `Nothing moves: the cluster has yet to remove ${objectName(left.object)}`);
}
