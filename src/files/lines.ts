// Reads a file of any size a line at a time, and reads a line again by its place.
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SafeDeleteError } from '../model/error.js';
import { MIB } from './source.js';
import { unreadable } from './text.js';

/** The API server takes 3 MiB in one request, and JSON writes a control character as six. */
export const MOST_LINE_BYTES = 32 * MIB;

/** Line breaks are found in text with one character for each code unit, so that an index there gives a byte's offset. */
const ENCODINGS = {
  'utf-8': { units: 'latin1', width: 1, breaks: /\r\n?|\n/g, cr: '\r', lf: '\n' },
  'utf-16le': { units: 'utf16le', width: 2, breaks: /\r\n?|\n/g, cr: '\r', lf: '\n' },
  'utf-16be': { units: 'utf16le', width: 2, breaks: /\u0d00\u0a00?|\u0a00/g, cr: '\u0d00', lf: '\u0a00' },
} as const;

export interface LinePlace {
  readonly path: string;
  readonly encoding: keyof typeof ENCODINGS;
  /** The first is 1. */
  readonly number: number;
  readonly start: number;
  readonly bytes: number;
}

/** Gives each line that is not blank, trimmed. The file is UTF-8, or the UTF-16 that Windows PowerShell writes. */
export async function* readLines(path: string): AsyncGenerator<{ text: string; place: LinePlace }> {
  for await (const { content, place } of splitLines(path)) {
    const text = decode(content, place);
    if (text !== '') yield { text, place };
  }
}

export async function readLineAt(place: LinePlace): Promise<string> {
  const { path, start, bytes } = place;
  try {
    const file = await open(path);
    const { buffer, bytesRead } = await file
      .read(Buffer.allocUnsafe(bytes), 0, bytes, start)
      .finally(() => file.close());
    return decode(buffer.subarray(0, bytesRead), place);
  } catch (error) {
    throw unreadable(path, error);
  }
}

async function* splitLines(path: string): AsyncGenerator<{ content: Buffer; place: LinePlace }> {
  let encoding: LinePlace['encoding'] | undefined;
  let pieces: Buffer[] = [];
  let [number, start, offset] = [1, 0, 0];
  let endedInCr = false;
  const add = (piece: Buffer, end: number): void => {
    pieces.push(piece);
    if (end - start <= MOST_LINE_BYTES) return;
    throw new SafeDeleteError(
      `Line ${number} of ${path} is longer than ${MOST_LINE_BYTES / MIB} MiB, which is the limit`,
      ['Each object needs a line of its own.'],
    );
  };
  const take = (): { content: Buffer; place: LinePlace } => {
    const content = Buffer.concat(pieces);
    pieces = [];
    return { content, place: { path, encoding: encoding!, number: number++, start, bytes: content.length } };
  };

  for await (const chunk of chunksOf(path)) {
    encoding ??= getBOMEncoding(chunk) ?? 'utf-8';
    const { units, width, breaks, cr, lf } = ENCODINGS[encoding];
    const text = chunk.toString(units);
    let from = 0;
    for (const { index, 0: found } of text.matchAll(breaks)) {
      const isRestOfCrLf = index === 0 && endedInCr && found === lf;
      add(chunk.subarray(from, index * width), offset + index * width);
      if (!isRestOfCrLf) yield take();
      from = (index + found.length) * width;
      start = offset + from;
    }
    offset += chunk.length;
    add(chunk.subarray(from), offset);
    endedInCr = text.endsWith(cr);
  }
  if (encoding) yield take();
}

async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { highWaterMark: MIB });
  } catch (error) {
    throw unreadable(path, error);
  }
}

function decode(content: Buffer, { encoding }: LinePlace): string {
  return legacyHookDecode(content, encoding).trim();
}
