// A run does not race another that is alive.
import { runText, type Lease } from '../leases/lease.js';
import { SafeDeleteError } from '../model/error.js';
import type { Plan, Refusal } from '../model/plan.js';

export interface Rival {
  readonly lease: Lease;
  /** The UIDs of what both runs would delete. */
  readonly shared: readonly string[];
}

const ADVICE = 'Wait for it to end, or have it stopped. The same command then carries on.';

function runningText(lease: Lease, now: number): string {
  return `This is being deleted already, by ${runText(lease, now)}`;
}

/** A rival that shares only roots which `--skip-refused` has left out is none. */
export function rivalRefusals(
  rivals: readonly Rival[],
  { members }: Plan,
  hasAllRoots: boolean,
  now: number,
): Refusal[] {
  const going = new Set(members.map(({ object }) => object.uid));
  return rivals.flatMap(({ lease, shared }): Refusal[] => {
    const uids = shared.filter((uid) => going.has(uid));
    if (uids.length === 0 && !hasAllRoots) return [];
    return [{ code: 'running', message: runningText(lease, now), fix: ADVICE, uids }];
  });
}

/** For one that has begun since the plan was shown. */
export function stillRunning(lease: Lease, now: number): SafeDeleteError {
  return new SafeDeleteError(`${runningText(lease, now)}. Nothing was changed.`, [ADVICE], 'refused');
}

/** The run would delete each object again as it came back. */
export function notRestoredWhileRunning(lease: Lease, now: number): SafeDeleteError {
  const message = `Not restored: ${runText(lease, now)} is still going. Nothing was changed.`;
  return new SafeDeleteError(message, ['Wait for it to end, or have it stopped.'], 'refused');
}
