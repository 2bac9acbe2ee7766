// A seed → a cluster, its operators, a command and its troubles. Pure, and plain data throughout.
import { policiesOf } from './admission.js';
import { GROUP, KEEP, RBAC, TYPES, WIDGET_CRD } from './kinds.js';
import { FINALIZERS, LABELS, OPERATOR_LABELS, sourceOf } from './pack.js';
import { randomOf } from './random.js';

export const STALL_AFTER_MS = 5000;
export const STRIP_AFTER_MS = 12_000;
export const TIMEOUT_MS = 120_000;
const HAND_OVER_AFTER_MS = 20_000;

/**
 * `objects` are in the order of creation, and each name is used once:
 *   { kind, name, namespace, labels, annotations, content, owners: [{ name, controller }], finalizers }
 *   bystander     it has nothing to do with the roots
 *   terminating   somebody deletes it just before the command starts
 *   churns        its `status`, or an `annotation`, changes every 40 ms
 *   recreated     { by, until }: it comes back until that object is `marked` or `gone`, or `never` stops
 *
 * A finalizer is `{ name, ms }`. It takes that long once nothing holds it up, and may have one of:
 *   needsAlive: NAME       fails for good if that has gone
 *   operator: NAME         works only while that Deployment has a Pod that is not terminating
 *   waitsForMarked: NAME, waitsForGone: NAME, waitsToBeLast
 *   deletesChildren        deletes what its object controls, and waits for that to go
 *   makes: OBJECT          creates that first
 *   erasesUnder: NAME      destroys something outside the cluster, unless that has taken the step `erasesUntil`
 *   blanks                 empties the whole list when it is done
 *   stuck                  never finishes
 *
 * A trouble comes `afterMs` after the first plan is shown, or after the object `onceMarked` is marked:
 *   delete, keep, retain, share { name }   somebody deletes it, annotates it, sets spec.retain, or adds an `owner`
 *   edit { name, value }                   somebody sets spec.value
 *   create { object }
 *   errors { kind, status, access, forMs } without `forMs` they last
 *   restart { forMs }, break-watches { forMs, expired }
 *
 * `command` has the `words` and `flags` of the command line. Each of `stops` ends one run, and the same command
 * follows. `user`, where there is a terminal, takes `thinksMs` over each prompt and prefers one `answer` to a stall.
 */
export function scenarioOf(seed) {
  const random = randomOf(seed);
  const { chance, pick } = random;
  const draft = { random, objects: [], roots: [], flags: {}, features: new Set() };
  add(draft, 'Namespace', { name: 'home', bystander: true });
  add(draft, 'App', { name: 'outsider', namespace: 'home', bystander: true });

  const shape = pick(['tree', 'tree', 'tree', 'tree', 'batch', 'namespace', 'namespaces', 'crd']);
  draft.features.add(`roots: ${shape}`);
  SHAPES[shape](draft);
  draft.selector = (shape === 'batch' || shape === 'namespaces') && uses(draft, 'selector', 0.5);
  const trees = draft.objects.filter((object) => !object.bystander && object.namespace);
  for (const object of trees) if (chance(object.kind === 'App' ? 0.5 : 0.4)) addFinalizer(draft, object);
  if (shape === 'batch' || shape === 'namespaces') addOperatorAcrossRoots(draft);
  addKeeps(draft);
  if (uses(draft, 'stray references', 0.2)) addStrayReferences(draft);
  addFlags(draft);

  const busy = uses(draft, 'churn', 0.12);
  const churns = pick(['status', 'status', 'annotation']);
  for (const object of trees) if (busy && isCustom(object) && chance(0.7)) object.churns = churns;
  const latencyMs = busy ? pick([20, 200, 200]) : pick([2, 2, 20, 200]);
  return {
    seed,
    objects: draft.objects,
    roots: draft.roots.map(({ name }) => name),
    command: commandOf(draft),
    handOverAfterMs: uses(draft, '--hand-over-after', 0.08) ? HAND_OVER_AFTER_MS : undefined,
    user: draft.flags.yes ? undefined : userOf(draft),
    admission: admissionOf(draft),
    troubles: troublesOf(draft, latencyMs),
    stops: stopsOf(draft),
    timing: {
      latencyMs,
      watchLagMs: pick([1, 1, 30, 300]),
      lostReplies: uses(draft, 'lost replies', 0.1) ? 0.15 : 0,
      collectorLagMs: pick([5, 20, 100]),
      controllerLagMs: pick([5, 20]),
      staleCacheMs: uses(draft, 'stale cache', 0.1) ? 600 : 0,
      podStopMs: pick([50, 1000]),
    },
    features: [...draft.features],
  };
}

