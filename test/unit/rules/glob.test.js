import { expect } from 'chai';
import fc from 'fast-check';
import { glob, kindMatcher } from '../../../src/rules/glob.ts';

describe('globs', () => {
  it('agree with a regular expression', () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    const property = fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, value) => {
      expect(glob(pattern)(value)).to.equal(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(value));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('take a kind without a group for the core one', () => {
    const types = [
      { kind: 'Service', group: '' },
      { kind: 'Service', group: 'serving.example.com' },
    ];
    const matches = (pattern) => types.map(kindMatcher([pattern]));

    expect(matches('Service')).to.deep.equal([true, false]);
    expect(matches('Service.*.com')).to.deep.equal([false, true]);
    expect(matches('Service.*')).to.deep.equal([true, true]);
    expect(matches('*')).to.deep.equal([true, true]);
  });
});
