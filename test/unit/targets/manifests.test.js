import { expect } from 'chai';
import { parseDocuments } from '../../../src/files/documents.ts';
import { typeOf } from '../../../src/targets/manifest-type.ts';
import { manifestsIn } from '../../../src/targets/manifests.ts';

const read = (text) => parseDocuments(text, 'f').flatMap(manifestsIn);
const names = (text) =>
  read(text).map(({ apiVersion, kind, namespace, name }) => [apiVersion, kind, namespace, name].join(' '));

describe('manifests', () => {
  it('flattens lists, nested and typed ones too', () => {
    const pods = '{apiVersion: v1, kind: PodList, items: [{metadata: {name: a, namespace: n}}]}';
    const secret = '{apiVersion: v1, kind: Secret, metadata: {name: b, namespace: null}}';
    expect(names(`kind: List\nitems: [${pods}, ${secret}, {kind: List, items: null}]`)).to.deep.equal([
      'v1 Pod n a',
      'v1 Secret  b',
    ]);
  });

  it('takes an object whose kind ends in List for an object', () => {
    expect(names('{apiVersion: a.io/v1, kind: AllowList, metadata: {name: x}, items: [y]}')).to.deep.equal([
      'a.io/v1 AllowList  x',
    ]);
  });

  const faults = {
    'just text': 'f:1:1: this is not a Kubernetes object',
    'apiVersion: v1\nmetadata: {name: a}': 'f:1:1: kind is missing',
    'kind: Pod\nmetadata: {name: a}': 'f:1:1: apiVersion is missing',
    'kind: Pod.': 'f:1:1: kind is malformed',
    'kind: Pod\napiVersion: a.io': 'f:2:1: apiVersion is malformed',
    'kind: Pod\napiVersion: v1\nmetadata: {generateName: a}': 'f:3:1: metadata.name is missing',
    'kind: Pod\napiVersion: v1\nmetadata: {name: ""}': 'f:3:12: metadata.name is missing',
    'kind: Pod\napiVersion: v1\nmetadata: {name: 012}': 'f:3:12: metadata.name is not text',
    'kind: Pod\napiVersion: v1\nmetadata: {name: a, namespace: ..}':
      'f:3:21: metadata.namespace cannot be a name',
    'kind: List\nitems:\n- 1': 'f:3:3: this is not a Kubernetes object',
    'kind: List\nitem: []': 'f:1:1: items is missing',
  };
  for (const [text, message] of Object.entries(faults)) {
    it(`reports "${message}"`, () => expect(() => read(text)).to.throw(message));
  }

  describe('their types', () => {
    const deployments = { group: 'apps', kind: 'Deployment', verbs: ['delete'] };
    const discovery = { types: [deployments], failed: [{ subject: 'dead.io/v1', cause: 'no endpoints' }] };
    const type = (apiVersion, kind) =>
      typeOf({ apiVersion, kind, name: 'a', locate: () => 'f:1:1' }, discovery);

    it('finds a type by a version or a group that is no longer served', () => {
      expect(type('apps/v1beta2', 'Deployment')).to.equal(deployments);
      expect(type('extensions/v1beta1', 'Deployment')).to.equal(deployments);
    });

    it('never takes the same kind of another group', () => {
      expect(type('other.io/v1', 'Deployment')).to.deep.include({ group: 'other.io', verbs: [] });
    });

    it('does not take a silent group, or a misspelled kind, for a type that has gone', () => {
      expect(() => type('dead.io/v2', 'Widget')).to.throw('f:1:1: dead.io/v1 did not answer');
      expect(() => type('apps/v1', 'deployment')).to.throw('no kind deployment');
    });
  });
});
