import { expect } from 'chai';
import { object, planOf, progressOf } from '../../support/world.js';

const rule = (verb) => ({ name: 'it', because: 'the test says so', for: { kind: 'App.*' }, ...verb });

describe("a rule's advice in a plan", () => {
  it('says whether a read that failed may hide a dependent, or only a hazard', () => {
    const by = { kind: 'Part.*', namespace: 'elsewhere' };
    const hazardsUnder = (severity) =>
      planOf([object('App/shop')], 'App/shop', {
        rules: [rule({ block: { by, severity } })],
        unlistable: { 'Part elsewhere': { failure: 'it is down', forbidden: false } },
      }).gaps.map(({ type, hides }) => [type, hides]);

    expect(hazardsUnder('strict')).to.deep.equal([['blind-spots', 'hazards']]);
    expect(hazardsUnder('refuse')).to.deep.equal([['blind-spots', 'dependents']]);
  });

  it('says nothing new during a run of an object that is marked, unless it hangs', () => {
    const progress = progressOf(planOf([object('App/shop')], 'App/shop'));
    const warningsOf = (block, more) =>
      planOf([object('App/shop', { marked: true, finalizers: ['example.com/clean'] })], 'App/shop', {
        rules: [rule({ block: { severity: 'warn', ...block } })],
        ...more,
      }).warnings.length;

    expect([
      warningsOf({}),
      warningsOf({}, { progress }),
      warningsOf({ hangs: true }, { progress }),
    ]).to.deep.equal([1, 0, 1]);
  });
});
