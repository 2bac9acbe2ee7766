// Sends the writes that are due, once nothing else holds them back.
import { isContainer, isMarked } from '../../model/object.js';
import { liveRecord, parentsOf } from './actions.js';
import { dueWrite } from './due.js';
import { failForGood } from './failures.js';
import { claimFreshness } from './freshness.js';
import type { Write } from './messages.js';
import { claimHold } from './probes.js';
import { isReadEnough } from './reads.js';
import type { State, Tracked } from './state.js';

const ENDLESS = 'it comes back each time that it is deleted: find what creates it, and stop that first';

export function dispatch(state: State): void {
  // Objects that were just read again go first, before they can change once more.
  for (const record of state.urgent.splice(0)) sendIfReady(state, record);
  while (state.head < state.dirty.length && state.writing.size < state.settings.concurrency)
    sendIfReady(state, state.dirty[state.head++]!);
  if (state.head === state.dirty.length) [state.dirty, state.head] = [[], 0];
  state.dispatches++;
}

export function sendWrite(state: State, record: Tracked, write: Write): void {
  record.writing = { write, since: state.now, plan: state.plans };
  state.writing.add(record);
  state.effects.push({ type: 'write', write });
}

function sendIfReady(state: State, record: Tracked): void {
  if (record.gone || record.writing || state.phase !== 'running') return;
  const write = dueWrite(state, record);
  const isPaused = state.now < Math.max(record.retryAt ?? 0, (write?.type === 'mark' && record.markAt) || 0);
  if (!write || isPaused) {
    forgetReads(record);
    if (write?.type === 'mark' && state.now < (record.markAt ?? 0))
      state.deadlines.add(record.markAt ?? 0, record);
    return;
  }
  if (write.type === 'mark' && state.recreations.isEndless(record.object))
    return failForGood(state, record, 'mark', ENDLESS);
  if (write.type === 'prepare' && write.hold && !claimHold(state, record)) return;
  if (!isReadEnough(state, record, write)) return;
  if (needsFreshness(state, record, write) && !claimFreshness(state, record)) return;

  if (write.type === 'mark') state.recreations.deleting(record.object, areOwnersMarked(state, record));
  sendWrite(state, record, write);
}

/**
 * A release that follows a detach has to go out straight after that read, so it is the detach that waits. On a distant
 * server the two waits would otherwise outdate each other for ever.
 */
function needsFreshness(state: State, record: Tracked, { type, object }: Write): boolean {
  if (type === 'release') return isMarked(object) && record.detachedFor !== state.dispatches;
  if (type === 'detach') return record.member !== undefined && state.gates.isOpen(object.uid, 'gone');
  return type === 'mark' || type === 'strip';
}

/** A write that is held back again needs a new read: anything may happen while it waits. */
export function forgetReads(record: Tracked): void {
  if (record.bodiesAfter !== undefined) record.bodiesAfter = undefined;
  if (record.scanAfter !== undefined && !isMarked(record.object)) record.scanAfter = undefined;
}

function areOwnersMarked(state: State, { object }: Tracked): boolean {
  return parentsOf(state, object.uid).every((uid) => {
    const parent = liveRecord(state, uid)?.object;
    return !parent || isMarked(parent) || isContainer(parent);
  });
}
