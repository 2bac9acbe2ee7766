// The property of `--protect` and `--unprotect`: after kills and failing requests the same command completes. The first
// guards all that would take its roots along, and writes to none of that. The second leaves nothing, and lifts no other.
import { ACCOUNT_TYPES, isContainer, isInside, referencesOf, TYPES } from './kinds.js';
import { randomOf } from './random.js';
import { nameOf, Record } from './record.js';
import { runCommand } from './run-command.js';
import { scenarioOf } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const PROTECT = 'safe-delete.dev/protect';
const ACCOUNT = 'ServiceAccount';
const TROUBLE_MS = 120_000;

/** A seed's objects, of which a few are protected. Then some of those are unprotected, and then the rest. */
export function protectingScenarioOf(seed) {
  const scenario = scenarioOf(seed);
  const { chance, pick, between } = randomOf(seed, 21);
  const objects = scenario.objects.map((object) => ({ ...object, terminating: false }));
  const first = pick(objects);
  const near = objects.filter(({ namespace }) => !namespace || namespace === (first.namespace ?? 'home'));
  const roots = [...new Set([first, pick(near), pick(near)])];
  const stepOf = (flag, some) => ({
    command: {
      words: some.map(({ kind, name }) => `${TYPES[kind].plural}/${name}`),
      flags: { [flag]: true, yes: true, reason: 'why' },
      namespace: first.namespace,
    },
    roots: some.map(({ name }) => name),
    stop: chance(0.6)
      ? { signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']), afterWrite: between(1, 4), afterMs: pick([0, 5]) }
      : undefined,
    trouble: chance(0.4)
      ? {
          type: 'errors',
          kind: pick([ACCOUNT, ACCOUNT, ...objects.map(({ kind }) => kind).slice(-2), first.kind]),
          status: pick([0, 403, 429, 500]),
          access: pick([['write'], ['write'], ['read', 'write']]),
          afterMs: between(0, 10 * scenario.timing.latencyMs),
        }
      : undefined,
  });
  const steps = [stepOf('protect', roots), stepOf('unprotect', [first])];
  if (roots.length > 1) steps.push(stepOf('unprotect', roots.slice(1)));
  return {
    ...scenario,
    objects,
    command: steps[0].command,
    user: undefined,
    admission: {},
    troubles: [],
    stops: [],
    timing: { ...scenario.timing, lostReplies: pick([0, 0.15]) },
    steps,
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runProtectingScenario(program, scenario) {
  const world = { ...(await worldOf(scenario)), moreTypes: ACCOUNT_TYPES, admit: () => undefined };
  const { cluster, clock, faults } = world;
  const [texts, features] = [[], new Set()];
  const standing = new Set();
  const named = new Set(scenario.steps[0].roots.map((name) => cluster.find(name)));

  for (const { command, roots, stop, trouble } of scenario.steps) {
    const verb = command.flags.protect ? 'protect' : 'unprotect';
    for (const name of roots) standing[verb === 'protect' ? 'add' : 'delete'](cluster.find(name));
    faults.troubles = trouble ? [{ ...trouble, forMs: TROUBLE_MS }] : [];
    faults.start();
    let run = await runCommand(program, world, { command, stop });
    features.add(`${verb}: exit ${run.ended.code}`);
    // A read that fails may hide something, which is only warned of. So may a right that is missing.
    const isExcused = run.errors.some(
      ({ final, access, status }) => final && (access === 'read' || status === 403),
    );
    if (run.ended.code === 0 && !isExcused) texts.push(...faultsOf(cluster, standing));
    const hasWritten = cluster.changes.some(({ request }) => request?.run === run);
    if ([1, 3].includes(run.ended.code) && hasWritten) texts.push(`exit ${run.ended.code} after a write`);

    await clock.pass(trouble ? 2 * TROUBLE_MS : 1000);
    // Replies may be lost many times in a row.
    do run = await runCommand(program, world, { command });
    while (run.ended.code !== 0 && run.errors.some(({ final }) => final));
    if (run.ended.code !== 0)
      texts.push(`--${verb} ended with ${run.ended.code} (${run.ended.error?.message})`);
    texts.push(...faultsOf(cluster, standing));
    if (verb === 'protect') copyToReplicaSets(cluster, named);
  }

  const record = new Record(world);
  for (const { crashed } of world.runs) if (crashed) texts.push(`the run crashed: ${crashed.stack}`);
  for (const { verb, object, before } of record.writes) {
    const isMark = verb === 'update' && (named.has(object) || PROTECT in (before.metadata.annotations ?? {}));
    if (object.kind !== ACCOUNT && !isMark) texts.push(`it ${verb}d ${nameOf(object)}`);
  }
  return {
    breaches: [...new Set(texts)].map((text) => ({ promise: 'Protection', text })),
    features: [...features],
    trace: () => traceOf(record),
  };
}

const annotationsOf = ({ body }) => body.metadata.annotations ?? {};
const ownersOf = (cluster, { body }) => referencesOf(body).flatMap(({ uid }) => cluster.byUid.get(uid) ?? []);
const deploymentOf = (cluster, object) => object.kind === 'ReplicaSet' && ownersOf(cluster, object)[0];

/** As a Deployment's controller does, which never takes a copy off again. */
function copyToReplicaSets(cluster, named) {
  for (const object of cluster.live) {
    if (named.has(deploymentOf(cluster, object)))
      cluster.updateMetadata('Deployment controller', object, { annotations: { [PROTECT]: 'true' } });
  }
}

/** `standing` are the objects that should be protected now. */
export function* faultsOf(cluster, standing) {
  const records = [...cluster.live].filter(({ kind }) => kind === ACCOUNT);
  const isFor = (record, { uid }) => annotationsOf(record)['safe-delete.dev/uid'] === uid;
  for (const object of standing) {
    if (annotationsOf(object)[PROTECT] !== 'true') yield `${nameOf(object)} is not annotated`;
    const takers = new Set([object]);
    for (const below of takers) {
      const containers = [...cluster.live].filter((one) => isContainer(one) && isInside(below, one));
      for (const taker of [...ownersOf(cluster, below), ...containers]) takers.add(taker);
    }
    for (const taker of [...takers].filter(({ marked }) => !marked)) {
      const place = taker.kind === 'Namespace' ? taker.name : (taker.namespace ?? 'kube-system');
      const record = records.find((one) => one.namespace === place && isFor(one, object));
      if (!record || !annotationsOf(record)['safe-delete.dev/guards']?.split(' ').includes(taker.uid))
        yield `${nameOf(taker)} is not guarded for ${nameOf(object)}`;
    }
  }
  for (const record of records)
    if (![...standing].some((object) => isFor(record, object)))
      yield `a record is left in ${record.namespace}`;
  for (const object of cluster.live) {
    if (
      object.kind === ACCOUNT ||
      object.marked ||
      standing.has(object) ||
      standing.has(deploymentOf(cluster, object))
    )
      continue;
    if (Object.keys(annotationsOf(object)).some((key) => key.startsWith(PROTECT)))
      yield `${nameOf(object)} is still annotated`;
  }
}
