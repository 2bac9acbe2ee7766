// The only code that writes to stdout and stderr, prompts aside.
import { fstatSync } from 'node:fs';
import { SafeDeleteError } from '../model/error.js';

const FLUSH_MS = 25;

let ignoringErrors = false;
let buffered = '';
let flushTimer: NodeJS.Timeout | undefined;
let status: readonly string[] = [];
let drawn = 0;
/** Whether the last line was blank, so that blank lines in a row are printed as one. */
let afterBlank = true;
let prompting = false;
let deferredData = '';

/**
 * Ignores errors on stdout and stderr. With no listener, or with oclif's, a closed pipe would end the process in
 * mid-run.
 */
function ignoreStreamErrors(): void {
  if (ignoringErrors) return;
  ignoringErrors = true;
  for (const stream of [process.stdout, process.stderr])
    stream.removeAllListeners('error').on('error', () => {});
}

function writeTo(stream: NodeJS.WriteStream, text: string): Promise<NodeJS.ErrnoException | undefined> {
  ignoreStreamErrors();
  return new Promise((resolve) => stream.write(text, (error) => resolve(error ?? undefined)));
}

/** Whether one reader gets both streams: at a terminal, or after `2>&1`. */
export function streamsAreJoined(): boolean {
  if (process.stdout.isTTY && process.stderr.isTTY) return true;
  const [out, err] = [fstatSync(1, { bigint: true }), fstatSync(2, { bigint: true })];
  // Windows gives every pipe the inode 0.
  return out.ino !== 0n && out.ino === err.ino && out.dev === err.dev;
}

/**
 * Writes to stdout, and resolves when that is done: to the error, if any. A reader that closed the pipe is not an
 * error.
 */
export async function writeData(text: string): Promise<Error | undefined> {
  if (prompting && process.stdout.isTTY) {
    deferredData += text;
    return undefined;
  }
  await flush();
  const error = await writeTo(process.stdout, text);
  return ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(error?.code ?? '') ? undefined : error;
}

/** Like `writeData`, but the error is one to show, and says `what` was being written. */
export async function writeOutput(what: string, text: string): Promise<SafeDeleteError | undefined> {
  const error = await writeData(text);
  return error && new SafeDeleteError(`The ${what} could not be written to stdout: ${error.message}`);
}

/** Lines for people, on stderr, above the status. They wait while a prompt is open. */
export function say(lines: readonly string[]): void {
  sayLater(lines);
  void flush();
}

/** The same, but many calls share one write. */
export function sayLater(lines: readonly string[]): void {
  for (const line of lines) {
    if (line !== '' || !afterBlank) buffered += `${line}\n`;
    afterBlank = line === '';
  }
  flushTimer ??= setTimeout(() => void flush(), FLUSH_MS);
}

/** Replaces the lines at the foot of the terminal. Each must fit its width. */
export function showStatus(lines: readonly string[]): void {
  status = lines;
  void flush();
}

export async function flush(): Promise<void> {
  clearTimeout(flushTimer);
  flushTimer = undefined;
  if (!prompting) await draw(status);
}

/** It never hides the cursor, which would stay hidden if the process were killed. */
function draw(foot: readonly string[]): Promise<unknown> | undefined {
  const erase = drawn > 0 ? `\r\x1b[K${'\x1b[A\x1b[K'.repeat(drawn)}` : '';
  const text = erase + buffered + foot.map((line) => `${line}\n`).join('');
  buffered = '';
  drawn = foot.length;
  return text ? writeTo(process.stderr, text) : undefined;
}

/** A prompt has left a line of its own on the screen. */
export function notePromptLine(): void {
  afterBlank = false;
}

/** Clears the status and keeps all other output off the terminal until `prompt` is done. */
export async function withTerminal<T>(prompt: () => Promise<T>): Promise<T> {
  prompting = true;
  try {
    await draw([]);
    return await prompt();
  } finally {
    prompting = false;
    const data = deferredData;
    deferredData = '';
    await (data ? writeData(data) : flush());
  }
}
