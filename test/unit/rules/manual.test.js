import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseDocuments } from '../../../src/files/documents.ts';
import { lintPacks } from '../../../src/rules/lint/lint.ts';
import { VERBS } from '../../../src/rules/pack.ts';
import { validatePack } from '../../../src/rules/validate.ts';
import { ROOT } from '../../support/checkout.js';

const PACK_KEYS = [
  'rules',
  'finalizers',
  'passive',
  'regenerated',
  'managers',
  'transient',
  'views',
  'workloadClusters',
  'scan',
];

/** An example is a part of a pack, a part of a rule, or a selector. */
function packAround(example) {
  const head = { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'example' };
  if (PACK_KEYS.some((key) => key in example)) return { ...head, ...example };
  const verb = VERBS.some((key) => example[key]) ? example : { block: { by: example } };
  return { ...head, rules: [{ name: 'it', because: 'so', for: { kind: 'Db.example.com' }, ...verb }] };
}

describe('the page on rules', () => {
  it('has only examples that load, and that --check-rules accepts', () => {
    const blocks = [...readFileSync(join(ROOT, 'docs/rules.md'), 'utf8').matchAll(/```yaml\n(.*?)```/gs)];
    expect(blocks).to.have.length.above(20);
    for (const [, text] of blocks) {
      const pack = validatePack({
        value: packAround(parseDocuments(text, 'f')[0].value),
        locate: () => text,
      });
      expect(lintPacks({ builtIn: [], own: [pack] }).findings, text).to.deep.equal([]);
    }
  });
});
