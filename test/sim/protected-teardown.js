// The property of `--allow=protected`, under the policy. Nothing is lifted unasked, or from what stays. A run that ends by
// itself leaves the rest as protected as it was, a kill leaves a sign, and an undo puts it all back. The teardown ends as
// well as it would without protection.
import { pauseBetweenRuns } from './colleagues.js';
import { ACCOUNT_TYPES, ADMISSION, TYPES } from './kinds.js';
import { faultsOf } from './protecting.js';
import { randomOf } from './random.js';
import { nameOf, Record } from './record.js';
import { runCommand } from './run-command.js';
import { scenarioOf } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const POLICY = 'safe-delete-protection';
const PROTECT = 'safe-delete.dev/protect';
const SETTLE_MS = 60_000;
const MOST_RUNS = 5;
const UNDO = { words: [], flags: { undo: true, yes: true, timeout: '120s', 'stall-after': '5s' } };

/** A seed's teardown at a terminal, so that it saves a copy, with only the troubles that pass. */
export function protectedScenarioOf(seed) {
  const scenario = scenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 22);
  const objects = scenario.objects.filter(({ kind }) => !Object.values(ADMISSION).includes(kind));
  const lasting = objects.filter(({ recreated }) => !recreated);
  const stop = () => ({
    signal: pick(['SIGKILL', 'SIGINT']),
    afterWrite: between(1, 2 * objects.length),
    afterMs: pick([0, 0, 5, 150]),
  });
  const flags = {
    ...scenario.command.flags,
    yes: true,
    'dry-run': undefined,
    allow: ['data-loss', 'in-use'],
  };
  return {
    ...scenario,
    objects: objects.map((object) => ({ ...object, terminating: false })),
    command: { ...scenario.command, flags },
    user: { thinksMs: 0, answer: 'wait' },
    admission: {},
    troubles: scenario.troubles.filter(({ forMs, status }) => forMs && status !== 403),
    stops: chance(0.6) ? [stop()] : [],
    protection: {
      names: [...new Set([pick(lasting), pick(lasting), pick(lasting)])].map(({ name }) => name),
      lagMs: pick([0, 30, 400]),
      carriesOn: chance(0.7),
    },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runProtectedScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { cluster, clock, faults, runs } = world;
  const { names, carriesOn } = scenario.protection;
  const [texts, features] = [[], []];
  const standing = () =>
    new Set(names.flatMap((name) => cluster.find(name) ?? []).filter(({ marked }) => !marked));
  const { troubles } = faults;
  faults.troubles = [];
  installPolicy(world);
  for (const object of standing()) await protect(program, world, object);
  const [protectedOnes, start] = [standing(), cluster.version];

  const { handOverAfterMs, command } = scenario;
  const allowed = { ...command, flags: { ...command.flags, allow: [...command.flags.allow, 'protected'] } };
  const isKilled = () => runs.some(({ ended }) => ended.code === 137);
  const isWarned = ({ errors, warnings }) =>
    errors.some(({ trouble }) => trouble) && warnings?.some((text) => /protection of/.test(text));
  let last = await runCommand(program, world, { command, handOverAfterMs });
  const unasked = cluster.changes.filter(
    ({ version, object }) => version > start && isAbout(protectedOnes, object),
  );
  for (const { object, request, verb, before, after } of unasked)
    if (
      request &&
      (verb === 'delete' || object.kind === 'ServiceAccount' || valueIn(before) !== valueIn(after))
    )
      texts.push(`${nameOf(object)} was written to without consent`);

  faults.troubles = troubles;
  const isProtectedPlan = last.shown?.plan.hazards.some(({ type }) => type === 'protected');
  for (let index = 0; isProtectedPlan && last.ended.code !== 0 && index < MOST_RUNS; index++) {
    last = await runCommand(program, world, {
      command: allowed,
      handOverAfterMs,
      stop: scenario.stops[index],
    });
    features.push(`lift: exit ${last.ended.code}`);
    await pauseBetweenRuns(world, 5000);
    for (const object of standing())
      if (!['true', 'lifted'].includes(valueIn(object.body)))
        texts.push(`${nameOf(object)} has no sign of its protection`);
    if (!isKilled() && !runs.some(isWarned)) texts.push(...faultsOf(cluster, standing()));
    if (last.signalled ? !carriesOn : last.errors.length === 0) break;
  }
  if (
    isProtectedPlan &&
    !last.signalled &&
    last.ended.code !== 0 &&
    (await endsWellUnprotected(program, scenario))
  )
    texts.push(`it ends with ${last.ended.code}, and with 0 where nothing is protected`);
  texts.push(...liftedNeedlessly(world, protectedOnes, start));

  await clock.pass(SETTLE_MS);
  const undo =
    world.copies.some(({ removed }) => !removed) && (await runCommand(program, world, { command: UNDO }));
  if (undo && undo.ended.code === 0) {
    features.push('lift: undone');
    texts.push(...[...faultsOf(cluster, standing())].map((text) => `after the undo, ${text}`));
  }
  for (const { crashed } of runs) if (crashed) texts.push(`the run crashed: ${crashed.stack}`);
  return {
    breaches: [...new Set(texts)].map((text) => ({ promise: 'Lifting a protection', text })),
    features: [...new Set(features)],
    trace: () => traceOf(new Record(world)),
  };
}

