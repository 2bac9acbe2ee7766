import { expect } from 'chai';
import fc from 'fast-check';
import { object, planOf, printed, progressOf, walk } from '../../support/world.js';

const finalizers = ['example.com/clean'];
const APP = 'App/shop';
const rules = [
  {
    name: 'uses',
    because: 'the test says so',
    for: { kind: '*' },
    uses: { references: [{ at: 'uses', kind: '*' }] },
  },
];
const reference = (id) => ({ kind: id.split('/')[0], name: id.split('/')[1] });
const child = (id, uses = [], more = {}) =>
  object(id, { managedBy: APP, body: { uses: uses.map(reference) }, ...more });
const plan = (children, options) => planOf([object(APP), ...children], APP, { rules, ...options });
const waves = (...children) => printed(plan(children)).slice(0, -1);

describe('the order that references give', () => {
  it('puts a user first within a tier', () => {
    expect(
      waves(child('Part/a', [], { finalizers }), child('Part/b', ['Part/a'], { finalizers })),
    ).to.deep.equal(['1 Part/b', '2 Part/a']);
  });

  it('moves a passive user ahead of the finalizer that may wait for it', () => {
    const children = [child('Part/source', [], { finalizers }), child('ConfigMap/clone', ['Part/source'])];
    expect(waves(...children, child('Deployment/operator'))).to.deep.equal([
      '1 ConfigMap/clone',
      '2 Part/source',
      '3 Deployment/operator',
    ]);
  });

  it('moves what has no finalizer back, and leaves its user in its tier', () => {
    expect(
      waves(child('Part/driver'), child('ConfigMap/class', ['Part/driver']), child('Deployment/web')),
    ).to.deep.equal(['1 Deployment/web', '2 ConfigMap/class', '3 Part/driver']);
  });

  it('never takes a possible operator, or what it uses, from under a finalizer', () => {
    expect(
      waves(
        child('Part/database', [], { finalizers }),
        child('Deployment/operator', ['ConfigMap/settings', 'Part/database']),
        child('ConfigMap/settings', ['Part/database']),
      ),
    ).to.deep.equal(['1 Part/database', '2 Deployment/operator', '3 ConfigMap/settings']);
  });

  it('lets an overdue finalizer go on: what it uses stops waiting, and what uses it goes', () => {
    const children = [
      child('Part/stuck', ['Part/named'], { finalizers, marked: true }),
      child('Part/named', [], { finalizers }),
      child('Deployment/web', ['ConfigMap/clone']),
      child('ConfigMap/clone', ['Part/stuck']),
    ];
    const shown = plan(children);
    const overdue = new Set(['Part/stuck']);
    const later = plan(children, { progress: progressOf(shown, { stalled: overdue, overdue }) });
    const gone = (one) => walk(one, { stuck: [...overdue] }).filter((step) => step.endsWith('gone'));
    expect(gone(shown)).to.deep.equal([]);
    expect(gone(later)).to.deep.equal(['Part/named gone', 'Deployment/web gone', 'ConfigMap/clone gone']);
  });

  it('keeps the order among the dependents of an overdue owner, which wait for it anyway', () => {
    const below = { finalizers, managedBy: 'Part/stuck' };
    const children = [
      child('Part/stuck', [], { finalizers, marked: true }),
      child('Part/a', [], below),
      child('Part/b', ['Part/a'], below),
    ];
    const overdue = new Set(['Part/stuck']);
    const later = plan(children, { progress: progressOf(plan(children), { stalled: overdue, overdue }) });
    const dependents = printed(later).filter((line) => /Part\/[ab] /.test(line));
    expect(dependents).to.deep.equal(['1 Part/b labelled', '2 Part/a labelled']);
  });

  it('gives no order between an object and its own descendant', () => {
    const stepsWith = (uses) => {
      const children = [
        child('Part/top', uses),
        object('Part/middle', { managedBy: 'Part/top' }),
        object('ConfigMap/deep', { managedBy: 'Part/middle' }),
      ];
      const recreatedUntil = new Map([['ConfigMap/deep', 'gone']]);
      const later = plan(children, { progress: progressOf(plan(children), { recreatedUntil }) });
      return [walk(later), walk(later, { pick: (count) => count - 1 })];
    };
    expect(stepsWith(['ConfigMap/deep'])).to.deep.equal(stepsWith([]));
  });

  it('always finishes, changes no membership, and keeps workloads behind every finalizer beside them', () => {
    const node = fc.record({
      kind: fc.constantFrom('Part', 'Secret', 'Deployment'),
      finalizing: fc.boolean(),
      owner: fc.nat(20),
      uses: fc.array(fc.nat(), { maxLength: 3 }),
    });
    const property = fc.property(fc.array(node, { minLength: 2, maxLength: 10 }), fc.nat(), (nodes, pick) => {
      const id = (index) => `${nodes[index % nodes.length].kind}/n${index % nodes.length}`;
      const children = nodes.map(({ kind, finalizing, owner, uses }, index) =>
        child(id(index), uses.map(id), {
          finalizers: finalizing && kind !== 'Deployment' ? finalizers : [],
          managedBy: owner < index && nodes[owner].kind === 'Part' ? id(owner) : APP,
        }),
      );
      const steps = walk(plan(children), { pick: (count) => pick % count });
      expect(steps).to.have.length(3 * (nodes.length + 1));
      const top = children.filter(({ owners }) => owners[0].uid === APP);
      for (const workload of top.filter(({ type }) => type.kind === 'Deployment')) {
        for (const { uid } of children.filter((one) => one.finalizers.length > 0))
          expect(steps.indexOf(`${uid} gone`)).to.be.below(steps.indexOf(`${workload.uid} marked`));
      }
    });
    fc.assert(property, { seed: 11, numRuns: 400 });
  });
});
