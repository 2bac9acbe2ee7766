// Directories and child processes that never outlast this process, however it ends.
import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

let current;

function reaper() {
  if (current) return current;
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'safe-delete-')));
  const child = spawn(process.execPath, [fileURLToPath(new URL('reaper.js', import.meta.url)), root], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.unref();
  child.stdin.unref();
  current = { root, tell: (line) => child.stdin.write(`${line}\n`) };
  return current;
}

export function scratchDirectory(name = 'scratch') {
  return mkdtempSync(join(reaper().root, `${name}-`));
}

/** Call the result once the process has ended, since its id may be given to another. */
export function killAtExit(pid) {
  reaper().tell(`+${pid}`);
  return () => reaper().tell(`-${pid}`);
}

/** The child has a session of its own: it has no controlling terminal, and Ctrl-C does not reach it. */
export function spawnReaped(file, args, options) {
  const child = spawn(file, args, { detached: true, ...options });
  if (child.pid) child.once('exit', killAtExit(child.pid));
  return child;
}
