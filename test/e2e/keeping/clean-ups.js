import { expect } from 'chai';
import { Child, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import { concurrently, isMarked, Secret } from '../../support/index.js';
import { DEADLINE, expectSpared, expectUnmarked, ruleFlag } from '../../support/outcomes.js';

export const title = "what an operator's clean-up would delete";
export const crds = FAMILY;

const KEEP = { 'safe-delete.dev/keep': 'true' };

export function tests(cluster) {
  const { api } = cluster;

  /** As a controller with a cache does, it deletes what its object controlled when the mark came. */
  async function deleteWhatIsControlled(type, namespace) {
    const order = await cluster.record([...FAMILY, Secret], { namespace });
    const existing = [...(await api.list(Secret, { namespace })), ...(await api.list(Child, { namespace }))];
    const cleanUp = async ({ metadata: { uid } }) => {
      await order.sync();
      const markedAt = order.at({ metadata: { uid } }, 'marked');
      for (const object of existing) {
        const isEarlier = (change) =>
          change.object.metadata.uid === object.metadata.uid && change.version < markedAt;
        const { ownerReferences = [] } = (order.changes.findLast(isEarlier)?.object ?? object).metadata;
        if (ownerReferences.some((owner) => owner.uid === uid && owner.controller)) await api.delete(object);
      }
    };
    await cluster.finalizer(type, CLEAN_UP, cleanUp, { namespace });
  }

  const tearDown = (namespace) => cluster.run(`parent root -n ${namespace} --yes ${DEADLINE}`, { exit: 0 });

  it('stays if it is kept', () =>
    concurrently({
      async 'by an annotation'() {
        const namespace = await cluster.namespace();
        const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
        const kept = await api.create(Secret('kept', { controller: root, annotations: KEEP }));
        await deleteWhatIsControlled(Parent, namespace);
        await tearDown(namespace);
        await expectSpared(api, kept);
      },

      async 'by another owner'() {
        const namespace = await cluster.namespace();
        const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
        const other = await api.create(Parent('other', { namespace }));
        const shared = await api.create(Secret('shared', { controller: root, owners: [other] }));
        await deleteWhatIsControlled(Parent, namespace);
        await tearDown(namespace);
        await expectUnmarked(api, shared);
        expect((await api.get(shared)).metadata.ownerReferences.map(({ name }) => name)).to.eql(['other']);
      },

      async 'below what one clean-up hands to the next'() {
        const namespace = await cluster.namespace();
        const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
        const middle = await api.create(Child('middle', { controller: root, finalizers: [CLEAN_UP] }));
        const kept = await api.create(Secret('kept', { controller: middle, annotations: KEEP }));
        for (const type of FAMILY) await deleteWhatIsControlled(type, namespace);
        await tearDown(namespace);
        await expectSpared(api, kept);
      },
    }));

  it('is no success where a rule comes to match something that was not in the plan', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const rule = ruleFlag({
      name: 'secrets',
      because: 'its operator made it',
      for: { kind: `Parent.${Parent.group}` },
      member: { objects: { kind: 'Secret', labels: { parent: '{name}' } } },
    });
    const run = cluster.start(`parent root -n ${namespace} --yes ${rule} ${DEADLINE}`, { exit: 4 });
    await api.until(root, isMarked);
    const late = await api.create(Secret('late', { namespace, labels: { parent: 'root' } }));
    await cluster.finalizer(Parent, CLEAN_UP, { namespace });

    expect((await run.done).output).to.include('Left behind, since it came after the plan: Secret/late');
    expect(await api.exists(root)).to.equal(false);
    await expectUnmarked(api, late);
  });
}
