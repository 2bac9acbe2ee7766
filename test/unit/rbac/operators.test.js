// The planner and the search for stranded resources must agree on who may clear a finalizer.
import { expect } from 'chai';
import { Inventory } from '../../../src/cluster/inventory.ts';
import { operatorsInUse } from '../../../src/diagnose/operators-in-use.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { findOperators } from '../../../src/plan/operators.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { evidenceOf, explain, marked, operatorOf, setBy, stored, wholeOf } from '../../support/evidence.js';
import { customType, Namespace, Pod, podSpec } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const BACKUP = 'db.example.com/backup';
const rules = createRuleSet([]);
const databases = ['other', 'orders'].map((name) => Database(name, { finalizers: [BACKUP] }));
const objectOf = (manifest) => wholeOf(manifest).object;

function installed({ rule, subject }) {
  const [operator, role, binding] = operatorOf(Database, 'db-operator', { rule });
  return [operator, role, { ...binding, subjects: subject ? [subject] : binding.subjects }];
}

/** Whether, of two Namespaces that go, the operator's waits for the databases in the other. */
async function isWaitedFor(around, unreadableKind) {
  const pod = Pod('operator', { namespace: 'ops', spec: podSpec({ serviceAccountName: 'db-operator' }) });
  const evidence = evidenceOf([pod, ...around]);
  const client = {
    may: async () => true,
    list: async (query) => ({ objects: evidence.list(query), resourceVersion: '1' }),
    async getWhole(ref) {
      if (ref.type.kind === unreadableKind) throw new ApiError('forbidden', 403);
      return evidence.whole(ref);
    },
  };
  const roots = ['ops', 'shop'].map((name) => objectOf(Namespace(name)));
  const contents = [pod, ...databases].map(objectOf);
  const membership = {
    members: new Map([...roots, ...contents].map((object) => [object.uid, object])),
    roots: new Set(roots.map(({ uid }) => uid)),
    linksTo: new Map(
      contents.map(({ uid, namespace }) => [uid, [{ from: roots.find(({ name }) => name === namespace) }]]),
    ),
  };
  const inventory = new Inventory(client, { types: evidence.types, failed: [] }, rules);
  for (const object of contents) inventory.observe(object);
  return (await inventory.answer((snapshot) => findOperators(snapshot, rules, {}, membership))).length > 0;
}

function strandedBy([operator, ...rights], resources = databases) {
  const { impacts } = operatorsInUse(rules, [objectOf(operator)])(
    evidenceOf([operator, ...rights, ...resources]),
  );
  return impacts.map(({ user }) => user.name);
}

describe("an operator's right to clear finalizers", () => {
  const both = ['other', 'orders'];
  const ownGroup = { kind: 'Group', name: 'system:serviceaccounts:ops' };

  for (const [how, served, form] of [
    ['names the type', both, {}],
    ['has only patch', both, { rule: { verbs: ['patch'] } }],
    ['has every verb', both, { rule: { verbs: ['*'] } }],
    ['covers the whole group', both, { rule: { resources: ['*'] } }],
    ['names the resource in any group', both, { rule: { apiGroups: ['*'] } }],
    ['names one object', ['orders'], { rule: { resourceNames: ['orders'] } }],
    [
      'is given to its user',
      both,
      { subject: { kind: 'User', name: 'system:serviceaccount:ops:db-operator' } },
    ],
    ["is given to its namespace's group", both, { subject: ownGroup }],
    ['names another object', [], { rule: { resourceNames: ['*', 'carts'] } }],
    ['is only to read', [], { rule: { verbs: ['get', 'list', 'watch'] } }],
    ['is only on subresources', [], { rule: { resources: ['*/finalizers', 'databases/status'] } }],
    ['is given to a user of the same name', [], { subject: { kind: 'User', name: 'db-operator' } }],
  ]) {
    it(`${served.length > 0 ? 'counts' : 'does not count'} where it ${how}`, async () => {
      expect(strandedBy(installed(form))).to.deep.equal(served);
      expect(await isWaitedFor(installed(form))).to.equal(served.length > 0);
    });
  }

  it('counts as one to do everything only if it covers every type, also through a group', () => {
    const orders = stored(databases[1], setBy('db-operator', BACKUP));
    const covering = (resources, subject) =>
      strandedBy(installed({ rule: { apiGroups: ['*'], resources }, subject }), [orders]);
    expect(covering(['*'])).to.deep.equal(['orders']);
    expect(covering(['*'], ownGroup)).to.deep.equal(['orders']);
    expect(covering(['*/scale'])).to.deep.equal([]);
  });

  for (const kind of ['ClusterRole', 'ClusterRoleBinding'])
    it(`is assumed by the planner where a ${kind} can be listed and not read`, async () => {
      expect(await isWaitedFor(installed({ rule: { verbs: ['get'] } }), kind)).to.equal(true);
    });

  it('names the controller of each stuck object, where each operator may change one', () => {
    const around = both.flatMap((name) => operatorOf(Database, name, { rule: { resourceNames: [name] } }));
    const diagnoses = explain(
      databases.map((database) => marked(database)),
      { around },
    );
    expect(diagnoses.map(({ controller }) => controller.name)).to.deep.equal(
      both.map((name) => `Deployment ops/${name}`),
    );
  });
});
