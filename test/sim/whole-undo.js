// The property of the record: an undo that exits 0 has put back every object that the teardown deleted, as it was then.
// The teardown is stopped and carried on, on two machines and with or without a terminal, while objects arrive and are edited.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { GROUP, ROOT_CA, TYPES } from './kinds.js';
import { randomOf } from './random.js';
import { FRESH_MS, Record } from './record.js';
import { runCommand } from './run-command.js';
import { traceOf, undoScenarioOf } from './undo.js';
import { worldOf } from './world.js';

const MOST_UNDOS = 4;
const UNDO = { words: [], flags: { undo: true, timeout: '120s', 'stall-after': '5s' } };
/** The control plane or this tool makes these, and a restore leaves them to it. */
const REMADE = ['Pod', 'ReplicaSet', 'Lease', 'Event'];

/**
 * Beyond the grammar in scenario.js, it has `steps`, one for each run, as `{ machine, isScript, stop, pauseMs }`. A script
 * has --yes and no terminal. `undo` has the `machine` that it is run on.
 */
export function wholeScenarioOf(seed) {
  const scenario = undoScenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 20);
  const goers = scenario.objects.filter(({ bystander, namespace }) => !bystander && namespace);
  const when = () => ({
    onceMarked: chance(0.5) ? pick(goers)?.name : undefined,
    afterMs: between(0, pick([20, 10 * scenario.timing.latencyMs, 1000, 4000])),
  });
  const editable = goers.filter(({ kind }) => kind !== 'Deployment');
  const edits = Array.from({ length: editable.length > 0 ? pick([0, 1, 2, 4]) : 0 }, (_, index) => ({
    type: 'edit',
    name: pick(editable).name,
    value: `edit ${index}`,
    ...when(),
  }));
  const owner = pick(goers.filter(({ kind }) => TYPES[kind].group === GROUP));
  const late = {
    kind: 'Secret',
    name: 'late-secret',
    namespace: owner?.namespace,
    owners: [{ name: owner?.name }],
  };
  const arrivals = owner && chance(0.3) ? [{ type: 'create', object: late, ...when() }] : [];

  const isMixed = chance(0.5);
  const step = (isLast) => ({
    machine: isMixed && chance(0.4) ? 1 : 0,
    isScript: isMixed && chance(0.15),
    pauseMs: pick([500, 500, 5000, 20_000]),
    stop: isLast
      ? undefined
      : {
          signal: pick(['SIGKILL', 'SIGINT']),
          afterWrite: between(1, 2 * scenario.objects.length),
          afterMs: pick([0, 0, 5, 150]),
        },
  });
  const count = pick([1, 2, 2, 3, 4]);
  const steps = Array.from({ length: count }, (_, index) => step(index === count - 1 && chance(0.7)));
  return {
    ...scenario,
    troubles: [...scenario.troubles, ...edits, ...arrivals],
    steps,
    undo: { machine: pick(steps).machine, afterMs: scenario.undo.afterMs },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runWholeScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { clock, runs } = world;
  const { command, handOverAfterMs, steps, undo } = scenario;
  const machines = [world, { ...world, copies: [], journals: { byId: new Map(), idCount: 1000 } }];
  const onRejection = (error) => runs.at(-1).crash(error);
  const run = async ({ machine, isScript, stop }, settings) => {
    const there = { ...machines[machine], scenario: isScript ? { ...scenario, user: undefined } : scenario };
    const result = await runCommand(program, there, { handOverAfterMs, stop, ...settings });
    await nextTurn();
    return Object.assign(result, { machine, isScript });
  };

  process.on('unhandledRejection', onRejection);
  const undos = [];
  try {
    for (const step of steps) {
      const flags = { ...command.flags, yes: step.isScript || undefined };
      const { ended } = await run(step, { command: { ...command, flags } });
      if (ended.code === 0) break;
      await clock.pass(step.pauseMs);
    }
    await clock.pass(Math.max(undo.afterMs, 2 * scenario.timing.latencyMs));
    while (undos.length < MOST_UNDOS && undos.at(-1)?.restored?.ending !== 'verified') {
      if (undos.length > 0) await clock.pass(5000);
      undos.push(await run(undo, { command: UNDO }));
    }
  } finally {
    process.off('unhandledRejection', onRejection);
  }

  const record = new Record(world);
  const teardowns = runs.filter((one) => !undos.includes(one));
  const last = undos.at(-1);
  const { code } = last.ended;
  const losses = [...lossesOf(record, teardowns, undos)];
  const isPlain = teardowns.every(({ machine, isScript }) => machine === undo.machine && !isScript);
  const texts = [
    ...runs.flatMap(({ crashed }) => crashed?.stack ?? []),
    ...(code === 0 ? losses.filter(({ isUnknowable }) => !isUnknowable).map(({ text }) => text) : []),
    ...(isPlain && losses.length === 0 ? falseAlarms(record, last) : []),
  ];
  const features = [
    `record: undo exits ${code}`,
    code === 0 && losses.length > 0 && 'record: a loss that no client could know of',
    code === 0 && teardowns.length > 1 && 'record: several runs are undone',
    code === 0 && record.objects.some(wasEditedAndDeleted) && 'record: an edit comes back',
    last.restored?.missing.length > 0 &&
      `record: a part is missing, after ${isPlain ? 'one machine' : 'others'}`,
  ];
  return {
    breaches: texts.map((text) => ({ promise: 'Whole undo', text })),
    features: features.filter(Boolean),
    trace: () => traceOf(world),
  };
}

