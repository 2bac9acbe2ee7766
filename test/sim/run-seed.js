import { setImmediate as nextTurn } from 'node:timers/promises';
import { scenarioWithAdditions } from './additions.js';
import { colleaguesCommand, pauseBetweenRuns } from './colleagues.js';
import { needsHandingOver } from './finishing.js';
import { sourceOf } from './pack.js';
import { breachesOf } from './promises.js';
import { hasTaken, Record } from './record.js';
import { runCommand } from './run-command.js';
import { STALL_AFTER_MS } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

/** Between two runs. It is longer than a request of the first can be under way. */
const PAUSE_MS = 500;
/** Longer than any trouble that passes. */
const RECOVERY_MS = 5000;
/** Long enough for every finalizer that can finish to do so. */
const SETTLE_MS = 60_000;
const MOST_TRIES = 6;
/** The hazards that this user accepts, once a run has stopped at them. */
const ACCEPTED = ['data-loss', 'in-use'];

export const runSeed = (program, seed) => runScenario(program, scenarioWithAdditions(seed));

/** Gives the `breaches`, the `features` that were exercised, the `ending`, and `trace()`. */
export async function runScenario(program, scenario) {
  const [record, plain] = [await safeDelete(program, scenario), await plainDelete(scenario)];
  return {
    record,
    plain,
    breaches: breachesOf(record, plain),
    features: [...scenario.features, ...outcomesOf(record, plain)],
    ending: { code: record.runs.at(-1).ended.code, objects: statesOf(scenario, record.cluster) },
    trace: () => traceOf(record),
  };
}

async function safeDelete(program, scenario) {
  const world = await worldOf(scenario);
  const { clock, runs } = world;
  const { stops, handOverAfterMs } = scenario;
  const onRejection = (error) => runs.at(-1).crash(error);
  const run = async (settings) => {
    const result = await runCommand(program, world, { handOverAfterMs, ...settings });
    // Node reports a rejection that nothing handles only between turns of the event loop.
    await nextTurn();
    return result;
  };

  process.on('unhandledRejection', onRejection);
  try {
    let last = await run({ stop: stops[0] });
    while (last.signalled && last.ended.code !== 0) {
      await pauseBetweenRuns(world, PAUSE_MS);
      last = await run({ stop: stops[runs.length], command: colleaguesCommand(world, scenario.command) });
    }
    for (let tries = 0; last.ended.code !== 0 && tries < MOST_TRIES; tries++) {
      const again = await nextTry(world, last);
      if (!again) break;
      last = await run(again);
    }
    await clock.run(SETTLE_MS);
  } finally {
    process.off('unhandledRejection', onRejection);
  }
  return new Record(world);
}

/** What the user of a run that failed does next, as the settings of another run. */
async function nextTry(world, last) {
  const { clock, cluster, scenario } = world;
  const same = { handOverAfterMs: last.handOverAfterMs, command: last.command };
  if (metPassingRefusal(last) || metLongOutage(last)) return clock.pass(RECOVERY_MS).then(() => same);
  const hazards = hazardsMet(last);
  if (hazards.length > 0) return { ...same, command: accepting(last, hazards, world.runs.at(-2)) };
  const release = await nextUninstall(world, last);
  if (release) return { ...same, command: release };
  if (last.warnings?.some((text) => text.includes('new after the plan was shown'))) return same;
  await clock.run(SETTLE_MS);
  if (last.ended.code !== 4) return undefined;
  const denied = cluster.objects.findLast(({ name }) => name === scenario.admission.denyDelete);
  const wasOvertaken =
    denied?.marked && !denied.marked.request && !hasTaken(denied, 'marked', last.started.version);
  if (wasOvertaken && !hasTaken(denied, 'gone', (last.closed ?? last.ended).version)) return same;
  return !last.handedOver && needsHandingOver(new Record(world))
    ? { ...same, handOverAfterMs: 0 }
    : undefined;
}

/**
 * After an upgrade the user waits for its end, and tries again. So too after an outage that Helm's steps did not wait
 * out. A hook that stands in the way is left out.
 */
