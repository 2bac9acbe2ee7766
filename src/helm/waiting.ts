import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient, WholeObject } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { objectName, type KubeObject } from '../model/object.js';
import { outcomeOf } from './hook-status.js';

const LONGEST_POLL_MS = 2000;

export interface Waiter {
  readonly client: KubeClient;
  /** Aborts on a signal, and at the timeout. */
  readonly signal: AbortSignal;
  readonly stallAfterMs: number;
  readonly note: (line: string) => void;
}

/**
 * Deletes with no order, as Helm does, and returns once a read finds it gone. With `mayGo`, it deletes only the very
 * version that this has passed, and otherwise leaves the object.
 */
export async function remove(
  waiter: Waiter,
  object: KubeObject,
  mayGo?: (current: KubeObject) => Promise<boolean> | boolean,
): Promise<void> {
  const { client, signal } = waiter;
  for (;;) {
    signal.throwIfAborted();
    const current = mayGo ? await client.get(object) : object;
    if (current?.uid !== object.uid || (mayGo && !(await mayGo(current)))) return;
    const answer = await client.delete(current, { anyVersion: !mayGo }).catch((error: Error) => {
      throw new SafeDeleteError(`${objectName(object)} could not be deleted: ${error.message}`);
    });
    if (answer !== 'conflict' || !mayGo) return untilGone(waiter, object);
  }
}

async function untilGone({ client, signal, stallAfterMs, note }: Waiter, object: KubeObject): Promise<void> {
  let stallAt = performance.now() + stallAfterMs;
  for (let pause = 50; ; pause = Math.min(2 * pause, LONGEST_POLL_MS)) {
    const current = await client.get(object);
    if (current?.uid !== object.uid) return;
    if (performance.now() > stallAt) {
      note(
        `${objectName(object)} is still terminating. Finalizers: ${current.finalizers.join(', ') || 'none'}`,
      );
      stallAt = Infinity;
    }
    await sleep(pause, undefined, { signal });
  }
}

/**
 * Gives a Job or a Pod as it ended, or `undefined` if it was deleted before its end was seen. A watch catches a
 * Job that is deleted as soon as it finishes. Polling is for a user who may not watch, and `seen` gets each
 * polled result.
 */
export async function untilEnded(
  { client, signal }: Waiter,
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
      await sleep(LONGEST_POLL_MS, undefined, { signal: wake }).catch(ignore);
      if (isGone) break;
    }
    if (!ended) signal.throwIfAborted();
    return ended;
  } finally {
    watching.abort();
  }
}
