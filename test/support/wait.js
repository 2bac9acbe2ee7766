import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until `check` gives something truthy, and returns it. `what` (text, or a function) names it in the error. */
export async function waitFor(check, what = String(check), { timeoutMs = 90_000, everyMs = 50 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) {
      throw new Error(
        `Waited ${timeoutMs / 1000}s in vain for ${typeof what === 'function' ? what() : what}`,
      );
    }
    await sleep(everyMs);
  }
}