async function nextUninstall({ clock, cluster }, { command, result, shown, started, ended, errors }) {
  const upgraded = cluster.changes.some(
    ({ by, object, version }) => by === 'somebody' && object.template.revision && version > started.version,
  );
  const metOutage =
    result?.plan.helm?.failure && errors.some(({ final, trouble }) => final && trouble?.until < Infinity);
  if (upgraded || metOutage) return clock.pass(RECOVERY_MS).then(() => command);
  const advice = [
    ...(result?.plan.helm?.failure?.details ?? []),
    ...(shown?.plan.refusals.map(({ fix }) => fix) ?? []),
    ...(ended.error?.changes ?? []),
  ];
  const blamesHook = advice.some((line) => /--no-hooks|delete hook/.test(line));
  return blamesHook && { ...command, flags: { ...command.flags, 'no-hooks': true } };
}

/** The tool takes a 403 at its word, and retries nothing before it has begun. Its user then tries again. */
function metPassingRefusal({ errors, events }) {
  const begunAt = events[0]?.time ?? Infinity;
  return errors.some(
    ({ trouble, final, status, time }) =>
      final && trouble?.until < Infinity && (status === 403 || time < begunAt),
  );
}

/** Outages that follow on each other can outlast `--stall-after`, which is when the tool is told to give up. */
function metLongOutage({ errors, ended }) {
  const passing = errors.filter(({ trouble }) => trouble?.until < Infinity);
  return (
    passing.length > 0 && passing.at(-1).time - passing[0].trouble.from >= STALL_AFTER_MS && ended.code === 4
  );
}

function hazardsMet({ shown, result, ended: { error }, warnings = [] }) {
  const atStart = error?.code === 'hazard' ? shown.plan.hazards.map(({ type }) => type) : [];
  const later = [...(error?.changes ?? []), ...(result?.plan.helm?.failure?.details ?? []), ...warnings];
  return ACCEPTED.filter(
    (type) => atStart.includes(type) || later.some((text) => text.endsWith(`(hazard ${type})`)),
  );
}

/** At a terminal, the same command shows the hazards and asks, but not one that only handing over or a lost hold brings. */
function accepting({ command, handedOver }, hazards, before) {
  const { flags } = command;
  const isRepeated = before && hazards.every((type) => hazardsMet(before).includes(type));
  return flags.yes || handedOver || isRepeated
    ? { ...command, flags: { ...flags, allow: [...(flags.allow ?? []), ...hazards] } }
    : command;
}

/** `kubectl delete` of the roots, and of what only a rule ties to them. What is in a Namespace that goes needs no naming. */
async function plainDelete(scenario) {
  const world = await worldOf(scenario);
  const { cluster, clock, faults } = world;
  faults.start();
  for (const template of scenario.objects) {
    const isNamed =
      scenario.roots.includes(template.name) ||
      (sourceOf(template) && !scenario.roots.includes(template.namespace));
    const object = isNamed && cluster.find(template.name);
    if (object && !faults.deniesDelete(object)) cluster.delete('kubectl', object);
  }
  await clock.run(SETTLE_MS);
  return new Record(world);
}

export function statesOf({ objects }, cluster) {
  const stateOf = (object) => (!object ? 'gone' : object.marked ? 'terminating' : 'alive');
  return Object.fromEntries(objects.map(({ name }) => [name, stateOf(cluster.find(name))]));
}

/** What came to pass, since a scenario that has a feature may end before it matters. */
function outcomesOf(record, plain) {
  const { runs, failures, deletes, cluster } = record;
  const outcomes = [
    `exit ${runs.at(-1).ended.code}`,
    `a plain delete ends ${plain.remaining(plain.end).length > 0 ? 'unclean' : 'clean'}`,
    failures.length > 0 && 'a finalizer fails for good',
    runs.length > 1 && 'several runs',
    deletes.some(({ request }) => request.anyVersion) && 'a delete by UID alone',
    cluster.objects.some(({ marked }) => marked?.by === 'collector') && 'the collector deletes',
    ...runs.flatMap(({ events }) => events.map(({ event }) => `event ${event.type}`)),
    ...runs.flatMap(({ answers }) => answers.map(({ answer }) => `answer ${answer}`)),
    ...runs.flatMap(({ errors }) => errors.map(({ status }) => `status ${status}`)),
  ];
  return [...new Set(outcomes)].filter(Boolean).map((outcome) => `seen: ${outcome}`);
}
