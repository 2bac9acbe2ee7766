// Packing rebuilds dist/, which other tests are running, so it is done in a copy of the checkout.
import { execFile } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { scratchDirectory } from './scratch.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** With `tools`, the copy shares the checkout's node_modules. Without, it is as a fresh clone is. */
export function copyCheckout({ tools }) {
  const copy = scratchDirectory('checkout');
  const filter = (path) => !['.git', 'node_modules', 'dist', 'release'].includes(relative(ROOT, path));
  cpSync(ROOT, copy, { recursive: true, filter });
  if (tools) symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  return copy;
}

/** Runs with the user's settings for the registry, but not with those of the `npm test` or git hook around it. */
export async function runIn(cwd, program, ...args) {
  const inherited =
    /^(npm_(package|lifecycle|config_(local_|global_)?prefix)|INIT_CWD|GIT_(DIR|INDEX_FILE|WORK_TREE))/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  try {
    return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout ?? ''}`, { cause: error });
  }
}
