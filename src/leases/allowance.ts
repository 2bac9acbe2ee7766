import type { Connection } from '../cluster/cluster.js';
import { pause } from '../model/clock.js';

/** For work that a run can end without. Gives nothing if it fails, is not done in time, or the signal aborts. */
export async function allowingFor<T>(
  { clock }: Connection,
  ms: number,
  work: Promise<T>,
  stop?: AbortSignal,
): Promise<T | undefined> {
  const done = new AbortController();
  const waiting = pause(clock, ms, AbortSignal.any([done.signal, ...(stop ? [stop] : [])]));
  const result = await Promise.race([work.catch(() => undefined), waiting.then(() => undefined)]);
  done.abort();
  return result;
}
