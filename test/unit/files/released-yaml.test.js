// Each expected value is the one that release 0.1.0 gave.
import { expect } from 'chai';
import { parseDocuments } from '../../../src/files/documents.ts';

const read = (text) => parseDocuments(text, 'f', { uniqueKeys: true });

describe('YAML that release 0.1.0 read', () => {
  const keys = ['1.0', '1.10', '1.1', '007', '7', '0x10', '1e3', '12345678901234567890', 'True', '~', 'null'];
  const long = 'k'.repeat(20_000);
  const cases = {
    'keys that look like numbers, booleans or null': [
      `${keys.map((key) => `${key}: a\n`).join('')}---\n`,
      Object.fromEntries(keys.map((key) => [key, 'a'])),
    ],
    'such keys in brackets, and merged': [
      'a: &a {1.0: 1.0}\nb: {<<: *a, 1.00: [010: True]}',
      { a: { '1.0': 1 }, b: { '1.0': 1, '1.00': [{ '010': true }] } },
    ],
    'the same spellings as values': [
      'a: &a 1.0\nb:\n-\n- *a\n- ~\n- [0x10, 0o7, 010, 1e3]\n__proto__: False\n---\n~\n---\n1.0',
      { a: 1, b: [null, 1, null, [16, 7, 10, 1000]], ['__proto__']: false },
      1,
    ],
    'the booleans of a file that declares YAML 1.1': [
      '# a\n%YAML 1.1\n---\non: [yes, Off, n, True, "no", none]',
      { on: [true, false, false, true, 'no', 'none'] },
    ],
    'such keys with an anchor or a tag': ['&a 1: a\n!!int 2: b', { 1: 'a', 2: 'b' }],
    'a key of several lines, as Go writes it': ['? |-\n  a\n  b\n: c', { 'a\nb': 'c' }],
    'a comment right after a block indicator': ['- |#c\n  a', ['a\n']],
    'a very long key': [`? ${long}\n: a`, { [long]: 'a' }],
    'a very long key in JSON': [`{"${long}": 1}`, { [long]: 1 }],
  };
  for (const [what, [text, ...expected]] of Object.entries(cases))
    it(`gives the same for ${what}`, () =>
      expect(read(text).map(({ value }) => value)).to.deep.equal(expected));

  it('locates a key by its spelling', () => {
    expect(read('1: a\n1.0: b')[0].locate(['1.0'])).to.equal('f:2:1');
  });

  it('says what to change where it is no longer read', () => {
    expect(() => read('a: 1\n: b')).to.throw(/^f:2:\d: .*key node is missed/);
  });
});
