import { expect } from 'chai';
import fc from 'fast-check';
import { planLines } from '../../../src/ui/plan-text.ts';
import { kept, member, object, plan, times } from '../../support/plan-values.js';

const TERMINAL = { width: 80, colour: false };
const WIDE = { ...TERMINAL, wide: true };
const text = (value, style = WIDE) => planLines(value, style).join('\n');
const root = member(object('Database', 'orders'), undefined, { wave: 2 });

describe('a plan as text, with -o wide', () => {
  it('shows the tree, the reasons, the hazards and the totals within 80 columns', () => {
    const database = member(
      object('Database', 'orders', { finalizers: ['db.example.com/backup'] }),
      undefined,
      { wave: 3, hold: true },
    );
    const set = member(object('ReplicaSet', 'proxy'), database, { wave: 2, hold: true });
    const pods = times(12, (i) => member(object('Pod', `proxy-${i}`, { generateName: 'proxy-' }), set));
    const claim = member(object('PersistentVolumeClaim', 'orders'), database, {
      reasons: [{ text: 'its data', pack: 'db', rule: 'claims' }],
      exceptions: [{ text: 'goes after its owner' }],
    });
    const hazards = [
      { type: 'data-loss', message: 'its volume (200Gi) is deleted too', uid: claim.object.uid },
    ];
    const value = plan([database, set, ...pods, claim], {
      kept: [kept(object('Secret', 'registry'), database)],
      hazards,
    });

    expect(text(value)).to.equal(`Context prod (https://127.0.0.1:6443), namespace shop

WAVE  OBJECT                           WHY
   3  Database/orders                  named; held
      │  finalizer db.example.com/backup
   2  ├─ ReplicaSet/proxy              managed; held
   1  │  └─ Pod × 12                   managed
   1  ├─ PersistentVolumeClaim/orders  its data (rule db/claims); ! data-loss
      │     order: goes after its owner
keep  └─ Secret/registry               also owned by Database/billing

Wave 1 goes first. What is held stays until its dependents are gone.
To see every object: --dry-run with -o name, or -o yaml.

Hazard: data-loss (--allow=data-loss accepts it)
  ! its volume (200Gi) is deleted too

15 to delete in 3 waves, 1 kept, 1 hazard.`);
  });

  it('names each further rule once, below the tree', () => {
    const rule = (name, text) => ({ text, pack: 'db', rule: name });
    const child = (name, ...reasons) =>
      member(object('Pod', name), root, { reasons: [{ text: 'managed' }, ...reasons] });
    const children = [
      child('a', rule('label', 'labelled a')),
      child('b', rule('last', 'goes last'), rule('label', 'labelled b')),
    ];
    expect(text(plan([root, ...children]))).to.include(`
   1  ├─ Pod/a         managed; [1]
   1  └─ Pod/b         managed; [1,2]

[1] db/label: labelled a, and the like
[2] db/last: goes last
`);
  });

  it('does not fold a sibling that differs into the others', () => {
    const pods = times(30, (i) =>
      member(object('Pod', `p-${i}`, { finalizers: i === 7 ? ['a.b/c'] : [] }), root),
    );
    expect(text(plan([root, ...pods])))
      .to.include('Pod × 29')
      .and.match(/Pod\/p-7 +managed; finalizer a.b\/c/);
  });

  it('names the group of a kind that two types share, and a namespace that is not implied', () => {
    const a = member(object('Cluster', 'x', { group: 'a.io', uid: 'a' }));
    const b = member(object('Cluster', 'x', { group: 'b.io', uid: 'b', namespace: 'ops' }), a);
    expect(text(plan([a, b])))
      .to.include(' Cluster.a.io/x ')
      .and.include('└─ Cluster.b.io/x in ops');
  });

  it('groups refusals under their fix, and never wraps a command', () => {
    const fix = `kubectl patch ${'word '.repeat(30)}end`;
    const refusals = [{ message: 'one', fix }, { message: 'other' }, { message: 'two', fix }];
    expect(text(plan([root], { refusals }))).to.include(
      `Refused:\n  - one\n  - two\n    Fix: ${fix}\n  - other\n`,
    );
  });

  it('says so when there is nothing to delete', () => {
    const roots = [object('Database', 'orders', { gone: true })];
    expect(text(plan([], { roots }))).to.match(/Database\/orders is gone already.\n\nNothing to delete.$/);
  });

  it('folds 50,000 children into a row, even if each has a reason of its own', () => {
    const children = times(50_000, (i) =>
      member(object('Pod', `p-${i}`), root, { reasons: [{ text: `because ${i}` }] }),
    );
    const warnings = times(50_000, (i) => `warning ${i}`);
    const lines = planLines(plan([root, ...children], { warnings }), TERMINAL);
    expect(lines.length).to.be.below(50);
    expect(lines.join('\n')).to.include('Pod × 50,000').and.include('… and 49,980 more');
  });

  it('counts what lies too deep in a chain of 5,000', () => {
    const chain = [root];
    for (let i = 1; i < 5000; i++) chain.push(member(object('Link', `l-${i}`), chain.at(-1)));
    const lines = planLines(plan(chain), WIDE);
    expect(lines.length).to.be.below(30);
    expect(lines.join('\n'))
      .to.match(/… 4,990 more\s+Link × 4,990/)
      .and.include('To see every object');
  });

  it('counts what there is no room for among many kinds', () => {
    const children = times(500, (i) => member(object(`Kind${i}`, 'x'), root));
    expect(text(plan([root, ...children]))).to.include('… 381 more:');
  });

  it('fits 80 columns and accounts for every object, whatever the tree', () => {
    const node = fc.record({
      parent: fc.nat(),
      kind: fc.constantFrom('Pod', 'PersistentVolumeClaim'),
      name: fc.stringMatching(/^[a-z-]{1,18}$/),
      finalizers: fc.subarray(['a.b/c', 'machinedeployment.infrastructure.example.com']),
    });
    const property = fc.property(fc.array(node, { maxLength: 300, size: 'max' }), (nodes) => {
      const members = [member(object('Pod', 'root'))];
      for (const { parent, kind, name, finalizers } of nodes) {
        const child = object(kind, name, { uid: `u${members.length}`, finalizers });
        members.push(member(child, members[parent % members.length]));
      }
      let shown = 0;
      for (const line of planLines(plan(members), TERMINAL)) {
        expect(line.length, line).to.be.at.most(80);
        const [row, many] =
          /^ +1 {2}[│├└─ ]*\w+(?:\/| × (\d+))/.exec(line) ?? /… (\d+) more/.exec(line) ?? [];
        if (row) shown += Number(many ?? 1);
      }
      expect(shown).to.equal(members.length);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
