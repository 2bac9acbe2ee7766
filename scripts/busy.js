// npm run busy [-- ROUNDS]
import { CLUSTER_OPTIONS, TEARDOWNS } from '../test/e2e/busy/teardowns.js';
import { startCluster } from '../test/support/index.js';
import { setUp } from './set-up.js';

const rounds = parse();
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
  await Promise.all(Object.entries(TEARDOWNS).map((entry) => attempt(cluster, round, entry)));
  await cluster.stop();
}
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;

function parse() {
  const [word = '20', ...rest] = process.argv.slice(2);
  if (/^[1-9]\d{0,5}$/.test(word) && rest.length === 0) return Number(word);
  console.error(`"${[word, ...rest].join(' ')}" is no number of rounds\nUsage: npm run busy -- [ROUNDS]`);
  process.exit(2);
}
