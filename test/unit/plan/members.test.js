import { expect } from 'chai';
import { object, planOf, printed, progressOf } from '../../support/world.js';

const APP = 'App/shop';
const KEEP = { annotations: { 'safe-delete.dev/keep': 'true' } };

describe('the members of a plan', () => {
  const shared = [
    object(APP),
    object('App/other'),
    object('Part/a', { ownedBy: [APP, 'App/other'] }),
    object('Pod/a', { managedBy: 'Part/a' }),
  ];

  it('leave out what has an outside owner, and what only that owns', () => {
    expect(printed(planOf(shared, APP))).to.deep.equal([
      '1 App/shop',
      'keep Part/a (also owned by App/other)',
      'keep Pod/a (stays with Part/a)',
    ]);
  });

  it('include a shared dependent when every owner goes', () => {
    expect(planOf(shared, [APP, 'App/other']).members).to.have.length(4);
  });

  it('include a dependent whose other owner has gone', () => {
    const plan = planOf([object(APP), object('Part/a', { ownedBy: [APP, 'App/gone'] })], APP);
    expect(printed(plan)).to.deep.equal(['1 Part/a', '2 App/shop held']);
  });

  it('leave out what --keep names, which needs a hold to be detached', () => {
    const objects = [object(APP), object('Part/a', { managedBy: APP })];
    expect(printed(planOf(objects, APP, { keep: ['Part'] }))).to.deep.equal([
      '1 App/shop held',
      'keep Part/a (--keep) detached',
    ]);
    expect(planOf(objects, APP, { keep: ['Part'], noHold: true }).refusals[0].message).to.contain(
      'cannot be kept',
    );
  });

  it('include what is inside a Namespace despite an outside owner, with a warning', () => {
    const plan = planOf(
      [object('Namespace/shop'), object('Tenant/a'), object(APP, { managedBy: 'Tenant/a' })],
      'Namespace/shop',
    );
    expect(printed(plan)).to.deep.equal(['1 App/shop', '2 Namespace/shop']);
    expect(plan.warnings).to.have.length(1);
    expect(plan.warnings[0]).to.contain('Tenant/a');
  });

  it('cannot leave out what is inside a Namespace', () => {
    const { refusals } = planOf([object('Namespace/shop'), object(APP, KEEP)], 'Namespace/shop');
    expect(refusals[0].message).to.match(/App\/shop cannot be kept .* would go with Namespace\/shop/);
  });

  it('include a root that is annotated to stay, with a warning', () => {
    const plan = planOf([object(APP, KEEP)], APP);
    expect(printed(plan)).to.deep.equal(['1 App/shop']);
    expect(plan.warnings[0]).to.contain('as you asked');
  });

  it('of a root that has gone are those whose references to its name dangle', () => {
    const objects = [
      object('Part/left', { managedBy: APP }),
      object('Part/other', { managedBy: 'App/else' }),
    ];
    const plan = planOf(objects, APP, { leftovers: true });
    expect(printed(plan)).to.deep.equal(['1 Part/left']);
    expect(plan.members[0].reasons[0].text).to.equal('left behind by App/shop');
  });

  describe('in the middle of a run', () => {
    const rules = [
      {
        name: 'parts',
        because: 'of its label',
        for: { kind: 'App.*' },
        member: { objects: { kind: 'Part.*', labels: { app: '{name}' } } },
      },
    ];
    const labelled = { labels: { app: 'shop' } };
    const first = [object(APP), object('Part/planned', labelled), object('Pod/a', { managedBy: APP })];
    const replan = (objects) =>
      planOf(objects, APP, { rules, progress: progressOf(planOf(first, APP, { rules })) });
    const uids = (plan) => plan.members.map((member) => member.object.uid);

    it('gain what a member owns, and what replaces a planned dependent, but nothing else', () => {
      const arrivals = [
        object('Secret/late', { ownedBy: APP }),
        object('Part/planned', { ...labelled, uid: 'new' }),
        object('Part/late', labelled),
      ];
      const plan = replan([object(APP), ...arrivals]);
      expect(uids(plan)).to.have.members([APP, 'Secret/late', 'new']);
      expect(printed(plan)).to.include('keep Part/late (appeared after the plan was shown)');
    });

    it('keep what a rule found in a field that has been emptied since', () => {
      const byField = [{ ...rules[0], member: { objects: { kind: 'Part.*', ref: 'spec.part' } } }];
      const shown = planOf([object(APP, { body: { spec: { part: 'a' } } }), object('Part/a')], APP, {
        rules: byField,
      });
      const emptied = object(APP, { marked: true, finalizers: ['safe-delete.dev/hold'] });
      const plan = planOf([emptied, object('Part/a')], APP, { rules: byField, progress: progressOf(shown) });
      expect(uids(plan)).to.deep.equal([APP, 'Part/a']);
    });

    it('keep a cycle whose reference to an owner that has gone was removed by the collector', () => {
      const cycle = (managedBy) => [
        object('Part/a', { managedBy, ownedBy: 'Part/b' }),
        object('Part/b', { ownedBy: 'Part/a' }),
      ];
      const progress = progressOf(planOf([object(APP), ...cycle(APP)], APP));
      const root = { ...object(APP), gone: true };
      expect(uids(planOf(cycle([]), root, { progress }))).to.deep.equal(['Part/a', 'Part/b']);
    });

    it('lose a dependent that its owner has let go of, unless it is marked already', () => {
      expect(uids(replan([object(APP), object('Pod/a')]))).to.deep.equal([APP]);
      expect(uids(replan([object(APP), object('Pod/a', { marked: true })]))).to.deep.equal([APP, 'Pod/a']);
    });
  });
});
