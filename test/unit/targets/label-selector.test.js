import { expect } from 'chai';
import fc from 'fast-check';
import { matchesSelector } from '../../../src/model/selector.ts';
import { parseLabelSelector } from '../../../src/targets/label-selector.ts';

describe('a label selector for manifests', () => {
  const key = fc.constantFrom('app', 'in', 'example.com/tier');
  const value = fc.constantFrom('a', 'b-1.0', '');
  const term = fc
    .tuple(key, value, value)
    .chain(([k, v, w]) =>
      fc.constantFrom(
        [k, (labels) => k in labels],
        [`!${k}`, (labels) => !(k in labels)],
        [`${k}=${v}`, (labels) => labels[k] === v],
        [`${k} == ${v}`, (labels) => labels[k] === v],
        [`${k}!=${v}`, (labels) => labels[k] !== v],
        [`${k} in (${v}, ${w})`, (labels) => [v, w].includes(labels[k])],
        [`${k}  notin(${v},${w})`, (labels) => ![v, w].includes(labels[k])],
      ),
    );

  it('matches the labels that every term does', () => {
    const property = fc.property(
      fc.array(term, { minLength: 1, maxLength: 3 }),
      fc.dictionary(key, value),
      (terms, labels) => {
        const selector = parseLabelSelector(terms.map(([text]) => text).join(', '));
        expect(matchesSelector(selector, labels)).to.equal(terms.every(([, holds]) => holds(labels)));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('never takes what it cannot read for "everything"', () => {
    for (const text of ['a=b,', 'a b', 'a in b', 'a in (b', 'a in (b c)', 'a>1', '=b', '!a=b', 'a=b=c'])
      expect(() => parseLabelSelector(text), text).to.throw('is not a label selector');
  });
});
