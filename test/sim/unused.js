// The property of `--with-unused`: nothing is deleted while it has a user, or without having been shown, and after any
// stop the same command takes all that is unused.
import { colleaguesOf, pauseBetweenRuns } from './colleagues.js';
import { GROUP, isHeld, KEEP, TYPES } from './kinds.js';
import { FINALIZERS } from './pack.js';
import { randomOf } from './random.js';
import { existsAt, nameOf, Record, shownAs } from './record.js';
import { runCommand } from './run-command.js';
import { STALL_AFTER_MS, TIMEOUT_MS } from './scenario.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
const MOST_RUNS = 5;
const namespace = 'home';

/** A Disk is a companion of what it `aims` at. A Backup runs nothing, as a ConfigMap does, but may use others. */
export const UNUSED_PACK = {
  apiVersion: 'safe-delete.dev/v1',
  kind: 'RulePack',
  name: 'sim-unused',
  rules: [
    {
      name: 'aims',
      because: 'it has nothing left to aim at',
      for: { kind: `Disk.${GROUP}` },
      uses: { references: [{ at: 'spec.aims', kind: '*', companion: true }] },
    },
  ],
  passive: { kind: `Backup.${GROUP}` },
};

const referencesTo = (objects) => objects.map(({ kind, name }) => ({ kind, name }));

/** Beyond the grammar in scenario.js, an object has the names of what it `uses` and of what it `aims` at. */
function described(kind, name, { uses = [], aims = [], replicas = 1, ...rest }) {
  const envFrom = uses.map((one) => ({
    [one.kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name: one.name },
  }));
  const pod = { containers: [{ name: 'main', image: 'sim.invalid/main', envFrom }] };
  const labels = { app: name };
  const spec = {
    Pod: pod,
    Deployment: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    },
  }[kind] ?? { uses: referencesTo(uses), aims: referencesTo(aims) };
  const namesOf = (objects) => objects.map((one) => one.name);
  return { kind, name, namespace, content: { spec }, uses: namesOf(uses), aims: namesOf(aims), ...rest };
}

