import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { CAUSES } from '../../../src/model/diagnosis.ts';

describe('docs/unstick.md', () => {
  it('lists exactly the causes that there are, each with its fix', () => {
    const page = readFileSync(new URL('../../../docs/unstick.md', import.meta.url), 'utf8');
    const section = page.split(/^## /m).find((text) => text.startsWith('Causes'));
    const rows = [...section.matchAll(/^\| *`([a-z-]+)` *\|[^|]+\|([^|]*)\|/gm)];
    expect(rows.map(([, cause]) => cause)).to.have.members(CAUSES);
    expect(rows.filter(([, , fix]) => fix.trim() === '')).to.deep.equal([]);
  });
});
