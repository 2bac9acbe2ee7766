import { expect } from 'chai';
import { compile, ERROR, isSame, partly } from '../../../src/admission/cel.ts';

const names = {
  list: ['a', 'b'],
  map: { fields: { key: 'value' } },
  part: partly('part', { known: 1n, absent: undefined }),
};

const UNKNOWN = 'unknown';

function valueOf(source) {
  const value = compile(source)(names);
  return value?.unknown ? UNKNOWN : value;
}

// test/e2e/admission/corpus.js has the expressions that are checked against the API server.
describe('CEL over what is partly known', () => {
  for (const [source, value] of [
    ["'a' in list && !('c' in list) // a comment", true],
    ['true || false && false', true],
    ["size(list) >= 2 ? list.size() < 2 : 'other'", false],
    ["list.all(x, list.exists(y, x == y)) && list.filter(x, x != 'a') == ['b']", true],
    ["list.exists_one(x, x.startsWith('a')) && list.map(x, 1) == [1, 1]", true],
    ["'key' in map && map['key'].endsWith('ue')", true],
    ['has(part.known) && !has(part.absent) && !has(map.constructor)', true],
    ['part.?absent.?deeper.orValue([]) == []', true],
    ['part.absent == 1', ERROR],
    ['part.absent == 1 || true', true],
    ['part.absent == 1 || part.other', UNKNOWN],
    ['has(part.other)', UNKNOWN],
    ['params.on && false', false],
    ["'a'.matches('a')", UNKNOWN],
    ["{'a': 1}.a == 1", true],
    [String.raw`'\x61' == 'a'`, true],
    ["r'a' == 'b'", false],
    ['1.5 < 1', false],
    ['(true', UNKNOWN],
  ]) {
    it(`${source} is ${String(value)}`, () => {
      expect(valueOf(source)).to.equal(value);
    });
  }

  it('gives equal unknowns only where no value that it read has changed', () => {
    const differs = (source) =>
      !isSame(...['a', 'b'].map((changed) => compile(source)({ ...names, changed })));
    const reading = [
      'part.other == changed',
      'part.other ? 1 : changed',
      'part.other.all(x, x == changed)',
      'part.?other.orValue(changed)',
      'part.other[changed]',
      'list.map(x, part.other, changed)',
      'changed.matches(part.other)',
      "[?part.other] == ['syntax that is not parsed']",
    ];
    expect(reading.filter(differs)).to.deep.equal(reading);
    expect(['part.other > 1', 'true ? part.other : changed'].filter(differs)).to.deep.equal([]);
  });

  it('gives up on an expression that is very deep or very slow', () => {
    for (const source of [
      `${'('.repeat(50_000)}true${')'.repeat(50_000)}`,
      `${'list.all(x, '.repeat(40)}true${')'.repeat(40)}`,
      Array(50_000).fill('true').join(' && '),
    ]) {
      expect(valueOf(source)).to.equal(UNKNOWN);
    }
  });
});
