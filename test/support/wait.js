import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until `check` gives something truthy, and returns it. `what` (text, or a function) names it in the error. */
export async function waitFor(check, what = String(check), { timeoutMs = 90_000, everyMs = 50 } = {}) {
  const began = Date.now();
  for (;;) {
    const value = await check();
    if (value) return value;
    const waited = Date.now() - began;
    if (waited > timeoutMs) {
      throw new Error(
        `Waited ${timeoutMs / 1000}s in vain for ${typeof what === 'function' ? what() : what}`,
      );
    }
    // Most checks are requests, which cost both ends CPU time, so a long wait asks less often.
    await sleep(Math.max(everyMs, Math.min(waited / 10, 250)));
  }
}
