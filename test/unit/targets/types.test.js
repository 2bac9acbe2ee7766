import { expect } from 'chai';
import { resolveKeep } from '../../../src/targets/keep.ts';
import { expandType, unambiguousName } from '../../../src/targets/types.ts';

const type = (group, kind, more) => {
  const singular = kind.toLowerCase();
  return {
    group,
    version: 'v1',
    kind,
    singular,
    plural: `${singular}s`,
    shortNames: [],
    categories: [],
    verbs: ['delete'],
    ...more,
  };
};
const discovery = {
  failed: [{ subject: 'dead.io/v1', cause: 'no endpoints' }],
  types: [
    type('', 'Pod', { shortNames: ['po'], categories: ['all'] }),
    type('', 'Service', { categories: ['all'] }),
    type('', 'Binding', { verbs: ['create'] }),
    type('metrics.k8s.io', 'PodMetrics', { plural: 'pods', verbs: ['list'] }),
    type('serving.io', 'Service'),
    type('serving.io.example.com', 'Service', { shortNames: ['pod'] }),
  ],
};
const meaning = (word) => expandType(word, discovery).map((types) => types.map(unambiguousName).join(' or '));

describe('the words for types', () => {
  it('has for every type a full name that means it alone', () => {
    for (const one of discovery.types.filter(({ verbs }) => verbs.includes('delete'))) {
      expect(expandType(unambiguousName(one), discovery)).to.deep.equal([[one]]);
    }
  });

  it('prefers a name to a short name, and a type that can be deleted to one that cannot', () => {
    for (const word of ['pod', 'pods', 'PO']) expect(meaning(word)).to.deep.equal(['pods.v1.']);
  });

  it('gives every group that a word may mean, and every type of a category', () => {
    expect(meaning('service.serv')).to.deep.equal(['services.serving.io or services.serving.io.example.com']);
    expect(meaning('all')).to.deep.equal(['pods.v1.', 'services.v1.']);
  });

  it('says why a word means nothing', () => {
    expect(() => meaning('bindings')).to.throw('does not delete bindings');
    expect(() => meaning('pdos'))
      .to.throw('no type "pdos"')
      .with.property('suggestions')
      .that.includes.members([
        'Did you mean pods?',
        'It may be in dead.io/v1, which did not answer: no endpoints',
      ]);
  });

  it('points to --helm when a release is named as a type', () => {
    for (const word of ['helm', 'release', 'Releases'])
      expect(() => meaning(word))
        .to.throw(`no type "${word}"`)
        .with.property('suggestions')
        .that.includes('To uninstall a Helm release, use --helm NAME.');
  });

  it('keeps the objects of every group that a word may mean, and refuses to keep an unknown type', () => {
    const kept = resolveKeep(['po', 'service.serv/a'], discovery).map(({ type, name }) => [type.group, name]);
    expect(kept).to.deep.equal([
      ['', undefined],
      ['serving.io', 'a'],
      ['serving.io.example.com', 'a'],
    ]);
    expect(() => resolveKeep(['pvc'], discovery)).to.throw('no type "pvc"');
  });
});
