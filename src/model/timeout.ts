// When a run gives up: after its `--timeout` in all, or without that flag, after a long time without progress.
import type { Clock } from './clock.js';
import type { RunOptions } from './options.js';
import { roughDuration } from './words.js';

export type Timeouts = Pick<RunOptions, 'timeoutMs' | 'idleTimeoutMs'>;

export function timeoutAt(
  { timeoutMs, idleTimeoutMs }: Timeouts,
  startedAt: number,
  progressAt: number,
): number {
  return Math.min(startedAt + (timeoutMs || Infinity), progressAt + (idleTimeoutMs || Infinity));
}

/** What to tell a user who gave no `--timeout`, and so does not know why the run ends now. */
export function timeoutWarning({ idleTimeoutMs }: Timeouts): string | undefined {
  if (!idleTimeoutMs) return undefined;
  return `There was no progress for ${roughDuration(idleTimeoutMs)}. With --timeout=0, a run waits for ever`;
}

export interface Timeout {
  /** Each step counts once, so one that is undone and taken again for ever does not keep the run alive. */
  readonly progress: (step: unknown) => void;
  readonly cancel: () => void;
}

export function startTimeout(clock: Clock, timeouts: Timeouts, expire: (warning?: string) => void): Timeout {
  const startedAt = clock.now();
  const taken = new Set<unknown>();
  let progressAt = startedAt;
  let cancel: (() => void) | undefined;
  const wait = (): void => {
    const time = timeoutAt(timeouts, startedAt, progressAt);
    if (time === Infinity) return;
    cancel = clock.at(time, () =>
      timeoutAt(timeouts, startedAt, progressAt) > time ? wait() : expire(timeoutWarning(timeouts)),
    );
  };
  wait();
  return {
    progress(step) {
      if (!taken.has(step)) progressAt = clock.now();
      taken.add(step);
    },
    cancel: () => cancel?.(),
  };
}
