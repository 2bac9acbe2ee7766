// The property of the record: an undo that exits 0 has put back every object that the teardown deleted, as it was then.
// It is stopped and carried on, in other spellings and by overlapping runs, on two machines and with or without a terminal,
// while objects arrive and are edited.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { colleaguesOf, pauseBetweenRuns, respelled, runOverlapping, SPELLINGS } from './colleagues.js';
import { hadLease } from './identity.js';
import { GROUP, isHeld, isInside, ROOT_CA, TYPES } from './kinds.js';
import { randomOf } from './random.js';
import { FRESH_MS, Record, shownAs } from './record.js';
import { traceOf, undoScenarioOf, unexplained } from './undo.js';
import { worldOf } from './world.js';

const MOST_UNDOS = 4;
const UNDO = { words: [], flags: { undo: true, timeout: '120s', 'stall-after': '5s' } };
/** The control plane or this tool makes these, and a restore leaves them to it. */
const REMADE = ['Pod', 'ReplicaSet', 'Lease', 'Event'];

/**
 * Beyond the grammar in scenario.js, it has `turns`, each with the `runs` that overlap and the `pauseMs` after them. A run has
 * its `machine`, its spelling and its `stop`. One that `isScript` has --yes and no terminal. `undo` has its `machine`.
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
  const stop = () => ({
    signal: pick(['SIGKILL', 'SIGINT']),
    afterWrite: between(1, 2 * scenario.objects.length),
    afterMs: pick([0, 0, 5, 150]),
  });
  const run = (finishes) => ({
    machine: isMixed && chance(0.4) ? 1 : 0,
    isScript: isMixed && chance(0.15),
    spelling: chance(0.6) ? 'same' : pick(SPELLINGS),
    index: between(0, 9),
    afterMs: pick([0, 0, 10, 300, 2000]),
    stop: finishes ? undefined : stop(),
  });
  const count = pick([1, 2, 2, 3, 4]);
  const turns = Array.from({ length: count }, (_, index) => ({
    runs: [run(index === count - 1 && chance(0.7)), ...(chance(0.2) ? [run(chance(0.5))] : [])],
    pauseMs: pick([500, 500, 5000, 20_000]),
  }));
  return {
    ...scenario,
    troubles: [...scenario.troubles, ...edits, ...arrivals],
    colleagues: colleaguesOf(seed),
    turns,
    undo: { machine: pick(turns).runs[0].machine, afterMs: scenario.undo.afterMs },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runWholeScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { clock, runs } = world;
  const { handOverAfterMs, turns, undo } = scenario;
  const machines = [world, { ...world, copies: [], journals: { byId: new Map(), idCount: 1000 } }];
  const onRejection = (error) => runs.at(-1).crash(error);
  const runAll = async (all) => {
    const settings = all.map(({ machine, isScript, command, ...rest }) => ({
      ...rest,
      handOverAfterMs,
      world: { ...machines[machine], scenario: isScript ? { ...scenario, user: undefined } : scenario },
      command: { ...command, flags: { ...command.flags, yes: isScript || undefined } },
    }));
    const ended = await runOverlapping(program, world, settings);
    await nextTurn();
    return ended.map((run, index) =>
      Object.assign(run, { machine: all[index].machine, isScript: all[index].isScript }),
    );
  };

  process.on('unhandledRejection', onRejection);
  const undos = [];
  try {
    for (const turn of turns) {
      const spelled = turn.runs.map((run) => ({
        ...run,
        command: respelled(world, run.spelling, run.index),
      }));
      const isDone = ({ ended, command }) => ended.code === 0 && command.words === scenario.command.words;
      if ((await runAll(spelled)).some(isDone)) break;
      await pauseBetweenRuns(world, turn.pauseMs);
    }
    await clock.pass(Math.max(undo.afterMs, 2 * scenario.timing.latencyMs));
    const goesOn = ({ restored, ended }) => (restored ? restored.ending !== 'verified' : ended.code !== 3);
    while (undos.length === 0 || (undos.length < MOST_UNDOS && goesOn(undos.at(-1)))) {
      if (undos.length > 0) await clock.pass(5000);
      undos.push(...(await runAll([{ machine: undo.machine, command: UNDO }])));
    }
  } finally {
    process.off('unhandledRejection', onRejection);
  }

  const record = new Record(world);
  const teardowns = runs.filter((one) => !undos.includes(one));
  const last = undos.at(-1);
  const { code } = last.ended;
  const undone = teardowns.filter(({ teardown }) => teardown === last.teardown);
  const losses = [...lossesOf(record, teardowns, undos)];
  const isPlain = runs.every(
    ({ machine, isScript, rights }) => machine === undo.machine && !isScript && rights === 'all',
  );
  const texts = [
    ...runs.flatMap(({ crashed }) => crashed?.stack ?? []),
    ...(code === 0 ? losses.filter(({ isUnknowable }) => !isUnknowable).map(({ text }) => text) : []),
    ...(isPlain &&
    losses.length === 0 &&
    new Set(teardowns.map(({ teardown }) => teardown).filter(Boolean)).size === 1
      ? falseAlarms(record, last)
      : []),
  ];
  const features = [
    `record: undo exits ${code}`,
    code === 0 && losses.length > 0 && 'record: a loss that no client could know of',
    code === 0 && undone.length > 1 && 'record: several runs are undone',
    code === 0 &&
      new Set(undone.map(({ command }) => command.words.join())).size > 1 &&
      'record: in other spellings',
    code === 0 && turns.some((turn) => turn.runs.length > 1) && 'record: after overlapping runs',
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
    if (deleterOf(record, object)?.teardown !== undos.at(-1).teardown) continue;
    if (REMADE.includes(kind) || name === ROOT_CA || isOfFinalizer(record, object)) continue;
    if (objects.find((one) => one.name === name && one.namespace === namespace) !== object) continue;

    const back = cluster.find(name, namespace);
    // An edit after the restore is no fault of it.
    const isSame = back && !back.marked && isDeepStrictEqual(back.created.after.spec, marked.before.spec);
    if (isSame) continue;
    const change = back && !back.marked ? lastEditOf(object) : object.created;
    yield {
      text: `${name} was deleted as ${JSON.stringify(marked.before.spec)}, and is ${back ? JSON.stringify(back.body.spec) : 'gone'}`,
      isUnknowable:
        (change?.by === 'somebody' && isUnknowable(record, teardowns, change, marked)) ||
        leftNoSign(record, deleterOf(record, object), undos[0].machine),
    };
  }
}

/** The run that deleted the object, or else the last one before that to have deleted what it goes with. */
function deleterOf(record, object) {
  const above = [...record.ancestorsOf(object), ...record.objects.filter((one) => isInside(object, one))];
  const isCause = (write) =>
    write.version <= object.marked.version && [object, ...above].includes(write.object);
  return record.deletes.findLast(isCause)?.request.run;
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
  // The docs say that what arrives in the last second before its owner goes can be missed.
  const isLastWrite = ({ object, request }) => record.ancestorsOf(marked.object).includes(object) && request;
  const lastWrite = record.writes.findLast((write) => write.version < marked.version && isLastWrite(write));
  if (isNew && lastWrite && record.wasUnread(change, lastWrite)) return true;
  const heardAt = change.time + watchLagMs + 3 * latencyMs + (isNew ? FRESH_MS : 0);
  return !teardowns.some(
    (run) =>
      run.consented?.time < marked.time &&
      run.ended.time > heardAt &&
      !record.wasDisturbed(run, change.time, heardAt),
  );
}

/**
 * A run on another machine that had no Lease, and let no owner go. It deleted only what this machine never saw, or what a
 * finalizer or the collector may as well have deleted.
 */
function leftNoSign(record, run, machine) {
  if (run.machine === machine || hadLease(record, run)) return false;
  const here = record.runs.filter(
    (other) => other.machine === machine && other.started.time < run.ended.time,
  );
  const wasSeen = (object) => here.some((other) => shownAs(other, object));
  const takesOthers = ({ marked, template }, version) =>
    marked?.version < version && (template.finalizers ?? !isHeld(marked.after));
  return record.writes
    .filter(({ request }) => request.run === run)
    .every(({ verb, object, version, before, after }) =>
      verb === 'delete'
        ? !wasSeen(object) ||
          REMADE.includes(object.kind) ||
          record.ancestorsOf(object).some((one) => takesOthers(one, version))
        : !(wasSeen(object) && object.marked?.version < version && isHeld(before) && !isHeld(after)),
    );
}

/** On one machine, where all came back, nothing may be said to be missing. */
function falseAlarms({ scenario }, { restored }) {
  return unexplained(scenario, restored).map(
    (text) => `all came back, but the restore says that it lacks ${text}`,
  );
}
