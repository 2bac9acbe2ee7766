import { closeSync, openSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { ReadStream, isatty } from 'node:tty';

const CONTROLLING_TERMINAL = process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty';
const CTRL_C = '\x03';
const TYPE_AHEAD_MS = 100;

/** Where answers come from: stdin, or the controlling terminal when stdin carries manifests. */
export type Keyboard = 'stdin' | 'terminal';

export function isAvailable(keyboard: Keyboard): boolean {
  if (keyboard === 'stdin') return isatty(0);
  try {
    closeSync(openSync(CONTROLLING_TERMINAL, 'r+'));
    return true;
  } catch {
    return false;
  }
}

/** Calls `read` with the keyboard's stream. It first discards whatever was typed before the question appeared. */
export async function withKeyboard<T>(
  keyboard: Keyboard,
  read: (input: ReadStream) => Promise<T>,
): Promise<T | 'interrupted'> {
  const input = keyboard === 'stdin' ? process.stdin : new ReadStream(openSync(CONTROLLING_TERMINAL, 'r+'));
  let interrupted = false;
  const discard = (typed: Buffer | string): void => {
    interrupted ||= typed.includes(CTRL_C);
  };
  try {
    // Raw mode also delivers a line that was typed without Enter, so that it is discarded too.
    input.setRawMode(true).on('data', discard).resume();
    await setTimeout(TYPE_AHEAD_MS);
    // On a busy machine the timer can fire before the terminal has been read once.
    await setImmediate();
    input.off('data', discard);
    return interrupted ? 'interrupted' : await read(input);
  } finally {
    input.setRawMode(false).pause();
    if (keyboard === 'terminal') input.destroy();
  }
}