function uses({ random, features }, feature, share) {
  const used = random.chance(share);
  if (used) features.add(feature);
  return used;
}

const isCustom = ({ kind }) => TYPES[kind].group === GROUP;
const label = (object, key, value) => (object.labels = { ...object.labels, [key]: value });
const named = (draft, name) => draft.objects.find((object) => object.name === name);
const controlledBy = ({ name, namespace }) => ({ namespace, owners: [{ name, controller: true }] });
const childrenOf = (draft, { name }) => draft.objects.filter(({ owners }) => owners?.[0].name === name);
const parentOf = (draft, object) => named(draft, object.owners?.[0].name ?? sourceOf(object));
const slowFinalizer = ({ random }) => ({ name: FINALIZERS.plain, ms: random.pick([50, 300, 1000, 3000]) });
const goers = (draft) => draft.objects.filter((object) => !object.bystander && object.namespace);
const dependents = (draft) => goers(draft).filter((object) => !draft.roots.includes(object));

function add(draft, kind, fields) {
  const object = { kind, name: `${kind.toLowerCase()}${draft.objects.length}`, ...fields };
  if (kind === 'Deployment') {
    const labels = { app: object.name, ...object.labels };
    const pod = {
      serviceAccountName: object.name,
      containers: [{ name: 'main', image: 'sim.invalid/main' }],
    };
    const spec = {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    };
    object.content = { spec, status: { readyReplicas: 1 } };
  }
  draft.objects.push(object);
  return object;
}

function addRoot(draft, kind, fields) {
  const root = add(draft, kind, fields);
  draft.roots.push(root);
  return root;
}

const SHAPES = {
  tree: (draft) => grow(draft, addRoot(draft, 'App', { namespace: 'home' }), draft.random.between(1, 6)),
  batch(draft) {
    for (let count = draft.random.between(2, 3); count > 0; count--)
      grow(draft, addRoot(draft, 'App', { namespace: 'home' }), draft.random.between(0, 2));
  },
  namespace: (draft) => addNamespace(draft, 3),
  namespaces(draft) {
    for (let count = draft.random.between(2, 3); count > 0; count--) addNamespace(draft, 1);
  },
  crd(draft) {
    const { kind, plural, singular } = TYPES.Widget;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    const spec = { group: GROUP, scope: 'Namespaced', names: { kind, plural, singular }, versions };
    addRoot(draft, 'CustomResourceDefinition', { name: WIDGET_CRD, content: { spec } });
    add(draft, 'Namespace', { name: 'away', bystander: true });
    for (const namespace of ['home', 'away'])
      grow(draft, add(draft, 'Widget', { namespace }), draft.random.between(0, 2));
  },
};

function addNamespace(draft, size) {
  const { name: namespace } = addRoot(draft, 'Namespace');
  grow(draft, add(draft, 'App', { namespace }), draft.random.between(0, size));
  if (draft.random.chance(0.4)) add(draft, draft.random.pick(['ConfigMap', 'Part']), { namespace });
}

function grow(draft, top, count) {
  const { chance, pick } = draft.random;
  const parents = [top];
  const { namespace } = top;
  for (; count > 0; count--) {
    const parent = pick(parents);
    const kind = pick(['Part', 'Part', 'Part', 'Part', 'Disk', 'Disk', 'Secret', 'ConfigMap', 'Deployment']);
    const child = add(draft, kind, { namespace });
    if (kind !== 'Deployment' && uses(draft, 'rule: member', 0.08)) {
      label(parent, LABELS.leads, 'true');
      label(child, pick([LABELS.memberOf, LABELS.managedBy]), parent.name);
    } else {
      child.owners = [{ name: parent.name, controller: chance(0.75) }];
      const second = pick(parents);
      if (second !== parent && uses(draft, 'two owners', 0.1)) child.owners.push({ name: second.name });
    }
    if (isCustom(child)) parents.push(child);
  }
  if (uses(draft, 're-creation', 0.12)) addRecreated(draft, pick(parents));
}

function addRecreated(draft, source) {
  const until = draft.random.pick(['marked', 'marked', 'gone', 'gone', 'gone', 'never']);
  const fields = { namespace: source.namespace, recreated: { by: source.name, until } };
  const child = add(draft, 'ConfigMap', until === 'never' ? fields : { ...fields, ...controlledBy(source) });
  if (until === 'never') label(child, LABELS.managedBy, source.name);
  else if (uses(draft, 'rule: recreates', 0.4)) label(child, LABELS.recreatedUntil, until);
  if (child.labels) label(source, LABELS.leads, 'true');
}

