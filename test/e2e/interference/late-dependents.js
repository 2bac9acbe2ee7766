import { expect } from 'chai';
import { Child, CLEAN_UP, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import * as faults from '../../support/faults.js';
import {
  concurrently,
  isHeld,
  isMarked,
  PersistentVolume,
  PersistentVolumeClaim,
  Secret,
} from '../../support/index.js';
import { DEADLINE, expectSpared, expectUnmarked } from '../../support/outcomes.js';

export const title = 'a late dependent of a type that is not in the plan';

const KEEP = { 'safe-delete.dev/keep': 'true' };
/** Longer than the run may rely on a read. */
const OUTDATED_MS = 2000;

export function tests(cluster) {
  const { api } = cluster;

  /**
   * Runs until it waits for the finalizer of `part`, and then calls `arrive`. The root has no finalizer, so nothing
   * suggests that it or `sibling`, which goes after `part`, may have gained a dependent.
   */
  async function runWith(arrive, { flags = '', exit, proxy }) {
    const namespace = await cluster.namespace();
    const root = await api.create(Parent('app', { namespace }));
    const part = await api.create(Child('part', { controller: root, finalizers: [CLEAN_UP] }));
    const sibling = await api.create(Child('sibling', { controller: root }));
    const run = cluster.start(`parent app -n ${namespace} --yes ${flags} ${DEADLINE}`, {
      exit,
      ...(proxy && { kubeconfig: proxy.kubeconfig }),
    });
    await run.until(async () => isMarked(await api.get(part)));
    const late = await arrive({ root, sibling });
    await cluster.finalizer(Child, CLEAN_UP, { namespace, takesMs: OUTDATED_MS });
    return { root, sibling, ...late, output: (await run.done).output };
  }

  const keptUnder = (owner) => api.create(Secret('late', { owners: [owner], annotations: KEEP }));

  async function secretAndClaim({ root }) {
    const { namespace } = root.metadata;
    const spec = { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name: 'data' } };
    const volume = await api.create(PersistentVolume(`${namespace}-data`, { spec }));
    const secret = await keptUnder(root);
    const claim = await api.create(
      PersistentVolumeClaim('data', { owners: [root], spec: { volumeName: volume.metadata.name } }),
    );
    return { secret, claim, volume };
  }

  it('is judged before its owner is let go', () =>
    concurrently({
      async 'a claim stops the run'() {
        const { root, secret, claim, output } = await runWith(secretAndClaim, { exit: 4 });
        expect(output).to.include('PersistentVolumeClaim/data').and.include('data-loss');
        await expectUnmarked(api, secret, claim);
        expect(isHeld(await api.get(root))).to.equal(true);
      },

      async 'a claim goes under --allow=data-loss, and a kept Secret stays'() {
        const { root, secret, claim } = await runWith(secretAndClaim, {
          flags: '--allow=data-loss',
          exit: 0,
        });
        await expectSpared(api, secret);
        expect(await api.remaining([root, claim])).to.deep.equal([]);
      },

      async '--keep-data retains its volume'() {
        const { root, secret, claim, volume } = await runWith(secretAndClaim, {
          flags: '--keep-data',
          exit: 0,
        });
        await expectSpared(api, secret);
        expect((await api.get(volume)).spec.persistentVolumeReclaimPolicy).to.equal('Retain');
        expect(await api.remaining([root, claim])).to.deep.equal([]);
      },

      async 'under a member that was no owner, and had no hold'() {
        const arrive = async ({ sibling }) => ({ secret: await keptUnder(sibling) });
        const { root, sibling, secret } = await runWith(arrive, { exit: 0 });
        await expectSpared(api, secret);
        expect(await api.remaining([root, sibling])).to.deep.equal([]);
      },

      async 'of a type that may not be watched'() {
        const proxy = await startFaultProxy(cluster);
        proxy.inject({ verb: 'watch', resource: 'secrets' }, faults.refuse(403, 'Forbidden'), Infinity);
        const arrive = async ({ root }) => ({ secret: await keptUnder(root) });
        const { secret } = await runWith(arrive, { exit: 0, proxy });
        await expectSpared(api, secret);
      },
    }));

  it('keeps its owner in place while its type can be neither watched nor listed', async () => {
    const proxy = await startFaultProxy(cluster);
    const forbid = (verb) =>
      proxy.inject({ verb, resource: 'secrets' }, faults.refuse(403, 'Forbidden'), Infinity);
    forbid('watch');
    const arrive = async ({ root }) => (forbid('list'), { secret: await keptUnder(root) });

    const { root, secret, output } = await runWith(arrive, { flags: '--stall-after 4s', exit: 4, proxy });

    expect(output).to.include('secrets');
    await expectUnmarked(api, secret);
    expect(isHeld(await api.get(root))).to.equal(true);
  });
}
