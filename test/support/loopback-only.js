// Runs a Node script in a network namespace that has only loopback, for servers that listen on every address.
import { execFile, spawn } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { promisify } from 'node:util';

/** With a user namespace around it, anybody may make one. `ip` is often outside such a user's PATH. */
const UNSHARE = [
  ...['--user', '--map-root-user', '--net', 'sh', '-c'],
  ...['PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'],
];

/** Gives the child process. `options` are those of `spawn`. */
export async function spawnWithLoopbackOnly(args, options) {
  await promisify(execFile)('unshare', [...UNSHARE, 'true'], { env: options.env }).catch((error) => {
    throw new Error(
      `No network namespace could be made: ${(error.stderr || error.message).trim()}\n` +
        'These tests need Linux, unshare, ip, and the right to make a user namespace. See docs/contributing.md.',
    );
  });
  return spawn('unshare', [...UNSHARE, process.execPath, ...args], options);
}

export function assertLoopbackOnly() {
  const outside = Object.values(networkInterfaces())
    .flat()
    .find(({ internal }) => !internal);
  if (outside) throw new Error(`${outside.address} is reachable here: use spawnWithLoopbackOnly`);
}
