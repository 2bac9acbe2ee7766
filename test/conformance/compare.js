// Chooses the scenarios whose ending no race decides, and holds the simulator's ending against the real one.
import { isDeepStrictEqual } from 'node:util';
import { runScenario } from '../sim/run-seed.js';
import { scenarioOf } from '../sim/scenario.js';
import { runForReal } from './run-for-real.js';

/** A run that is stuck waits this long in real time. */
const TIMEOUT = '60s';
/** Factors for the server's latency, and for the lags of the control plane and the operators. */
const PACES = [0.2, 1, 5].flatMap((server) => [0.1, 1, 10].map((controllers) => ({ server, controllers })));

/** The first `count` scenarios that need no terminal, and end alike in the simulator at every pace. */
export async function chooseScenarios(program, count, firstSeed = 1) {
  const chosen = [];
  for (let seed = firstSeed; chosen.length < count; seed++) {
    const scenario = comparable(scenarioOf(seed));
    if (!scenario) continue;
    const { ending, record } = await runScenario(program, scenario);
    let isSettled = true;
    for (const pace of PACES)
      isSettled &&= isDeepStrictEqual((await runScenario(program, paced(scenario, pace))).ending, ending);
    if (isSettled) chosen.push({ scenario, ending, runs: record.runs });
  }
  return chosen;
}

/** Gives a line for each difference, and what the real runs printed. */
export async function compare({ scenario, ending, runs }) {
  const real = await runForReal(scenario, runs);
  const [here, there] = [ending, real.ending].map(({ code, objects }) => ({ 'the exit': code, ...objects }));
  const differences = Object.keys(here)
    .filter((key) => here[key] !== there[key])
    .map((key) => `${key}: ${here[key]} in the simulator, ${there[key]} for real`);
  return { differences, output: real.output };
}

function comparable(scenario) {
  const { user, objects, command } = scenario;
  // The real program takes longer to start than such a root takes to go.
  if (user || objects.some(({ terminating }) => terminating)) return undefined;
  return { ...scenario, command: { ...command, flags: { ...command.flags, timeout: TIMEOUT } } };
}

function paced(scenario, { server, controllers }) {
  const { latencyMs, collectorLagMs, controllerLagMs } = scenario.timing;
  const timing = {
    ...scenario.timing,
    latencyMs: Math.min((latencyMs + 30) * server, 400),
    collectorLagMs: collectorLagMs * controllers,
    controllerLagMs: controllerLagMs * controllers,
  };
  return { ...scenario, timing };
}
