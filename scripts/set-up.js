// Takes a fresh clone to where the built program can run on a control plane. Imports only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findBinaries } from '../test/support/binaries.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export async function setUp() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (!names.every((name) => existsSync(join(ROOT, 'node_modules', name)))) {
    step('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
  }
  // A test that runs one of these scripts must not replace the build under the other tests.
  if (!process.env.SAFE_DELETE_BUILT) step(process.execPath, ['scripts/build.js']);
  try {
    await findBinaries();
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
}

function step(file, args) {
  const { status, error } = spawnSync(file, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`${[file, ...args].join(' ')} failed${error ? `: ${error.message}` : ''}`);
  process.exit(1);
}
