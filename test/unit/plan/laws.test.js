import { expect } from 'chai';
import { object, planOf, progressOf, walk } from '../../support/world.js';

const finalizers = ['example.com/clean'];

describe('kept means kept', () => {
  const app = object('App/shop');
  const named = { kind: ['Secret', 'Namespace'], name: '{name}' };
  const rule = (name, verb) => ({ name, because: 'it would delete {by}', for: { kind: 'App.*' }, ...verb });
  const annotated = (key, value) => ({ annotations: { [key]: value } });
  const keep = annotated('safe-delete.dev/keep', 'true');

  function said(objects, { hazard, rules = [], ...options } = {}) {
    const deletes = rule('it', { deletes: { objects: named, hazard } });
    const { refusals, hazards } = planOf(objects, 'App/shop', { rules: [deletes, ...rules], ...options });
    return [...refusals, ...hazards].map(({ type = 'refusal', message }) => `${type}: ${message}`);
  }
  const refusal = (name) => [
    `refusal: App/shop: it would delete ${name}, which this plan keeps (rule test/it)`,
  ];

  it('refuses, whatever keeps the object', () => {
    const owned = (more) => object('Secret/shop', { managedBy: 'App/shop', ...more });
    const leaves = [rule('stays', { leaves: { objects: named } })];
    for (const [objects, options] of [
      [[owned(keep)]],
      [[owned()], { keep: ['Secret/shop'] }],
      [[owned({ ownedBy: 'App/other' }), object('App/other')]],
      [[object('Secret/shop', keep)]],
      [[object('Secret/shop')], { keep: ['Secret/shop'] }],
      [[object('Secret/shop')], { rules: leaves }],
    ])
      expect(said([app, ...objects], options)).to.deep.equal(refusal('Secret/shop'));
  });

  it('refuses for what is kept inside a Namespace that a controller would delete', () => {
    expect(said([app, object('Namespace/shop'), object('ConfigMap/key', keep)])).to.deep.equal(
      refusal('ConfigMap/key'),
    );
  });

  it('refuses to keep a volume that goes with its claim, unless it is retained', () => {
    const refusals = (policy, options) => {
      const objects = [
        object('PersistentVolumeClaim/data', { body: { spec: { volumeName: 'disk' } } }),
        object('PersistentVolume/disk', { body: { spec: { persistentVolumeReclaimPolicy: policy } } }),
      ];
      const plan = planOf(objects, 'PersistentVolumeClaim/data', {
        keep: ['PersistentVolume/disk'],
        ...options,
      });
      return plan.refusals.map(({ code }) => code);
    };
    expect(refusals('Delete')).to.deep.equal(['cannot-keep']);
    expect(
      [refusals('Retain'), refusals('Delete', { keepData: true }), refusals('Delete', { keep: [] })].flat(),
    ).to.deep.equal([]);
  });

  it('says nothing of a member, or of what is terminating already', () => {
    for (const more of [{ managedBy: 'App/shop' }, { ...keep, marked: true, finalizers }])
      expect(said([app, object('Secret/shop', more)], { hazard: 'in-use' })).to.deep.equal([]);
  });

  it("gives the rule's hazard for what the plan does not list, which another tool's annotation does not keep", () => {
    const objects = [app, object('Secret/shop', annotated('helm.sh/resource-policy', 'keep'))];
    expect(said(objects)).to.deep.equal([]);
    expect(said(objects, { hazard: 'in-use' })).to.deep.equal([
      'in-use: App/shop: it would delete Secret/shop, which this plan does not list (rule test/it)',
    ]);
  });
});

