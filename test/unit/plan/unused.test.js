import { expect } from 'chai';
import fc from 'fast-check';
import { servicesCalledBy } from '../../../src/plan/pod-templates.ts';
import { findUnused } from '../../../src/plan/unused.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { BUILT_IN } from '../../support/built-in-packs.js';
import { object, planOf, progressOf, recordsOf, TYPES, viewOf, walk } from '../../support/world.js';

const RULES = createRuleSet(BUILT_IN);
const KEEP = { 'safe-delete.dev/keep': 'true' };
const uidsOf = (entries) => entries.map(({ object: { uid } }) => uid).sort();

const SOURCES = {
  ConfigMap: (name) => ({ configMap: { name } }),
  Secret: (secretName) => ({ secret: { secretName } }),
};

/** `uses` are the ids of ConfigMaps, Secrets and at most one ServiceAccount. */
function workload(id, app, uses, fields) {
  const parts = uses.map((used) => used.split('/'));
  const volumes = parts.flatMap(([kind, name]) => SOURCES[kind]?.(name) ?? []);
  const serviceAccountName = parts.find(([kind]) => kind === 'ServiceAccount')?.[1];
  const template = { metadata: { labels: { app } }, spec: { volumes, serviceAccountName } };
  return object(id, { body: { spec: { replicas: 0, template } }, uses, app, ...fields });
}

const some = (prefix) => fc.uniqueArray(fc.nat(3), { maxLength: 3 }).map((all) => all.map((n) => prefix + n));
const four = (arbitrary) => fc.array(arbitrary, { minLength: 4, maxLength: 4 });
const isKept = fc.nat(7).map((n) => n === 0);

/** Workloads use ConfigMaps, Secrets and accounts, accounts use Secrets, and Services select workloads. */
const worlds = fc
  .record({
    workloads: fc.array(
      fc.record({
        isRoot: fc.boolean(),
        app: fc.nat(3),
        maps: some('ConfigMap/c'),
        secrets: some('Secret/s'),
        account: fc.nat(5),
      }),
      { minLength: 1, maxLength: 5 },
    ),
    accounts: four(some('Secret/s')),
    kept: four(fc.record({ map: isKept, account: isKept, service: isKept })),
    picks: fc.array(fc.nat(), { minLength: 50, maxLength: 50 }),
  })
  .map(({ workloads, accounts, kept, picks }) => {
    const annotated = (keeps) => ({ annotations: keeps ? KEEP : {} });
    const objects = [
      ...workloads.map(({ app, maps, secrets, account }, n) =>
        workload(`Deployment/w${n}`, `a${app}`, [
          ...maps,
          ...secrets,
          ...(account < 4 ? [`ServiceAccount/u${account}`] : []),
        ]),
      ),
      ...accounts.flatMap((uses, n) => [
        object(`ConfigMap/c${n}`, annotated(kept[n].map)),
        object(`Secret/s${n}`),
        object(`ServiceAccount/u${n}`, {
          body: { imagePullSecrets: uses.map((id) => ({ name: id.split('/')[1] })) },
          uses,
          ...annotated(kept[n].account),
        }),
        object(`Service/v${n}`, {
          body: { spec: { selector: { app: `a${n}` } } },
          selects: `a${n}`,
          ...annotated(kept[n].service),
        }),
      ]),
    ];
    return {
      objects,
      roots: workloads.flatMap(({ isRoot }, n) => (isRoot || n === 0 ? `Deployment/w${n}` : [])),
      picks,
    };
  });

const tiedTo = (objects, { uid, selects }) =>
  objects.filter(({ uses, app }) => uses?.includes(uid) || (selects && app === selects));

/** These worlds have no cycle, so the answer can be worked out from the definition. */
function expected(objects, roots) {
  const goes = (one) => {
    if (one.type.kind === 'Deployment') return roots.includes(one.uid);
    const others = tiedTo(objects, one);
    return one.annotations !== KEEP && others.length > 0 && others.every(goes);
  };
  const rest = objects.filter(({ type }) => type.kind !== 'Deployment');
  const ids = (all) => all.map(({ uid }) => uid).sort();
  return {
    taken: ids(rest.filter(goes)),
    kept: ids(rest.filter((one) => !goes(one) && tiedTo(objects, one).some(goes))),
  };
}

const takenBy = ({ members }) => uidsOf(members.filter(({ root }) => !root));
const holds = (property) => fc.assert(fc.property(worlds, property), { seed: 24, numRuns: 100 });

