import { expect } from 'chai';
import { object, planOf, printed, progressOf, walk } from '../../support/world.js';

const finalizers = ['example.com/clean'];
const APP = 'App/shop';
const isBefore = (steps, first, then) => steps.includes(first) && steps.indexOf(first) < steps.indexOf(then);
const before = (first, then, step = 'marked') => ({
  name: `${first}-first`.toLowerCase(),
  because: 'the test says so',
  for: { kind: `${then}.*` },
  before: { first: { kind: `${first}.*` }, step },
});

describe('the order of a plan', () => {
  it('marks from the top down, and lets objects go from the bottom up', () => {
    const plan = planOf(
      [
        object('Deployment/a'),
        object('ReplicaSet/a', { managedBy: 'Deployment/a' }),
        object('Pod/a', { managedBy: 'ReplicaSet/a' }),
      ],
      'Deployment/a',
    );
    expect(printed(plan)).to.deep.equal(['1 Pod/a', '2 ReplicaSet/a held labelled', '3 Deployment/a held']);
    expect(walk(plan).filter((step) => !step.endsWith('cleared'))).to.deep.equal([
      'Deployment/a marked',
      'ReplicaSet/a marked',
      'Pod/a marked',
      'Pod/a gone',
      'ReplicaSet/a gone',
      'Deployment/a gone',
    ]);
  });

  it('takes siblings in tiers: finalizers, workloads, passive kinds', () => {
    const siblings = [
      object('Secret/plain', { managedBy: APP }),
      object('Deployment/operator', { managedBy: APP }),
      object('Secret/guarded', { managedBy: APP, finalizers }),
      object('Part/database', { managedBy: APP, finalizers }),
    ];
    expect(printed(planOf([object(APP), ...siblings], APP))).to.deep.equal([
      '1 Part/database',
      '2 Secret/guarded',
      '3 Deployment/operator',
      '4 Secret/plain',
      '5 App/shop held',
    ]);
  });

  describe('with an early child', () => {
    const objects = [
      object(APP),
      object('Part/infra', { managedBy: APP }),
      object('Part/image', { ownedBy: 'Part/infra', finalizers }),
    ];

    it('marks no ancestor until it is gone', () => {
      expect(walk(planOf(objects, APP), { stuck: ['Part/image'] })).to.deep.equal(['Part/image marked']);
    });

    it('marks the held ancestors once it has stalled, and lets none of them go', () => {
      const progress = progressOf(planOf(objects, APP), { stalled: new Set(['Part/image']) });
      const steps = walk(planOf(objects, APP, { progress }), { stuck: ['Part/image'] });
      expect(steps).to.include('Part/infra marked');
      expect(steps.filter((step) => step.endsWith('gone'))).to.deep.equal([]);
    });

    it('marks an ancestor that takes no hold only once the child is overdue', () => {
      const stuck = new Set(['Part/image']);
      const stepsWith = (learned) =>
        walk(planOf(objects, APP, { noHold: true, progress: progressOf(planOf(objects, APP), learned) }), {
          stuck: [...stuck],
        });
      expect(stepsWith({ stalled: stuck })).to.deep.equal(['Part/image marked']);
      expect(stepsWith({ stalled: stuck, overdue: stuck })).to.include('Part/infra gone');
    });
  });

  it('lets workloads pass an overdue sibling, but not its operator or its Secret', () => {
    const objects = [
      object(APP),
      ...['Deployment/user', 'Deployment/operator', 'Secret/key'].map((id) => object(id, { managedBy: APP })),
      object('Part/volume', { managedBy: APP, finalizers }),
    ];
    const learned = { overdue: new Set(['Part/volume']), operators: new Set(['Deployment/operator']) };
    const plan = planOf(objects, APP, { progress: progressOf(planOf(objects, APP), learned) });
    const steps = walk(plan, { stuck: ['Part/volume'] });
    expect(steps).to.include('Deployment/user gone');
    expect(steps).not.to.include.oneOf(['Deployment/operator marked', 'Secret/key marked']);
  });

  it('stops holding an owner for a shared dependent when a stalled controller may be waiting for that owner', () => {
    const held = ['safe-delete.dev/hold'];
    const objects = [
      object(APP, { marked: true, finalizers: [...finalizers, ...held] }),
      object('Part/plane', { managedBy: APP, marked: true, finalizers: held }),
      object('Secret/shared', { ownedBy: [APP, 'Part/plane'] }),
    ];
    const shown = planOf(objects, APP);
    expect(walk(shown, { stuck: [APP] })).not.to.include('Part/plane gone');
    const steps = walk(planOf(objects, APP, { progress: progressOf(shown, { stalled: new Set([APP]) }) }), {
      stuck: [APP],
    });
    expect(steps).to.include('Part/plane gone');
    expect(steps).not.to.include('Secret/shared marked');
  });

  it('does the same where the shared dependent lies deeper, is early, or is in an earlier tier', () => {
    const held = ['safe-delete.dev/hold'];
    const objects = [
      object(APP, { marked: true, finalizers: [...finalizers, ...held] }),
      object('Part/plane', { managedBy: APP, marked: true, finalizers: held }),
      object('Part/middle', { managedBy: 'Part/plane' }),
      object('Deployment/leaf', { managedBy: 'Part/middle' }),
      object('Part/shared', { managedBy: APP, ownedBy: 'Part/middle', finalizers }),
    ];
    const progress = progressOf(planOf(objects, APP), { stalled: new Set([APP]) });
    const steps = walk(planOf(objects, APP, { progress }), { stuck: [APP] });
    expect(steps).to.include('Part/plane gone');
    expect(steps).not.to.include('Part/shared marked');
  });

  it('lets objects that own each other go together', () => {
    const plan = planOf(
      [object('App/a', { ownedBy: 'App/b' }), object('App/b', { ownedBy: 'App/a' })],
      'App/a',
    );
    expect(printed(plan)).to.deep.equal(['1 App/a held', '1 App/b held labelled']);
  });

  it('sweeps and labels the dependents of an owner that is terminating already, and says why', () => {
    const plan = planOf(
      [object(APP, { marked: true, finalizers }), object('Pod/a', { managedBy: APP })],
      APP,
    );
    expect(printed(plan)).to.deep.equal(['1 App/shop', '1 Pod/a labelled']);
    expect(plan.members[0].exceptions[0].text).to.contain('terminating already');
  });

  it('does not hold an owner for a dependent that a rule puts after it', () => {
    const plan = planOf([object(APP), object('Secret/a', { managedBy: APP })], APP, {
      rules: [before('App', 'Secret')],
    });
    expect(printed(plan)).to.deep.equal(['1 App/shop', '2 Secret/a labelled']);
    expect(plan.members[1].exceptions[0]).to.include({ pack: 'test', rule: 'app-first' });
  });

  it('refuses a cycle among rules, and prints it', () => {
    const rules = [before('App', 'Part'), before('Part', 'App')];
    const [refusal, ...others] = planOf([object(APP), object('Part/a')], [APP, 'Part/a'], { rules }).refusals;
    expect(others).to.deep.equal([]);
    expect(refusal.message)
      .to.match(/App\/shop gone → Part\/a marked/)
      .and.to.match(/Part\/a gone → App\/shop marked/);
    expect(refusal.fix).to.contain('test/app-first').and.to.contain('test/part-first');
  });

  it('empties a Namespace before marking it, and leaves what is made again to go with it', () => {
    const plan = planOf(
      [
        object('Namespace/shop'),
        object(APP, { finalizers }),
        object('Deployment/operator'),
        object('Secret/key'),
        object('ServiceAccount/default'),
      ],
      'Namespace/shop',
    );
    expect(printed(plan)).to.deep.equal([
      '1 App/shop',
      '2 Deployment/operator',
      '3 Secret/key',
      '4 ServiceAccount/default left',
      '5 Namespace/shop',
    ]);
    expect(isBefore(walk(plan), 'Secret/key gone', 'Namespace/shop marked')).to.equal(true);
  });

  it("leaves the contents of an owned Namespace alone until the owner's finalizer has run", () => {
    const objects = [
      object('Tenant/a', { finalizers }),
      object('Namespace/shop', { managedBy: 'Tenant/a' }),
      object('Secret/key'),
    ];
    expect(walk(planOf(objects, 'Tenant/a'), { stuck: ['Tenant/a'] })).to.deep.equal(['Tenant/a marked']);
  });

  it('takes the instances of a CRD before an operator that is named with it, and the CRD after', () => {
    const crd = 'CustomResourceDefinition/apps.example.com';
    const plan = planOf(
      [object(crd), object(APP), object('Deployment/operator')],
      [crd, 'Deployment/operator'],
    );
    expect(printed(plan)).to.deep.equal(['1 App/shop', '2 Deployment/operator', `3 ${crd}`]);
  });

  it('leaves to the collector what the user may not delete, unless it has a finalizer', () => {
    const planWith = (more) =>
      planOf([object(APP), object('Part/a', { managedBy: APP, ...more })], APP, { denied: ['delete Part'] });
    expect(printed(planWith({}))).to.deep.equal(['1 App/shop', '2 Part/a left labelled']);
    expect(planWith({}).refusals).to.deep.equal([]);
    expect(planWith({ finalizers }).refusals[0].message).to.contain('You may not delete parts.example.com');
  });

  it('leaves to a leader what the user may not delete, even if it has a finalizer', () => {
    const objects = [object(APP, { finalizers }), object('Part/a', { finalizers })];
    const part = { objects: { kind: 'Part.*', name: 'a' } };
    const rules = Object.entries({ member: { ...part, managed: true }, delegate: part }).map(
      ([name, verb]) => ({
        name,
        because: 'its controller deletes it',
        for: { kind: 'App.*' },
        [name]: verb,
      }),
    );
    const plan = planOf(objects, APP, { rules, denied: ['delete Part'] });
    expect(plan.refusals).to.deep.equal([]);
    expect(plan.members.map(({ deletedBy }) => deletedBy)).to.deep.equal(['tool', 'cluster']);
  });

  it('copes with a chain 5,000 deep', () => {
    const chain = Array.from({ length: 5000 }, (_, n) =>
      object(`Part/${n}`, { ownedBy: n ? `Part/${n - 1}` : [], finalizers }),
    );
    const plan = planOf(chain, 'Part/0');
    expect(plan.members[0].wave).to.equal(5000);
    expect(plan.order.edges.length).to.be.below(6 * 5000);
  });

  it('orders 50,000 siblings with edges in proportion to their number', () => {
    const children = Array.from({ length: 50_000 }, (_, n) =>
      object(`${n % 2 ? 'Part' : 'Secret'}/${n}`, { managedBy: APP }),
    );
    const plan = planOf([object(APP), ...children], APP);
    expect(plan.members[0].wave).to.equal(3);
    expect(plan.order.edges.length).to.be.below(5 * 50_000);
  });
});
