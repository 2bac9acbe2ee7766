import { closeSync } from 'node:fs';
import { EXIT } from '../model/error.js';
import { STOP_SIGNALS, type StopSignal } from '../model/event.js';
import type { Signals } from '../operations/operation.js';

/** Ending at once is always safe, as `kill -9` is: the cluster is the only state. */
export function trapSignals(): Signals {
  let next: ((signal: StopSignal) => void) | undefined;
  let stopping = false;
  // On exit, Node restores the terminal's settings, and aborts if the terminal has gone. It skips closed descriptors,
  // so close them. It also drops its signal handlers before it ends, unless it is told to exit.
  process.once('SIGHUP', () =>
    process.once('exit', (code) => {
      for (const file of [0, 1, 2]) closeSync(file);
      process.exit(code);
    }),
  );
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      // SIGHUP arrives twice, from the terminal and from the shell, so a second one is not a request to exit at once.
      if (stopping && signal === 'SIGHUP') return;
      if (stopping || !next) process.exit(EXIT[signal]);
      stopping = true;
      next(signal);
    });
  }
  return { onNext: (stop) => void (next = stop) };
}