describe('what is left unused, in any graph of references', () => {
  it('is all that only what goes is tied to, with the flag and without, and each user goes first', () =>
    holds(({ objects, roots, picks }) => {
      const { taken, kept } = expected(objects, roots);
      const plan = planOf(objects, roots, { withUnused: true });
      expect({ taken: takenBy(plan), kept: uidsOf(plan.kept) }).to.deep.equal({ taken, kept });

      const members = new Map(objects.filter(({ uid }) => roots.includes(uid)).map((one) => [one.uid, one]));
      const request = { roots: [], keep: [], options: {} };
      const view = viewOf(recordsOf(objects.toReversed()), RULES);
      expect(uidsOf(findUnused(view, RULES, request, { members, kept: [] }).taken)).to.deep.equal(taken);

      let turn = 0;
      const steps = walk(plan, { pick: (size) => picks[turn++ % picks.length] % size });
      for (const { object: user } of plan.members)
        for (const used of (user.uses ?? []).filter((uid) => taken.includes(uid)))
          expect(steps.indexOf(`${user.uid} gone`)).to.be.within(0, steps.indexOf(`${used} marked`));
    }));

  it('never grows during a run, when the other workloads go', () =>
    holds(({ objects, roots }) => {
      const shown = planOf(objects, roots, { withUnused: true });
      const rest = objects.filter(({ type, uid }) => type.kind !== 'Deployment' || roots.includes(uid));
      const later = planOf(rest, roots, { withUnused: true, progress: progressOf(shown) });
      expect(takenBy(later)).to.deep.equal(takenBy(shown));
    }));

  it('is found by its labels once the roots have gone', () =>
    holds(({ objects, roots }) => {
      const shown = planOf(objects, roots, { withUnused: true });
      const labels = new Map(shown.members.map((member) => [member.object.uid, member.labels]));
      const rest = objects
        .filter(({ uid }) => !roots.includes(uid))
        .map((one) => ({ ...one, labels: labels.get(one.uid) ?? {} }));
      expect(takenBy(planOf(rest, roots, { withUnused: true }))).to.deep.equal(takenBy(shown));
    }));
});

describe('what is left unused', () => {
  const app = [
    workload('Deployment/web', 'web', ['ConfigMap/web']),
    object('ConfigMap/web'),
    object('Service/web', { body: { spec: { selector: { app: 'web' } } } }),
  ];
  const keptIn = (options, objects = app) =>
    planOf(objects, 'Deployment/web', { withUnused: true, ...options }).kept.map(
      ({ object: { uid }, reasons }) => `${uid}: ${reasons[0].text}`,
    );

  it('stays where a user, or another backend, could be in a type that cannot be read', () => {
    expect(keptIn({ unlistable: { StatefulSet: { failure: 'no', forbidden: true } } })).to.deep.equal([
      'ConfigMap/web: may be used by statefulsets.apps, which cannot be read',
      'Service/web: may also select what cannot be read',
    ]);
  });

  it('stays where the user may not delete it', () => {
    expect(keptIn({ denied: ['delete ConfigMap'] })).to.deep.equal(['ConfigMap/web: you may not delete it']);
  });

  it("does not include what has only a copy of a member's label", () => {
    const labels = { 'safe-delete.dev/root': 'Deployment/web.unused' };
    const objects = [
      object('Secret/own', { labels }),
      object('Secret/copy', { labels, hasCopiedLabel: true }),
    ];
    expect(takenBy(planOf(objects, 'Deployment/web', { withUnused: true }))).to.deep.equal(['Secret/own']);
  });
});

describe("the Services in a workload's environment", () => {
  const calledBy = (value, name = 'TARGET') => {
    const body = { spec: { template: { spec: { containers: [{ env: [{ name, value }] }] } } } };
    const found = servicesCalledBy(object('Deployment/web'), body, TYPES.Service);
    return [...new Set(found.map((one) => `${one.namespace}/${one.name}`))];
  };

  it('are the hosts that can be a Service', () => {
    expect(calledBy('orders.prod.svc')).to.deep.equal(['prod/orders']);
    expect(calledBy('db-0.db.prod.svc.cluster.local:5432')).to.deep.equal(['prod/db']);
    expect(calledBy('amqp://app:secret@queue:5672/jobs')).to.deep.equal(['shop/queue']);
    expect(calledBy('http://orders.prod/v1')).to.deep.equal(['prod/orders']);
    expect(calledBy('a:9092,b.prod:9092')).to.deep.equal(['shop/a', 'prod/b']);
    expect(calledBy('orders', 'ORDERS_HOST')).to.deep.equal(['shop/orders']);
  });

  it('are no other words', () => {
    for (const value of [
      'orders',
      'https://orders.example.com/',
      'orders.prod.svcs',
      '/data/orders',
      'a'.repeat(1e6),
    ])
      expect(calledBy(value), value.slice(0, 40)).to.deep.equal([]);
  });
});
