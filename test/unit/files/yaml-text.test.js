import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { parseDocuments } from '../../../src/files/documents.ts';
import { yamlText } from '../../../src/files/yaml-text.ts';
import { exactText, parseExact } from '../../../src/model/exact-json.ts';
import { jsonText } from '../../../src/model/safe-text.ts';
import { UNSAFE } from '../../support/schemas.js';

describe('writing YAML', () => {
  it('gives text that YAML 1.1 and 1.2 both read back as it was', () => {
    const lookalikes = [
      '',
      'y',
      'On',
      'NULL',
      '~',
      '0123',
      '0o7',
      '1_000',
      '1e3',
      'e3',
      '1:30',
      '2030-01-01',
      'a: b',
      'a #b',
      ' a',
      'a\n\n',
      '\x85',
      '\u2028',
      '\\\x9b',
    ];
    const text = fc.oneof(fc.constantFrom(...lookalikes), fc.string(), fc.string({ unit: 'binary' }));
    const property = fc.property(fc.dictionary(text, fc.array(text), { noNullPrototype: true }), (value) => {
      const written = yamlText(value);
      expect(written).not.to.match(UNSAFE);
      for (const version of ['1.1', '1.2']) expect(parse(written, { version })).to.deep.equal(value);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe('what this program writes', () => {
  it('reads back the same, whatever its keys and values are', () => {
    const text = fc.oneof(
      fc.constantFrom('', '1.0', '0x10', '007', 'True', '~', '<<', '__proto__', '---', 'a: |#b', 'a\n\n b\n'),
      fc.constantFrom('\0', '\x1b', '\x7f', '\x85', '\uFEFF', '\uFDD0001b', '\ud800', 'k'.repeat(17_000)),
      fc.string({ unit: 'binary' }),
    );
    const map = (value) => fc.dictionary(text, value, { maxKeys: 4, noNullPrototype: true });
    const scalar = fc.oneof(text, fc.constantFrom(null, true, -1, 1e21, 1e-7));
    const property = fc.property(map(fc.oneof(scalar, map(scalar), fc.tuple(map(scalar)))), (value) => {
      for (const written of [yamlText(value), jsonText(value)])
        expect(parseDocuments(written, 'f')[0].value).to.deep.equal(value);
      expect(parseExact(exactText(value))).to.deep.equal(value);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
