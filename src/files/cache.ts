// Files that only save time. One that is absent, damaged or unwritable is no error.
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Cache } from '../model/cache.js';

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** A file of another user's is ignored, since some of these hold code. */
export function readCached(path: string): Buffer | undefined {
  try {
    const isOwn = process.geteuid === undefined || statSync(path).uid === process.geteuid();
    return isOwn ? gunzipSync(readFileSync(path), { chunkSize: 2 ** 20 }) : undefined;
  } catch {
    return undefined;
  }
}

/** A reader finds the old content or the new. Gzip is used only for its checksum. */
export function writeCached(path: string, content: Buffer | string): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, gzipSync(content, { level: 0 }), { mode: 0o600, flag: 'wx' });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch {
    // The next run does without.
  }
}

/** What another version of the program has written counts as absent. */
export function cacheIn(directory: string, version: string): Cache {
  const heading = `${version}\n`;
  const texts = new Map<string, string | undefined>();
  const textOf = (name: string): string | undefined => {
    if (!texts.has(name)) texts.set(name, readCached(join(directory, name))?.toString());
    return texts.get(name);
  };
  return {
    read(name) {
      const text = textOf(name);
      return text?.startsWith(heading) ? (JSON.parse(text.slice(heading.length)) as unknown) : undefined;
    },
    write(name, value) {
      const text = heading + JSON.stringify(value);
      if (text !== textOf(name)) writeCached(join(directory, name), text);
      texts.set(name, text);
    },
  };
}
