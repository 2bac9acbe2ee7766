// Plans as plain values, for testing what prints and saves them.

export function object(kind, name, { group = '', ...fields } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const namespace = 'namespace' in fields ? fields.namespace : 'shop';
  const type = { group, version: 'v1', kind, plural, namespaced: namespace !== undefined };
  const blank = { resourceVersion: '1', labels: {}, annotations: {}, owners: [], finalizers: [] };
  return { type, namespace, name, uid: `${kind}-${name}`, ...blank, ...fields };
}

/** Without a parent it is a root. */
export function member(object, parent, fields = {}) {
  const goesWith = parent ? [parent.object.uid] : [];
  const reasons = [{ text: parent ? 'managed' : 'named' }];
  const usual = { wave: 1, hold: false, deletedBy: 'tool', exceptions: [] };
  return { object, parent: goesWith[0], root: !parent, goesWith, reasons, ...usual, ...fields };
}

export function kept(object, parent, text = 'also owned by Database/billing') {
  return { object, parent: parent.object.uid, reasons: [{ text }], detachFrom: [] };
}

export function plan(members, fields = {}) {
  return {
    cluster: { context: 'prod', server: 'https://127.0.0.1:6443', namespace: 'default' },
    roots: members.filter(({ root }) => root).map(({ object }) => object),
    members,
    ...{ kept: [], hazards: [], gaps: [], impacts: [], unchecked: [], refusals: [], warnings: [] },
    ...fields,
  };
}

export function diagnosis(objects, fields = {}) {
  return {
    cause: 'operator-down',
    objects,
    finalizer: 'db.example.com/backup',
    summary: 'Deployment ops/db has 0 of 1 replicas ready',
    controller: { name: 'Deployment ops/db', confidence: 'likely', health: 'down', workloads: [] },
    evidence: [],
    fixes: ['kubectl -n ops describe deployment db'],
    ifForced: 'the last backup is not taken',
    offerStrip: true,
    ...fields,
  };
}

/** `outcomes` has one for each member, in order. */
export function result(plan, ending, outcomes, fields = {}) {
  return {
    plan,
    ending,
    outcomes: new Map(plan.members.map(({ object }, index) => [object.uid, outcomes[index]])),
    ...{
      failures: new Map(),
      diagnoses: [],
      strips: [],
      held: [],
      released: [],
      volumes: [],
      elapsedMs: 1200,
    },
    ...fields,
  };
}

export function times(length, make) {
  return Array.from({ length }, (_, index) => make(index));
}
