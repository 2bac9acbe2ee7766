// The property of a run that is one delete: it goes without its dry run and its closing scan only where
// docs/architecture.md says, and a cache that is out of date hides nothing.
import { fileURLToPath } from 'node:url';
import { policiesOf } from './admission.js';
import { EPOCH } from './cluster.js';
import { example, finalizer, object, under } from './examples.js';
import { GROUP, isPassive, KEEP, TYPES, WIDGET_CRD } from './kinds.js';
import { FINALIZERS, PACK } from './pack.js';
import { CHECKS } from './promises.js';
import { randomOf } from './random.js';
import { existsAt, FRESH_MS, hasTaken, nameOf, Record, shownAs } from './record.js';
import { runCommand } from './run-command.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
const ROOT = 'root';
const PROMISES = Object.keys(CHECKS).filter((name) => !['Never worse', 'Independent roots'].includes(name));

const TEXT = { type: 'string' };
const NAMING = { secretRef: { properties: { name: TEXT } }, configMapRef: { properties: { name: TEXT } } };

function widgetsOf(properties) {
  const { kind, plural, singular } = TYPES.Widget;
  const schema = { openAPIV3Schema: { properties: { spec: { properties } } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group: GROUP, scope: 'Namespaced', names: { kind, plural, singular }, versions };
  return { kind: 'CustomResourceDefinition', name: WIDGET_CRD, bystander: true, content: { spec } };
}

const userOf = ({ kind }) =>
  object('Widget', 'user', {
    bystander: true,
    reads: ROOT,
    content: { spec: { [kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name: ROOT } } },
  });

/** What happens between the run that fills the cache and the delete. `before` is there from the start. */
const CHANGES = {
  nothing: () => ({ before: [widgetsOf(NAMING)] }),
  'a new type has a dependent': () => ({ after: [widgetsOf({}), object('Widget', 'child', under(ROOT))] }),
  'a new type has a user': (root) => ({ after: [widgetsOf(NAMING), userOf(root)] }),
  'a new schema has a user': (root) => ({
    before: [widgetsOf({})],
    edited: widgetsOf(NAMING),
    after: [userOf(root)],
  }),
  'an old schema has a user': (root) => ({ before: [widgetsOf(NAMING)], after: [userOf(root)] }),
  'a type has gone': () => ({ before: [widgetsOf({})], removed: WIDGET_CRD }),
};

const TROUBLES = {
  'a dependent arrives': ({ pick }) => {
    const fields = pick([{}, finalizer(), finalizer(), { annotations: { [KEEP]: 'true' } }]);
    return {
      type: 'create',
      object: object(pick(['Backup', 'Part', 'Secret']), 'late', under(ROOT, fields)),
    };
  },
  'somebody deletes it': () => ({ type: 'delete', name: ROOT }),
  'somebody edits it': () => ({ type: 'edit', name: ROOT, value: 'new' }),
  'it gets a finalizer': () => ({ type: 'finalize' }),
  'requests fail': ({ pick }, { kind }) => ({
    type: 'errors',
    kind,
    status: pick([403, 429, 500, 503]),
    access: pick([['read'], ['write'], ['read', 'write']]),
    forMs: pick([300, 2000, undefined]),
  }),
  'the server restarts': ({ pick }) => ({ type: 'restart', forMs: pick([300, 3000]) }),
  'watches break': () => ({ type: 'break-watches', forMs: 1500, expired: true }),
};

/**
 * Beyond the grammar in scenario.js: troubles count from the start of the command, the root `isYoung` if it is made just
 * before that, `change` is what the cache has missed, and discovery takes `discoveryMs` longer than a list.
 */
export function loneScenarioOf(seed) {
  const random = randomOf(seed, 50);
  const { chance, pick, between } = random;
  const kind = pick(['ConfigMap', 'ConfigMap', 'Secret', 'App', 'App', 'Pod']);
  const root = object(kind, ROOT, chance(0.1) ? finalizer({ ms: pick([5, 1000]) }) : {});
  const admission = chance(0.25) ? { denyDelete: ROOT } : {};
  const changes = Object.keys(CHANGES).filter((name) => isPassive(root) || !name.includes('user'));
  const changed = chance(0.7) ? pick(['nothing', pick(changes)]) : undefined;
  const change = changed && CHANGES[changed](root);
  const latencyMs = pick([2, 20, 100, 100, 400]);
  const troubled = [
    ...new Set(Array.from({ length: pick([0, 1, 1, 2]) }, () => pick(Object.keys(TROUBLES)))),
  ];
  if (chance(0.3) && !troubled.includes('a dependent arrives')) troubled.push('a dependent arrives');
  const consent = pick(['--yes', '--yes', '--yes', '--yes at a terminal', 'a prompt', '--dry-run']);
  const signal = chance(0.1) ? pick(['SIGKILL', 'SIGINT']) : undefined;
  return example([root, ...(change?.before ?? []), ...policiesOf(admission, [root])], {
    seed,
    words: [`${TYPES[kind].plural}/${ROOT}`],
    flags: { yes: consent !== 'a prompt', 'dry-run': consent === '--dry-run' ? 'server' : undefined },
    user: /terminal|prompt/.test(consent) ? { thinksMs: pick([200, 2000]), answer: 'wait' } : undefined,
    admission,
    change,
    isYoung: chance(0.25),
    discoveryMs: pick([0, 0, 0, 300, 2000]),
    troubles: troubled.map((name) => ({
      ...TROUBLES[name](random, root),
      afterMs: between(0, 6 * latencyMs),
    })),
    stops: signal ? [{ signal, afterWrite: 1, afterMs: pick([0, 5]) }] : [],
    timing: {
      latencyMs,
      watchLagMs: pick([1, 30, 300]),
      collectorLagMs: pick([20, 1000]),
      lostReplies: pick([0, 0, 0, 0.3]),
    },
    features: [consent, `cache: ${changed ?? 'none'}`, ...troubled],
  });
}

let packs;

/** Without the rule that describes the simulator's own types, their references are read from their schemas. */
async function withSchemas(program) {
  packs ??= await program.readPacks(fileURLToPath(new URL('../../plugins', import.meta.url)));
  const rules = PACK.rules.filter(({ uses }) => !uses);
  return { ...program, rules: program.createRuleSet([...packs, { ...PACK, rules }]) };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runLoneScenario(given, scenario) {
  const program = await withSchemas(given);
  const { change, isYoung, discoveryMs, troubles, stops, command } = scenario;
  const world = await worldOf({ ...scenario, troubles: [] });
  const { cluster, clock, faults } = world;
  if (change) await fillCache(program, world, command, change);
  const root = cluster.find(ROOT);
  if (isYoung)
    cluster.updateMetadata('set-up', root, { creationTimestamp: new Date(EPOCH + clock.time).toISOString() });
  faults.troubles = troubles.filter(({ type }) => type !== 'finalize');
  faults.start();
  for (const { afterMs } of troubles.filter(({ type }) => type === 'finalize'))
    clock.after(afterMs, () => addFinalizer(cluster, root));

  const seen = { dryRuns: 0 };
  const watched = { ...program, alterClient: observing(program, seen, discoveryMs) };
  const run = await runCommand(watched, world, { stop: stops[0] });
  await clock.run(SETTLE_MS);

  const record = new Record(world);
  const facts = { record, run, root, scenario, ...seen, isQuiet: isQuiet(scenario) };
  const texts = [
    ...PROMISES.flatMap((name) => [...CHECKS[name](record)]),
    ...[denial, serversWord, lateDependents, staleCache, brevity].flatMap((check) => [...check(facts)]),
  ];
  const outcomes = [
    `exit ${run.ended.code}`,
    run.ended.code === 0 && run.result && `${hasClosingScan(facts) ? 'a' : 'no'} closing scan`,
    run.ended.code === 3 && run.teardown && 'the delete itself is refused',
    run.ended.code === 0 &&
      run.result &&
      record.remaining(run.ended.version).length > 0 &&
      'a dependent is left',
  ];
  return {
    breaches: [...new Set(texts)].map((text) => ({ promise: 'One delete', text })),
    features: [...scenario.features, ...outcomes.filter(Boolean)].map((feature) => `lone: ${feature}`),
    trace: () => traceOf(record),
  };
}

async function fillCache(program, world, { words, flags }, { edited, removed, after = [] }) {
  const { cluster, clock, runs } = world;
  const texts = new Map();
  world.cache = {
    read: (name) => texts.get(name) && JSON.parse(texts.get(name)),
    write: (name, value) => texts.set(name, JSON.stringify(value)),
  };
  await runCommand(program, world, { command: { words, flags: { ...flags, 'dry-run': 'client' } } });
  runs.pop();
  const crd = cluster.find(WIDGET_CRD);
  if (edited) cluster.update('somebody', crd, { ...crd.body, ...edited.content });
  if (removed) cluster.delete('somebody', crd);
  for (const template of after) cluster.create('somebody', template);
  await clock.pass(5000);
  world.start = cluster.version;
}

function addFinalizer(cluster, root) {
  if (root.marked || root.template.finalizers) return;
  root.template = { ...root.template, ...finalizer() };
  cluster.updateMetadata('somebody', root, { finalizers: [FINALIZERS.plain] });
}

/** Slows discovery, and notes when it first answered and how many dry runs of a delete there were. */
function observing(program, seen, discoveryMs) {
  return (real, clock) => {
    const client = {
      ...real,
      async discover() {
        await new Promise((resolve) => clock.at(clock.now() + discoveryMs, resolve));
        const discovery = await real.discover();
        seen.discoveredAt ??= clock.now();
        return discovery;
      },
      delete(target, options) {
        if (options?.dryRun) seen.dryRuns++;
        return real.delete(target, options);
      },
    };
    return program.alterClient?.(client, clock) ?? client;
  };
}

const isQuiet = ({ troubles, timing, stops }) => troubles.length + timing.lostReplies + stops.length === 0;
const listsOf = ({ reads }, kind) => reads.filter((read) => read.kind === kind && !read.name);

/** No scenario has a Disk, so only a scan lists that type. */
function hasClosingScan({ run, root }) {
  return listsOf(run, 'Disk').at(-1).time >= root.gone?.time;
}

/** A denied delete is exit 3 with its reason, before any question, and leaves no record of a run. */
function* denial({ record, run, root, scenario }) {
  const { journals, copies, aside, writes } = record;
  if (run.ended.code === 3) {
    if (journals.byId.size > 0) yield 'exit 3, and the history has a run';
    if (copies.some(({ removed }) => !removed)) yield 'exit 3, and a copy is left';
    if (aside.cluster.live.size > 0) yield 'exit 3, and an Event or a Lease is left';
  }
  if (!scenario.admission.denyDelete || root.marked || run.errors.some(({ trouble }) => trouble)) return;
  if (writes.length > 0) yield `${nameOf(writes[0].object)} was written to, although the delete is denied`;
  if (run.ended.code !== 3) yield `the delete is denied, and the exit is ${run.ended.code}`;
  else if (!run.shown.plan.refusals.some(({ message }) => message.includes('guard')))
    yield 'the delete is denied, and the plan does not say by what';
  if (run.consented && !scenario.command.flags.yes) yield 'the user was asked about a delete that is denied';
}

function* serversWord({ run, root, scenario }) {
  if (run.ended.code !== 0 || scenario.command.flags['dry-run']) return;
  const isProof = ({ kind, served, time }) => kind === root.kind && served && time >= root.gone?.time;
  if (!run.reads.some(isProof)) yield `exit 0, and no read found ${nameOf(root)} gone`;
}

/** Without a closing scan, only what arrived within a second of the root's end can be left to the collector. */
function* lateDependents(facts) {
  const { record, run, root, scenario } = facts;
  if (run.ended.code !== 0 || !run.result || !run.shown || hasClosingScan(facts)) return;
  const without = 'exit 0 without a closing scan, although';
  if (root.gone.time - listsOf(run, 'Disk').at(-1).time > FRESH_MS) yield `${without} the scan was old`;
  if (root.changes.some(({ after }) => after.metadata.finalizers)) yield `${without} a finalizer has run`;
  if (scenario.isYoung && !isPassive(root)) yield `${without} its controller may have been at work`;
  if (record.writes.length > 1) yield `${without} there were ${record.writes.length} writes`;
  for (const object of record.remaining(run.ended.version))
    if (root.gone.time - object.created.time > FRESH_MS) yield `${without} ${nameOf(object)} was there`;
}

function* staleCache({ record, run, root, discoveredAt }) {
  for (const { request, object } of record.writes)
    if (!(request.sentAt >= discoveredAt)) yield `${nameOf(object)} was written to before discovery answered`;
  if (!run.shown || run.errors.some(({ trouble }) => trouble) || hasTaken(root, 'marked', run.shown.version))
    return;
  const [child, user] = ['child', 'user'].map((name) => record.named(name));
  if (child && existsAt(child, run.shown.version) && !shownAs(run, child))
    yield `${nameOf(child)} is not in the plan`;
  if (user && !run.shown.plan.impacts.some((impact) => impact.user?.uid === user.uid))
    yield `${nameOf(user)} is not among the impacts`;
}

/** Where nothing is in the way, the run is one scan and one delete. */
function* brevity({ record, run, root, scenario, dryRuns, isQuiet }) {
  const { timing, discoveryMs, command, user, isYoung } = scenario;
  const isPlain = !root.template.finalizers && root.kind !== 'Pod' && (!isYoung || isPassive(root));
  const isQuick = timing.latencyMs <= 100 && discoveryMs === 0 && !user && !command.flags['dry-run'];
  if (!isQuiet || !isPlain || !isQuick || run.ended.code !== 0 || record.named('child')) return;
  if (dryRuns > 0) yield 'a lone delete had a dry run';
  if (listsOf(run, 'Disk').length !== 1) yield `a lone delete had ${listsOf(run, 'Disk').length} scans`;
}
