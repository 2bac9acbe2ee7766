import { mkdir, open } from 'node:fs/promises';

/** Part of a file name that is valid everywhere and leads nowhere, whatever the object is called. */
export function safeName(text: string): string {
  return text.replace(/[^\w.-]|^\./g, '_').slice(0, 64);
}

/** The time, for a file name: `20250131T094500Z`. */
export function timestamp(): string {
  return new Date().toISOString().replace(/[-:]|\.\d+/g, '');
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
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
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
