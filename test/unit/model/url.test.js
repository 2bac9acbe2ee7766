import { expect } from 'chai';
import fc from 'fast-check';
import { readCommandLine } from '../../../src/cli/command-line.ts';
import { rerunCommand } from '../../../src/cli/rerun.ts';
import { checkUrls } from '../../../src/cli/url-values.ts';
import { redactUrl, redactUrlsIn } from '../../../src/model/url.ts';

const check = (value, name = 'filename') => checkUrls([{ name, value }]);

describe('a printed URL', () => {
  it('is unchanged if it has no place for a secret', () => {
    for (const text of [
      'dir/a?b@c.yaml',
      'https://example.com:8443/npm/op@1.2/a.yaml',
      'http://[::1]:80/a',
      'ssh://git@example.com/org/repo//config?ref=release/v1.2',
    ]) {
      expect(redactUrl(text)).to.equal(text);
    }
  });

  it('never has a password, a query or a fragment, even unescaped', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'a1:/?#@&=%[] '), maxLength: 5 });
    fc.assert(
      fc.property(noise, noise, (before, after) => {
        const secret = `x${before}hunter2${after}`;
        for (const text of [`me:${secret}@host/a`, `host/a?token=${secret}`, `me@host/a#${secret}`])
          expect(redactUrl(`https://${text}`)).to.not.include('hunter2');
      }),
      { seed: 13, numRuns: 1000 },
    );
  });

  it("is redacted in another program's message, and in a command to paste", () => {
    expect(redactUrlsIn("failed to run 'git fetch https://tok@host/repo HEAD'")).to.equal(
      "failed to run 'git fetch https://REDACTED@host/repo HEAD'",
    );
    const rerun = (...argv) => rerunCommand(readCommandLine(argv), { context: '' });
    expect(rerun('-f', 'a.yaml,https://me:pw@host/a?t=1')).to.equal(
      "kubectl safe-delete -f 'a.yaml,https://REDACTED@host/a?REDACTED'",
    );
    expect(rerun('-k', 'https://tok@host/repo?ref=v1')).to.equal(
      "kubectl safe-delete -k 'https://REDACTED@host/repo?ref=v1'",
    );
  });

  it('is refused when it is pasted back', () => {
    expect(() => check('https://host/a?REDACTED')).to.throw('is not the whole URL');
    expect(() => check('https://REDACTED@host/repo', 'kustomize')).to.throw('is not the whole URL');
  });
});

describe('a comma after a URL', () => {
  it('separates sources, unless it may be part of the URL', () => {
    for (const value of ['a,b', 'https://host/a.yaml,b.yaml', 'https://host/a?b,https://host/c'])
      expect(() => check(value)).to.not.throw();
    for (const value of ['https://me:hun,ter2@host/a.yaml', 'https://host/a.yaml?parts=a,b'])
      expect(() => check(value)).to.throw('splits its value at commas');
  });
});
