// npm run soak [-- SEED|FIRST-LAST... --jobs N --verbose]
import { availableParallelism } from 'node:os';
import { FAMILY } from '../test/support/family.js';
import { startCluster } from '../test/support/index.js';
import { runSeed } from '../test/soak/run-seed.js';
import { countOf, parseOrExit, seedsOf } from './arguments.js';
import { setUp } from './set-up.js';

const { seeds, jobs, verbose } = parseOrExit(
  'npm run soak -- [SEED|FIRST-LAST]... [--jobs N] [--verbose]',
  { jobs: { type: 'string' }, verbose: { type: 'boolean' } },
  (values, words) => ({
    ...values,
    jobs: countOf(values.jobs ?? Math.min(availableParallelism() * 2, 8), 'number of jobs'),
    seeds: (words.length > 0 ? words : ['1-200']).flatMap(seedsOf),
  }),
);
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
