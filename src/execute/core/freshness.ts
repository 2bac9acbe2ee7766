// Any object may have become an owner, or come into use, since it was last read. So nothing is deleted or let go
// unless every type has just been listed, or is being watched.
import { isHeld, isMarked } from '../../model/object.js';
import { isSettling, loneDelete } from '../../plan/lone-delete.js';
import { blockAllUntilReplan, hasCome, requestReview } from './actions.js';
import type { CaughtUp, Write } from './messages.js';
import { finishRead, FRESH_MS } from './reads.js';
import type { State, Tracked } from './state.js';

/** The next one begins at this age, so that no write has to wait for it. */
const RENEW_MS = 500;

export function isFresh({ freshness, now }: State): boolean {
  return freshness.isWatched || now < freshness.readAt + FRESH_MS;
}

/** `scannedAt` is when the scan behind the plan began. */
export function beginFreshness(state: State, scannedAt: number): void {
  const { settings, survey, history, now, serverOffset } = state;
  state.freshness.readAt = scannedAt;
  const object = history.planned.size === 1 && !settings.shown.plan.helm && loneDelete(survey.plan);
  if (object && !isSettling(settings.rules, object, now + serverOffset))
    state.lone = { object, until: scannedAt + FRESH_MS };
}

/** Whether a write that deletes the object, or lets it go, may go out. If not, the object is queued again when it may. */
export function claimFreshness(state: State, record: Tracked): boolean {
  const { freshness } = state;
  if (freshness.isBlind) {
    // A full read tries that type again, and ends the run if it keeps failing.
    state.scans.waiters.add(record);
    return false;
  }
  if (!freshness.isWatched && !state.lone && state.now >= freshness.readAt + RENEW_MS)
    freshness.wanted = true;
  if (isFresh(state)) return true;
  if (freshness.waiters.size === 0) freshness.waitingSince = state.now;
  freshness.waiters.add(record);
  requestReview(state);
  return false;
}

/** Whether a write that was sent a while ago, and has not landed, would still be sent now. */
export function isStillSafe(state: State, { type, object }: Write): boolean {
  const { blocked, bodies, freshness, phase } = state;
  if (phase !== 'running' || !(type === 'mark' || (type === 'release' && isMarked(object)))) return true;
  const isBlocked = blocked.all || blocked.above.has(object.uid) || blocked.below.has(object.uid);
  // A plan that was made since may have given the object a dependent, and so a hold.
  const isReplanned = state.tracked.get(object.uid)?.writing?.plan !== state.plans;
  return isFresh(state) && !freshness.isBlind && !isBlocked && !isReplanned && bodies.newcomers.size === 0;
}

/** Watches are opened ahead of need. What cannot be watched is listed only for a write, since a wait may last hours. */
export function renewFreshness(state: State): void {
  const { freshness } = state;
  if (freshness.running || freshness.isWatched) return;
  if (freshness.wanted || freshness.waiters.size > 0) {
    if (hasCome(state, freshness.failing?.retryAt ?? 0)) startCatchUp(state, true);
  } else if (
    !freshness.hasTriedWatches &&
    hasCome(state, freshness.readAt + RENEW_MS) &&
    hasWritesLeft(state)
  )
    startCatchUp(state, false);
}

export function startCatchUp(state: State, lists: boolean): void {
  Object.assign(state.freshness, { running: true, hasTriedWatches: true });
  state.effects.push({ type: 'catchUp', lists });
}

function hasWritesLeft({ members }: State): boolean {
  for (const { object, deleted, writing } of members)
    if (isHeld(object) || !(isMarked(object) || deleted === true || writing?.write.type === 'mark'))
      return true;
  return false;
}

export function onCaughtUp(state: State, result: CaughtUp): void {
  const { freshness } = state;
  freshness.running = false;
  if (result.outcome === 'partly-watched') return;
  freshness.wanted = false;
  if (result.outcome === 'failed') {
    if (freshness.waiters.size > 0 && !state.stop) finishRead(state, freshness, result.message);
    return;
  }
  // Only a plan can tell whether the user has accepted that blind spot.
  if (result.outcome === 'blind') blockAllUntilReplan(state);
  freshness.isWatched = result.outcome === 'watched';
  freshness.readAt = state.now;
  finishRead(state, freshness, undefined);
}

export function onUnwatched({ freshness, now }: State): void {
  if (freshness.isWatched)
    Object.assign(freshness, { isWatched: false, readAt: now, hasTriedWatches: false });
}
