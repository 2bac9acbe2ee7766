// The two waits of an uninstall: for a hook to end, and for a hook's object or a record to go.
import type { KubeClient, WholeObject } from '../kube/client.js';
import type { Caller } from '../model/caller.js';
import { pause, type Clock } from '../model/clock.js';
import { SafeDeleteError } from '../model/error.js';
import { isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Timeout } from '../model/timeout.js';
import { outcomeOf } from './hook-status.js';

const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 2000;

export interface Waiter {
  readonly client: KubeClient;
  readonly clock: Clock;
  readonly caller: Caller;
  /** Aborts on a signal, and at the timeout. */
  readonly signal: AbortSignal;
  readonly progress: Timeout['progress'];
  readonly stallAfterMs: number;
}

/**
 * Deletes with no order, as Helm does, and returns once a read finds it gone. The delete is pinned to the very version
 * that `mayGo` has passed. If that says no, the object is left.
 */
export async function remove(
  { client, clock, caller, signal, progress, stallAfterMs }: Waiter,
  object: KubeObject,
  mayGo: (current: KubeObject) => Promise<boolean> | boolean,
): Promise<void> {
  let stallAt = clock.now() + stallAfterMs;
  for (let pauseMs = 0; ; pauseMs = Math.min(2 * pauseMs || FIRST_POLL_MS, LONGEST_POLL_MS)) {
    const current = await client.get(object);
    if (current?.uid !== object.uid) return progress(object.uid);
    if (pauseMs === 0 || !isMarked(current)) {
      if (!(await mayGo(current))) return;
      signal.throwIfAborted();
      await client.delete(current, { beforeRetry: () => signal.throwIfAborted() }).catch((error: Error) => {
        throw new SafeDeleteError(`${objectName(object)} could not be deleted: ${error.message}`);
      });
    } else if (clock.now() > stallAt) {
      caller.note(
        `${objectName(object)} is still terminating. Finalizers: ${current.finalizers.join(', ') || 'none'}`,
      );
      stallAt = Infinity;
    }
    if (pauseMs > 0) await pause(clock, pauseMs, signal);
    signal.throwIfAborted();
  }
}

/**
 * Gives a Job or a Pod as it ended, or `undefined` if it was deleted before its end was seen. A watch catches a
 * Job that is deleted as soon as it finishes. Polling is for a user who may not watch, and `seen` gets each
 * polled result.
 */
export async function untilEnded(
  { client, clock, signal }: Waiter,
  object: KubeObject,
  seen: (whole: WholeObject) => Promise<void>,
): Promise<WholeObject | undefined> {
  const watching = new AbortController();
  let ended: WholeObject | undefined;
  const whole = (one: WholeObject): void => {
    if (one.object.uid !== object.uid || !outcomeOf(one)) return;
    ended = one;
    watching.abort();
  };
  const ignore = (): void => {};
  const follower = { whole, changed: ignore, deleted: ignore, relisted: ignore, blind: ignore };
  client.follow(object, object.resourceVersion, follower, watching.signal);
  const wake = AbortSignal.any([signal, watching.signal]);
  try {
    while (!ended) {
      signal.throwIfAborted();
      const current = await client.getWhole(object);
      const isGone = current?.object.uid !== object.uid;
      if (current) whole(current);
      if (current && !isGone && !ended) await seen(current);
      await pause(clock, LONGEST_POLL_MS, wake);
      if (isGone) break;
    }
    if (!ended) signal.throwIfAborted();
    return ended;
  } finally {
    watching.abort();
  }
}
