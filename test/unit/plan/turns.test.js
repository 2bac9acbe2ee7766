import { expect } from 'chai';
import { object, planOf, printed, progressOf, walk } from '../../support/world.js';

const finalizers = ['example.com/clean'];
const APP = 'App/shop';
const HELD = { marked: true, finalizers: ['safe-delete.dev/hold'] };
const KEEP = { 'safe-delete.dev/keep': 'true' };
const part = object('Part/slow', { managedBy: APP, finalizers });
const operator = (fields) => [
  object('Deployment/op', { managedBy: APP, ...fields }),
  object('ReplicaSet/op', { managedBy: 'Deployment/op' }),
  object('Pod/op', { managedBy: 'ReplicaSet/op' }),
];
const marksWhileStuck = (plan, uid = part.uid) =>
  walk(plan, { stuck: [uid] }).flatMap((step) => /^(.*) marked$/.exec(step)?.[1] ?? []);

describe('what is below an object waits for its turn', () => {
  it('when somebody has marked it', () => {
    const plan = planOf([object(APP), part, ...operator(HELD)], APP);
    expect(marksWhileStuck(plan)).to.have.members([APP, part.uid, 'Deployment/op']);
  });

  for (const root of [APP, 'Namespace/shop']) {
    it(`when its owner has gone, under ${root}`, () => {
      const secret = object('Secret/token', { managedBy: APP });
      const objects = [object('Namespace/shop'), object(APP), part, secret, ...operator()];
      const shown = planOf(objects, root);
      const left = objects.filter(({ uid }) => uid !== 'ReplicaSet/op');
      const plan = planOf(left, root, { progress: progressOf(shown) });
      expect(marksWhileStuck(plan)).to.have.members([APP, part.uid]);
      expect(walk(plan)).to.include.members(['Pod/op gone', 'Secret/token gone', `${root} gone`]);
    });
  }
});

describe('several roots', () => {
  const stuck = object('App/stuck', { finalizers });

  it('of one kind do not wait for each other', () => {
    const plan = planOf([stuck, object('App/free')], [stuck.uid, 'App/free']);
    expect(marksWhileStuck(plan, stuck.uid)).to.have.members([stuck.uid, 'App/free']);
  });

  it('of different kinds keep their tiers', () => {
    const plan = planOf([stuck, object('Deployment/op')], [stuck.uid, 'Deployment/op']);
    expect(marksWhileStuck(plan, stuck.uid)).to.deep.equal([stuck.uid]);
  });
});

describe('a plan after handing over', () => {
  it('holds only what has a kept dependent, and lets no sibling wait', () => {
    const objects = [object(APP), part, ...operator(), object('Secret/kept', { managedBy: APP })];
    const options = { keep: ['Secret/kept'] };
    const progress = progressOf(planOf(objects, APP, options), { handedOver: true });
    const plan = planOf(objects, APP, { ...options, progress });
    expect(plan.members.filter(({ hold }) => hold).map((one) => one.object.uid)).to.deep.equal([APP]);
    expect(printed(plan).at(-1)).to.equal('keep Secret/kept (--keep) detached');
    expect(walk(plan, { stuck: [part.uid] })).to.include.members([`${APP} gone`, 'Pod/op gone']);
  });
});

describe('a later plan', () => {
  it('keeps a wait that was shown, although the member that was its reason has gone', () => {
    const early = object('Part/early', { ownedBy: APP });
    const below = object('Part/below', { managedBy: early.uid, finalizers });
    const shown = planOf([object(APP), early, below], APP);
    const plan = planOf([object(APP), below], APP, { progress: progressOf(shown) });
    expect(marksWhileStuck(plan, below.uid)).to.deep.equal([below.uid]);
  });

  it('still takes what is marked below an object that has come to be kept, and rescues its kept dependents', () => {
    const tree = (middle, lower) => [
      object(APP),
      object('Part/middle', { managedBy: APP, ...middle }),
      object('Part/lower', { managedBy: 'Part/middle', ...lower }),
      object('Secret/kept', { managedBy: 'Part/lower', annotations: KEEP }),
    ];
    const progress = progressOf(planOf(tree(), APP));
    const plan = planOf(tree({ annotations: KEEP }, HELD), APP, { progress });
    expect(plan.members.map((one) => one.object.uid)).to.have.members([APP, 'Part/lower']);
    expect(plan.kept.find((one) => one.object.uid === 'Secret/kept').detachFrom).to.deep.equal([
      'Part/lower',
    ]);
  });

  it('of another run does not keep what is marked and held', () => {
    const plan = planOf([object(APP), object('Part/p', { managedBy: APP, annotations: KEEP, ...HELD })], APP);
    expect(plan.kept).to.deep.equal([]);
  });
});
