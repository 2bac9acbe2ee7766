// npm run argo-cd [-- ROUNDS --only TEXT --jobs N]
import { SCENARIOS } from '../test/e2e/argo-cd/scenarios.js';
import { runScenarios } from '../test/e2e/argo-cd/start.js';
import { countOf, parseOrExit } from './arguments.js';
import { setUp } from './set-up.js';

const options = parseOrExit(
  'npm run argo-cd -- [ROUNDS] [--only TEXT] [--jobs N]',
  { only: { type: 'string', default: '' }, jobs: { type: 'string', default: '8' } },
  ({ only, jobs }, words) => {
    const names = Object.keys(SCENARIOS).filter((name) => name.includes(only));
    if (names.length === 0) throw new Error(`No scenario has "${only}" in its name`);
    return {
      names,
      rounds: countOf(words.join(' ') || '10', 'number of rounds'),
      jobs: countOf(jobs, 'number of jobs'),
    };
  },
);
await setUp();
const counts = { passed: 0, failed: 0 };

await runScenarios(options, ({ name, round, failure }) => {
  console.log(
    failure
      ? `FAILED round ${round}: ${name}\n${failure.replace(/^/gm, '    ')}`
      : `ok round ${round}: ${name}`,
  );
  counts[failure ? 'failed' : 'passed']++;
}).catch((error) => {
  console.error(error.message);
  counts.failed++;
});
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;
