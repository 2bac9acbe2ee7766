import { expect } from 'chai';
import { object, planOf, progressOf } from '../../support/world.js';

const rule = (verb) => ({ name: 'it', because: 'the test says so', for: { kind: 'App.*' }, ...verb });

describe("a rule's advice in a plan", () => {
  it('makes a blind spot advisory where nothing else needs the read', () => {
    const by = { kind: 'Part.*', namespace: 'elsewhere' };
    const hazardsUnder = (severity) =>
      planOf([object('App/shop')], 'App/shop', {
        rules: [rule({ block: { by, severity } })],
        unlistable: { 'Part elsewhere': { failure: 'it is down', forbidden: false } },
      }).hazards.map(({ type, advisory }) => [type, advisory]);

    expect(hazardsUnder('strict')).to.deep.equal([['blind-spots', true]]);
    expect(hazardsUnder('refuse')).to.deep.equal([['blind-spots', undefined]]);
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
