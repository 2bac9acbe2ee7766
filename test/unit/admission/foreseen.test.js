import { expect } from 'chai';
import { enforcedPolicies } from '../../../src/admission/configuration.ts';
import { judgeOf } from '../../../src/admission/policies.ts';
import { object, planOf, printed, progressOf, walk } from '../../support/world.js';

const finalizers = ['example.com/clean-up'];
const app = object('App/a');
const part = object('Part/p', { managedBy: 'App/a' });
const shop = object('Namespace/shop');

const denials = (message, ...uids) => new Map(uids.map((uid) => [uid, { by: 'webhook guard', message }]));
const memberOf = (plan, uid) => plan.members.find((member) => member.object.uid === uid);
const leftIn = (plan) =>
  plan.members.filter((one) => one.deletedBy === 'cluster').map((one) => one.object.uid);

describe('a policy that sees the lifting of a hold', () => {
  const resourceRules = [{ operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['apps'] }];
  const user = { name: 'alice', groups: ['dev'] };
  function verdict(expression, { binding, ...more } = {}, owner = app) {
    const spec = { matchConstraints: { resourceRules }, validations: [{ expression }], ...more };
    const [policy] = enforcedPolicies(
      [{ object: { name: 'guard' }, body: { spec } }],
      [{ body: { spec: { policyName: 'guard', ...binding } } }],
    );
    const foreseen = { user, policies: [judgeOf(policy, new Map(), user)] };
    const { hold, exceptions } = memberOf(planOf([owner, part], 'App/a', { foreseen }), 'App/a');
    return hold ? 'held' : /policy guard (would|may)/.exec(exceptions[0].text)[1];
  }
  const SAME = 'object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([])';
  const unreadParam = (parameterNotFoundAction) => ({
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    binding: { paramRef: { name: 'settings', parameterNotFoundAction } },
  });
  const KEEPS_ONE =
    "!('example.com/clean-up' in oldObject.metadata.finalizers) || " +
    "'example.com/clean-up' in object.metadata.finalizers";

  for (const [what, expected, expression, more, owner] of [
    ['freezes finalizers', 'would', SAME],
    ['fails on an absent list', 'would', 'size(object.metadata.finalizers) > 0'],
    ['ignores that failure', 'held', 'size(object.metadata.finalizers) > 0', { failurePolicy: 'Ignore' }],
    ['exempts this user', 'held', `'dev' in request.userInfo.groups || ${SAME}`],
    ['exempts other users', 'would', `request.userInfo.username.startsWith('system:') || ${SAME}`],
    ['asks the authorizer', 'may', `authorizer.requestResource.check('x').allowed() || ${SAME}`],
    ['guards another finalizer', 'held', KEEPS_ONE, {}, object('App/a', { finalizers })],
    ['needs a parameter that cannot be read', 'would', SAME, unreadParam('Deny')],
    ['is skipped without a parameter that cannot be read', 'may', SAME, unreadParam('Allow')],
    ['is about something else', 'held', 'object.spec.replicas < 5'],
    [
      'goes through a variable',
      'would',
      'variables.same',
      { variables: [{ name: 'same', expression: SAME }] },
    ],
    [
      'matches only what is terminating',
      'may',
      'params.allowed',
      { matchConditions: [{ expression: 'has(object.metadata.deletionTimestamp)' }] },
    ],
    [
      'lets no annotation be removed',
      'held',
      'oldObject.metadata.annotations.all(key, key in object.metadata.annotations)',
    ],
  ]) {
    it(`${expected === 'held' ? 'costs no hold' : `${expected} deny it`} where it ${what}`, () => {
      expect(verdict(expression, more, owner)).to.equal(expected);
    });
  }
});

