// npm run soak [-- SEED|FIRST-LAST... --jobs N --verbose]
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { FAMILY } from '../test/support/family.js';
import { startCluster } from '../test/support/index.js';
import { runSeed } from '../test/soak/run-seed.js';
import { setUp } from './set-up.js';

const { seeds, jobs, verbose } = parse();
await setUp();
const cluster = await startCluster({ crds: FAMILY });
const queue = seeds.values();
const failed = [];

async function work() {
  for (const seed of queue) {
    const { breaches, summary, details } = await runSeed(cluster, seed).catch((error) => ({
      breaches: [error.stack],
      summary: 'not run to its end',
      details: '',
    }));
    if (breaches.length > 0) failed.push(seed);
    console.log(`${breaches.length > 0 ? 'FAILED' : 'ok'} seed ${seed}: ${summary}`);
    if (breaches.length > 0 || verbose) console.log([...breaches, details].join('\n').replace(/^/gm, '    '));
  }
}

await Promise.all(Array.from({ length: jobs }, work));
await cluster.stop();
if (failed.length > 0) console.log(`To try these again: npm run soak -- ${failed.join(' ')}`);
console.log(`${seeds.length - failed.length} passed, ${failed.length} failed`);
process.exitCode = failed.length > 0 ? 1 : 0;

function parse() {
  try {
    const options = { jobs: { type: 'string' }, verbose: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const jobs = Number(values.jobs ?? Math.min(availableParallelism() * 2, 8));
    if (!Number.isInteger(jobs) || jobs < 1) throw new Error(`"${values.jobs}" is no number of jobs`);
    return { ...values, jobs, seeds: (positionals.length > 0 ? positionals : ['1-200']).flatMap(rangeOf) };
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run soak -- [SEED|FIRST-LAST]... [--jobs N] [--verbose]`);
    process.exit(2);
  }
}

function rangeOf(word) {
  const [, first, last = first] = /^(\d{1,6})(?:-(\d{1,6}))?$/.exec(word) ?? [];
  if (!(last - first >= 0)) throw new Error(`"${word}" is neither a seed nor a range of seeds`);
  return Array.from({ length: last - first + 1 }, (_, index) => Number(first) + index);
}
