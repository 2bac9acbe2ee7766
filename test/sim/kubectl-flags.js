// The property of `--wait=false`, `--cascade=orphan` and `--force`: each does what it says, and keeps the other promises.
import { scenarioWithAdditions } from './additions.js';
import { colleaguesCommand, pauseBetweenRuns } from './colleagues.js';
import { isHeld, isInside, VOLUME } from './kinds.js';
import { sourceOf } from './pack.js';
import { CHECKS } from './promises.js';
import { randomOf } from './random.js';
import { bodyAt, existsAt, hasTaken, nameOf, Record } from './record.js';
import { runCommand } from './run-command.js';
import { runScenario } from './run-seed.js';
import { traceOf } from './trace.js';
import { causeOfMark } from './unasked.js';
import { runUndoScenario, undoScenarioOf } from './undo.js';
import { isHelms } from './uninstall.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
const NO_WAIT = { wait: 'false', 'strip-finalizer': undefined };
const ORPHAN = { cascade: 'orphan' };
/** Those that do not rest on the order, or on every member being gone. */
const STILL_PROMISED = [
  'Nothing unasked',
  'Kept means kept',
  'The order destroys nothing',
  'Do not disturb',
  'Only what was shown',
  'Look first',
  'Consent to strip',
  'Resumable',
];

export function withFlags(scenario, flags) {
  const { command } = scenario;
  const handOverAfterMs = flags.wait ? undefined : scenario.handOverAfterMs;
  return { ...scenario, handOverAfterMs, command: { ...command, flags: { ...command.flags, ...flags } } };
}

