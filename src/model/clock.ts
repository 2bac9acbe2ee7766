import { LONGEST_TIMER_MS } from './options.js';

/** The only source of time in a run, so that a simulator can stand in for it. */
export interface Clock {
  /** Milliseconds on a steady clock. */
  now(): number;
  /**
   * Calls back at that time. If it has passed, pending I/O events are handled first. Returns a function that cancels.
   */
  at(time: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  at(time, callback) {
    const delay = time - performance.now();
    if (delay > 0) {
      const timer = setTimeout(callback, Math.min(Math.ceil(delay), LONGEST_TIMER_MS));
      return () => clearTimeout(timer);
    }
    const immediate = setImmediate(callback);
    return () => clearImmediate(immediate);
  },
};

/** Resolves after that time, or as soon as the signal aborts. */
export function pause(clock: Clock, ms: number, signal = new AbortController().signal): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.at(clock.now() + ms, () => (unlisten(), resolve()));
    const unlisten = whenAborted(signal, () => (cancel(), resolve()));
  });
}

/** Calls back at once if the signal has aborted already. Gives a function that cancels. */
export function whenAborted(signal: AbortSignal, callback: () => void): () => void {
  if (signal.aborted) callback();
  else signal.addEventListener('abort', callback, { once: true });
  return () => signal.removeEventListener('abort', callback);
}
