import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import fc from 'fast-check';
import { entriesOf, hooksOf, manifestNamed } from '../../../src/helm/contents.ts';
import { storesFor } from '../../../src/helm/history.ts';
import { releaseKeeps } from '../../../src/helm/keeps.ts';
import { changeRecord, decodeRecord } from '../../../src/helm/record.ts';
import { withoutValues } from '../../../src/helm/rejection.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { object, TYPES } from '../../support/world.js';

const discovery = { types: Object.values(TYPES), failed: [], served: new Set(['v1/ConfigMap']) };
const SECRET = 'hunter2';

function decode(stored) {
  const record = object('ConfigMap/record', { labels: { name: 'web' } });
  return decodeRecord({ object: record, body: { data: { release: stored } } });
}

const pack = (text) => gzipSync(text).toString('base64');
const recordOf = (fields) =>
  decode(pack(JSON.stringify({ name: 'web', info: { status: 'deployed' }, ...fields })));
const configMap = (name, more = '') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name}${more} }\n`;

describe('the record of a release', () => {
  it('keeps all else through a change, whatever the values are', () => {
    const property = fc.property(fc.jsonValue(), (config) => {
      const before = recordOf({ config, hooks: [], version: 3 });
      const after = decode(changeRecord(before, { info: { status: 'uninstalled' } }).stored);
      expect(after.release).to.deep.equal({ ...before.release, info: { status: 'uninstalled' } });
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  const faults = {
    'is not a Helm release': () => decode(pack(`{"password": ${SECRET}`)),
    'compressed data is damaged': () => decode(pack(SECRET).slice(0, 20)),
    'manifest:2:': () => entriesOf(recordOf({ manifest: `a: b\npassword: ${SECRET}: x\n` }), discovery),
  };
  for (const [cause, read] of Object.entries(faults)) {
    it(`is refused with "${cause}", and is not quoted`, () => {
      expect(read).to.throw(cause).with.property('message').that.does.not.include(SECRET);
    });
  }

  it('has the items of a list, even one with a name', () => {
    const item = '{ apiVersion: v1, kind: ConfigMap, metadata: { name: inner } }';
    const manifest = `apiVersion: v1\nkind: ConfigMapList\nmetadata: { name: all }\nitems: [${item}]\n`;
    expect(entriesOf(recordOf({ manifest }), discovery).map(({ ref }) => ref.name)).to.deep.equal(['inner']);
  });

  it('has hooks by weight and then by name, with the default delete policy', () => {
    const stored = (name, weight) => ({ name, manifest: configMap(name), events: ['pre-delete'], weight });
    const record = recordOf({
      hooks: [stored('a', 10), stored('c'), stored('b'), stored('d', 9), stored('e', -1)],
    });
    const hooks = hooksOf(record, discovery, true);
    expect(hooks.map(({ ref }) => ref.name).join('')).to.equal('ebcda');
    expect(hooks[0].deletePolicies).to.deep.equal(['before-hook-creation']);
  });

  it('has a hook for each item of a list, which may be nested or leave out the type', () => {
    const inner = '{ apiVersion: v1, kind: ConfigMapList, items: [{ metadata: { name: a } }] }';
    const values = '[0755, -0x1F, 1_000, 9007199254740993, yes, Off, "no", 2030-01-02]';
    const second = `{ apiVersion: v1, kind: ConfigMap, metadata: { generateName: b- }, values: ${values} }`;
    const manifest = `{ apiVersion: v1, kind: List, items: [${inner}, ${second}] }`;
    const hooks = hooksOf(recordOf({ hooks: [{ manifest, events: ['pre-delete'] }] }), discovery, true);
    expect(hooks.map(({ ref, index, item }) => [ref.name, index, item.isLast])).to.deep.equal([
      ['a', 0, false],
      ['b-', 0, true],
    ]);
    expect(manifestNamed(hooks[1], 'b-1')).to.deep.include({
      metadata: { generateName: 'b-', name: 'b-1' },
      values: [493, -31, 1000, 9007199254740993n, true, false, 'no', '2030-01-02'],
    });
  });

  it('may have a hook that cannot be read, unless that is to run', () => {
    const record = recordOf({ hooks: [{ manifest: 'a: b: c', events: ['post-delete'] }] });
    expect(() => hooksOf(record, discovery, true)).to.throw('hook 1:1');
    expect(hooksOf(record, discovery, false)).to.deep.equal([]);
  });

  it('is looked for where HELM_DRIVER says', () => {
    const kinds = (driver) => storesFor(discovery, driver).map(({ kind }) => kind);
    expect([kinds(), kinds('configmaps')]).to.deep.equal([['Secret', 'ConfigMap'], ['ConfigMap']]);
    expect(() => kinds('sql')).to.throw('HELM_DRIVER is "sql"');
  });
});

describe('what an uninstall keeps', () => {
  const POLICY = 'helm.sh/resource-policy';
  const manifest = [configMap('plain'), configMap('marked', `, annotations: { ${POLICY}: other }`)].join(
    '---\n',
  );
  const entries = entriesOf(recordOf({ manifest }), discovery);
  const keeps = releaseKeeps([{ name: 'web', namespace: 'shop', status: 'deployed', entries }]);
  const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  const own = { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'shop' };
  const why = (name, annotations) => keeps(object(`ConfigMap/${name}`, { labels, annotations }))?.text;

  it('is nothing of its own, and nothing outside its manifest', () => {
    expect([why('plain', own), why('unlisted', {})]).to.deep.equal([undefined, undefined]);
  });

  it('has a policy in the manifest or on the object, or another owner, or none', () => {
    expect(why('marked', own)).to.include(POLICY);
    expect(why('plain', { ...own, [POLICY]: 'keep' })).to.include(POLICY);
    expect(why('plain', { ...own, 'meta.helm.sh/release-namespace': 'staging' })).to.include(
      'namespace staging',
    );
    expect(why('plain', {})).to.include('lacks');
  });
});

describe('the rejection of a hook', () => {
  const said = (message, status) => withoutValues('No', new ApiError(message, status)).message;

  it('names who denied it, and leaves out their words', () => {
    const denial = said(`admission webhook "guard.example.com" denied the request: ${SECRET}`, 400);
    expect(denial).to.include('guard.example.com').and.not.include(SECRET);
    expect(said(`cannot unmarshal ${SECRET}`, 400)).to.equal('No: the server answered 400');
  });

  it('gives the words of a missing right', () => {
    const message = 'jobs.batch is forbidden: User "ann" cannot create resource "jobs"';
    expect(said(message, 403)).to.equal(`No: ${message}`);
  });
});
