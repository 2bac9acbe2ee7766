// The property of `--release`: after a teardown that was stopped, it takes every hold off, deletes nothing itself, and
// leaves nothing that is kept to the collector.
import { colleaguesCommand, colleaguesOf } from './colleagues.js';
import { isHeld } from './kinds.js';
import { leftForLaterRuns } from './lease-promises.js';
import { CHECKS, keptAndCollected } from './promises.js';
import { randomOf } from './random.js';
import { nameOf, Record } from './record.js';
import { runCommand } from './run-command.js';
import { scenarioOf } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
const MOST_RUNS = 4;
const SAME_FLAGS = ['selector', 'keep', 'namespace'];

/** A seed's scenario with no terminal and no troubles. The teardown is stopped, and so may the first `--release` be. */
export function liftingScenarioOf(seed) {
  const scenario = scenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 5);
  const { words, flags } = scenario.command;
  const stop = (most) => ({
    signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']),
    afterWrite: between(1, most),
    afterMs: pick([0, 5, 150]),
  });
  const same = Object.fromEntries(SAME_FLAGS.map((name) => [name, flags[name]]));
  return {
    ...scenario,
    command: { words, flags: { ...flags, yes: true, 'dry-run': undefined } },
    user: undefined,
    troubles: [],
    colleagues: colleaguesOf(seed),
    stops: [stop(scenario.objects.length)],
    lifting: {
      command: { words, flags: { ...same, release: true, yes: true, allow: ['data-loss', 'in-use'] } },
      afterMs: pick([500, 5000]),
      stops: chance(0.3) ? [stop(4)] : [],
    },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runLiftingScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { stops, handOverAfterMs, lifting } = scenario;
  await runCommand(program, world, { handOverAfterMs, stop: stops[0] });
  const lifts = [];
  const command = colleaguesCommand(world, lifting.command);
  do {
    await world.clock.pass(lifting.afterMs);
    lifts.push(await runCommand(program, world, { command, stop: lifting.stops[lifts.length] }));
  } while (lifts.at(-1).signalled && lifts.at(-1).ended.code !== 0 && lifts.length < MOST_RUNS);
  await world.clock.run(SETTLE_MS);

  const record = new Record(world);
  const texts = [
    ...faultsOf(record, lifts),
    ...keptAndCollected(record),
    ...leftForLaterRuns(record),
    ...CHECKS['Consent to strip'](record),
  ];
  const hasLifted = record.writes.some(
    ({ request, before }) => lifts.includes(request.run) && isHeld(before),
  );
  return {
    breaches: texts.map((text) => ({ promise: 'Release', text })),
    features: [`release: exit ${lifts.at(-1).ended.code}`, ...(hasLifted ? ['release: lifts a hold'] : [])],
    trace: () => traceOf(record),
  };
}

function* faultsOf({ runs, writes, cluster }, lifts) {
  for (const { crashed } of runs) if (crashed) yield `the run crashed: ${crashed.stack}`;
  for (const { verb, object, request } of writes)
    if (verb !== 'update' && lifts.includes(request.run)) yield `--release ${verb}d ${nameOf(object)}`;
  const { code, error } = lifts.at(-1).ended;
  const hasAllGone = ['not-found', 'unknown-type'].includes(error?.code);
  if (code !== 0 && !hasAllGone) yield `--release ended with ${code} (${error?.message})`;
  for (const object of cluster.live) if (isHeld(object.body)) yield `${nameOf(object)} still has the hold`;
}
