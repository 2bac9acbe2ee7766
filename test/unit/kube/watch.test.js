import { expect } from 'chai';
import fc from 'fast-check';
import { splitLines } from '../../../src/kube/watch.ts';

describe('splitLines', () => {
  it('gives whole lines however the bytes are cut, and not an unfinished one', () => {
    const events = fc.array(fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify(text)));
    fc.assert(
      fc.property(events, fc.integer({ min: 1, max: 40 }), (lines, size) => {
        const bytes = Buffer.from([...lines, '{"cut'].join('\n'));
        const seen = [];
        const feed = splitLines((line) => seen.push(line));
        for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
        expect(seen).to.deep.equal(lines);
      }),
      { seed: 1 },
    );
  });
});