const wasEditedAndDeleted = ({ marked }) => marked?.before.spec.value !== undefined;

/** Of several objects with one name, the first is the one to come back. What a finalizer made is part of the deletion. */
function* lossesOf(record, teardowns, undos) {
  const { cluster, objects } = record;
  const restoreBegan = undos[0].started.version;
  for (const object of objects) {
    const { kind, name, namespace, marked } = object;
    if (!marked || marked.version > restoreBegan || marked.by === 'somebody') continue;
    if (REMADE.includes(kind) || name === ROOT_CA || isOfFinalizer(record, object)) continue;
    if (objects.find((one) => one.name === name && one.namespace === namespace) !== object) continue;

    const back = cluster.find(name, namespace);
    // An edit after the restore is no fault of it.
    const isSame = back && !back.marked && isDeepStrictEqual(back.created.after.spec, marked.before.spec);
    if (isSame) continue;
    const change = back && !back.marked ? lastEditOf(object) : object.created;
    yield {
      text: `${name} was deleted as ${JSON.stringify(marked.before.spec)}, and is ${back ? JSON.stringify(back.body.spec) : 'gone'}`,
      isUnknowable: change?.by === 'somebody' && isUnknowable(record, teardowns, change, marked),
    };
  }
}

function isOfFinalizer(record, object) {
  const hadBegun = ({ marked, template }) =>
    template.finalizers && marked?.time <= object.created.time + 1000;
  return (
    object.created.time > 0 &&
    [object, ...record.ancestorsOf(object)].some(
      (one) => one.name.endsWith('-made') || (one.created.time > 0 && record.parentsOf(one).some(hadBegun)),
    )
  );
}

function lastEditOf({ changes, marked }) {
  return changes.findLast(
    ({ by, verb, version }) => by === 'somebody' && verb === 'update' && version < marked.version,
  );
}

/** The cluster deleted the object, and no run that was going could have heard of the change in time. */
function isUnknowable(record, teardowns, change, marked) {
  if (marked.request) return false;
  const { latencyMs, watchLagMs } = record.scenario.timing;
  const isNew = change.verb === 'create';
  const heardAt = change.time + watchLagMs + 3 * latencyMs + (isNew ? FRESH_MS : 0);
  return !teardowns.some(
    (run) =>
      run.consented?.time < marked.time &&
      run.ended.time > heardAt &&
      !record.wasDisturbed(run, change.time, heardAt),
  );
}

/** On one machine, where all came back, nothing may be said to be missing. */
function falseAlarms(record, { restored }) {
  return (restored?.missing ?? []).map((text) => `all came back, but the restore says that it lacks ${text}`);
}
