import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { readPacks } from '../../../src/rules/read.ts';
import { scratchDirectory } from '../../support/scratch.js';

function readRule(rule) {
  const file = join(scratchDirectory(), 'pack.yaml');
  const head = 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: a\n';
  writeFileSync(file, `${head}rules:\n- {name: a, keep: true, ${rule}}`);
  return readPacks(file).then(
    ([pack]) => pack.rules[0],
    (error) => error.message,
  );
}

const keeping = (names) => readRule(`because: b, for: {name: [${names}]}`);

describe('a file of rule packs', () => {
  it('can keep more than 100,000 names', async () => {
    expect((await keeping('a,'.repeat(100_001))).for.name).to.have.length(100_001);
  });

  it('can repeat a long text through aliases', async () => {
    expect((await keeping(`&a ${'x'.repeat(3000)}, ${'*a,'.repeat(1000)}`)).for.name).to.have.length(1001);
  });

  it('is refused where aliases add millions of placeholders', async () => {
    const names = `&a "${'{a}'.repeat(5000)}", ${'*a,'.repeat(1100)}`;
    expect(await keeping(names)).to.include('aliases add more than');
  });

  it('can have a replacement character or a control character in its prose, but not in what it matches', async () => {
    expect(await readRule('because: caf\uFFFD, for: {name: a}')).to.include({ because: 'caf\uFFFD' });
    expect(await readRule('because: it\x92s, for: {name: a}')).to.include({ because: 'it\uFFFDs' });
    expect(await keeping('it\x92s')).to.match(/:5:\d+: this is not valid UTF-8/);
    expect(await readRule('because: b, for: {annotations: {description: caf\uFFFD}}')).to.match(
      /:5:\d+: this is not valid UTF-8/,
    );
  });
});
