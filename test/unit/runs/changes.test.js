import { expect } from 'chai';
import fc from 'fast-check';
import { changesBetween, isAddition, pathText, withoutRepeat } from '../../../src/runs/restore/changes.ts';
import { comparable } from '../../../src/runs/restore/comparable.ts';
import { isRoutine } from '../../../src/runs/restore/routine.ts';

const SETTINGS = { seed: 1, numRuns: 200 };
const described = (saved, live) =>
  changesBetween(saved, live).map((change) => `${isAddition(change) ? '+' : ''}${pathText(change)}`);

describe('the changes between two objects', () => {
  const scalar = fc.oneof(fc.integer({ min: 0, max: 2 }), fc.constantFrom('a', 'b'));
  const key = fc.constantFrom('x', 'y', 'z.io/z');
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      tie('object'),
      fc.array(tie('value'), { minLength: 1, maxLength: 3 }),
    ),
  }));

  it('are none exactly where the two are equal', () => {
    const property = fc.property(object, object, (a, b) => {
      expect(changesBetween(a, structuredClone(a))).to.deep.equal([]);
      if (changesBetween(a, b).length === 0) expect(a).to.deep.equal(b);
    });
    fc.assert(property, SETTINGS);
  });

  it('follow an item by its name, and tell an added item from a repeated or a lost one', () => {
    const [main, proxy] = [{ name: 'main', image: 'a' }, { name: 'proxy' }];
    expect(described({ list: [main] }, { list: [proxy, { ...main, image: 'b' }] })).to.deep.equal([
      '+list[0]',
      'list[1].image',
    ]);
    expect(described({ list: [{ key: 1 }] }, { list: [{ key: 0 }, { key: 1 }] })).to.deep.equal(['+list[0]']);
    expect(described({ list: [main] }, { list: [main, main] })).to.deep.equal(['list']);
    expect(described({ list: [main, proxy] }, { list: [main] })).to.deep.equal(['list']);
  });

  it('take null and an empty list for nothing, and an empty map and a large integer for something', () => {
    const saved = { a: null, b: [], 'c.io/d': {}, e: 9007199254740993n };
    expect(described(saved, { e: 9007199254740992n })).to.deep.equal(['[c.io/d]', 'e']);
  });

  it('give the value that a webhook which appends or prepends turns into the saved one', () => {
    const text = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b', '/'), minLength, maxLength: 6 });
    const property = fc.property(text(0), text(1), fc.boolean(), (first, added, appends) => {
      const mutate = (value) => (appends ? value + added : added + value);
      const change = { saved: mutate(first), live: mutate(mutate(first)) };
      expect(withoutRepeat(change)).to.equal(first);
      expect(withoutRepeat({ saved: [...change.saved], live: [...change.live] })).to.deep.equal([...first]);
    });
    fc.assert(property, SETTINGS);
    expect(withoutRepeat({ saved: ['a'], live: ['a', 'b'] })).to.equal(undefined);
  });
});

describe('a change to an object that exists under a saved name', () => {
  const AUTHOR = { 'f:spec': { 'f:padding-so-that-it-has-the-most': {}, 'f:of-all-the-managers': {} } };
  const deployment = (value, manager, subresource) => {
    const own = { 'f:value': {} };
    const entries = [
      { manager: 'author', fieldsV1: { 'f:spec': { ...AUTHOR['f:spec'], ...(!manager && own) } } },
    ];
    if (manager) entries.push({ manager, subresource, fieldsV1: { 'f:spec': own } });
    return {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { managedFields: entries },
      spec: { value },
    };
  };
  const counts = (saved, live) =>
    changesBetween(comparable(saved, saved), comparable(live, saved)).some(
      (change) => !isRoutine(change, { saved, live, isOwn: false, isAutoscaled: false }, false),
    );

  const cases = {
    'counts where its author set both values': [[], [], true],
    'counts where kubectl set both': [['kubectl-set'], ['kubectl-set'], true],
    'counts where a controller set the saved value, and the author the new one': [['updater'], [], true],
    'counts where a controller took over from the author': [[], ['updater'], true],
    'is routine where a controller set both': [['injector'], ['injector'], false],
    'is routine where an autoscaler set the new value': [[], ['keda', 'scale'], false],
    'is routine where an autoscaler set the saved value': [['keda', 'scale'], [], false],
  };
  for (const [title, [before, now, expected]] of Object.entries(cases))
    it(title, () => expect(counts(deployment(1, ...before), deployment(2, ...now))).to.equal(expected));
});