/** Adds an object that is a sibling of this one in a plan, or one that stays where there can be none. */
function addSibling(draft, object, kind, fields) {
  const parent = parentOf(draft, object);
  const { namespace } = object;
  if (parent) return add(draft, kind, { ...fields, ...controlledBy(parent) });
  if (draft.roots.some(({ name }) => name === namespace)) return add(draft, kind, { ...fields, namespace });
  // Roots of one kind do not wait for each other, so only a lone root gets company.
  if (draft.roots.length > 1 || kind === 'Part' || namespace !== 'home')
    return add(draft, kind, { ...fields, namespace, bystander: true });
  draft.features.add('roots: several kinds');
  return addRoot(draft, kind, { ...fields, namespace });
}

/** Each gives what it adds to a finalizer, or nothing where it does not suit the object. */
const HABITS = {
  'takes time': () => ({}),
  'needs its owner': (draft, object, parent) => parent && { needsAlive: parent.name },
  'needs a child': (draft, object) => ({ needsAlive: add(draft, 'Secret', controlledBy(object)).name }),
  'needs a Secret': (draft, object) => ({ needsAlive: addSibling(draft, object, 'Secret').name }),
  'needs its operator': (draft, object, parent) => {
    const beside = parent && parentOf(draft, parent) && draft.random.chance(0.3) ? parent : object;
    const { name } = addSibling(draft, beside, 'Deployment', { labels: OPERATOR_LABELS });
    return { name: FINALIZERS.operated, operator: name };
  },
  'needs what a rule puts later': (draft, object) => {
    const { name } = addSibling(draft, object, 'Part', { finalizers: [slowFinalizer(draft)] });
    label(object, LABELS.before, name);
    return { needsAlive: name };
  },
  'deletes its children': (draft, object) => {
    const children = childrenOf(draft, object);
    if (children.length === 0 || children.some(({ recreated }) => recreated?.until === 'gone'))
      return undefined;
    if (uses(draft, 'rule: delegate', 0.4)) label(object, LABELS.delegates, 'true');
    return { deletesChildren: true };
  },
  'makes a child': (draft, object) => {
    const ms = draft.random.pick([300, 3000]);
    const finalizers = draft.random.chance(0.7) ? [{ name: FINALIZERS.plain, ms }] : undefined;
    const kind = draft.random.pick(['Backup', 'Backup', 'Part']);
    return { makes: { kind, name: `${object.name}-made`, ...controlledBy(object), finalizers } };
  },
  'blanks the list': () => ({ blanks: true }),
  'waits to be last': ({ random }) => ({
    name: random.pick([FINALIZERS.last, FINALIZERS.knownLast]),
    waitsToBeLast: true,
  }),
  'waits for its owner to be marked': (draft, object, parent) => parent && { waitsForMarked: parent.name },
  'waits for its owner to go': (draft, object, parent) => parent && { waitsForGone: parent.name },
  'waits for a sibling to go': (draft, object, parent) =>
    parent && { waitsForGone: addSibling(draft, object, draft.random.pick(['Secret', 'Part'])).name },
  'needs what it names': (draft, object) => {
    const { name } = addSibling(draft, object, 'Part', { finalizers: [slowFinalizer(draft)] });
    refer(object, named(draft, name));
    return { needsAlive: name };
  },
  'waits for its user to go': (draft, object, parent) => {
    const user = parent && addSibling(draft, object, 'Part');
    if (user) refer(user, object);
    return user && { waitsForGone: user.name };
  },
  'is stuck': () => ({ name: FINALIZERS.stuck, stuck: true }),
};
const COMMON_HABITS = [
  'takes time',
  'needs its owner',
  'needs its operator',
  'deletes its children',
  'makes a child',
];

function addFinalizer(draft, object) {
  const { chance, pick } = draft.random;
  if (object.recreated || object.kind === 'Deployment') return;
  const habit = isCustom(object) ? pick(chance(0.45) ? COMMON_HABITS : Object.keys(HABITS)) : 'takes time';
  const traits = HABITS[habit](draft, object, parentOf(draft, object));
  if (traits) draft.features.add(`finalizer: ${habit}`);
  object.finalizers = [{ ...slowFinalizer(draft), ...traits }];
  if (traits?.stuck && chance(0.4)) object.finalizers.unshift(slowFinalizer(draft));
}

