import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { redactUrl } from '../model/url.js';
import { LIMITS, MIB, type Source } from './source.js';

/** Reads a file, or stdin for `-`. */
export async function readSource(path: string): Promise<Source> {
  const name = path === '-' ? 'stdin' : path;
  try {
    return toSource(await readBytes(path, name), name);
  } catch (error) {
    throw error instanceof SafeDeleteError ? error : unreadable(name, error);
  }
}

/** The bytes are UTF-8, or the UTF-16 with a byte-order mark that Windows PowerShell writes. */
export function toSource(bytes: Buffer, name: string): Source {
  return { name, text: legacyHookDecode(bytes) };
}

export function unreadable(name: string, error: unknown): SafeDeleteError {
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return new SafeDeleteError(`Cannot read ${redactUrl(name)}: ${cause ?? messageOf(error)}`, [
    'Check the path and its permissions.',
  ]);
}

async function readBytes(path: string, name: string): Promise<Buffer> {
  if (path === '-') return collectBytes(process.stdin, name);
  checkByteCount((await stat(path)).size, name);
  return collectBytes(createReadStream(path, { highWaterMark: MIB }), name);
}

/** A pipe or a download has no size until it ends, and it may never end. */
export async function collectBytes(stream: AsyncIterable<Uint8Array>, name: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    checkByteCount((size += chunk.length), name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function checkByteCount(size: number, name: string): void {
  if (size <= LIMITS.jsonBytes) return;
  throw new SafeDeleteError(`${name} is larger than ${LIMITS.jsonBytes / MIB} MiB, which is the limit`, [
    'Split it into several files.',
  ]);
}
