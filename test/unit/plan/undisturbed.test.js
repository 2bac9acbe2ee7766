import { expect } from 'chai';
import { object, planOf, progressOf } from '../../support/world.js';

describe('an undisturbed rule', () => {
  const finalizers = ['example.com/clean'];
  const tree = [
    object('App/shop', { finalizers }),
    object('Deployment/web', { managedBy: 'App/shop' }),
    object('ReplicaSet/web', { managedBy: 'Deployment/web' }),
    object('Pod/web', { managedBy: 'ReplicaSet/web' }),
    object('Part/db', { managedBy: 'App/shop' }),
    object('Part/backup', { managedBy: 'Part/db', finalizers }),
  ];
  const ruleOf = (undisturbed, more) => ({
    name: 'quiet',
    because: 'it syncs',
    for: { kind: 'App.*', ...more },
    undisturbed,
  });
  const objects = { is: 'dependent' };

  function writes(rules, options) {
    const { members } = planOf(tree, 'App/shop', { rules, ...options });
    const uidsWhere = (test) =>
      members
        .filter(test)
        .map((member) => member.object.uid)
        .sort();
    return {
      held: uidsWhere(({ hold }) => hold),
      labelled: uidsWhere(({ labels }) => Object.keys(labels).length > 0),
    };
  }

  it('spares its objects and all that they own', () => {
    expect(writes([ruleOf({ objects })])).to.deep.equal({ held: ['App/shop'], labelled: [] });
  });

  it('spares only the subject if it names none, and labels what that leaves behind', () => {
    const owners = ['Deployment/web', 'Part/db', 'ReplicaSet/web'];
    expect(writes([ruleOf({})])).to.deep.equal({ held: owners, labelled: owners });
  });

  it('leaves the holds that a finalizer or a keep needs, if it says so', () => {
    const rules = [ruleOf({ objects, unlessNeeded: true })];
    expect(writes(rules)).to.deep.equal({ held: ['App/shop', 'Part/db'], labelled: ['Part/db'] });
    expect(writes(rules, { keep: ['ReplicaSet/web'] }).held).to.deep.equal([
      'App/shop',
      'Deployment/web',
      'Part/db',
    ]);
  });

  it('wins over one that would leave a hold, in either order', () => {
    const rules = [ruleOf({ objects, unlessNeeded: true }), ruleOf({ objects })];
    for (const both of [rules, rules.toReversed()]) expect(writes(both).held).to.deep.equal(['App/shop']);
  });

  it('can spare from labels alone', () => {
    expect(writes([ruleOf({ objects, labelsOnly: true })])).to.deep.equal({ ...writes([]), labelled: [] });
  });

  it('binds later plans, in which it matches no more', () => {
    const progress = progressOf(planOf(tree, 'App/shop', { rules: [ruleOf({ objects })] }));
    expect(writes([], { progress })).to.deep.equal({ held: ['App/shop'], labelled: [] });
  });
});
