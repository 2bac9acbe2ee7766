// The property of `--resume`: after a kill at any point it leaves no hold, and ends no worse than a plain delete of what
// was marked. Whatever is forged, it deletes nothing that was not going.
import { createHash } from 'node:crypto';
import { scenarioWithAdditions } from './additions.js';
import { colleaguesOf } from './colleagues.js';
import { finalizersOf, HOLD, isHeld, isInside, TYPES, VOLUME } from './kinds.js';
import { leasesOf } from './leases.js';
import { CHECKS, keptAndCollected } from './promises.js';
import { randomOf } from './random.js';
import { bodyAt, existsAt, hasTaken, nameOf, Record } from './record.js';
import { runCommand } from './run-command.js';
import { traceOf } from './trace.js';
import { worldOf } from './world.js';

const SETTLE_MS = 60_000;
/** The docs say when a hold without a Lease counts as forgotten. */
const FORGOTTEN_MS = 35 * 60_000;
const FORGED_ID = 'f0f0f0f0f0f0';
const MOST_RUNS = 4;

/**
 * A seed's scenario with no terminal. The teardown is stopped, and so may the first `--resume` be. In some, the seed's
 * troubles come during that.
 */
export function resumingScenarioOf(seed) {
  const scenario = scenarioWithAdditions(seed);
  const { chance, pick, between } = randomOf(seed, 31);
  const { words, flags } = scenario.command;
  const stop = (most) => ({
    signal: pick(['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGTERM']),
    afterWrite: between(1, most),
    afterMs: pick([0, 5, 150, 700]),
  });
  const { timeout, 'stall-after': stallAfter, 'strip-after': stripAfter } = flags;
  const waits = { timeout, 'stall-after': stallAfter, 'strip-after': stripAfter };
  const [first] = colleaguesOf(seed).rights;
  return {
    ...scenario,
    command: { words, flags: { ...flags, yes: true, 'dry-run': undefined, allow: ['data-loss', 'in-use'] } },
    user: undefined,
    troubles: [],
    colleagues: { rights: [first] },
    stops: [stop(scenario.objects.length)],
    resuming: {
      command: { words: [], flags: { ...waits, resume: true, yes: true, 'all-namespaces': true } },
      afterMs: first === 'all' ? pick([500, 20_000]) : FORGOTTEN_MS + 1000,
      stops: chance(0.3) ? [stop(4)] : [],
      isForged: chance(0.2),
      troubles: chance(0.3) ? scenario.troubles : [],
    },
  };
}

/** Gives the `breaches`, the `features` that were exercised, and `trace()`. */
export async function runResumingScenario(program, scenario) {
  const { resuming } = scenario;
  const world = await afterTheStop(program, scenario);
  if (resuming.isForged) forge(world);
  world.faults.troubles = resuming.troubles;
  const resumes = [];
  const resume = async (settings) => {
    resumes.push(await runCommand(program, world, { command: resuming.command, ...settings }));
    return resumes.at(-1);
  };
  let last = await resume({ stop: resuming.stops[0] });
  if (last.signalled) last = await world.clock.pass(resuming.afterMs).then(resume);
  // Without a Lease, nothing carries the user's consent.
  const allowing = {
    ...resuming.command,
    flags: { ...resuming.command.flags, allow: ['data-loss', 'in-use'] },
  };
  const needsConsent = scenario.colleagues.rights[0] !== 'all' && statesOf(last).includes('refused');
  if (needsConsent) last = await resume({ command: allowing });
  const unaided = last;
  while (
    last.ended.code === 4 &&
    resumes.length < MOST_RUNS &&
    !last.handOverAfterMs &&
    heldIn(world).length > 0
  ) {
    await world.clock.pass(resuming.afterMs);
    last = await resume({ command: allowing, handOverAfterMs: 1 });
  }
  await world.clock.run(SETTLE_MS);

  const record = new Record(world);
  const texts = [
    ...beyondTheCollector(record, resumes),
    ...keptAndCollected(record),
    ...CHECKS['Consent to strip'](record),
    ...misrecorded(record, resumes),
    // A trouble may last, and the plain delete has none.
    ...(resuming.troubles.length > 0
      ? []
      : [...holdsLeft(record, unaided), ...worseThanPlain(record, await withoutHolds(program, scenario))]),
  ];
  const hasDeleted = record.deletes.some(({ request }) => resumes.includes(request.run));
  return {
    breaches: [...new Set(texts)].map((text) => ({ promise: 'Resume', text })),
    features: [
      `exit ${unaided.ended.code}`,
      ...resumes.flatMap(statesOf),
      hasDeleted && 'deletes',
      resuming.isForged && 'forged',
      last !== unaided && 'hands over',
      unaided.resumed?.teardowns.some(({ result }) => result?.value.released.length) && 'lifts other holds',
    ]
      .filter(Boolean)
      .map((feature) => `resume: ${feature}`)
      .filter((feature, index, all) => all.indexOf(feature) === index),
    trace: () => traceOf(record),
  };
}

const statesOf = (run) => run.resumed?.teardowns.map(({ state }) => state) ?? [];
const heldIn = ({ cluster }) => [...cluster.live].filter(({ body }) => isHeld(body));

