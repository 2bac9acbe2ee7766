import { expect } from 'chai';
import fc from 'fast-check';
import { membership, names, object, rulesOf, world } from './world.js';

const APP = 'App.example.com';

function select(objects, subject, others) {
  const { matcher, asked } = world(rulesOf({ for: { kind: APP }, member: { objects } }), [
    subject,
    ...others,
  ]);
  return Object.assign(names(matcher.membersOf(subject)), { asked });
}
const picked = (...args) => [...select(...args)];

describe('selectors', () => {
  it("look in the subject's namespace and at cluster scope, unless told otherwise", () => {
    const labels = { app: 'web' };
    const app = object(APP, 'a/web');
    const others = [
      object('Secret', 'a/near', { labels }),
      object('Secret', 'b/far', { labels }),
      object('Node', 'top', { labels }),
    ];
    const selector = { labels: { app: '{name}' } };

    expect(picked(selector, app, others)).to.deep.equal(['near', 'top']);
    expect(select(selector, app, others).asked.lists.join()).to.not.include('in all');
    expect(picked({ ...selector, namespace: '{namespace}' }, app, others)).to.deep.equal(['near']);
    expect(picked({ ...selector, namespace: 'b' }, app, others)).to.deep.equal(['far']);
    expect(picked({ ...selector, namespace: '*' }, app, others)).to.deep.equal(['far', 'near', 'top']);
  });

  it('match nothing on a missing or empty value, and list nothing for it', () => {
    const others = [object('Secret', 'a/empty', { labels: { app: '' } }), object('Secret', 'a/-x')];
    for (const spec of [{}, { app: '' }, { app: null }, { app: [] }, { app: {} }]) {
      const app = object(APP, 'a/web', { spec });
      for (const selector of [
        { labels: { app: '{spec.app}' } },
        { name: '{spec.app}-x' },
        { namespace: '{spec.app}' },
        { kind: 'Secret', ref: 'spec.app' },
      ]) {
        expect(picked(selector, app, others)).to.deep.equal([]);
        expect(select(selector, app, others).asked.lists).to.deep.equal([]);
      }
      expect(picked({ name: '{spec.app}*' }, app, others)).to.deep.equal([]);
    }
  });

  it('take a star or a brace in a value from the cluster as plain text', () => {
    const others = [object('Secret', 'a/one'), object('Secret', 'b/two')];
    const app = object(APP, 'a/one', { spec: { star: '*', brace: '{name}' } });
    for (const selector of [
      { name: '{spec.star}' },
      { name: 'o*{spec.star}' },
      { namespace: '{spec.star}' },
      { name: '{spec.brace}' },
    ]) {
      expect(picked(selector, app, others)).to.deep.equal([]);
    }
  });

  it('read a reference however it spells its group, and heed its UID', () => {
    const others = [
      object('Disk.a.io', 'a/d', { labels: { of: 'a' } }),
      object('Disk.b.io', 'a/d'),
      object('Disk', 'a/d'),
    ];
    const groups = (ref) => {
      const app = object(APP, 'a/web', { spec: { ref } });
      const { matcher } = world(rulesOf({ for: { kind: APP }, member: { objects: { ref: 'spec.ref' } } }), [
        app,
        ...others,
      ]);
      return matcher.membersOf(app).map((member) => member.object.type.group);
    };
    for (const group of [{ apiVersion: 'a.io/v9' }, { apiGroup: 'a.io' }, { group: 'a.io' }]) {
      expect(groups({ kind: 'Disk', name: 'd', ...group })).to.deep.equal(['a.io']);
    }
    expect(groups({ kind: 'Disk', name: 'd' })).to.deep.equal(['']);
    expect(groups({ kind: 'Disk', name: 'd', uid: 'an-earlier-one' })).to.deep.equal([]);
    expect(groups({ kind: 'Disk', name: 'd', namespace: 'b' })).to.deep.equal([]);
    expect(groups({ name: 'd' })).to.deep.equal([]);
  });

  it('follow a reference back, to a subject that has gone too', () => {
    const holder = (path, app) => object('Secret', path, { spec: { app } });
    const others = [
      holder('a/by-name', 'web'),
      holder('b/namesake', 'web'),
      holder('b/across', { name: 'web', namespace: 'a' }),
      holder('a/other-kind', { name: 'web', kind: 'Pod' }),
    ];
    for (const gone of [undefined, true]) {
      expect(
        picked({ namespace: '*', backRef: 'spec.app' }, object(APP, 'a/web', { gone }), others),
      ).to.deep.equal(['across', 'by-name']);
    }
  });

  it('go through lists, maps, filtered entries and other objects', () => {
    const spec = {
      disks: [
        { role: 'data', name: 'one' },
        { role: 'log', name: 'two' },
      ],
      pools: { x: { name: 'three' } },
    };
    const app = object(APP, 'a/web', { spec });
    const others = ['one', 'two', 'three'].map((name) =>
      object('Secret', `a/${name}`, { next: name === 'one' ? 'three' : '' }),
    );

    expect(picked({ name: '{spec.disks.name}' }, app, others)).to.deep.equal(['one', 'two']);
    expect(picked({ name: '{spec.disks[role=log].name}' }, app, others)).to.deep.equal(['two']);
    expect(picked({ name: '{spec.pools[*].name}' }, app, others)).to.deep.equal(['three']);
    expect(picked({ via: { name: 'one' }, name: '{next}' }, app, others)).to.deep.equal(['three']);
    expect(picked({ name: '{constructor.name}' }, app, [object('Secret', 'a/Object')])).to.deep.equal([]);
  });

  it('read a whole object only once its metadata has passed', () => {
    const spec = { app: 'web' };
    const others = [
      object('Secret', 'a/labelled', { labels: { tier: 'db' }, spec }),
      object('Secret', 'a/plain', { spec }),
    ];
    const found = select(
      { kind: 'Secret', labels: { tier: 'db' }, fields: { 'spec.app': '{name}' } },
      object(APP, 'a/web'),
      others,
    );

    expect([...found]).to.deep.equal(['labelled']);
    expect(new Set(found.asked.bodies)).to.deep.equal(new Set(['labelled']));
  });

  it('pick what a plain scan picks', () => {
    const value = fc.constantFrom('x', 'y', '', undefined);
    const item = fc.record({
      kind: fc.constantFrom(APP, 'Secret'),
      namespace: fc.constantFrom('a', 'b'),
      label: value,
      field: value,
    });
    const property = fc.property(
      fc.array(item, { maxLength: 20 }),
      fc.boolean(),
      fc.boolean(),
      (items, everywhere, exception) => {
        const objects = items.map(({ kind, namespace, label, field }, index) =>
          object(kind, `${namespace}/o${index}`, {
            labels: label === undefined ? {} : { l: label },
            spec: { f: field },
          }),
        );
        const selector = {
          fields: { 'spec.f': '{labels.l}' },
          ...(everywhere && { namespace: '*' }),
          ...(exception && { unless: { labels: { l: '{spec.f}' } } }),
        };
        const { matcher } = world(rulesOf({ for: { kind: APP }, member: { objects: selector } }), objects);
        const same = (a, b) => Boolean(a) && a === b;
        for (const subject of objects) {
          const expected = objects.filter(
            (other) =>
              subject.type.kind === 'App' &&
              other !== subject &&
              (everywhere || other.namespace === subject.namespace) &&
              same(other.body.spec.f, subject.labels.l) &&
              !(exception && same(other.labels.l, subject.body.spec.f)),
          );
          expect(names(matcher.membersOf(subject))).to.deep.equal(names(expected));
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('go through a namespace once, however many subjects ask', () => {
    const count = 5000;
    const apps = Array.from({ length: count }, (_, index) => object(APP, `a/app-${index}`));
    const secrets = apps.map(({ name }) => object('Secret', `a/${name}`, { spec: { app: name } }));
    const rules = rulesOf({
      for: { kind: APP },
      member: { objects: { kind: 'Secret', backRef: 'spec.app' } },
    });
    const { matcher, asked } = world(rules, [...apps, ...secrets]);

    expect(apps.flatMap((app) => matcher.membersOf(app))).to.have.length(count);
    expect(asked.lists).to.have.length(1);
    expect(asked.bodies.length).to.be.at.most(2 * count);
  });
});

describe('verbs', () => {
  it('order members only, at any depth, and list nothing for it', () => {
    const chain = [object(APP, 'a/web')];
    for (let depth = 0; depth < 6000; depth++)
      chain.push(object('Secret', `a/s${depth}`, { owners: [chain.at(-1)] }));
    const rules = rulesOf(
      { for: { kind: APP }, delegate: { objects: { is: 'below' } } },
      { for: { kind: APP }, before: { first: { kind: 'Secret' } } },
    );
    const { matcher, asked } = world(rules, [
      ...chain,
      object('Secret', 'a/outside', { owners: [chain[0]] }),
    ]);

    const { delegations, orders } = matcher.effects(membership(chain));

    expect([delegations[0].objects.length, orders[0].first.length]).to.deep.equal([6000, 6000]);
    expect(asked.lists).to.deep.equal([]);
  });

  it('rank by number, and bridge a rank that has gone', () => {
    const ranked = (name, step, gone) => object(APP, `a/${name}`, { annotations: { step }, gone });
    const members = [
      ranked('ten', '10'),
      ranked('two', '2'),
      ranked('five', '5', true),
      ranked('minus', '-1'),
      ranked('junk', 'soon'),
    ];
    const pairs = (rank) =>
      world(rulesOf({ for: { kind: APP }, before: { rank: { by: 'annotations.step', ...rank } } }), members)
        .matcher.effects(membership(members))
        .orders.map(({ first, then }) => `${names(first)}<${names(then)}`);

    expect(pairs({ first: 'lowest' })).to.deep.equal(['minus<two', 'two<ten']);
    expect(pairs({ first: 'highest', default: 0 })).to.deep.equal(['ten<two', 'two<junk', 'junk<minus']);
  });

  it('keep an object only while its user is no member', () => {
    const [secret, app] = [object('Secret', 'a/key'), object(APP, 'a/web', { spec: { key: 'key' } })];
    const rules = rulesOf({
      for: { kind: 'Secret', has: { kind: APP, backRef: 'spec.key', member: false } },
      keep: true,
    });
    const { matcher } = world(rules, [secret, app]);
    const changing = membership([secret, app]);

    expect(matcher.keeps(secret, changing)).to.deep.equal([]);
    changing.members.delete(app.uid);
    expect(matcher.keeps(secret, changing)).to.deep.equal([
      { pack: 'test', rule: 'r0', because: 'it says so' },
    ]);
  });

  it('tell subjects apart by their kind, their namespace and their name in `has`', () => {
    const app = object(APP, 'a/web', { spec: { kind: 'Secret', key: 'one' } });
    const subjects = ['Secret', 'ConfigMap'].flatMap((kind) =>
      ['a/one', 'a/two', 'b/one'].map((path) => object(kind, path)),
    );
    const keptBy = (fields) => {
      const { matcher } = world(rulesOf({ for: { has: { kind: APP, fields } }, keep: true }), [
        ...subjects,
        app,
      ]);
      const all = membership(subjects);
      return subjects.flatMap((subject, index) => (matcher.keeps(subject, all).length > 0 ? index : []));
    };

    expect(keptBy({ 'spec.kind': ['{kind}', '*/{kind}'] })).to.deep.equal([0, 1]);
    expect(keptBy({ 'spec.kind': '{kind}', 'spec.key': '{name}' })).to.deep.equal([0]);
  });

  it('name a few blockers, and quote what goes into a fix', () => {
    const app = object(APP, 'a/web', { annotations: { note: '$(reboot); x' } });
    const users = [1, 2, 3, 4, 5].map((number) => object('Secret', `a/s${number}`));
    const block = { by: { kind: 'Secret' }, fix: "kubectl annotate {object} {annotations.note} -p '{{}}'" };
    const { matcher } = world(rulesOf({ because: 'used by {by}', for: { kind: APP }, block }), [
      app,
      ...users,
    ]);

    expect(matcher.effects(membership([app])).blocks[0]).to.include({
      because: 'used by Secret/s1, Secret/s2, Secret/s3 and 2 more',
      fix: "kubectl annotate apps.example.com/web -n a '$(reboot); x' -p '{}'",
      severity: 'refuse',
    });
  });
});
