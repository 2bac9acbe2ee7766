import { expect } from 'chai';
import fc from 'fast-check';
import { isValidName, objectPath, scopePath } from '../../../src/kube/paths.ts';

const type = { group: '', version: 'v1', plural: 'pods', kind: 'Pod', namespaced: true };

describe('paths', () => {
  it('carry any valid name as one segment', () => {
    const names = fc.oneof(fc.string(), fc.string({ unit: 'binary' })).filter(isValidName);
    fc.assert(
      fc.property(names, names, (namespace, name) => {
        const { pathname } = new URL(objectPath({ type, namespace, name }), 'https://server.invalid');
        expect(pathname.split('/').slice(4).map(decodeURIComponent)).to.deep.equal([namespace, 'pods', name]);
      }),
      { seed: 1 },
    );
  });

  it('never widen to a whole type or to all namespaces', () => {
    for (const name of ['', '.', '..', 'a/..', '%2e']) {
      expect(() => objectPath({ type, namespace: 'a', name })).to.throw('not a valid name');
      expect(() => scopePath({ type, namespace: name })).to.throw('not a valid name');
    }
  });
});
