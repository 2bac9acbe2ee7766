// Spreads seeds over worker threads. This file is also what each worker runs.
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { identityScenarioOf, runIdentityScenario } from './identity.js';
import { runFlagsSeed } from './kubectl-flags.js';
import { liftingScenarioOf, runLiftingScenario } from './lifting.js';
import { loneScenarioOf, runLoneScenario } from './lone-delete.js';
import { loadProgram } from './program.js';
import { protectedScenarioOf, runProtectedScenario } from './protected-teardown.js';
import { protectingScenarioOf, runProtectingScenario } from './protecting.js';
import { runWholeScenario, wholeScenarioOf } from './whole-undo.js';
import { resumingScenarioOf, runResumingScenario } from './resuming.js';
import { runSeed } from './run-seed.js';
import { runUndoScenario, undoScenarioOf } from './undo.js';
import { runUnusedScenario, unusedScenarioOf } from './unused.js';

const BATCH = 100;
const PROPERTIES = {
  promises: runSeed,
  flags: runFlagsSeed,
  undo: (program, seed) => runUndoScenario(program, undoScenarioOf(seed)),
  record: (program, seed) => runWholeScenario(program, wholeScenarioOf(seed)),
  identity: (program, seed) => runIdentityScenario(program, identityScenarioOf(seed)),
  lone: (program, seed) => runLoneScenario(program, loneScenarioOf(seed)),
  unused: (program, seed) => runUnusedScenario(program, unusedScenarioOf(seed)),
  resume: (program, seed) => runResumingScenario(program, resumingScenarioOf(seed)),
  protect: (program, seed) => runProtectingScenario(program, protectingScenarioOf(seed)),
  protected: (program, seed) => runProtectedScenario(program, protectedScenarioOf(seed)),
  release: (program, seed) => runLiftingScenario(program, liftingScenarioOf(seed)),
};

/** Calls `report` with `{ seed, breaches, features }` for each seed, and with a `trace` where `traces` is set. */
export async function runSeeds({ program, seeds, jobs, traces, property = 'promises' }, report) {
  let next = 0;
  const work = () =>
    new Promise((resolve, reject) => {
      // Nearly all that a seed allocates dies with it, so a larger young generation saves much collecting.
      const resourceLimits = { maxYoungGenerationSizeMb: 192 };
      const worker = new Worker(new URL(import.meta.url), {
        workerData: { program, traces, property },
        execArgv: [],
        resourceLimits,
      });
      const feed = () => {
        if (next < seeds.length) worker.postMessage(seeds.slice(next, (next += BATCH)));
        else resolve(worker.terminate());
      };
      worker.on('error', reject).on('message', (results) => {
        results.forEach(report);
        feed();
      });
      feed();
    });
  await Promise.all(Array.from({ length: Math.min(jobs, Math.ceil(seeds.length / BATCH)) }, work));
}

if (!isMainThread && workerData?.program) {
  const program = await loadProgram(workerData.program);
  const run = (seed) => PROPERTIES[workerData.property](program, seed);
  parentPort.on('message', async (seeds) => {
    const results = [];
    for (const seed of seeds) {
      const { breaches, features, trace } = await run(seed).catch((error) => ({
        breaches: [{ promise: 'Simulator', text: error.stack }],
        features: [],
        trace: () => '',
      }));
      results.push({ seed, breaches, features, trace: workerData.traces ? trace() : undefined });
    }
    parentPort.postMessage(results);
  });
}
