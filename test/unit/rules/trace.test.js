import { expect } from 'chai';
import { traceRules } from '../../../src/rules/trace/trace.ts';
import { validatePack } from '../../../src/rules/validate.ts';
import { membership, names, object, world } from './world.js';

const DB = 'Db.trace.example.com';
const db = object(DB, 'a/orders', { spec: { secretRef: { name: 'key' }, tier: 'gold' } });
const forDb = (verb) => ({ for: { kind: DB }, ...verb });

/** Traces one rule for a plan with these members. */
function trace(rule, members, others = [], origin = 'own') {
  const rules = [{ name: 'r', because: 'so', ...rule }];
  const pack = validatePack({
    value: { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'p', rules },
    locate: () => 'f:1:1',
  });
  const { matcher: snapshot } = world({ on: (made) => made }, [...members, ...others]);
  return traceRules({ builtIn: [], own: [], [origin]: [pack] }, snapshot, (ruleSet) => {
    const [matcher, all] = [ruleSet.on(snapshot), membership(members)];
    for (const member of members) {
      matcher.membersOf(member);
      matcher.keeps(member, all);
    }
    matcher.effects(all);
    matcher.advice(all);
    return all;
  }).rules[0];
}

const said = ({ misses, reasons }) => [
  ...misses.map(({ object, why }) => `${object.name}: ${why}`),
  ...reasons,
];
const search = (verb, others, members = [db]) =>
  [...trace(forDb(verb), members, others).details[0].selections.values()][0];
const adding = (objects, ...others) => said(search({ member: { objects } }, others));

describe('the trace of a rule', () => {
  it('says which list lacks an object, or that there is no list', () => {
    const listedBy = {
      holder: { kind: 'ConfigMap', name: 'rules' },
      at: 'allowed',
      entry: { name: '{name}' },
    };
    const objects = { kind: 'Secret', ref: 'spec.secretRef', listedBy };
    const [key, rules] = [
      object('Secret', 'a/key'),
      object('ConfigMap', 'a/rules', { allowed: [{ name: 'x*' }] }),
    ];
    expect(adding(objects, key, rules)).to.deep.equal([
      'key: no entry at allowed of ConfigMap/rules fits it',
    ]);
    expect(adding(objects, key)[0]).to.include('the holder of listedBy picks nothing');
  });

  it('gives the first condition that fails, in the order of the matcher', () => {
    const objects = {
      kind: 'Secret',
      fields: { type: 'tls' },
      labels: { of: '{name}' },
      unless: { name: 'spared' },
    };
    const secret = (name, of, type) => object('Secret', `a/${name}`, { labels: { of }, type });
    const result = search({ member: { objects } }, [
      secret('both', 'billing', 'opaque'),
      secret('right', 'orders', 'tls'),
      secret('spared', 'orders', 'tls'),
      secret('typed', 'orders', 'opaque'),
    ]);
    expect(names(result.objects)).to.deep.equal(['right']);
    expect(said(result)).to.deep.equal([
      'spared: unless excludes it: it fits {"name":"spared"}',
      'typed: type is "opaque", expected "tls"',
      'both: labels[of] is "billing", expected "orders" from {name}',
    ]);
  });

  it('points at a like key, in the object or in the subject', () => {
    const secret = object('Secret', 'a/key', { labels: { 'example.com/db': 'orders' } });
    expect(adding({ labels: { 'exampel.com/db': '{name}' } }, secret)).to.deep.equal([
      'key: labels[exampel.com/db] is missing, expected "orders" from {name}. It has labels[example.com/db]',
    ]);
    expect(adding({ kind: 'Secret', name: '{spec.secretref.name}' }, secret)[0]).to.match(
      /^{spec.secretref.name} has no value: .* It has spec.secretRef$/,
    );
  });

  it('says where an object that fits was not looked for', () => {
    expect(adding({ kind: 'Secret', name: '{name}' }, object('Secret', 'b/orders'))[0]).to.include(
      'without `namespace` only a',
    );
    const ordering = search({ before: { then: { kind: 'Secret', name: 'key' } } }, [
      object('Secret', 'a/key'),
    ]);
    expect(said(ordering)[0]).to.include('key: it fits, but is not a member');
  });

  it('says what a reference holds', () => {
    const other = object('Secret', 'a/other', { of: 'billing' });
    expect(adding({ kind: 'Secret', ref: 'spec.secretRef' }, other)[0]).to.match(
      /names "key", and no such Secret/,
    );
    expect(adding({ ref: 'spec.secretRef' }, other)[0]).to.include('with no kind');
    expect(adding({ kind: 'Secret', backRef: 'of' }, other)).to.deep.equal([
      'other: of names "billing", expected Db/orders',
    ]);
  });

  it('looks into via and has', () => {
    const others = [object('Secret', 'a/key'), object('Pod', 'a/web', { uses: 'other' })];
    const has = { kind: 'Pod', fields: { uses: '{name}' } };
    expect(adding({ kind: 'Secret', has }, ...others)).to.deep.equal([
      'key: has picks nothing: in Pod/web, uses is "other", expected "key" from {name}',
    ]);
    expect(
      adding({ kind: 'Secret', name: '{name}', via: { kind: 'Pod', is: 'dependent' } }, ...others),
    ).to.deep.equal(['via picks nothing: no Pod is owned by Db/orders']);
  });

  it('says why a rule has no subject', () => {
    const why = (selector) =>
      said(trace({ for: selector, keep: true }, [db], [object('Secret', 'a/key')]).subjects);
    expect(why({ kind: 'Secret' })).to.deep.equal(['the plan has no Secret']);
    expect(why({ kind: 'Db' })[0]).to.include('the cluster serves no Db');
    expect(why({ labels: { a: 'b' } })[0]).to.include('labels[a] is missing, expected "b"');
    expect(why({ kind: DB, root: false })).to.deep.equal(['orders: it is a root, expected root: false']);
  });

  it("does not count another subject's objects as near misses", () => {
    const secrets = [object('Secret', 'a/orders'), object('Secret', 'a/billing')];
    const verb = { member: { objects: { kind: 'Secret', name: '{name}' } } };
    expect(said(search(verb, secrets, [db, object(DB, 'a/billing')]))).to.deep.equal([]);
  });

  it('leaves out a built-in rule unless it had an effect', () => {
    const rule = forDb({ member: { objects: { kind: 'Secret', name: '{name}', labels: { made: 'yes' } } } });
    const shown = (secret) => trace(rule, [db], [secret], 'builtIn') !== undefined;
    expect(shown(object('Secret', 'a/orders', { labels: { made: 'yes' } }))).to.equal(true);
    expect(shown(object('Secret', 'a/orders'))).to.equal(false);
    expect(shown(object('Secret', 'a/billing', { labels: { made: 'yes' } }))).to.equal(false);
  });
});
