import { fileURLToPath } from 'node:url';
import { scratchDirectory } from '../test/support/index.js';

/** All runs share their caches, as a user's do. */
export const CACHED = { XDG_CACHE_HOME: scratchDirectory('cache') };

/** Has the program report its peak memory when it ends, and its CPU time on SIGUSR2. */
export const REPORTING = {
  NODE_OPTIONS: `--require=${JSON.stringify(fileURLToPath(new URL('usage.cjs', import.meta.url)))}`,
};

export async function cpuMs(run) {
  const reports = () => [...run.seen.stderr.matchAll(/CPU ms ([\d.]+)\n/g)];
  const before = reports().length;
  run.kill('SIGUSR2');
  return Number((await run.until(() => reports()[before]))[1]);
}

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export const ratio = ([ours, peer = 1]) => ours / peer;
export const difference = ([ours, peer]) => ours - peer;

/**
 * Runs the contestants in turn, round after round, and gives their times in the round whose `figure` is the median. The
 * machine's speed drifts, so separate medians could come from a fast spell and a slow one.
 */
export async function middleRound(rounds, contestants, figure = ratio) {
  const all = [];
  while (all.length < rounds) {
    const times = [];
    for (const contestant of contestants) times.push(await contestant());
    all.push(times);
  }
  console.error(`  rounds (ms): ${all.map((times) => times.map(Math.round).join('/')).join(' ')}`);
  return all.toSorted((a, b) => figure(a) - figure(b))[Math.floor(rounds / 2)];
}

/** The row of a case that has a peer. `most` is the goal, as a multiple of the peer's time. */
export function paired(work, peer, [ms, peerMs], most) {
  return {
    work,
    measured: duration(ms),
    beside: `${peer}: ${duration(peerMs)}`,
    result: `${(ms / peerMs).toFixed(2)}× the time`,
    goal: most && `at most ${most}×`,
    met: ms / peerMs <= most,
  };
}

export async function inParallel(items, work, width = 32) {
  const results = [];
  const pending = items.entries();
  const worker = async () => {
    for (const [index, item] of pending) results[index] = await work(item, index);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

export function duration(ms) {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
}

/** One more run, which is not timed, with the request log on. Gives its requests by kind, and its peak memory. */
export async function observe(cluster, args, options) {
  const started = performance.now();
  const { stderr } = await cluster.run(`${args} -v=6`, { exit: 0, env: REPORTING, ...options });
  const ms = performance.now() - started;
  const counts = new Map();
  for (const [, method, url] of stderr.matchAll(/\b(GET|POST|PATCH|DELETE) (https\S+)/g)) {
    const read = (/watch=/.test(url) && 'watch') || (/limit=/.test(url) && 'list') || 'get';
    const kind = method === 'GET' ? read : method.toLowerCase();
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return {
    ms,
    // Every scan lists this type, which no case has a member of.
    scans: stderr.match(/\/podtemplates\?limit=/g)?.length ?? 0,
    requests: [...counts].map(([kind, count]) => `${count.toLocaleString('en')} ${kind}`).join(', '),
    peakMiB: Math.round(Number(/peak KiB (\d+)/.exec(stderr)[1]) / 1024),
  };
}
