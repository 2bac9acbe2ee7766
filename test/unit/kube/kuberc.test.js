import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { locate } from '../../../src/kube/executable.ts';
import { allows, loadPluginPolicy } from '../../../src/kube/kuberc.ts';
import { writeFiles } from '../../support/side-by-side.js';

const preference = (credentialPluginPolicy, credentialPluginAllowlist, version = 'v1beta1') =>
  stringify({
    apiVersion: `kubectl.config.k8s.io/${version}`,
    kind: 'Preference',
    credentialPluginPolicy,
    credentialPluginAllowlist,
  });
const DENY = preference('DenyAll');

describe('the plugin policy of a kuberc', () => {
  const load = (text, env, warn = expect.fail) =>
    loadPluginPolicy(warn, { HOME: writeFiles({ '.kube/kuberc': text }), ...env })?.allowed;
  const named = (text) => ({ KUBERC: join(writeFiles({ rc: text }), 'rc') });

  it('allows everything without a file or a policy, and under AllowAll', () => {
    expect(loadPluginPolicy(expect.fail, { HOME: writeFiles({}) })).to.equal(undefined);
    for (const text of ['', preference(), preference(''), preference('AllowAll')]) {
      expect(load(text)).to.equal(undefined);
    }
  });

  it('comes from KUBERC before the home directory, and can be turned off', () => {
    expect(load(DENY)).to.deep.equal([]);
    expect(load(DENY, named(preference('Allowlist', [{ command: 'a' }])))).to.deep.equal(['a']);
    expect(load(DENY, { KUBERC: 'off' })).to.equal(undefined);
    expect(load(DENY, { KUBECTL_KUBERC: 'False' })).to.equal(undefined);
  });

  it('reads an entry by its old key and its new', () => {
    const list = [{ name: 'a' }, { command: 'b' }, { name: 'c', command: 'c' }];
    expect(load(preference('Allowlist', list))).to.deep.equal(['a', 'b', 'c']);
  });

  it('is that of the first document that kubectl understands', () => {
    const skipped = [preference('AllowAll', undefined, 'v9'), 'a: b: c\n', 'kind: Config\n'];
    expect(load([...skipped, DENY, preference('AllowAll')].join('---\n'))).to.deep.equal([]);
    expect(load(preference('DenyAll', undefined, 'v1'))).to.deep.equal([]);
    expect(load([preference('DenyAll', undefined, 'v1alpha1'), DENY].join('---\n'))).to.equal(undefined);
  });

  for (const [policy, list, message] of [
    ['denyall', undefined, /must be AllowAll, DenyAll or Allowlist/],
    ['Allowlist', undefined, /needs a credentialPluginAllowlist/],
    ['Allowlist', [], /needs a credentialPluginAllowlist/],
    [undefined, [{ name: 'a' }], /needs the policy Allowlist/],
    ['Allowlist', [{ nmae: 'a' }], /needs one command/],
    ['Allowlist', [{ name: 'a', command: 'b' }], /needs one command/],
    ['Allowlist', [{ command: '/bin/../a' }], /must be written as "\/a"/],
  ]) {
    it(`is an error as ${policy} with ${JSON.stringify(list)}`, () => {
      expect(() => load(preference(policy, list))).to.throw(message);
    });
  }

  it('needs a file that KUBERC names, and only warns of a broken one in the home directory', () => {
    const warnings = [];
    expect(() => load('', { KUBERC: join(writeFiles({}), 'missing') })).to.throw(/Cannot use kuberc.*ENOENT/);
    expect(() => load('', named('kind: Config'))).to.throw(/it has no Preference/);
    expect(load('a: hunter2: c', {}, (text) => warnings.push(text))).to.equal(undefined);
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.match(/kuberc is ignored: line 1 is not valid YAML$/);
  });

  describe('as an allowlist', () => {
    const { PATH } = process.env;
    let root;
    before(() => {
      root = writeFiles({ 'first/login': '', 'second/login': '' });
      symlinkSync(join(root, 'first/login'), join(root, 'link'));
      process.env.PATH = `${root}/first:${root}/second`;
    });
    after(() => void (process.env.PATH = PATH));

    for (const [entry, command, expected] of [
      ['login', 'login', true],
      ['login', '/first/login', true],
      ['/first/login', 'login', true],
      ['/second/login', '/second/login', true],
      ['login', '/second/login', false],
      ['/second/login', 'login', false],
      ['/first/login', '/link', false],
      ['missing', 'absent', false],
    ]) {
      it(`${expected ? 'lets' : 'does not let'} ${entry} stand for ${command}`, () => {
        const [allowed, wanted] = [entry, command].map((each) => (each[0] === '/' ? root + each : each));
        expect(allows({ allowed: [allowed] }, wanted, locate(wanted))).to.equal(expected);
      });
    }
  });
});
