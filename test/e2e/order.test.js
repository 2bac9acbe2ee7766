import { expect } from 'chai';
import { audited, Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../support/family.js';
import {
  ClusterRole,
  ConfigMap,
  customType,
  ensure,
  finalizersOf,
  isHeld,
  isMarked,
  ownerReference,
  Secret,
  useCluster,
} from '../support/index.js';

const Cluster = customType('fleet.example.com', 'Cluster');
const ControlPlane = customType('fleet.example.com', 'ControlPlane');
const Infrastructure = customType('fleet.example.com', 'Infrastructure');
const Image = customType('fleet.example.com', 'Image');
const FLEET = [Cluster, ControlPlane, Infrastructure, Image];

describe('the order of a teardown', () => {
  const cluster = useCluster({ crds: [...FAMILY, ...FLEET], audit: true });
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  let namespace, order;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    order = await cluster.record([...FAMILY, ...FLEET, Secret, ConfigMap, ClusterRole], { namespace });
  });

  async function tearDown(words, options) {
    const result = await cluster.run(`${words} -n ${namespace} --yes --timeout 80s`, { exit: 0, ...options });
    await order.sync();
    return result;
  }
  const finalize = (type, cleanUp) => cluster.finalizer(type, CLEAN_UP, cleanUp, { namespace });
  const finalizeWith = (type, options) => cluster.finalizer(type, CLEAN_UP, { namespace, ...options });

  describe('an image whose finalizer needs an owner that another controller deletes', () => {
    let root, plane, infrastructure, image;

    beforeEach(async () => {
      root = await api.create(Cluster('ibm-powervs-1', { namespace, finalizers }));
      plane = await api.create(ControlPlane('plane', { controller: root, finalizers }));
      infrastructure = await api.create(Infrastructure('network', { controller: root, finalizers }));
      image = await api.create(Image('image', { owners: [infrastructure], finalizers }));
      await finalize(Cluster, async () => !(await api.delete(plane)) && !(await api.delete(infrastructure)));
      await finalize(ControlPlane);
      await finalize(Infrastructure);
      await finalizeWith(Image, { needs: [infrastructure] });
    });

    it('is stranded by kubectl delete', async () => {
      await cluster.kubectl(`delete cluster ibm-powervs-1 -n ${namespace}`, { exit: 0 });
      expect(finalizersOf(await api.until(image, isMarked))).to.deep.equal(finalizers);
      expect(await api.exists(infrastructure)).to.equal(false);
    });

    it('goes first under --no-hold too', async () => {
      await tearDown('cluster ibm-powervs-1 --no-hold');
      order.assertOrder([image, 'gone'], [infrastructure, 'marked']);
      expect(await api.remaining([root, plane, infrastructure])).to.deep.equal([]);
    });

    it('goes first, through kubectl safe-delete', async () => {
      await tearDown('cluster ibm-powervs-1', { viaKubectl: true });
      order.assertOrder(
        [image, 'gone'],
        [root, 'marked'],
        [plane, 'gone'],
        [infrastructure, 'gone'],
        [root, 'gone'],
      );
    });
  });

  it('leaves children unmarked until the finalizer of their parent has finished', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const children = await api.createAll([
      Child('managed', { controller: parent }),
      Secret('owned', { owners: [parent] }),
    ]);
    await finalizeWith(Parent, { needsUnmarked: children });
    await tearDown('parent p');
    order.assertOrder([parent, 'cleared'], [children, 'marked'], [parent, 'gone']);
  });

  it("keeps the parent and a sibling Secret until a child's finalizer has finished", async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const secret = await api.create(Secret('credentials', { controller: parent }));
    const child = await api.create(Child('c', { controller: parent, finalizers }));
    await finalizeWith(Child, { needs: [parent, secret] });
    await tearDown('parent p');
    order.assertOrder(
      [parent, 'marked'],
      [child, 'marked'],
      [child, 'gone'],
      [secret, 'gone'],
      [parent, 'gone'],
    );
  });

  it('holds a child that its parent deletes, until the grandchild is gone', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const middle = await api.create(ConfigMap('middle', { controller: parent }));
    const leaf = await api.create(Child('leaf', { controller: middle, finalizers }));
    await finalize(Parent, async () => !(await api.delete(middle)));
    await finalizeWith(Child, { needs: [middle] });
    await tearDown('parent p');
    order.assertOrder([leaf, 'gone'], [middle, 'gone'], [parent, 'gone']);
  });

  it('ends although an operator re-creates a child under a terminating owner', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = Child('c', { controller: parent });
    await api.create(child);
    await cluster.operator(Parent, () => ensure(api, child), { namespace, watches: [Child] });
    await tearDown('parent p');
    expect(await api.list(Child, { namespace })).to.deep.equal([]);
    expect(await api.exists(parent)).to.equal(false);
    expect(order.that('created', Child).length).to.be.at.most(6);
  });

  it('marks the owner when an early child comes back', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = Child('c', { owners: [parent], finalizers });
    const slow = await api.create(Child('slow', { owners: [parent], finalizers }));
    await api.create(child);
    await cluster.operator(Parent, (p) => isMarked(p) || ensure(api, child), { namespace, watches: [Child] });
    await finalize(Child, (c) => c.metadata.name === 'c' || order.that('created', Child).length > 2);
    await tearDown('parent p --stall-after 70s');
    const comebacks = order.that('created', Child).slice(2);
    order.assertOrder([parent, 'marked'], [comebacks, 'marked'], [parent, 'gone']);
    expect(await api.remaining([slow, child])).to.deep.equal([]);
    expect(order.that('created', Child).length).to.be.at.most(6);
  });

  describe('a child with two owners', () => {
    let one, two, shared, below;

    beforeEach(async () => {
      [one, two] = await api.createAll([Parent('one', { namespace }), Parent('two', { namespace })]);
      shared = await api.create(Child('shared', { owners: [one, two] }));
      below = await api.create(Secret('below', { controller: shared }));
    });

    it('stays, with what it owns, when one is deleted, and the plan says why', async () => {
      const { json } = await tearDown('parent one -o json');
      expect(await api.remaining([one, two, shared, below])).to.deep.equal([
        'Parent/two',
        'Child/shared',
        'Secret/below',
      ]);
      expect(order.that('marked')).to.have.length(1);
      expect(entryOf(json, shared)).to.include({ action: 'keep', outcome: 'kept' });
      expect(JSON.stringify(entryOf(json, shared).reasons)).to.include('Parent/two');
    });

    it('goes before both when both are roots', async () => {
      await tearDown('parent one two');
      order.assertOrder([below, 'gone'], [shared, 'gone'], [[one, two], 'gone']);
    });
  });

  it('takes a child whose other owner is only a namesake', async () => {
    const [parent, old] = await api.createAll([Parent('p', { namespace }), Parent('other', { namespace })]);
    await api.delete(old);
    const namesake = await api.create(Parent('other', { namespace }));
    const child = await api.create(Child('c', { owners: [parent, old] }));
    await tearDown('parent p');
    order.assertOrder([child, 'gone'], [parent, 'gone']);
    expect(await api.get(namesake)).to.deep.equal(namesake);
  });

  it('takes two objects that own each other', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent }));
    const leaf = await api.create(Secret('leaf', { controller: child }));
    await api.patch(parent, { metadata: { ownerReferences: [ownerReference(child)] } });
    await tearDown('parent p');
    order.assertOrder([leaf, 'gone'], [child, 'gone']);
    expect(await api.remaining([parent, child])).to.deep.equal([]);
  });

  it('takes dependents that own each other, after an owner that took no hold', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent }));
    const twin = await api.create(ConfigMap('twin', { controller: child }));
    await api.update(child, ({ metadata }) => metadata.ownerReferences.push(ownerReference(twin)));
    // The collector drops the reference to the parent, their only tie to the root, before this finishes.
    await finalize(Secret, async () => (await api.get(child))?.metadata.ownerReferences.length !== 2);
    const first = await api.create(Secret('first', { controller: parent, finalizers }));
    await tearDown('parent p --no-hold');
    expect(await api.remaining([parent, first, child, twin])).to.deep.equal([]);
  });

  it('takes a ClusterRole that names a namespaced owner', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const role = await api.create(ClusterRole('of-p', { owners: [parent] }));
    const { json } = await tearDown('parent p -o json');
    expect(entryOf(json, role)).to.include({ action: 'delete', outcome: 'gone' });
    order.assertOrder([role, 'gone'], [parent, 'gone']);
  });

  it('marks children before an owner that only waits for them, under --children-first', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const child = await api.create(Child('c', { controller: parent }));
    await finalize(Parent, async () => !(await api.exists(child)));
    await tearDown('parent p --children-first');
    order.assertOrder([child, 'marked'], [parent, 'marked'], [parent, 'gone']);
  });

  it('places no hold under --no-hold, and still verifies', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent, finalizers }));
    const leaf = await api.create(Secret('leaf', { controller: child }));
    await finalize(Child);
    await tearDown('parent p --no-hold');
    expect(order.that('held')).to.deep.equal([]);
    expect(await api.remaining([parent, child, leaf])).to.deep.equal([]);
  });

  it('finishes the job for an owner that is terminating already, and says that it takes no hold', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const child = await api.create(Child('c', { controller: parent }));
    const leaf = await api.create(Secret('leaf', { controller: child }));
    await api.delete(parent);
    const run = cluster.start(`parent p -n ${namespace} --yes`, { exit: 0 });
    await run.until(async () => isHeld(await api.get(child)));
    await api.removeFinalizer(parent, CLEAN_UP);
    expect((await run.done).stderr).to.match(/terminating/i);
    await order.sync();
    order.assertOrder([parent, 'cleared'], [leaf, 'gone'], [child, 'gone']);
  });

  it('finishes a foreground delete that kubectl began', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const child = await api.create(Child('c', { controller: parent, finalizers }));
    await api.delete(parent, { propagationPolicy: 'Foreground' });
    await api.until(child, isMarked);
    const run = cluster.start(`parent p -n ${namespace} --yes`, { exit: 0 });
    await run.untilOutput('Child/c');
    await finalize(Child);
    await run.done;
    expect(await api.remaining([parent, child])).to.deep.equal([]);
  });

  it('pins every write, and waits through one watch for each type, not by polling', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    await api.createAll(['a', 'b', 'c'].map((name) => Child(name, { controller: parent, finalizers })));
    await finalizeWith(Child, { takesMs: 1500 });
    const { requests, writes } = await audited(cluster, () => tearDown('parent p'));

    const about = (verb, resource) =>
      requests.filter((r) => r.verb === verb && r.objectRef?.resource === resource);
    expect(about('get', 'children')).to.deep.equal([]);
    expect(about('get', 'parents').length).to.be.at.most(3);
    expect(
      about('list', 'children').length,
      'three scans, one for references and one for what a finalizer destroys',
    ).to.be.at.most(5);
    expect(about('watch', 'children')).to.have.length(1);
    const toMembers = writes.filter((write) => !/\/(leases|events)\b/.test(write));
    expect(toMembers, 'one for a leaf, three for an owner').to.have.length(6);
    for (const { requestObject } of about('delete', 'children')) {
      expect(requestObject.preconditions).to.have.keys('uid', 'resourceVersion');
      expect(requestObject.propagationPolicy).to.equal('Background');
    }
    for (const { requestObject } of about('patch', 'parents')) {
      expect(requestObject[0]).to.deep.equal({
        op: 'test',
        path: '/metadata/uid',
        value: parent.metadata.uid,
      });
    }
  });
});