/** An operator under one root clears a finalizer under another, and has the rights that show it. */
function addOperatorAcrossRoots(draft) {
  const [first, second] = draft.roots;
  const served = first.namespace ? first : goers(draft).find(({ namespace }) => namespace === first.name);
  if (served.finalizers || !uses(draft, 'operator under another root', 0.25)) return;
  const place = second.namespace ? controlledBy(second) : { namespace: second.name };
  const { name, namespace } = add(draft, 'Deployment', { ...place, labels: OPERATOR_LABELS });
  served.finalizers = [{ ...slowFinalizer(draft), name: FINALIZERS.operated, operator: name }];
  const rules = [{ apiGroups: [GROUP], resources: ['apps', 'apps/finalizers'], verbs: ['update', 'patch'] }];
  const role = add(draft, 'ClusterRole', { bystander: true, content: { rules } });
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: role.name };
  const subjects = [{ kind: 'ServiceAccount', name, namespace }];
  add(draft, 'ClusterRoleBinding', { bystander: true, content: { roleRef, subjects } });
}

function refer(user, { kind, name }) {
  const { spec = {} } = user.content ?? {};
  user.content = { ...user.content, spec: { ...spec, uses: [...(spec.uses ?? []), { kind, name }] } };
}

/** References in any direction under one root, cycles included, which no finalizer goes by. */
function addStrayReferences(draft) {
  const { pick, between } = draft.random;
  const topOf = (object) => (parentOf(draft, object) ? topOf(parentOf(draft, object)) : object);
  const isNamed = ({ name }) => draft.objects.some(({ content }) => content?.spec?.uses?.[0].name === name);
  // One that contradicted a reference which a finalizer does go by would leave nothing to tell them apart.
  const isFree = (object) => !object.content?.spec?.uses && !isNamed(object);
  const candidates = goers(draft).filter(isFree);
  for (let count = between(1, 4); count > 0; count--) {
    const user = pick(candidates.filter(isCustom));
    const used = user && pick(candidates.filter((other) => topOf(other) === topOf(user)));
    if (used) refer(user, used);
  }
}

function addKeeps(draft) {
  const object = draft.random.pick(dependents(draft).filter(({ recreated }) => !recreated));
  // Keeping is refused inside a Namespace that goes, which leaves little to simulate.
  if (!object || !draft.random.chance(object.namespace === 'home' ? 0.25 : 0.04)) return;
  if (object.kind === 'Disk' && uses(draft, 'rule: keep', 0.7))
    object.content = { spec: { ...object.content?.spec, retain: true } };
  else if (uses(draft, '--keep', 0.35)) draft.flags.keep = [`${TYPES[object.kind].plural}/${object.name}`];
  else if (object.owners && object.namespace === 'home' && uses(draft, 'outside owner', 0.5))
    object.owners.push({ name: 'outsider' });
  else if (uses(draft, 'keep annotation', 1)) object.annotations = { [KEEP]: 'true' };
}

function addFlags(draft) {
  const { flags, roots, objects } = draft;
  if (!uses(draft, 'terminal', 0.15)) flags.yes = true;
  if (uses(draft, '--no-hold', 0.07)) flags['no-hold'] = true;
  if (uses(draft, '--dry-run', 0.01)) flags['dry-run'] = draft.random.pick(['client', 'server']);
  const isStuck = objects.some(({ finalizers }) => finalizers?.some(({ stuck }) => stuck));
  if (isStuck && uses(draft, '--strip-finalizer', 0.5)) flags['strip-finalizer'] = [FINALIZERS.stuck];
  const [root] = roots;
  if (roots.length > 1 || !uses(draft, 'terminating root', 0.07)) return;
  root.terminating = true;
  if (root.kind !== 'App') return;
  root.finalizers ??= [slowFinalizer(draft)];
  root.finalizers[0].ms = 3000;
}

function commandOf({ roots, flags, selector }) {
  const waits = {
    timeout: `${TIMEOUT_MS / 1000}s`,
    'stall-after': `${STALL_AFTER_MS / 1000}s`,
    'strip-after': `${STRIP_AFTER_MS / 1000}s`,
  };
  if (!selector)
    return {
      words: roots.map(({ kind, name }) => `${TYPES[kind].plural}/${name}`),
      flags: { ...flags, ...waits },
    };
  for (const root of roots) label(root, 'batch', 'old');
  return { words: [TYPES[roots[0].kind].plural], flags: { selector: 'batch=old', ...flags, ...waits } };
}

function userOf({ random }) {
  return { thinksMs: random.pick([200, 2000]), answer: random.pick(['wait', 'strip', 'hand-over', 'stop']) };
}

function admissionOf(draft) {
  const admission = denialOf(draft);
  draft.objects.push(...policiesOf(admission, draft.objects));
  return admission;
}

