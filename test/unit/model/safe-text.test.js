import { expect } from 'chai';
import fc from 'fast-check';
import { dotLabel, jsonText, mermaidLabel, printable } from '../../../src/model/safe-text.ts';
import { UNSAFE } from '../../support/schemas.js';

const awkward = fc.constantFrom(
  ...'\x1b\n\r\t\x7f\x85\x9b\u202e\u2066\u200b\u2028\u{e0041}\ud800"\\#;<&é日a',
);
const text = fc.oneof(fc.string({ unit: awkward }), fc.string({ unit: 'binary' }));
const always = (check) => fc.assert(fc.property(text, check), { seed: 1, numRuns: 300 });

describe('safe text', () => {
  it('spells out what a terminal would act on, and leaves other scripts alone', () => {
    expect(printable('a\x1b[2J\u202eé日\n')).to.equal('a\\u001b[2J\\u202eé日\\n');
    always((value) => void expect(printable(value)).not.to.match(UNSAFE).and.not.to.include('\n'));
  });

  it('gives JSON that is safe to print and parses to the same value', () => {
    always((value) => {
      expect(jsonText([value], 2)).not.to.match(UNSAFE);
      expect(JSON.parse(jsonText([value], 2))).to.deep.equal([value]);
    });
  });

  it('gives graph labels that no text can close', () => {
    always((value) => {
      expect(dotLabel([value])).to.match(/^"([^"\\&]|\\["\\]|&amp;)*"$/);
      expect(mermaidLabel([value])).to.match(/^"([^"<>`&%#\\]|#\d+;)*"$/);
    });
  });
});
