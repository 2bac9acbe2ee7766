import { Clock } from './clock.js';
import { Cluster } from './cluster.js';
import { startCollector } from './collector.js';
import { startControllers } from './controllers.js';
import { Faults } from './faults.js';
import { CLAIM } from './kinds.js';
import { asideOf } from './leases.js';
import { startOperators } from './operators.js';
import { randomOf } from './random.js';
import { startReactions } from './reactions.js';
import { installRelease } from './releases.js';

/** The objects are this old when the command starts. */
export const START_MS = 60_000;

/** A cluster with the scenario's objects in it and its controllers at work. */
export async function worldOf(scenario) {
  const clock = new Clock();
  const { timing, objects, troubles, seed } = scenario;
  const hasStorage = [...objects, ...troubles.map(({ object }) => object)].some((one) => one?.kind === CLAIM);
  const cluster = new Cluster(clock, { hasStorage });
  for (const object of objects) cluster.create('set-up', object);
  if (scenario.release) installRelease(cluster, scenario);
  startCollector(cluster, timing.collectorLagMs);
  startControllers(cluster, timing);
  const failures = startOperators(cluster, timing.controllerLagMs);
  startReactions(cluster, scenario);
  await clock.pass(START_MS);
  for (const { name, terminating } of objects)
    if (terminating) cluster.delete('somebody', cluster.find(name));
  const faults = new Faults(cluster, scenario);
  return {
    scenario,
    start: cluster.version,
    clock,
    cluster,
    aside: asideOf(cluster, seed),
    failures,
    faults,
    random: randomOf(seed, 1),
    runs: [],
    copies: [],
    journals: { byId: new Map(), idCount: 0 },
  };
}