function denialOf(draft) {
  const guarded = draft.random.pick(goers(draft).filter(({ owners }) => owners || draft.random.chance(0.2)));
  if (guarded && uses(draft, 'admission denies a delete', 0.04)) return { denyDelete: guarded.name };
  return uses(draft, 'admission denies holds', 0.03) ? { denyHold: draft.random.pick(['App', 'Part']) } : {};
}

function stopsOf(draft) {
  const { chance, pick, between } = draft.random;
  return Array.from({ length: chance(0.22) ? pick([1, 1, 2]) : 0 }, () => {
    const signal = pick(['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGINT', 'SIGTERM', 'SIGHUP']);
    draft.features.add(signal);
    return { signal, afterWrite: between(1, goers(draft).length + 2), afterMs: pick([0, 0, 5, 150, 700]) };
  });
}

/** Each gives troubles, without their times. */
const TROUBLES = {
  'somebody deletes': (draft) => {
    const workloads = goers(draft).filter(({ kind }) => kind === 'Deployment');
    const { name } = draft.random.pick(
      workloads.length > 0 && draft.random.chance(0.5) ? workloads : goers(draft),
    );
    return [{ type: 'delete', name }];
  },
  'somebody keeps': (draft) => editOne(draft, 'keep', () => true),
  'somebody sets spec.retain': (draft) => editOne(draft, 'retain', ({ kind }) => kind === 'Disk'),
  'somebody adds an owner': (draft) =>
    editOne(draft, 'share', ({ owners, namespace }) => owners?.length === 1 && namespace === 'home').map(
      (trouble) => ({ ...trouble, owner: 'outsider' }),
    ),
  'late arrivals': (draft) => {
    const { chance, pick, between } = draft.random;
    const container = pick(draft.roots.filter(({ kind }) => kind === 'Namespace'));
    const place = container
      ? { namespace: container.name }
      : controlledBy(pick(goers(draft).filter(isCustom)));
    return Array.from({ length: between(1, 3) }, () => {
      const name = `late${(draft.arrivals = (draft.arrivals ?? 0) + 1)}`;
      const object =
        container && chance(0.4)
          ? { kind: 'Secret', annotations: { [KEEP]: 'true' } }
          : { kind: pick(['Backup', 'Part']), finalizers: chance(0.7) ? [slowFinalizer(draft)] : undefined };
      return { type: 'create', object: { ...object, name, ...place } };
    });
  },
  'errors for a type': (draft) => {
    const { pick } = draft.random;
    const made = goers(draft).flatMap(({ finalizers }) => finalizers?.[0].makes ?? []);
    const { kind } = pick(made.length > 0 ? made : goers(draft));
    const access = pick([['read'], ['read'], ['write'], ['read', 'write']]);
    const forMs = pick([500, 2000, 4500, undefined, undefined]);
    return [{ type: 'errors', kind, status: pick([403, 429, 500, 503]), access, forMs }];
  },
  restart: ({ random }) => [{ type: 'restart', forMs: random.pick([300, 3000]) }],
  'watches break': ({ random }) => [
    { type: 'break-watches', forMs: random.pick([100, 1500]), expired: random.chance(0.5) },
  ],
};

function editOne(draft, type, suits) {
  const object = draft.random.pick(dependents(draft).filter((other) => !other.recreated && suits(other)));
  return object ? [{ type, name: object.name }] : [];
}

function troublesOf(draft, latencyMs) {
  const { chance, pick, between } = draft.random;
  const features = Array.from({ length: pick([0, 0, 0, 1, 1, 1, 2, 3]) }, () => pick(Object.keys(TROUBLES)));
  // What arrives unseen matters most where a Namespace goes, or where a finalizer makes it.
  if (draft.roots[0].kind === 'Namespace' && chance(0.25)) features.push('late arrivals');
  if (draft.features.has('finalizer: makes a child') && chance(0.3)) features.push('errors for a type');
  return features.flatMap((feature) => {
    const troubles = TROUBLES[feature](draft);
    if (troubles.length > 0) draft.features.add(feature);
    return troubles.map((trouble, index) => {
      // One arrival often follows on another, while the run is busy with that.
      const previous = chance(0.7) ? troubles[index - 1]?.object.name : undefined;
      const onceMarked = previous ?? (chance(0.3) ? pick(goers(draft)).name : undefined);
      return {
        ...trouble,
        onceMarked,
        afterMs: between(0, pick([10 * latencyMs, 10 * latencyMs, 1000, 4000])),
      };
    });
  });
}
