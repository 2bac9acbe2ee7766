import { expect } from 'chai';
import fc from 'fast-check';
import { TEARDOWN_ID } from '../../../src/model/run.ts';
import { idFor, isIdFor, rootTag, runTag, selectionTag } from '../../../src/runs/tags.ts';
import { labelledTag } from '../../../src/plan/root-label.ts';
import { object, TYPES } from '../../support/world.js';

describe('the tags that a run leaves in a cluster', () => {
  const [a, b] = [object('App/a'), object('Secret/b')];

  it('are those that every earlier release wrote', () => {
    expect(rootTag(a)).to.equal('144fb8f98d64414fc5f2bd10a235c1bf');
    expect(runTag([b, a])).to.equal('bce726e0d8ca6d3f1d0654f215a078f7');
    expect(selectionTag({ type: TYPES.App, namespace: 'shop', labelSelector: 'x=y' })).to.equal(
      '9338ffe7bb6c8c3147062594d77ba2f1',
    );
  });

  it('are read from a root label for as long as what the label records still holds', () => {
    const tagOf = (why, more) =>
      labelledTag(object('Part/a', { labels: { 'safe-delete.dev/root': `abc.${why}` }, ...more }));
    expect([
      tagOf('ruled'),
      tagOf('owned', { ownedBy: 'App/a' }),
      tagOf('selected', { marked: true }),
    ]).to.deep.equal(['abc', 'abc', 'abc']);
    expect([tagOf('owned'), tagOf('selected')]).to.deep.equal([undefined, undefined]);
  });

  it('tie an ID to the command with several roots that made it, and to no other', () => {
    const random = fc.stringMatching(TEARDOWN_ID);
    const isTied = (seed) => {
      const id = idFor(runTag([a, b]), seed);
      expect(id).to.match(TEARDOWN_ID);
      expect([runTag([b, a]), runTag([a]), undefined].map((tag) => isIdFor(tag, id))).to.deep.equal([
        true,
        false,
        false,
      ]);
      expect(idFor(undefined, seed)).to.equal(seed);
    };
    fc.assert(fc.property(random, isTied), { seed: 1 });
  });

  it('tell apart roots of one name in two namespaces', () => {
    expect(rootTag({ ...a, namespace: 'other' })).not.to.equal(rootTag(a));
  });
});
