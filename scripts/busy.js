// npm run busy [-- ROUNDS --jobs N]
import { availableParallelism } from 'node:os';
import { CLUSTER_OPTIONS, TEARDOWNS } from '../test/e2e/busy/teardowns.js';
import { startCluster } from '../test/support/index.js';
import { countOf, parseOrExit } from './arguments.js';
import { setUp } from './set-up.js';

const { rounds, jobs } = parseOrExit(
  'npm run busy -- [ROUNDS] [--jobs N]',
  { jobs: { type: 'string' } },
  (values, words) => ({
    rounds: countOf(words.join(' ') || '20', 'number of rounds'),
    // On too few cores, teardowns that run at once slow each other's changes down.
    jobs: countOf(values.jobs ?? Math.min(availableParallelism(), 4), 'number of jobs'),
  }),
);
await setUp();
const counts = { passed: 0, failed: 0 };

async function attempt(cluster, round, [name, tearDown]) {
  const began = performance.now();
  try {
    const beatMs = await tearDown(cluster);
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    console.log(`ok round ${round}: ${name} (${seconds}s, members changed every ${beatMs} ms)`);
    counts.passed++;
  } catch (error) {
    console.log(`FAILED round ${round}: ${name}\n${error.stack.replace(/^/gm, '    ')}`);
    counts.failed++;
  }
}

for (let round = 1; round <= rounds; round++) {
  // The packs go by fixed names, and what one failure leaves behind must not fail the next round.
  const cluster = await startCluster(CLUSTER_OPTIONS);
  const queue = Object.entries(TEARDOWNS).values();
  const work = async () => {
    for (const entry of queue) await attempt(cluster, round, entry);
  };
  await Promise.all(Array.from({ length: jobs }, work));
  await cluster.stop();
}
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;
