import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { yamlText } from '../../../src/files/yaml-text.ts';
import { UNSAFE } from '../../support/schemas.js';

describe('writing YAML', () => {
  it('gives text that YAML 1.1 and 1.2 both read back as it was', async () => {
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
    const property = fc.asyncProperty(
      fc.dictionary(text, fc.array(text), { noNullPrototype: true }),
      async (value) => {
        const written = await yamlText(value);
        expect(written).not.to.match(UNSAFE);
        for (const version of ['1.1', '1.2']) expect(parse(written, { version })).to.deep.equal(value);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});
