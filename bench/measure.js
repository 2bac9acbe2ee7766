import { fileURLToPath } from 'node:url';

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

/** Runs the contestants in turn, round after round, so that a slow spell hits them alike. Gives each one's times. */
async function inTurn(rounds, contestants) {
  const samples = contestants.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contestant] of contestants.entries()) samples[index].push(await contestant());
  }
  console.error(`  samples (ms): ${samples.map((times) => times.map(Math.round).join(' ')).join(' / ')}`);
  return samples;
}

const middle = (items, valueOf) =>
  items.toSorted((a, b) => valueOf(a) - valueOf(b))[Math.floor(items.length / 2)];

export async function medians(rounds, ...contestants) {
  return (await inTurn(rounds, contestants)).map((times) => middle(times, (ms) => ms));
}

/**
 * Gives both times of the round with the median ratio. Over minutes the machine's speed changes, so two separate
 * medians could come from a fast spell and a slow one.
 */
export async function middleRound(rounds, ours, peer) {
  const [ourTimes, peerTimes] = await inTurn(rounds, [ours, peer]);
  const pairs = ourTimes.map((ms, round) => [ms, peerTimes[round]]);
  return middle(pairs, ([ms, peerMs]) => ms / peerMs);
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