describe('a clean-up that destroys only while another object lives', () => {
  const backup = (more) => object('Part/backup', { finalizers, ...more });
  const erases = (until, more) => ({
    name: 'erases',
    because: 'it is erased',
    for: { kind: 'Part.*', name: 'backup' },
    destroys: { by: { kind: 'App.*', name: 'store' }, until, ...more },
  });
  const forTop = (verb) => ({ name: 'top', because: 'so', for: { kind: 'App.*', name: 'top' }, ...verb });
  const losses = ({ hazards }) =>
    hazards.filter(({ type }) => type === 'data-loss').map(({ message }) => message);
  const unsure = (step) => [
    `Part/backup: it is erased, as this run cannot make it wait until App/store is ${step} (rule test/erases)`,
  ];
  const siblings = (top) => [
    object('App/top', top),
    object('App/store', { managedBy: 'App/top' }),
    backup({ managedBy: 'App/top' }),
  ];

  function expectSpared(plan, until) {
    expect([losses(plan), plan.refusals]).to.deep.equal([[], []]);
    for (const pick of [() => 0, (count) => count - 1]) {
      const steps = walk(plan, { pick });
      expect(steps).to.have.length(3 * plan.members.length);
      expect(steps.indexOf(`App/store ${until}`)).to.be.below(steps.indexOf('Part/backup marked'));
    }
  }

  for (const until of ['marked', 'gone']) {
    const rules = [erases(until)];

    it(`waits until an owner, a sibling or another root is ${until}`, () => {
      const middle = object('Part/middle', { ownedBy: 'App/store' });
      const store = object('App/store');
      for (const [objects, roots, options] of [
        [[store, backup({ ownedBy: 'App/store' })], 'App/store'],
        [[store, backup({ managedBy: 'App/store' })], 'App/store', { childrenFirst: true }],
        [[store, middle, backup({ ownedBy: 'Part/middle' })], 'App/store'],
        [siblings(), 'App/top'],
        [
          [store, backup()],
          ['App/store', 'Part/backup'],
        ],
        [[object('Namespace/shop'), store, backup()], 'Namespace/shop'],
      ])
        expectSpared(planOf(objects, roots, { rules, ...options }), until);
    });
  }

  it('is a hazard after a hand-over, unless the collector too would wait', () => {
    const rules = [erases('marked')];
    const handedOver = (objects, root) => {
      const progress = progressOf(planOf(objects, root, { rules }), { handedOver: true });
      return planOf(objects, root, { rules, progress });
    };
    const family = [object('App/store'), backup({ ownedBy: 'App/store' })];

    expectSpared(handedOver(family, 'App/store'), 'marked');
    for (const plan of [
      handedOver(siblings(), 'App/top'),
      handedOver([object('Namespace/shop'), ...family], 'Namespace/shop'),
    ])
      expect(losses(plan)).to.deep.equal(unsure('terminating'));
  });

  it('holds back an owner that takes no hold, since the collector would not wait', () => {
    const objects = [object('App/store'), object('App/top'), backup({ managedBy: 'App/top' })];
    const steps = walk(planOf(objects, ['App/top', 'App/store'], { rules: [erases('gone')], noHold: true }));
    expect(steps.indexOf('App/store gone')).to.be.below(steps.indexOf('App/top marked'));
  });

  it('is a plain loss where the other stays or is below it, and none where that is terminating', () => {
    const lossesWith = (store) =>
      losses(planOf([object('App/store', store), backup()], 'Part/backup', { rules: [erases('marked')] }));
    for (const store of [{}, { managedBy: 'Part/backup' }])
      expect(lossesWith(store)).to.deep.equal(['Part/backup: it is erased (rule test/erases)']);
    expect(lossesWith({ marked: true, finalizers })).to.deep.equal([]);
  });

  it('is a hazard, even without data, where a rule puts it first', () => {
    const before = { first: { name: 'backup' }, then: { name: 'store' }, yields: true };
    const plan = planOf(siblings(), 'App/top', {
      rules: [erases('gone', { data: false }), forTop({ before })],
    });
    expect([losses(plan), plan.refusals]).to.deep.equal([unsure('gone'), []]);
  });

  it('is a hazard where something above both may take it first', () => {
    const rules = [erases('marked')];
    const leads = forTop({ delegate: { objects: { is: 'dependent' } } });
    for (const [top, options] of [
      [{ finalizers }],
      [{}, { noHold: true }],
      [{}, { rules: [...rules, leads] }],
    ])
      expect(losses(planOf(siblings(top), 'App/top', { rules, ...options }))).to.deep.equal(
        unsure('terminating'),
      );
  });
});
