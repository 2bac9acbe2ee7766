// The property of an undo: a teardown, finished or not, and then a restore give the same objects and the same
// ownership, but for what the server sets.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { pauseBetweenRuns } from './colleagues.js';
import { foreignFinalizersOf, GROUP, referencesOf, ROOT_CA } from './kinds.js';
import { randomOf } from './random.js';
import { runCommand } from './run-command.js';
import { scenarioOf } from './scenario.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
const MOST_RUNS = 5;
const SET_BY_SERVER = ['uid', 'resourceVersion', 'creationTimestamp', 'generation', 'managedFields'];

/** A seed's scenario at a terminal, without the troubles that change an object, or never end. */
export function undoScenarioOf(seed) {
  const scenario = scenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 2);
  const flags = { ...scenario.command.flags, yes: undefined, 'dry-run': undefined };
  const passes = ({ type, forMs }) => type === 'create' || forMs !== undefined;
  const stop = () => ({
    signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']),
    afterWrite: between(1, scenario.objects.length),
    afterMs: pick([0, 0, 5, 150]),
  });
  return {
    ...scenario,
    objects: scenario.objects.map((object) => ({ ...object, terminating: false })),
    command: { ...scenario.command, flags },
    user: scenario.user ?? { thinksMs: 200, answer: pick(['wait', 'strip', 'hand-over']) },
    troubles: scenario.troubles.filter(passes),
    stops: chance(0.3) ? [stop(), ...scenario.stops] : scenario.stops,
    undo: {
      carriesOn: chance(0.5),
      afterMs: pick([0, 500, SETTLE_MS]),
      stops: chance(0.3) ? [stop(), stop()] : [],
    },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runUndoScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { clock, cluster, runs, copies } = world;
  const { stops, handOverAfterMs, undo } = scenario;
  const before = describeAll([...cluster.live].map(({ body }) => body));
  const onRejection = (error) => runs.at(-1).crash(error);
  const run = async (settings) => {
    const result = await runCommand(program, world, settings);
    await nextTurn();
    return result;
  };

  process.on('unhandledRejection', onRejection);
  const undos = [];
  try {
    let last = await run({ handOverAfterMs, stop: stops[0] });
    while (undo.carriesOn && last.signalled && last.ended.code !== 0) {
      await pauseBetweenRuns(world, 500);
      last = await run({ handOverAfterMs, stop: stops[runs.length] });
    }
    // A request of a killed run may still be under way.
    await clock.pass(Math.max(undo.afterMs, 2 * scenario.timing.latencyMs));
    const command = { words: [], flags: { undo: true, timeout: '120s', 'stall-after': '5s' } };
    while (
      copies.some(({ removed }) => !removed) &&
      undos.at(-1)?.restored?.ending !== 'verified' &&
      undos.length < MOST_RUNS
    ) {
      undos.push(await run({ command, stop: undo.stops[undos.length] }));
      await clock.pass(undos.at(-1).signalled ? 500 : 5000);
    }
    await clock.run(SETTLE_MS);
  } finally {
    process.off('unhandledRejection', onRejection);
  }

  const code = undos.at(-1)?.ended.code ?? 0;
  const texts = [
    ...runs.flatMap(({ crashed }) => crashed?.stack ?? []),
    ...deletedUnsaved(world),
    ...overwritten(world, undos),
    ...(code === 0 || lacksOnlyTheUnknowable(world, undos.at(-1))
      ? [...differences(before, standing(cluster)), ...replaced(world, undos)]
      : gaveUp(world, code)),
  ];
  const features = [
    `undo: exit ${code}`,
    `undo: after exit ${runs.at(-1 - undos.length).ended.code}`,
    undos.some(({ signalled }) => signalled) && 'undo: is stopped, and carries on',
    copies.length > 1 && 'undo: of several runs',
    ...undos.flatMap(({ events }) => events.map(({ event }) => `undo: event ${event.type}`)),
  ];
  return {
    breaches: texts.map((text) => ({ promise: 'Undo', text })),
    features: [...new Set(features)].filter(Boolean),
    trace: () => traceOf(world),
  };
}

/**
 * What a restore says that it lacks, but for what no client can tell: the first beats of a heartbeat from edits, and a
 * finalizer that blanks the whole list, while no run is watching, from another run that lifts the hold.
 */
export function unexplained({ objects }, restored) {
  const isMistakable = ({ churns, finalizers }) => churns ?? finalizers?.some(({ blanks }) => blanks);
  const names = objects.filter(isMistakable).map(({ name }) => new RegExp(`/${name}\\b`));
  return (restored?.missing ?? []).filter((text) => !names.some((name) => name.test(text)));
}

/** Objects that others made after the start are no part of the property. */
function standing(cluster) {
  const isLate = ({ name }) => cluster.objects.find((first) => first.name === name).created.time > 0;
  return describeAll(
    [...cluster.live]
      .filter((one) => one.kind === 'Pod' || !isLate(one) || one.kind === 'ReplicaSet')
      .map(({ body }) => body),
  );
}