export async function runFlagsSeed(program, seed) {
  const { pick, chance } = randomOf(seed, 50);
  const flags = pick([
    NO_WAIT,
    NO_WAIT,
    NO_WAIT,
    NO_WAIT,
    ORPHAN,
    { ...ORPHAN, ...NO_WAIT },
    { force: true },
  ]);
  const name = [flags.cascade && '--cascade=orphan', flags.wait && '--wait=false', flags.force && '--force'];
  const { breaches, features, trace } = await (flags.force
    ? runScenario(program, withFlags(scenarioWithAdditions(seed), flags)).then((all) => ({
        ...all,
        features: ['run'],
      }))
    : chance(0.25)
      ? runUndoScenario(program, withFlags(undoScenarioOf(seed), flags))
      : runFlagsScenario(program, withFlags(scenarioWithAdditions(seed), flags)));
  return { breaches, trace, features: features.map((text) => `${name.filter(Boolean).join(' ')}: ${text}`) };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runFlagsScenario(program, scenario) {
  const { stops, handOverAfterMs, command } = scenario;
  const world = await worldOf(scenario);
  let last = await runCommand(program, world, { handOverAfterMs, stop: stops[0] });
  while (last.signalled && last.ended.code !== 0) {
    await pauseBetweenRuns(world, 500);
    const again = colleaguesCommand(world, command);
    last = await runCommand(program, world, {
      handOverAfterMs,
      command: again,
      stop: stops[world.runs.length],
    });
  }
  if (last.ended.error?.code === 'hazard') {
    const flags = { ...last.command.flags, allow: ['data-loss', 'in-use'] };
    last = await runCommand(program, world, { handOverAfterMs, command: { ...last.command, flags } });
  }
  await world.clock.run(SETTLE_MS);

  const [record, plain] = [new Record(world), await kubectlDelete(scenario)];
  const checks = {
    ...Object.fromEntries(STILL_PROMISED.map((promise) => [promise, CHECKS[promise]])),
    'Honest exit': honestExit,
    ...(command.flags.wait && { 'Does not wait': doesNotWait }),
    ...(command.flags.cascade
      ? { 'Only the roots go': onlyRootsGo }
      : { 'Nothing is left unsaid': nothingLeftUnsaid, 'Never worse': strandsNoMore }),
  };
  const notes = ['gives up an order', 'in place', 'Despite'].filter((words) => warnsOf(last, words));
  return {
    breaches: Object.entries(checks).flatMap(([promise, check]) =>
      [...new Set(check(record, plain))].map((text) => ({ promise, text })),
    ),
    features: [`exit ${last.ended.code}`, ...notes.map((words) => `warns "${words}"`)],
    trace: () => traceOf(record),
  };
}

async function kubectlDelete(scenario) {
  const world = await worldOf(scenario);
  const { cluster, clock, faults } = world;
  faults.start();
  for (const root of scenario.roots.flatMap((name) => cluster.find(name) ?? []))
    if (!faults.deniesDelete(root)) cluster.delete('kubectl', root);
  await clock.run(SETTLE_MS);
  return new Record(world);
}

const warnsOf = ({ shown }, words) => shown?.plan.warnings.some((text) => text.includes(words)) === true;
const hasEndedWell = ({ ended, command }) => ended.code === 0 && !command.flags['dry-run'];

function* honestExit(record) {
  for (const run of record.runs) {
    if (run.crashed) yield `the run crashed: ${run.crashed.stack}`;
    const isVerified =
      run.ending === 'verified' || run.events.some(({ event }) => event.type === 'verifying');
    if (run.command.flags.wait && run.ending === 'verified') yield 'the run says that it has verified';
    if (!hasEndedWell(run)) continue;
    if (!run.command.flags.wait && !isVerified) yield `exit 0, and the run ended as ${run.ending}`;
    const { version } = run.ended;
    const step = run.command.flags.wait ? 'marked' : 'gone';
    for (const root of record.roots)
      if (
        existsAt(root, run.started.version) &&
        record.isGoing(root, version) &&
        !hasTaken(root, step, version)
      )
        yield `exit 0, although ${nameOf(root)} is not ${step}`;
    for (const { object } of run.result?.plan.members ?? []) {
      const known = record.cluster.byUid.get(object.uid);
      if (existsAt(known, version) && isHeld(bodyAt(known, version)))
        yield `exit 0, and ${nameOf(known)} still has the hold`;
    }
  }
}

/** With nothing else going on, only a wait that the plan has told of may outlast the timeout. */
function* doesNotWait({ runs, scenario }) {
  const isQuiet = scenario.troubles.length === 0 && !scenario.admission.denyDelete && !scenario.release;
  for (const run of runs)
    if (isQuiet && run.ending === 'timeout' && !warnsOf(run, 'Despite --wait=false'))
      yield 'the run waited until its timeout, and its plan did not say that it would wait';
}

/** A member that is still untouched once the cluster has settled waits for one that is stuck, or the result names it. */
function* nothingLeftUnsaid(record) {
  const run = record.runs.at(-1);
  if (!hasEndedWell(run) || !run.result) return;
  for (const { object: shown, deletedBy } of run.result.plan.members) {
    const object = record.cluster.byUid.get(shown.uid);
    if (object.marked || deletedBy === 'nobody' || !record.isGoing(object, record.end)) continue;
    const above = [...record.parentsOf(object), ...record.objects.filter((one) => isInside(object, one))];
    const isTaken = !sourceOf(object.template) || record.rootAround(object);
    if (!isTaken || above.every(({ gone }) => gone)) yield `exit 0, and nothing deletes ${nameOf(object)}`;
  }
}

/** A finalizer may fail for want of what this tool deleted only where it does under kubectl, or the plan warned of it. */
function* strandsNoMore(record, plain) {
  for (const { object, needed } of record.failures) {
    const lost = record.named(needed);
    const cause = lost?.marked && causeOfMark(record, lost);
    if (!cause || object.created.version > cause.request.run.started.version) continue;
    const failsAnyway = plain.failures.some((failure) => failure.object.name === object.name);
    if (!failsAnyway && !warnsOf(cause.request.run, 'gives up an order'))
      yield `the finalizer of ${nameOf(object)} lost ${nameOf(lost)}, which it has under kubectl`;
  }
}

/** A controller may still delete what it finds by a label, which "Kept means kept" judges. */
function* onlyRootsGo(record) {
  for (const object of record.objects) {
    const isSpared = !record.roots.includes(object) && !isHelms(object) && object.created.time === 0;
    if (!isSpared || !object.marked || object.deletedWith || record.rootAround(object)) continue;
    // A volume goes only with its claim.
    const cause = object.kind !== VOLUME && causeOfMark(record, object);
    if (cause)
      yield `${nameOf(object)} was deleted by ${object.marked.by}, after a write to ${nameOf(cause.object)}`;
  }
}