export function unusedScenarioOf(seed) {
  const { chance, pick, between } = randomOf(seed, 50);
  const times = (least, most, make) =>
    Array.from({ length: between(least, most) }, (_, index) => make(index));
  const finalizers = (share) =>
    chance(share) ? [{ name: FINALIZERS.plain, ms: pick([50, 300, 3000]) }] : undefined;
  const annotations = () => (chance(0.08) ? { [KEEP]: 'true' } : undefined);
  const plain = times(2, 5, (index) =>
    described(pick(['ConfigMap', 'Secret']), `plain${index}`, { annotations: annotations() }),
  );
  const someOf = (objects, share) => objects.filter(() => chance(share));
  const backups = times(0, 2, (index) => described('Backup', `backup${index}`, { uses: someOf(plain, 0.3) }));
  const user = (kind, name, share, rest) => {
    const usable = TYPES[kind].group === GROUP ? [...plain, ...backups] : plain;
    return described(kind, name, { uses: someOf(usable, share), replicas: between(0, 2), ...rest });
  };
  const outsider = (name) => user(pick(['Deployment', 'Pod', 'Part']), name, 0.25, { bystander: true });

  const rootKind = pick(['Deployment', 'App']);
  const roots = times(1, 2, (index) =>
    user(rootKind, `root${index}`, 0.6, { labels: { batch: 'old' }, finalizers: finalizers(0.6) }),
  );
  const outsiders = times(0, 2, (index) => outsider(`outsider${index}`));
  const disks = [];
  for (let left = between(0, 3); left > 0; left--) {
    const aims = [pick([...roots, ...disks]), ...someOf(outsiders, 0.15)];
    disks.push(
      user('Disk', `disk${left}`, 0.2, { aims, finalizers: finalizers(0.4), annotations: annotations() }),
    );
  }

  const latencyMs = pick([2, 2, 20, 200]);
  const when = () => ({
    onceMarked: chance(0.6) ? pick([...roots, ...disks]).name : undefined,
    afterMs: between(0, pick([10 * latencyMs, 1000, 3000])),
  });
  const troubles = [
    ...times(0, 2, (index) => ({ type: 'create', object: outsider(`late${index}`), ...when() })),
    ...someOf(outsiders, 0.2).map(({ name }) => ({ type: 'delete', name, ...when() })),
    ...(chance(0.1)
      ? [{ type: 'break-watches', forMs: pick([100, 1500]), expired: chance(0.5), ...when() }]
      : []),
  ];
  const isSelected = chance(0.3);
  const yes = chance(0.8);
  const flags = {
    'with-unused': true,
    yes,
    allow: chance(0.5) ? ['in-use'] : undefined,
    selector: isSelected ? 'batch=old' : undefined,
    'no-hold': chance(0.1) || undefined,
    timeout: `${TIMEOUT_MS / 1000}s`,
    'stall-after': `${STALL_AFTER_MS / 1000}s`,
  };
  const { plural } = TYPES[rootKind];
  const stop = () => ({
    signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']),
    afterWrite: between(1, 16),
    afterMs: pick([0, 5, 150]),
  });
  return {
    seed,
    objects: [
      { kind: 'Namespace', name: namespace, bystander: true },
      ...plain,
      ...backups,
      ...roots,
      ...outsiders,
      ...disks,
    ],
    roots: roots.map(({ name }) => name),
    command: { words: isSelected ? [plural] : roots.map(({ name }) => `${plural}/${name}`), flags },
    user: yes ? undefined : { thinksMs: pick([200, 2000]), answer: 'wait' },
    admission: {},
    troubles,
    stops: times(0, 2, stop),
    colleagues: colleaguesOf(seed),
    timing: {
      latencyMs,
      watchLagMs: pick([1, 1, 30, 300]),
      lostReplies: chance(0.1) ? 0.15 : 0,
      collectorLagMs: pick([5, 100]),
      controllerLagMs: pick([5, 20]),
      staleCacheMs: 0,
      podStopMs: pick([50, 1000]),
    },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runUnusedScenario(program, scenario) {
  const world = await worldOf(scenario);
  const { runs } = world;
  const withPack = { ...program, rules: program.rulesWith(UNUSED_PACK) };
  do {
    await pauseBetweenRuns(world, 500);
    await runCommand(withPack, world, { stop: scenario.stops[runs.length] });
  } while (runs.at(-1).ended.code !== 0 && runs.length < MOST_RUNS);
  if (runs.at(-1).warnings?.some((text) => text.endsWith('--release'))) {
    const { words, flags } = scenario.command;
    await runCommand(withPack, world, {
      command: { words, flags: { ...flags, 'no-hold': undefined, release: true } },
    });
  }
  await world.clock.run(SETTLE_MS);

  const record = new Record(world);
  const features = [
    runs.some(({ events }) => events.some(({ event }) => event.type === 'kept')) &&
      'unused: spared in mid-run',
    runs.some(({ shown }) =>
      shown?.plan.members.some(({ reasons }) => reasons[0].text.startsWith('left unused')),
    ) && 'unused: found by its label',
  ];
  return {
    breaches: [...wrongDeletes(record), ...leftUndone(record)].map((text) => ({ promise: 'Unused', text })),
    features: features.filter(Boolean),
    trace: () => traceOf(record),
  };
}

const isCandidate = ({ template: { uses, bystander }, name }) =>
  uses && !bystander && !name.startsWith('root');
const needs = ({ template: { uses = [], aims = [] } }, { name }) => [...uses, ...aims].includes(name);

function* wrongDeletes(record) {
  for (const write of record.deletes) {
    const { object, version, request } = write;
    const name = nameOf(object);
    if (object.template.bystander || object.template.annotations?.[KEEP])
      yield `${name} was deleted, and was to stay`;
    if (!isCandidate(object)) continue;
    if (!shownAs(request.run, object)) yield `${name} was deleted, and had not been shown`;
    const others = record.objects.filter((other) => other.template.bystander && existsAt(other, version));
    for (const other of others.filter((one) => needs(object, one) && !one.marked))
      yield `${name} was deleted, and also aims at ${nameOf(other)}`;
    for (const user of record.objects.filter((one) => needs(one, object) && existsAt(one, version))) {
      const isExcused =
        user.template.bystander && (user.marked?.version < version || record.wasUnread(user.created, write));
      if (!isExcused) yield `${name} was deleted while ${nameOf(user)} used it`;
    }
  }
}

function* leftUndone(record) {
  const { runs, objects, roots, cluster } = record;
  for (const { crashed } of runs) if (crashed) yield `the run crashed: ${crashed.stack}`;
  const { code, error } = runs.at(-1).ended;
  if (code !== 0 && error?.code !== 'not-found') yield `the last run ended with ${code} (${error?.message})`;

  // Whatever has ever had an outside user, or an outside aim, may stay.
  const staying = new Set(
    objects.filter(({ template }) => template.bystander || template.annotations?.[KEEP]),
  );
  let going;
  for (let size = -1; size !== staying.size;) {
    size = staying.size;
    going = new Set(roots);
    const leadsTo = (from, to) =>
      from.template.uses.includes(to.name) || to.template.aims.includes(from.name);
    for (const from of going)
      for (const to of objects.filter(isCandidate)) if (!staying.has(to) && leadsTo(from, to)) going.add(to);
    for (const object of [...going].filter(isCandidate)) {
      const isTied = (other) =>
        !going.has(other) && (needs(other, object) || object.template.aims.includes(other.name));
      if (objects.some(isTied)) staying.add(object);
    }
  }
  for (const object of cluster.live) {
    if (going.has(object)) yield `${nameOf(object)} is unused, and was left`;
    if (isHeld(object.body)) yield `${nameOf(object)} still has the hold`;
    if (code === 0 && object.body.metadata.labels?.['safe-delete.dev/root'])
      yield `${nameOf(object)} still has the label`;
  }
}
