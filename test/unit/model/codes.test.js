import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { ERROR_CODES, REFUSAL_CODES } from '../../../src/model/codes.ts';

describe('docs/library.md', () => {
  const page = readFileSync(new URL('../../../docs/library.md', import.meta.url), 'utf8');
  const column = (heading) =>
    [
      ...page
        .split(`| ${heading} |`)[1]
        .split('\n\n')[0]
        .matchAll(/^\| `([\w-]+)`/gm),
    ].map(([, code]) => code);

  it('explains exactly the codes of errors and refusals', () => {
    expect(column('Error code')).to.have.members(Object.keys(ERROR_CODES));
    expect(column('Refusal code')).to.have.members(REFUSAL_CODES);
  });
});