const annotationsIn = (body) => body?.metadata.annotations ?? {};
const valueIn = (body) => annotationsIn(body)[PROTECT];
const guardsIn = (body) => annotationsIn(body)['safe-delete.dev/guards']?.split(' ') ?? [];
const isAbout = (objects, object) => objects.has(object) || object.kind === 'ServiceAccount';

async function protect(program, world, { kind, name, namespace }) {
  const command = {
    words: [`${TYPES[kind].plural}/${name}`],
    flags: { protect: true, yes: true, reason: 'why' },
    namespace,
  };
  let run;
  do run = await runCommand(program, world, { command });
  while (run.ended.code !== 0 && run.errors.some(({ final }) => final));
}

/** As deploy/protection.yaml does. The server sees each change to a record `lagMs` late. */
function installPolicy(world) {
  const { cluster, clock, scenario } = world;
  const seen = new Map();
  cluster.listeners.add(({ object, after }) => {
    if (object.kind !== 'ServiceAccount') return;
    const guards = object.gone ? [] : guardsIn(after);
    clock.after(scenario.protection.lagMs, () => {
      seen.set(object, guards);
      // The controllers try again.
      cluster.updateMetadata('policy', cluster.find('guard'), {});
    });
  });
  const denies = ({ uid, body, marked, namespace }) =>
    !marked &&
    !(namespace && cluster.find(namespace)?.marked) &&
    (valueIn(body) === 'true' || [...seen.values()].some((guards) => guards.includes(uid)));
  const remove = cluster.delete.bind(cluster);
  cluster.delete = (by, object, options) =>
    by !== 'CRD controller' && denies(object) ? undefined : remove(by, object, options);
  world.moreTypes = ACCOUNT_TYPES;
  world.denialOf = (object) =>
    denies(object) && `ValidatingAdmissionPolicy '${POLICY}' with binding '${POLICY}' denied request: no`;

  // The store needs each name to be unique, and the tool sees only the one in the body.
  const add = (kind, key, name) =>
    cluster.create('set-up', { kind, name: key, bystander: true }, { body: { kind, metadata: { name } } });
  add(ADMISSION.policy, 'guard', POLICY);
  for (const end of ['', '-namespaced', '-cluster']) add(ADMISSION.binding, `binding${end}`, POLICY + end);
}

/** Only a member may lose its guard, and a record may go only once its object is going. */
function* liftedNeedlessly({ cluster, runs }, protectedOnes, start) {
  const members = new Set(
    runs.flatMap(({ shown }) => shown?.plan.members.map(({ object }) => object.uid) ?? []),
  );
  for (const { version, request, verb, object, before, after } of cluster.changes) {
    if (version <= start || !request || !before || !isAbout(protectedOnes, object)) continue;
    const freed = guardsIn(before).filter((uid) => !guardsIn(after).includes(uid));
    if (valueIn(before) === 'true' && valueIn(after) !== 'true') freed.push(object.uid);
    for (const other of freed.map((uid) => cluster.byUid.get(uid)))
      if (!members.has(other.uid)) yield `${nameOf(other)} lost its guard, and is no member`;
    const subject = verb === 'delete' && cluster.byUid.get(annotationsIn(before)['safe-delete.dev/uid']);
    if (subject && !(subject.marked?.version < version)) yield `a record went before ${nameOf(subject)}`;
  }
}

async function endsWellUnprotected(program, scenario) {
  const { handOverAfterMs, stops } = scenario;
  // What a stop or a failing request has broken, a run without them cannot show.
  if (stops.length + scenario.troubles.length > 0) return false;
  return (await runCommand(program, await worldOf(scenario), { handOverAfterMs })).ended.code === 0;
}