/**
 * One entry for each object, without what the server or a busy controller sets. An owner is given by name, and has to
 * exist. A Pod's name is generated, so Pods are counted.
 */
export function describeAll(bodies) {
  const names = new Map(bodies.map(({ metadata }) => [metadata.uid, metadata.name]));
  const described = {};
  for (const body of bodies) {
    const { kind, metadata, ...rest } = JSON.parse(JSON.stringify(body));
    if (metadata.name === ROOT_CA) continue;
    for (const key of SET_BY_SERVER) delete metadata[key];
    delete metadata.annotations?.[`${GROUP}/beat`];
    if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
    metadata.ownerReferences = referencesOf(body)
      .map((reference) => ({ ...reference, uid: names.get(reference.uid) ?? 'dangling' }))
      .sort((a, b) => a.name.localeCompare(b.name));
    if (kind === 'Pod') {
      const key = `Pods of ${metadata.ownerReferences[0]?.uid}`;
      described[key] = (described[key] ?? 0) + 1;
    } else described[`${kind}/${metadata.name}`] = { metadata, ...rest, status: undefined };
  }
  return described;
}

export function differences(before, after) {
  return Object.keys({ ...before, ...after })
    .filter((key) => !isDeepStrictEqual(before[key], after[key]))
    .map((key) => `${key} was ${JSON.stringify(before[key])}, and is ${JSON.stringify(after[key])}`);
}

function* deletedUnsaved({ cluster, copies }) {
  for (const { by, verb, object, version } of cluster.changes) {
    const wasSaved = copies.some(({ savedAt }) => savedAt.get(object.uid) < version);
    if (by === 'tool' && verb === 'delete' && !wasSaved)
      yield `${object.name} was deleted before it was in a copy`;
  }
}

/** A restore deletes nothing, and changes only metadata. Nor does it bring back what a finalizer made. */
function* overwritten({ cluster }, undos) {
  for (const { verb, object, before, after, request } of cluster.changes) {
    if (!undos.includes(request?.run)) continue;
    if (verb === 'create' && object.name.endsWith('-made'))
      yield `${object.name}, which a finalizer made, was restored`;
    if (
      verb !== 'create' &&
      (verb === 'delete' || !isDeepStrictEqual({ ...before, metadata: {} }, { ...after, metadata: {} }))
    )
      yield `${object.name} was overwritten`;
  }
}

/** An operator that makes a missing child stands for one that would generate a new password. */
function* replaced({ cluster }, undos) {
  for (const { name, template, created } of cluster.live) {
    const source = template.recreated?.until !== 'never' && cluster.find(template.recreated?.by);
    if (
      source &&
      undos.includes(source.created.request?.run) &&
      created.by === 'operator' &&
      created.version > source.created.version
    )
      yield `${name} was made by its operator, and not restored`;
  }
}

/** The collector can take a late arrival before any client could read it. The restore then says so, and exits 4. */
function lacksOnlyTheUnknowable({ cluster, scenario }, { restored }) {
  const collected = cluster.objects.filter(
    ({ created, marked }) => created.by === 'somebody' && marked?.by === 'collector',
  );
  const isOfCollected = (text) => collected.some(({ kind, name }) => text.startsWith(`${kind}/${name} `));
  return (
    restored?.missing.length > 0 &&
    restored.ending === 'verified' &&
    unexplained(scenario, restored).every(isOfCollected)
  );
}

/** Only a finalizer that somebody else has to clear excuses a restore that does not finish. */
function* gaveUp({ cluster }, code) {
  const isStuck = [...cluster.live].some(
    ({ marked, body }) => marked && foreignFinalizersOf(body).length > 0,
  );
  if (code !== 4 || !isStuck) yield `the restore ended with ${code}`;
}

export function traceOf({ cluster, runs, scenario }) {
  const changes = cluster.changes
    .filter(({ verb }) => verb !== 'churn')
    .map(({ time, by, verb, object, after }) => {
      const owners = referencesOf(after).map(({ uid }) => uid);
      const state =
        object.gone?.after === after ? 'gone' : JSON.stringify([owners, after.metadata.finalizers]);
      return { time, text: `${by}: ${verb} ${object.name} ${object.uid} ${state}` };
    });
  const steps = runs.flatMap(({ started, ended, events, problems = [] }) => [
    { time: started.time, text: 'A run starts' },
    ...events
      .filter(({ event }) => event.message)
      .map(({ time, event }) => ({ time, text: `  ${event.type}: ${event.message}` })),
    {
      time: ended.time,
      text: `The run ends with ${ended.code} ${ended.error?.message ?? ''} ${problems.join('; ')}`,
    },
  ]);
  const timeline = [...changes, ...steps].sort((a, b) => a.time - b.time);
  return [JSON.stringify(scenario), ...timeline.map(({ time, text }) => `${Math.round(time)} ${text}`)].join(
    '\n',
  );
}
