import { expect } from 'chai';
import { keepBusy, LATENCY_MS } from '../../support/busy.js';
import { Child, CLEAN_UP, entryOf, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after, distant } from '../../support/faults.js';
import {
  concurrently,
  isHeld,
  isMarked,
  PersistentVolume,
  PersistentVolumeClaim,
  Secret,
} from '../../support/index.js';
import { DEADLINE, expectSpared, expectUnmarked, ruleFlag } from '../../support/outcomes.js';

export const title = 'a field that a rule or a hazard has read';

const RETAIN = {
  name: 'retain',
  because: 'it is retained',
  for: { kind: `Child.${Child.group}`, fields: { 'spec.retain': 'true' } },
  keep: true,
};

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  const retain = (object) => api.patch(object, { spec: { retain: true } });

  async function family(fields) {
    const root = await api.create(Parent('p', { namespace: await cluster.namespace(), ...fields }));
    return { root, child: await api.create(Child('c', { controller: root, spec: { retain: false } })) };
  }

  const run = ({ metadata }, flags, options) =>
    cluster.run(
      `parent p -n ${metadata.namespace} --yes -o json ${DEADLINE} ${ruleFlag(RETAIN)} ${flags}`,
      options,
    );

  /** The change is the first thing that the finalizer of `object` does, so the run has begun and has time. */
  const whileFinalizing = (object, change) =>
    cluster.finalizer(object, CLEAN_UP, change, { namespace: object.metadata.namespace, takesMs: 1500 });

  async function expectKept({ root, child }, options) {
    const { json } = await run(root, '', { exit: 0, ...options });
    await expectSpared(api, child);
    expect(entryOf(json, child).outcome).to.equal('kept');
    expect(await api.exists(root)).to.equal(false);
  }

  async function retainUnderTheDelete({ isBusy }) {
    const scene = await family();
    const proxy = await startFaultProxy(cluster);
    const rule = proxy.inject(
      { verb: 'delete', name: 'c', dryRun: false },
      after(() => retain(scene.child)),
    );
    if (isBusy) {
      proxy.inject({}, distant(LATENCY_MS), Infinity);
      keepBusy(cluster, [scene.child]);
    }
    await expectKept(scene, { kubeconfig: proxy.kubeconfig });
    expect(rule.hits).to.equal(1);
  }

  it('keeps what a rule comes to keep in mid-run', () =>
    concurrently({
      async 'a leaf'() {
        const scene = await family({ finalizers });
        await whileFinalizing(scene.root, () => retain(scene.child));
        await expectKept(scene);
      },

      async 'a busy leaf'() {
        const scene = await family({ finalizers });
        const busy = keepBusy(cluster, [scene.child]);
        await whileFinalizing(scene.root, () => retain(scene.child));
        await expectKept(scene);
        expect(busy.idle()).to.deep.equal([]);
      },

      async 'a held owner, with what it owns'() {
        const scene = await family({ finalizers });
        const leaf = await api.create(Secret('leaf', { controller: scene.child }));
        await whileFinalizing(scene.root, () => retain(scene.child));
        await expectKept(scene);
        expect(await api.get(leaf)).to.deep.equal(leaf);
      },
    }));

  it('keeps what a rule comes to keep while the delete is on its way', () =>
    concurrently(
      { 'a quiet object': { isBusy: false }, 'a busy object': { isBusy: true } },
      retainUnderTheDelete,
    ));

  it('stops before a delete that would now lose something', () =>
    concurrently({
      async 'a child that comes to be kept, of an owner that takes no hold'() {
        const { root, child } = await family();
        const early = await api.create(Child('early', { owners: [root], finalizers }));
        await whileFinalizing(early, () => retain(child));

        const { output } = await run(root, '--no-hold', { exit: 4 });

        await expectUnmarked(api, root, child);
        expect(output).to.include('Child/c');
      },

      async 'a claim whose volume comes to be deleted with it'() {
        const namespace = await cluster.namespace();
        const root = await api.create(Parent('p', { namespace, finalizers }));
        const spec = { persistentVolumeReclaimPolicy: 'Retain', claimRef: { namespace, name: 'data' } };
        const volume = await api.create(PersistentVolume(namespace, { spec }));
        const claim = await api.create(
          PersistentVolumeClaim('data', { controller: root, spec: { volumeName: namespace } }),
        );
        await api.until(claim, ({ status }) => status.phase === 'Bound');
        await whileFinalizing(root, () =>
          api.patch(volume, { spec: { persistentVolumeReclaimPolicy: 'Delete' } }),
        );

        const { output } = await run(root, '', { exit: 4 });

        await expectUnmarked(api, claim, volume);
        const owner = await api.get(root);
        expect({ marked: isMarked(owner), held: isHeld(owner) }).to.deep.equal({ marked: true, held: true });
        expect(output).to.include('data-loss');
      },
    }));
}
