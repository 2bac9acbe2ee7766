import { expect } from 'chai';
import fc from 'fast-check';
import { reachable } from '../../../src/model/collections.ts';
import { object, planOf, printed, walk } from '../../support/world.js';

const KINDS = ['App', 'Part', 'Secret', 'Deployment'];

/** Owners may be shared, form cycles, name the object itself, or name an object that does not exist. */
const worlds = fc
  .record({
    nodes: fc.array(
      fc.record({
        kind: fc.constantFrom(...KINDS),
        finalizer: fc.boolean(),
        keep: fc.nat(11).map((n) => n === 0),
        owners: fc.array(fc.record({ index: fc.nat(99), anywhere: fc.nat(4), managed: fc.boolean() }), {
          maxLength: 3,
        }),
      }),
      { minLength: 1, maxLength: 16, size: 'max' },
    ),
    extraRoots: fc.array(fc.nat(15), { maxLength: 2 }),
    picks: fc.array(fc.nat(), { minLength: 50, maxLength: 50 }),
    childrenFirst: fc.boolean(),
  })
  .map(({ nodes, extraRoots, picks, childrenFirst }) => {
    const id = (index) => `${nodes[index]?.kind ?? 'App'}/n${index}`;
    const objects = nodes.map(({ finalizer, keep, owners }, at) => {
      const chosen = new Map(
        owners.map((owner) => [id(owner.index % (owner.anywhere ? at || 1 : 18)), owner.managed]),
      );
      const ids = (managed) => [...chosen].filter(([, value]) => value === managed).map(([key]) => key);
      return object(id(at), {
        managedBy: ids(true),
        ownedBy: ids(false),
        finalizers: finalizer ? ['example.com/clean'] : [],
        annotations: keep ? { 'safe-delete.dev/keep': 'true' } : {},
      });
    });
    const roots = [...new Set([0, ...extraRoots].map((index) => id(index % nodes.length)))];
    let turn = 0;
    return { objects, roots, childrenFirst, pick: (count) => picks[turn++ % picks.length] % count };
  });

function forAnyWorld(check, options = {}) {
  const property = fc.property(worlds, (world) => {
    const plan = planOf(world.objects, world.roots, { childrenFirst: world.childrenFirst, ...options });
    const members = new Map(plan.members.map((member) => [member.object.uid, member]));
    const exists = (uid) => world.objects.some((item) => item.uid === uid);
    const ownersOf = (uid) =>
      world.objects
        .find((item) => item.uid === uid)
        .owners.map((owner) => owner.uid)
        .filter(exists);
    const memberOwnersOf = (uid) => ownersOf(uid).filter((owner) => members.has(owner));
    const inCycle = (uid, owner) => reachable([owner], memberOwnersOf).has(uid);
    check({ ...world, plan, members, ownersOf, memberOwnersOf, inCycle });
  });
  fc.assert(property, { seed: 20301, numRuns: 400 });
}

describe('a plan for any graph of owners', () => {
  for (const noHold of [false, true]) {
    it(`can be completed ${noHold ? 'without' : 'with'} holds, whatever happens first`, () => {
      forAnyWorld(({ plan, pick }) => expect(walk(plan, { pick })).to.have.length(3 * plan.members.length), {
        noHold,
      });
    });
  }

  it('lets an owner outlive its dependents, unless they own each other', () => {
    forAnyWorld(({ plan, members, pick, memberOwnersOf, inCycle }) => {
      const steps = walk(plan, { pick });
      for (const [uid, { wave }] of members) {
        for (const owner of memberOwnersOf(uid).filter((other) => !inCycle(uid, other))) {
          expect(steps.indexOf(`${uid} gone`)).to.be.below(steps.indexOf(`${owner} gone`));
          expect(wave).to.be.below(members.get(owner).wave);
        }
      }
    });
  });

  it('marks a managed child only once its owner has cleared', () => {
    forAnyWorld(
      ({ plan, members, pick, inCycle }) => {
        const steps = walk(plan, { pick });
        for (const [uid, { object: child }] of members) {
          for (const owner of child.owners.filter(
            (o) => o.controller && members.has(o.uid) && !inCycle(uid, o.uid),
          )) {
            expect(steps.indexOf(`${owner.uid} cleared`)).to.be.below(steps.indexOf(`${uid} marked`));
          }
        }
      },
      { childrenFirst: false },
    );
  });

  it('respects every edge of its order', () => {
    forAnyWorld(({ plan, pick }) => {
      const steps = walk(plan, { pick });
      const { nodes, edges } = plan.order;
      const time = (index) => steps.indexOf(`${nodes[index].uid} ${nodes[index].step}`);
      const sources = (index) => edges.filter(([, to]) => to === index).map(([from]) => from);
      for (const index of nodes.keys()) {
        if (!nodes[index].uid) continue;
        const awaited = reachable(sources(index), (node) => (nodes[node].uid ? [] : sources(node)));
        for (const node of awaited) if (nodes[node].uid) expect(time(node)).to.be.below(time(index));
      }
    });
  });

  it('takes nothing that has a live outside owner or is annotated to stay, unless it was named', () => {
    forAnyWorld(({ members, roots, ownersOf, memberOwnersOf }) => {
      for (const [uid, { object: member }] of members) {
        if (roots.includes(uid)) continue;
        expect(ownersOf(uid).filter((owner) => !members.has(owner))).to.deep.equal([]);
        expect(member.annotations).to.deep.equal({});
        expect([...reachable([uid], memberOwnersOf)].some((owner) => roots.includes(owner))).to.equal(true);
      }
    });
  });

  it('accounts for everything that the collector would take: it goes, or it is detached', () => {
    forAnyWorld(({ objects, plan, members, ownersOf }) => {
      for (const { uid, annotations } of objects.filter((item) => !members.has(item.uid))) {
        const owners = ownersOf(uid).filter((owner) => owner !== uid);
        if (owners.length === 0 || !owners.every((owner) => members.has(owner))) continue;
        expect(annotations).to.have.property('safe-delete.dev/keep');
        expect(plan.kept.find((kept) => kept.object.uid === uid).detachFrom).to.include.members(owners);
        for (const owner of owners) expect(members.get(owner).hold).to.equal(true);
      }
    });
  });

  it('is the same in whatever order the objects were listed', () => {
    forAnyWorld(({ objects, roots, plan, childrenFirst }) => {
      const again = planOf(objects.toReversed(), roots.toReversed(), { childrenFirst });
      expect(printed(again)).to.deep.equal(printed(plan));
      expect(again.order).to.deep.equal(plan.order);
    });
  });
});
