// npm run conform [-- COUNT --from SEED --jobs N --undo]
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { chooseScenarios, compare } from '../test/conformance/compare.js';
import { chooseUndoScenarios, compareUndo } from '../test/conformance/undo.js';
import { buildProgram, loadProgram } from '../test/sim/program.js';
import { scratchDirectory } from '../test/support/index.js';
import { countOf, parseOrExit } from './arguments.js';
import { setUp } from './set-up.js';

const { count, from, jobs, undo } = parseOrExit(
  'npm run conform -- [COUNT] [--from SEED] [--jobs N] [--undo]',
  { from: { type: 'string', default: '1' }, jobs: { type: 'string' }, undo: { type: 'boolean' } },
  (values, words) => ({
    count: countOf(words.join(' ') || '100', 'number of scenarios'),
    undo: values.undo,
    from: countOf(values.from, 'seed'),
    jobs: countOf(values.jobs ?? Math.min(availableParallelism() * 2, 8), 'number of jobs'),
  }),
);
await setUp();
const file = join(scratchDirectory('simulate'), 'program.mjs');
await buildProgram(file);
const [choose, check] = undo ? [chooseUndoScenarios, compareUndo] : [chooseScenarios, compare];
const scenarios = await choose(await loadProgram(file), count, from);
console.log(`Comparing ${count} of the seeds from ${from} to ${scenarios.at(-1).scenario.seed}`);

let failed = 0;
const queue = scenarios.values();
async function work() {
  for (const chosen of queue) {
    const { scenario, ending } = chosen;
    const { differences, output } = await check(chosen).catch((error) => ({ differences: [error.stack] }));
    console.log(
      `${differences.length > 0 ? 'DIFFERENT' : 'same'} seed ${scenario.seed}, exit ${ending.code}`,
    );
    if (differences.length === 0) continue;
    failed++;
    console.log([...differences, output].join('\n').replace(/^/gm, '    '));
  }
}
await Promise.all(Array.from({ length: jobs }, work));
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
