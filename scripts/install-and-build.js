// Builds the program under an npm script, in a checkout that may not have the tools yet.
import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = realpathSync(fileURLToPath(new URL('..', import.meta.url)));

export const node = (...args) => execFileSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] });

export function installAndBuild() {
  if (!existsSync(join(root, 'node_modules/esbuild'))) {
    const locally = ['--no-global', '--location=project', `--prefix=${root}`];
    node(process.env.npm_execpath, 'ci', ...locally, '--include=dev', '--ignore-scripts', '--no-dry-run');
  }
  node('scripts/build.js');
}
