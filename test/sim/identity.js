// The property of a teardown's identity. However its runs are spelled, and whoever makes them, they share one ID and one
// set of keeps, and two that can read each other's Lease never work at the same time.
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  colleaguesCommand,
  colleaguesOf,
  pauseBetweenRuns,
  respelled,
  runOverlapping,
  SPELLINGS,
} from './colleagues.js';
import { TYPES } from './kinds.js';
import { leasesInPlans, leftForLaterRuns } from './lease-promises.js';
import { keptAndCollected } from './promises.js';
import { randomOf } from './random.js';
import { nameOf, Record } from './record.js';
import { scenarioOf } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;

/**
 * A seed's scenario with no troubles, and more often with a `--keep`. Each of `turns` is the runs that overlap. The last
 * turn has the scenario's own words, and is not stopped.
 */
export function identityScenarioOf(seed) {
  const scenario = scenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 8);
  const { words, flags } = scenario.command;
  const keepable = scenario.objects.filter(
    ({ owners, namespace, recreated }) => owners && namespace === 'home' && !recreated,
  );
  const kept = chance(0.5) && pick(keepable);
  const keep = flags.keep ?? (kept ? [`${TYPES[kept.kind].plural}/${kept.name}`] : undefined);
  const stop = () => ({
    signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']),
    afterWrite: between(1, scenario.objects.length),
    afterMs: pick([0, 5, 150]),
  });
  const run = () => ({
    spelling: pick(SPELLINGS),
    index: between(0, 9),
    afterMs: pick([0, 0, 1, 10, 300, 2000]),
    stop: chance(0.7) ? stop() : undefined,
  });
  const turn = () => (chance(0.5) ? [run(), run()] : [run()]);
  return {
    ...scenario,
    command: { words, flags: { ...flags, keep, 'dry-run': undefined } },
    troubles: [],
    colleagues: colleaguesOf(seed),
    turns: [...Array.from({ length: between(1, 2) }, turn), [{ spelling: 'same' }]],
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runIdentityScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { handOverAfterMs, turns } = scenario;
  const onRejection = (error) => world.runs.at(-1).crash(error);
  process.on('unhandledRejection', onRejection);
  try {
    for (const turn of turns) {
      const settings = turn.map(({ spelling, index, ...rest }) => {
        const command = colleaguesCommand(world, respelled(world, spelling, index));
        return { ...rest, handOverAfterMs, command };
      });
      await runOverlapping(program, world, settings);
      await nextTurn();
      await pauseBetweenRuns(world, 500);
    }
    await world.clock.run(SETTLE_MS);
  } finally {
    process.off('unhandledRejection', onRejection);
  }

  const record = new Record(world);
  const writers = record.runs.filter((run) => writesOf(record, run).length > 0);
  const texts = [
    ...record.runs.flatMap(({ crashed }) => (crashed ? `the run crashed: ${crashed.stack}` : [])),
    ...races(record, writers),
    ...otherIds(record, writers),
    ...losersTraces(record),
    ...keptAndDeleted(record),
    ...keptAndCollected(record),
    ...leftForLaterRuns(record),
    ...leasesInPlans(record),
  ];
  const features = record.runs.flatMap((run) => [
    run.shown?.plan.refusals.some(({ code }) => code === 'running') &&
      'identity: a run is refused by its plan',
    run.ended.code === 3 &&
      run.consented &&
      !run.shown.plan.refusals.length &&
      'identity: a run loses the Lease',
    writers.some((other) => other !== run && other.teardown === run.teardown) && 'identity: an ID is shared',
    run.shown?.plan.kept.some(({ reasons }) => reasons[0].text.startsWith('--keep of')) &&
      'identity: a keep binds a colleague',
  ]);
  return {
    breaches: [...new Set(texts)].map((text) => ({ promise: 'Identity', text })),
    features: [...new Set(features)].filter(Boolean),
    trace: () => traceOf(record),
  };
}

const writesOf = ({ writes }, run) => writes.filter(({ request }) => request.run === run);
const uidsOf = ({ shown }) => shown.plan.members.map(({ object }) => object.uid);
const share = (a, b) => uidsOf(a).some((uid) => uidsOf(b).includes(uid));
export const hadLease = ({ aside }, run) =>
  aside.cluster.changes.some(({ request, object }) => request?.run === run && object.kind === 'Lease');

function* pairsOf(runs) {
  for (const [index, a] of runs.entries())
    for (const b of runs.slice(index + 1)) if (share(a, b)) yield [a, b];
}

function* races(record, writers) {
  const spanOf = (run) => writesOf(record, run).map(({ request }) => request.sentAt);
  for (const [a, b] of pairsOf(writers.filter((run) => hadLease(record, run)))) {
    const [first, second] = [spanOf(a), spanOf(b)];
    if (Math.min(...first) <= Math.max(...second) && Math.min(...second) <= Math.max(...first))
      yield `runs ${numbersOf(record, a, b)} worked on the same objects at the same time`;
  }
}

/** A run that follows on unfinished ones, with members in common, carries on one of them. */
function* otherIds(record, writers) {
  const overlap = (a, b) => a !== b && a.started.time <= b.ended.time && b.started.time <= a.ended.time;
  const haveRaced = (a, b) => overlap(a, b) && !(hadLease(record, a) && hadLease(record, b));
  if (writers.some((a) => writers.some((b) => haveRaced(a, b)))) return;
  for (const run of writers) {
    const before = writers.filter((other) => other.ended.time < run.started.time && share(other, run));
    const isFindable = (other) =>
      other.ended.code !== 0 &&
      writesOf(record, other).some(({ verb }) => verb === 'delete') &&
      uidsOf(other).length > 1 &&
      (run.rights !== 'none' || !hadLease(record, other));
    if (before.some(isFindable) && !before.some(({ teardown }) => teardown === run.teardown))
      yield `run ${numbersOf(record, run)} has another ID than run ${numbersOf(record, ...before)}`;
  }
}

function* losersTraces(record) {
  for (const run of record.runs.filter(({ ended }) => ended.code === 3)) {
    for (const { object } of writesOf(record, run)) yield `a run exited 3, and wrote to ${nameOf(object)}`;
    for (const { kind, created, gone } of record.aside.cluster.objects)
      if (created.request.run === run && gone?.request?.run !== run)
        yield `a run exited 3, and left its ${kind}`;
  }
}

function* keptAndDeleted(record) {
  for (const { object, version } of record.deletes)
    if (record.keptSince(object, version - 1))
      yield `${nameOf(object)} was to be kept, and the tool deleted it`;
}

const numbersOf = ({ runs }, ...some) => some.map((run) => runs.indexOf(run) + 1).join(' and ');
