// Starts Argo CD once, and runs scenarios under it. `runScenarios` starts this file in a network namespace of its own.
import { config } from 'chai';
import pLimit from 'p-limit';
import { startArgoCluster } from '../../support/argo-cd.js';
import { compare } from './compare.js';
import { SCENARIOS } from './scenarios.js';
import { finishHooks, TYPES } from './scene.js';

// Nobody would end the servers otherwise.
process.on('disconnect', () => process.exit(1));

// Only the message of a failure is passed on, so it has to show the values.
config.truncateThreshold = 0;

const { names, rounds, jobs } = JSON.parse(process.argv[2]);
const cluster = await startArgoCluster();
const order = await cluster.record(TYPES);
await finishHooks(cluster);

const runs = Array.from({ length: rounds }, (_, index) =>
  names.map((name) => ({ name, round: index + 1 })),
).flat();
await pLimit(jobs).map(runs, async (run, index) => {
  // Saving a backup puts a pause before the delete, so every other round does without.
  const comparing = compare(cluster, order, `s${index}x`, SCENARIOS[run.name], {
    backup: run.round % 2 === 1,
  });
  process.send({ ...run, failure: await comparing.catch((error) => error.message) });
});
await cluster.stop();
process.exit(0);
