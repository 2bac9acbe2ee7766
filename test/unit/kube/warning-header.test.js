import { expect } from 'chai';
import { parseWarnings } from '../../../src/kube/wire.ts';

describe('parseWarnings', () => {
  for (const [name, headers, texts] of [
    ['undoes escapes', [String.raw`299 - "a \"b\", \\"`], ['a "b", \\']],
    ['reads UTF-8', [Buffer.from('299 - "zoë"').toString('latin1')], ['zoë']],
    ['splits joined ones', ['299 - "a" "Sat, 25 Aug 2012 23:34:45 GMT", 299 host:80 "b"'], ['a', 'b']],
    ['skips other codes and empty texts', ['110 - "stale", 299 - "", 299 - "a"'], ['a']],
    [
      'gives up on a malformed header, but not on the next',
      ['299 - "a", b, 299 - "c"', '299 - "d"'],
      ['a', 'd'],
    ],
    ['needs the closing quote', ['299 - "a'], []],
  ]) {
    it(name, () => expect(parseWarnings(headers)).to.deep.equal(texts));
  }
});
