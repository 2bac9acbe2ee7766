import { expect } from 'chai';
import { membership, object, rulesOf, world } from './world.js';

describe("a rule's words", () => {
  const SYNC = 'Sync.message.example.com';
  const site = object('Site.message.example.com', 'a/shop', {
    spec: { id: 'team_web:v1', parts: ['a_one__Disk', 'a_two__Cache', 'b_one__Disk'] },
  });
  const sync = (name, spec) => object(SYNC, `a/${name}`, { spec });

  function blocks(because, block = {}, others = []) {
    const rules = rulesOf({ because, for: { kind: 'Site.*' }, block: { severity: 'warn', ...block } });
    return world(rules, [site, ...others]).matcher.advice(membership([site])).blocks;
  }
  const said = (...args) => blocks(...args).map(({ because }) => because);

  it('take the first path that has a value', () => {
    expect(said('{spec.title or name} {spec.id or name} {spec.title or spec.other}')).to.deep.equal([
      'shop team_web:v1 ?',
    ]);
  });

  it('cut values in the order written, and leave out repeats and those that lack the mark', () => {
    expect(said('{spec.id after _ until :} {spec.id until /} {spec.id before /}')).to.deep.equal([
      'web team_web:v1 ?',
    ]);
    expect(said('{spec.parts after _ before __Disk}')).to.deep.equal(['one']);
  });

  it('are said for each object that `by` picks, if they read its fields', () => {
    const others = [sync('one', { path: 'apps' }), sync('two', { path: 'my infra' })];
    const by = { kind: SYNC };
    expect(said('{by}', { by }, others)).to.deep.equal(['Sync/one, Sync/two']);
    expect(said('{by}: {by.spec.path}', { by }, others)).to.deep.equal([
      'Sync/one: apps',
      'Sync/two: my infra',
    ]);
    expect(blocks('so', { by, fix: 'rm {by.spec.path}' }, others)[1].fix).to.equal("rm 'my infra'");
  });

  it('read what is related to that, and apply without it', () => {
    const block = { by: { kind: SYNC }, related: { kind: 'ConfigMap', ref: 'spec.source' } };
    const others = [
      sync('one', { source: 'git' }),
      sync('two', { source: 'lost' }),
      object('ConfigMap', 'a/git', { data: { url: 'ssh://git@example.com/shop' } }),
    ];
    expect(said('{related.data.url or by.spec.source}', block, others)).to.deep.equal([
      'ssh://git@example.com/shop',
      'lost',
    ]);
  });

  it("leave out a URL's login and tokens", () => {
    const others = [sync('one', { url: 'https://ci:hunter2@example.com/shop?token=hunter2' })];
    const [block] = blocks('{by.spec.url}', { by: { kind: SYNC }, fix: 'git clone {by.spec.url}' }, others);
    expect(block.because).to.equal('https://REDACTED@example.com/shop?REDACTED');
    expect(block.fix).to.include('example.com/shop').and.not.include('hunter2');
  });
});