async function afterTheStop(program, scenario) {
  const world = await worldOf(scenario);
  await runCommand(program, world, { stop: scenario.stops[0] });
  await world.clock.pass(scenario.resuming.afterMs);
  return world;
}

/** The same stop, after which the cluster is left to itself. */
async function withoutHolds(program, scenario) {
  const world = await afterTheStop(program, scenario);
  for (const object of heldIn(world)) world.cluster.removeFinalizer('somebody', object, HOLD);
  await world.clock.run(SETTLE_MS);
  return new Record(world);
}

/** A lapsed Lease that names everything as a root and accepts every hazard, and a hold of its teardown on a bystander. */
function forge({ cluster, aside }) {
  const scopes = new Map();
  for (const { kind, namespace = '', uid } of cluster.live) {
    const { plural, group } = TYPES[kind];
    const scope = `${plural}${group ? `.${group}` : ''}/${namespace}`;
    const named = createHash('sha256').update(uid).digest('base64url').slice(0, 8);
    scopes.set(scope, `${scopes.get(scope) ?? scope} ${named}`);
  }
  const roots = [...scopes.values()];
  const metadata = {
    name: `safe-delete-${FORGED_ID}`,
    namespace: 'home',
    labels: { 'safe-delete.dev/teardown': FORGED_ID },
    annotations: {
      'safe-delete.dev/roots': roots.join('\n'),
      'safe-delete.dev/unlabelled': roots.join('\n'),
      'safe-delete.dev/allowed': 'data-loss\nin-use\ndisruption\nprotected',
    },
  };
  const body = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata };
  aside.cluster.create('somebody', { kind: 'Lease', ...metadata }, { body });
  const outsider = cluster.find('outsider');
  const finalizers = [...finalizersOf(outsider.body), HOLD];
  cluster.updateMetadata('somebody', outsider, {
    finalizers,
    labels: { 'safe-delete.dev/root': 'forged.ruled' },
  });
}

/** Whether Kubernetes would delete it if the holds came off. This is worked out without the planner. */
function isCollected(record, object, version) {
  if (hasTaken(object, 'marked', version)) return true;
  const owners = record.ownersOf(object, version);
  const takesIt = (other) => isCollected(record, other, version);
  return (
    record.objects.some((other) => isInside(object, other) && takesIt(other)) ||
    (owners.length > 0 && owners.every(takesIt))
  );
}

function* beyondTheCollector(record, resumes) {
  for (const { crashed } of record.runs) if (crashed) yield `the run crashed: ${crashed.stack}`;
  for (const write of record.deletes) {
    const { object, version, request } = write;
    if (!resumes.includes(request.run)) continue;
    if (!isCollected(record, object, version - 1))
      yield `--resume deleted ${nameOf(object)}, which was not going`;
    if (record.keptSince(object, version - 1))
      yield `--resume deleted ${nameOf(object)}, which was to be kept`;
  }
}

/** A hold may outlast a run only above what is stuck or may not be deleted, and never outlasts handing over. */
function* holdsLeft(record, unaided) {
  const { version, code, error } = unaided.ended;
  if (![0, 4].includes(code)) yield `--resume ended with ${code} (${error?.message})`;
  const remaining = record.objects.filter((one) => existsAt(one, version));
  const isStuck = (one) =>
    record.faults.deniesDelete(one) ||
    (hasTaken(one, 'marked', version) && finalizersOf(bodyAt(one, version)).some((name) => name !== HOLD));
  const held = remaining.filter((one) => isHeld(bodyAt(one, version)));
  if (code === 0 || !remaining.some(isStuck))
    for (const one of held) yield `${nameOf(one)} has the hold after exit ${code}, and nothing is stuck`;
  if (code === 4 && !remaining.some(isStuck)) yield 'exit 4, although nothing is stuck';
  for (const one of heldIn(record)) yield `${nameOf(one)} still has the hold in the end`;
}

function* worseThanPlain(record, plain) {
  const staysWithKept = (one) =>
    [one, ...record.ancestorsOf(one)].some((each) => record.keptSince(each, record.end));
  const waitsForKept = ({ template }) =>
    template.finalizers?.some(({ waitsForGone, waitsForMarked }) => {
      const awaited = waitsForGone ?? waitsForMarked;
      return awaited && staysWithKept(record.named(awaited));
    });
  if ([...record.cluster.live].some(waitsForKept)) return;
  for (const object of record.cluster.live) {
    if (plain.cluster.find(object.name) || staysWithKept(object) || object.kind === VOLUME) continue;
    if (plain.named(object.name)) yield `${nameOf(object)} is left, and a plain delete removes it`;
  }
}

function* misrecorded(record, resumes) {
  const [first] = record.runs;
  const { isForged } = record.scenario.resuming;
  for (const { teardown } of first.rights === 'all' && !isForged ? resumes : [])
    if (teardown && teardown !== first.teardown)
      yield `teardown ${first.teardown} was resumed as ${teardown}`;
  const last = resumes.at(-1);
  const isDone = last.ended.code === 0 && record.remaining(last.ended.version).length === 0;
  const isAnyLeft = last.resumed?.teardowns.some(({ left }) => left.length > 0);
  for (const lease of isDone && !isAnyLeft ? leasesOf(record).filter(({ gone }) => !gone) : [])
    yield `nothing remains, and ${nameOf(lease)} is left`;
}
