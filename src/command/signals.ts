import { EXIT } from '../model/error.js';

type StopSignal = 'SIGINT' | 'SIGTERM';

export interface Signals {
  /** Lets the next signal stop a run in good order. Any other signal ends the process at once. */
  onNext(stop: (signal: StopSignal) => void): void;
}

/** Ending at once is always safe, as `kill -9` is: the cluster is the only state. */
export function trapSignals(): Signals {
  let next: ((signal: StopSignal) => void) | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      const stop = next;
      next = undefined;
      if (stop) stop(signal);
      else process.exit(EXIT[signal]);
    });
  }
  return { onNext: (stop) => void (next = stop) };
}
