// What a seed adds to its scenario: data, users that stay, operators that meddle, and a release. The undo property and the
// comparison with a real control plane run without these.
import { colleaguesOf } from './colleagues.js';
import { CLAIM, GROUP, KEEP, TYPES, VOLUME } from './kinds.js';
import { addDeletedAnyway, addErasing } from './laws.js';
import { addReactions } from './reactions.js';
import { randomOf } from './random.js';
import { addRelease } from './releases.js';
import { scenarioOf } from './scenario.js';

/**
 * Beyond the grammar in scenario.js, an object may have:
 *   meddles   its operator will `add`, `remove` or `reorder` a finalizer just before a patch of the list arrives
 *   reads     the name of the ConfigMap or Secret that its containers read
 */
export function scenarioWithAdditions(seed) {
  const scenario = scenarioOf(seed);
  const random = randomOf(seed, 3);
  const goers = scenario.objects.filter(({ bystander, namespace }) => !bystander && namespace);
  const draft = {
    scenario,
    random,
    goers,
    owners: goers.filter(({ kind }) => TYPES[kind].group === GROUP),
    // Whatever is in a Namespace that goes, goes too.
    isInStayingNamespace: ({ namespace }) => !scenario.roots.includes(namespace),
  };
  for (const [feature, [share, add]] of Object.entries(ADDITIONS))
    if (random.chance(share) && add(draft)) scenario.features.push(feature);
  for (const [feature, [share, add, stream]] of Object.entries(LAWS)) {
    const own = randomOf(seed, stream);
    if (own.chance(share) && add(scenario, own)) scenario.features.push(feature);
  }
  addReactions(scenario, randomOf(seed, 40));
  const forRelease = randomOf(seed, 4);
  if (forRelease.chance(0.2) && addRelease(scenario, forRelease)) scenario.features.push('a release');
  return { ...scenario, colleagues: colleaguesOf(seed) };
}

/** Each has the share of the seeds that try it, and says whether the scenario had a place for it. */
const ADDITIONS = {
  'operators meddle with finalizers': [0.25, addMeddling],
  'a claim': [0.08, (draft) => addClaim(draft, 'claim', addNow)],
  'a late claim': [0.08, (draft) => addClaim(draft, 'late-claim', addLater)],
  'a late kept dependent': [0.1, addLateKept],
  'an outside user': [0.15, (draft) => addUser(draft, 'user', addNow)],
  'a late outside user': [0.2, (draft) => addUser(draft, 'late-user', addLater)],
};

/** The same, with a random stream for each. */
const LAWS = {
  'a controller deletes by a label': [0.04, addDeletedAnyway, 30],
  'a clean-up that depends on the order': [0.08, addErasing, 31],
};

function addNow({ scenario }, objects) {
  scenario.objects.push(...objects);
}

/** Most arrive while a finalizer is at work, which is when a run has time to notice. */
function addLater({ scenario, random, goers }, objects) {
  const slow = random.pick(goers.filter(({ finalizers }) => finalizers));
  const onceMarked = random.chance(0.7) ? slow?.name : undefined;
  const afterMs = random.between(0, random.pick([100, 1000, 3000]));
  // Troubles that are due together begin in this order.
  scenario.troubles.push(...objects.map((object) => ({ type: 'create', object, onceMarked, afterMs })));
}

function allow({ scenario }, hazard) {
  const { flags } = scenario.command;
  flags.allow = [...new Set([...(flags.allow ?? []), hazard])];
}

function addMeddling({ random, goers }) {
  const objects = goers.filter(
    ({ recreated, kind }) => !recreated && kind !== 'Deployment' && random.chance(0.7),
  );
  for (const object of objects) object.meddles = random.pick(['add', 'remove', 'reorder']);
  return objects.length > 0;
}

function dependentOf({ random }, { name, namespace }) {
  return { namespace, owners: [{ name, controller: random.chance(0.5) }] };
}

function addClaim(draft, name, add) {
  const { scenario, random } = draft;
  const place = dependentOf(draft, random.pick(draft.owners));
  const storage = { storage: '1Gi' };
  const volumeName = `${name}-volume`;
  const spec = {
    capacity: storage,
    claimRef: { namespace: place.namespace, name },
    persistentVolumeReclaimPolicy: random.pick(['Delete', 'Delete', 'Delete', 'Retain']),
  };
  const status = { phase: 'Bound' };
  add(draft, [
    { kind: VOLUME, name: volumeName, bystander: true, content: { spec, status } },
    {
      kind: CLAIM,
      name,
      ...place,
      content: { spec: { volumeName, resources: { requests: storage } }, status },
    },
  ]);
  const consent = random.pick(['none', 'none', 'allow', 'keep-data']);
  if (consent === 'allow') allow(draft, 'data-loss');
  if (consent === 'keep-data') {
    scenario.command.flags['keep-data'] = true;
    scenario.features.push('--keep-data');
  }
  return true;
}

function addLateKept(draft) {
  const owner = draft.random.pick(draft.owners.filter(draft.isInStayingNamespace));
  if (!owner) return false;
  const kind = draft.random.pick(['Secret', 'Backup']);
  addLater(draft, [
    { kind, name: 'late-kept', ...dependentOf(draft, owner), annotations: { [KEEP]: 'true' } },
  ]);
  return true;
}

function addUser(draft, name, add) {
  const { random, goers } = draft;
  const used = random.pick(
    goers.filter(
      (object) =>
        ['ConfigMap', 'Secret'].includes(object.kind) &&
        !object.recreated &&
        draft.isInStayingNamespace(object),
    ),
  );
  if (!used) return false;
  const source = { [used.kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name: used.name } };
  const pod = { containers: [{ name: 'main', image: 'sim.invalid/main', envFrom: [source] }] };
  const labels = { app: name };
  const template = { metadata: { labels }, spec: pod };
  const workload = random.pick([
    { kind: 'Pod', labels, content: { spec: pod } },
    { kind: 'Deployment', content: { spec: { replicas: 1, selector: { matchLabels: labels }, template } } },
  ]);
  add(draft, [{ ...workload, name, namespace: used.namespace, bystander: true, reads: used.name }]);
  if (random.chance(0.3)) allow(draft, 'in-use');
  return true;
}
