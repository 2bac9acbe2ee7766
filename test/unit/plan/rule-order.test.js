import { expect } from 'chai';
import { object, planOf, progressOf, walk } from '../../support/world.js';

const because = 'the test says so';
const CRD = 'CustomResourceDefinition/parts.example.com';
const isBefore = (steps, first, then) => steps.includes(first) && steps.indexOf(first) < steps.indexOf(then);
const everyWalk = (plan) => [walk(plan), walk(plan, { pick: (count) => count - 1 })];

describe("a rule's order", () => {
  const appFirst = {
    name: 'app-first',
    because,
    for: { kind: 'App.*' },
    before: { then: { kind: 'Part.*' } },
  };

  it('holds back every owner above the instances of a CRD that leads, also after handing over', () => {
    const objects = [
      object('App/top'),
      object('App/upper', { managedBy: 'App/top' }),
      object('App/lower', { managedBy: 'App/upper' }),
      object('Part/disk', { managedBy: 'App/lower' }),
      object('Namespace/shop'),
      object(CRD),
    ];
    const rules = [
      {
        name: 'lead',
        because,
        for: { kind: 'CustomResourceDefinition.*' },
        delegate: { objects: { resource: '{name}' } },
      },
    ];
    for (const roots of [
      ['App/top', CRD],
      ['Namespace/shop', CRD],
    ]) {
      const shown = planOf(objects, roots, { rules, noHold: true });
      const progress = progressOf(shown, { handedOver: true });
      for (const steps of [shown, planOf(objects, roots, { rules, progress })].flatMap(everyWalk)) {
        for (const owner of ['App/top', roots[0]])
          expect(isBefore(steps, `${CRD} marked`, `${owner} marked`), steps.join(', ')).to.equal(true);
      }
    }
  });

  it('still lets an owner go first once its controller has marked the dependent that waits for it', () => {
    const finalizers = ['example.com/clean'];
    const objects = [
      object('App/shop', { marked: true, finalizers: ['safe-delete.dev/hold'] }),
      object('Part/disk', { managedBy: 'App/shop', marked: true, finalizers }),
    ];
    const plan = planOf(objects, 'App/shop', { rules: [appFirst] });
    expect(walk(plan, { stuck: ['Part/disk'] })).to.include('App/shop gone');
  });

  it('wins over an annotated order, with no refusal', () => {
    const wave = (number) => ({ annotations: { 'argocd.argoproj.io/sync-wave': number } });
    const dependsOn = {
      annotations: { 'config.kubernetes.io/depends-on': 'example.com/namespaces/shop/App/shop' },
    };
    for (const [app, part] of [
      [wave('0'), wave('1')],
      [{}, dependsOn],
    ]) {
      const objects = [object('App/shop', app), object('Part/disk', part)];
      const roots = objects.map(({ uid }) => uid);
      expect(isBefore(walk(planOf(objects, roots)), 'Part/disk gone', 'App/shop marked')).to.equal(true);

      const plan = planOf(objects, roots, { rules: [appFirst] });
      expect(plan.refusals).to.deep.equal([]);
      expect(isBefore(walk(plan), 'App/shop gone', 'Part/disk marked')).to.equal(true);
    }
  });

  it('is refused where annotations alone form a cycle', () => {
    const needs = (name) => ({
      annotations: { 'config.kubernetes.io/depends-on': `example.com/namespaces/shop/App/${name}` },
    });
    const plan = planOf([object('App/a', needs('b')), object('App/b', needs('a'))], ['App/a', 'App/b']);
    expect(plan.refusals[0].message).to.include('a cycle');
  });
});
