// Admission may let a user add a finalizer but not remove it. So the run places one hold, and checks with a dry run (a
// probe) that it can be lifted, before it places any other. It does the same for the first hold in each type and
// namespace.
import { append } from '../../model/collections.js';
import { isHeld, isMarked, scopeKey } from '../../model/object.js';
import type { State, Tracked } from './state.js';

/** The key of the run's first probe, whatever its scope. */
const FIRST_PROBE = '';

/** Whether the hold may be placed now. If not, the object is queued again when the probe that it waits for ends. */
export function claimHold(state: State, record: Tracked): boolean {
  const keys = [FIRST_PROBE, scopeKey(record.object)];
  const taken = keys.find((key) => ![undefined, 'passed', record].includes(state.probes.get(key)));
  if (taken !== undefined) append(state.probeWaiters, taken, record);
  else for (const key of keys) if (!state.probes.has(key)) state.probes.set(key, record);
  return taken === undefined;
}

export function isProbing(state: State, record: Tracked): boolean {
  return state.probes.size > 0 && state.probes.get(scopeKey(record.object)) === record;
}

export function passProbe(state: State, record: Tracked): void {
  endProbe(state, record, true);
}

/** If the object that was chosen for a probe will get no hold after all, lets another object be chosen. */
export function dropProbeIfUnheld(state: State, record: Tracked): void {
  const { object, member, gone, writing } = record;
  if (!member?.hold || gone || (isMarked(object) && !isHeld(object)))
    if (!writing && isProbing(state, record)) endProbe(state, record, false);
}

function endProbe(state: State, record: Tracked, passed: boolean): void {
  for (const key of [FIRST_PROBE, scopeKey(record.object)]) {
    if (state.probes.get(key) !== record) continue;
    if (passed) state.probes.set(key, 'passed');
    else state.probes.delete(key);
    for (const waiter of state.probeWaiters.get(key) ?? []) state.dirty.push(waiter);
    state.probeWaiters.delete(key);
  }
}