describe('a dead webhook among the members', () => {
  const uid = 'ValidatingWebhookConfiguration/dead';
  const foreseen = { deadWebhooks: new Set([uid]) };

  it('goes before its own owner, and before what is terminating already', () => {
    const objects = [
      object('Tenant/t'),
      object(uid, { managedBy: 'Tenant/t' }),
      object('Part/stuck', { finalizers, marked: true }),
    ];
    const plan = planOf(objects, ['Tenant/t', 'Part/stuck'], { foreseen });
    expect(plan.members.filter(({ wave }) => wave === 1)).to.deep.equal([memberOf(plan, uid)]);
    expect(plan.members.filter(({ beforeAll }) => beforeAll)).to.deep.equal([memberOf(plan, uid)]);
    expect(plan.refusals).to.deep.equal([]);
  });
});

describe('a denied delete', () => {
  const plan = (objects, message, uid) =>
    planOf([shop, ...objects], 'Namespace/shop', { foreseen: { denied: { delete: denials(message, uid) } } });

  it('takes its owners and their dependents with it, to go with the Namespace', () => {
    const objects = [app, part, object('Pod/x', { managedBy: 'App/a' }), object('Secret/s')];
    expect(leftIn(plan(objects, 'no', 'Part/p'))).to.have.members(['App/a', 'Part/p', 'Pod/x']);
  });

  it('takes what its finalizer may need, but not other finalizers, which go first', () => {
    const objects = [
      object('App/a', { finalizers }),
      object('Part/p', { finalizers }),
      object('Deployment/op'),
    ];
    const made = plan(objects, 'no', 'App/a');
    expect(leftIn(made)).to.have.members(['App/a', 'Deployment/op']);
    expect(walk(made).slice(2, 4)).to.deep.equal(['Part/p gone', 'Namespace/shop marked']);
  });

  it('stays in its turn where finalizers depend on that, unless the denial speaks of the Namespace', () => {
    const objects = [app, object('Part/p', { managedBy: 'App/a', finalizers })];
    const inTurn = plan(objects, 'its App lives', 'Part/p');
    expect(leftIn(inTurn)).to.deep.equal([]);
    expect(inTurn.warnings.join()).to.include('tried again in its turn');
    expect(leftIn(plan(objects, 'delete the namespace', 'Part/p'))).to.have.members(['App/a', 'Part/p']);
  });
});

describe('a member that the user’s own access rests on', () => {
  const uid = 'ServiceAccount/me';
  const foreseen = { ownRights: new Map([[uid, {}]]) };
  const deep = [app, part, object(uid, { managedBy: 'Part/p' }), object('Secret/s', { managedBy: 'App/a' })];

  it('follows its owner, whose hold is the last to be lifted', () => {
    const goes = walk(planOf(deep, 'App/a', { foreseen })).filter((step) => step.endsWith('gone'));
    expect(goes).to.deep.equal(['Secret/s gone', 'App/a gone', 'Part/p gone', `${uid} gone`]);
  });

  it('leaves the whole tree to the collector where nothing takes a hold', () => {
    const plan = planOf(deep, 'App/a', { foreseen, noHold: true });
    expect(leftIn(plan)).to.have.members(['Part/p', uid, 'Secret/s']);
  });

  it('stays with the collector once its owner has gone', () => {
    const progress = progressOf(planOf(deep, 'App/a', { foreseen }));
    expect(leftIn(planOf([deep[2]], app, { foreseen, progress }))).to.deep.equal([uid]);
  });

  it('goes with its Namespace, which is marked after every other root has gone', () => {
    const plan = planOf([shop, object(uid), object('Tenant/t')], ['Namespace/shop', 'Tenant/t'], {
      foreseen,
    });
    expect(printed(plan)).to.deep.equal(['1 Tenant/t', `2 ${uid} left`, '3 Namespace/shop']);
  });

  it('leaves the order above a namespace alone, where the access is only to that', () => {
    const objects = [object('Tenant/t'), object('Namespace/shop', { managedBy: 'Tenant/t' }), object(uid)];
    const ownRights = new Map([[uid, { namespace: 'shop' }]]);
    expect(printed(planOf(objects, 'Tenant/t', { foreseen: { ownRights } })).at(-1)).to.equal(
      '3 Tenant/t held',
    );
  });
});
