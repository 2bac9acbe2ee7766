import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { toObject } from '../../../src/kube/metadata.ts';

const annotationsOf = (annotations) => toObject({}, { metadata: { name: 'a', annotations } }).annotations;

describe('toObject', () => {
  it('drops annotations that hold a manifest, in any encoding', () => {
    const manifest = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'password', namespace: 'shop' },
      stringData: { password: 'hunter2' },
    };
    const json = JSON.stringify(manifest);
    expect(
      annotationsOf({
        'kubectl.kubernetes.io/last-applied-configuration': '{}',
        json,
        nested: JSON.stringify({ json }),
        yaml: stringify(manifest),
        base64: Buffer.from(json).toString('base64'),
        gzip: gzipSync(json).toString('base64'),
      }),
    ).to.deep.equal({});
  });

  it('keeps those that rules read', () => {
    const annotations = {
      'safe-delete.dev/keep': 'true',
      tracking: 'data:apps/Deployment:shop/web',
      name: 'a'.repeat(253),
      references: Array(20).fill('apps/namespaces/shop/Deployment/web').join(','),
      reference: `apps/namespaces/shop/Deployment/${'a'.repeat(200)}`,
    };
    expect(annotationsOf(annotations)).to.deep.equal(annotations);
  });
});
