import { expect } from 'chai';
import { ERROR, evaluate, UNKNOWN } from '../../../src/admission/cel/evaluate.ts';
import { parse } from '../../../src/admission/cel/parse.ts';

const names = {
  list: ['a', 'b'],
  map: { fields: { key: 'value' }, complete: true },
  part: { fields: { known: 1, absent: undefined }, complete: false },
};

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
    ["{'a': 1}.a == 1", UNKNOWN],
    [String.raw`'\x61' == 'a'`, UNKNOWN],
    ["r'a' == 'b'", UNKNOWN],
    ['1.5 < 1', UNKNOWN],
    ['(true', UNKNOWN],
  ]) {
    it(`${source} is ${String(value)}`, () => {
      expect(evaluate(parse(source), names)).to.equal(value);
    });
  }

  it('gives up on an expression that is very deep or very slow', () => {
    for (const source of [
      `${'('.repeat(50_000)}true${')'.repeat(50_000)}`,
      `${'list.all(x, '.repeat(40)}true${')'.repeat(40)}`,
      Array(50_000).fill('true').join(' && '),
    ]) {
      expect(evaluate(parse(source), names)).to.equal(UNKNOWN);
    }
  });
});
