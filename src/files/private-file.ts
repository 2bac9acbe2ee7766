import { mkdir, open, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** Where this program keeps what it saves unasked. */
export function stateDirectory(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const usual =
    process.platform === 'win32' && LOCALAPPDATA ? LOCALAPPDATA : join(homedir(), '.local', 'state');
  // The XDG specification says to ignore a relative path.
  return join(XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : usual, 'kubectl-safe-delete');
}

/** Where it keeps what only saves time. `base` takes the place of the user's cache directory. */
export function cacheDirectory(base?: string): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual =
    process.platform === 'win32' && LOCALAPPDATA ? join(LOCALAPPDATA, 'cache') : join(homedir(), '.cache');
  return join(
    base ?? (XDG_CACHE_HOME && isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : usual),
    'kubectl-safe-delete',
  );
}

/** Part of a file name that is valid everywhere and leads nowhere, whatever the object is called. */
export function safeName(text: string): string {
  return text.replace(/[^\w.-]|^\./g, '_').slice(0, 64);
}

/** The time, for a file name: `20250131T094500Z`. */
export function timestamp(): string {
  return new Date().toISOString().replace(/[-:]|\.\d+/g, '');
}

/** The time at the start of a file's name, in milliseconds, or NaN. */
export function timeInName(name: string): number {
  const [, ...parts] = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/.exec(name) ?? [];
  return parts.length > 0 ? Date.parse(`${parts.slice(0, 3).join('-')}T${parts.slice(3).join(':')}Z`) : NaN;
}

export async function makePrivateDirectory(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** Makes the first of `stem`, `stem-2`, `stem-3`… that is free, and gives its path. */
export async function createUnique(
  stem: string,
  suffix: string,
  create: (path: string) => Promise<unknown>,
): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const path = `${stem}${attempt === 1 ? '' : `-${attempt}`}${suffix}`;
    try {
      await create(path);
      return path;
    } catch (error) {
      if (!['EEXIST', 'ENOTEMPTY'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}

/** A new file that only the user can read, on disk before this returns. It never replaces one. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(text);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** A reader finds the old text or the new, and never a part of either. */
export async function replacePrivateFile(path: string, text: string): Promise<void> {
  const draft = `${path}.new`;
  await rm(draft, { force: true });
  await writePrivateFile(draft, text);
  await rename(draft, path);
}
