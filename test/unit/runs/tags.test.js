import { expect } from 'chai';
import { rootTag, runTag, selectionTag } from '../../../src/runs/tags.ts';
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

  it('tell apart roots of one name in two namespaces', () => {
    expect(rootTag({ ...a, namespace: 'other' })).not.to.equal(rootTag(a));
  });
});
