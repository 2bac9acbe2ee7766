import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { findArgoCd } from '../../support/argo-cd.js';
import { spawnWithLoopbackOnly } from '../../support/loopback-only.js';

/** Calls `onResult({ name, round, failure })` as each scenario ends. `jobs` of them run at once. */
export async function runScenarios({ names, rounds = 1, jobs }, onResult) {
  await findArgoCd();
  const args = [fileURLToPath(new URL('run.js', import.meta.url)), JSON.stringify({ names, rounds, jobs })];
  const child = await spawnWithLoopbackOnly(args, { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  const [code, signal] = await once(child.on('message', onResult), 'close');
  if (code !== 0) throw new Error(`The process that runs Argo CD ended with ${code ?? signal}`);
}
