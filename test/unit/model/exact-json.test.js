import { expect } from 'chai';
import fc from 'fast-check';
import { exactText, parseExact } from '../../../src/model/exact-json.ts';

const SEED = { seed: 14, numRuns: 500 };
const awkward = fc.string({ unit: fc.constantFrom(...'"\\:,{}[] 19ne-.\n\u2028', 'true', '__proto__') });

describe('JSON with 64-bit integers', () => {
  it('keeps every digit', () => {
    fc.assert(
      fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), awkward, (number, text) => {
        const json = `{"a":[${number},${JSON.stringify(text)}],"b":"${number}"}`;
        expect(exactText(parseExact(json))).to.equal(json);
      }),
      SEED,
    );
  });

  it('reads and writes everything else as JSON does', () => {
    const values = fc.oneof(fc.jsonValue(), fc.dictionary(awkward, fc.array(awkward)));
    fc.assert(
      fc.property(values, (value) => {
        const json = JSON.stringify(value);
        expect(exactText(parseExact(json))).to.equal(json);
      }),
      SEED,
    );
  });

  it('reads the longest string that an object can hold', () => {
    const json = JSON.stringify({ data: 'a\n'.repeat(1_500_000) });
    expect(exactText(parseExact(json))).to.equal(json);
  });

  it('refuses what is not JSON', () => {
    for (const text of ['{"a":1', '{"a":"b', '{1:2}', '{"a":01}', '<html>', '', '{12345678901234567890:1}'])
      expect(() => parseExact(text), text).to.throw();
  });
});
