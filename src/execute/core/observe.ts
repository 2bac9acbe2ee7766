// Sorts what happens in the cluster into steps that were expected, and surprises that need a new plan.
import { isHeld, isMarked, objectName, type KubeObject } from '../../model/object.js';
import { isLiftingAnnounced } from '../patches.js';
import {
  blockAllUntilReplan,
  blockUntilReplan,
  containersOf,
  emit,
  endRun,
  isHoldNeeded,
  liveRecord,
  requestPlan,
  track,
  warn,
} from './actions.js';
import { checkMetadata } from './changes.js';
import { failForGood } from './failures.js';
import { checkMarkOrder } from './overtaken.js';
import { noteProgress } from './progress.js';
import type { State, Tracked } from './state.js';
import { recordStripIfDone } from './written.js';

const MOST_TIMES_FOUND_AGAIN = 2;

export function onObserved(state: State, object: KubeObject): void {
  const record = state.tracked.get(object.uid);
  if (!record) {
    if (mayBelong(state, object)) onArrival(state, track(state, object));
    return;
  }
  const before = record.object;
  record.object = object;
  if (record.gone) onFoundAgain(state, record);

  if (isLiftingAnnounced(object, before) && state.phase === 'running') {
    warn(state, `Stopped, since another command is running --release on ${objectName(object)}`);
    endRun(state, 'stopped');
  }
  if (!isMarked(object)) checkMetadata(state, record, before);
  if (record.member) {
    if (isMarked(object) && !isMarked(before)) checkMarkOrder(state, record);
    checkHold(state, record, before);
  } else if (isHeld(object) && isMarked(object) && !isMarked(before)) {
    // A kept object was deleted while it still had a hold. The next plan makes it a member again.
    blockUntilReplan(state, object);
  }
  recordStripIfDone(state, record);
  noteProgress(state, record);
}

export function onRemoved(state: State, { uid }: KubeObject): void {
  const record = liveRecord(state, uid);
  if (!record) return;
  record.gone = true;
  if (record.member) {
    if (!isMarked(record.object)) checkMarkOrder(state, record);
    checkHold(state, record, record.object);
  } else if (!record.kept) noteShortLivedDependent(state, record.object);
  recordStripIfDone(state, record);
  noteProgress(state, record);
}

/** A member's dependent that came and went between two plans may have left dependents of its own. */
function noteShortLivedDependent(state: State, object: KubeObject): void {
  const goesWith = object.owners.map(({ uid }) => uid).filter((uid) => state.history.planned.has(uid));
  if (goesWith.length === 0) return;
  const unordered = { root: false, reasons: [], wave: 0, hold: false, exceptions: [], labels: {} };
  state.history.planned.set(object.uid, { ...unordered, object, goesWith, deletedBy: 'cluster' });
  requestPlan(state);
}

/** Whether an object that is not in the plan may belong there. */
function mayBelong(state: State, object: KubeObject): boolean {
  return (
    object.owners.some(({ uid }) => state.history.planned.has(uid) || state.dependents.has(uid)) ||
    state.history.memberNamed(object) !== undefined ||
    containersOf(state, object).length > 0
  );
}

function onArrival(state: State, record: Tracked): void {
  const { object } = record;
  const until = state.recreations.arrived(object);
  if (until) state.history.recreatedUntil.set(object.uid, until);
  record.markAt = state.now + state.recreations.pauseMs(object);
  blockUntilReplan(state, object);
  for (const uid of containersOf(state, object)) state.blocked.above.add(uid);
}

/** A read has found what an earlier answer said had gone. */
function onFoundAgain(state: State, record: Tracked): void {
  Object.assign(record, { gone: false, deleted: false, released: false });
  if (!record.member) return;
  state.members.add(record);
  record.timesFoundAgain = (record.timesFoundAgain ?? 0) + 1;
  warn(state, `${objectName(record.object)} was reported gone, but a later read found it`);
  if (record.timesFoundAgain >= MOST_TIMES_FOUND_AGAIN)
    failForGood(state, record, 'mark', 'it is still there after each delete');
  blockAllUntilReplan(state);
}

function checkHold(state: State, record: Tracked, before: KubeObject): void {
  const { object, member, writing, gone } = record;
  const held = !gone && isHeld(object);
  if (held && !isHeld(before) && writing?.write.type === 'prepare') emit(state, { type: 'held', object });
  if (held) return;
  // The watch event for a release can arrive before or after the response to it.
  if (record.released === true || writing?.write.type === 'release') {
    if (isHeld(before)) emit(state, { type: 'released', object });
    return;
  }
  // Someone marked it before its hold went on, or an operator emptied its list of finalizers.
  if (!member?.hold || !(gone || isMarked(object))) return;
  const needed = isHoldNeeded(state, object.uid);
  if (needed && isHeld(before))
    warn(state, `Something else took the hold off ${objectName(object)}, so it goes before its turn`);
  if (needed || !gone) blockUntilReplan(state, object);
}
