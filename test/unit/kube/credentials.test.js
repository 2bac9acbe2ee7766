import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { credentialSource } from '../../../src/kube/credentials.ts';
import { writeFiles } from '../../support/side-by-side.js';

describe('a token file', () => {
  it('gives its last token while it is empty or missing', () => {
    const directory = writeFiles({ token: 'first\n' });
    const path = join(directory, 'token');
    const source = credentialSource({
      endpoint: { url: new URL('https://api.invalid') },
      user: { values: { tokenFile: 'token' }, directory },
    });
    const after = (change) => {
      change();
      return source().authorization;
    };

    expect(source().authorization).to.equal('Bearer first');
    expect(after(() => writeFileSync(path, ''))).to.equal('Bearer first');
    expect(after(() => writeFileSync(path, 'second'))).to.equal('Bearer second');
    expect(after(() => rmSync(path))).to.equal('Bearer second');
  });
});
