import { expect } from 'chai';
import { ConfigMap, grant, Role, RoleBinding, Secret } from '../../support/index.js';
import { expectSpared, expectUnmarked } from '../../support/outcomes.js';
import { entryOf, said } from '../packs/checks.js';

export const title = 'what the garbage collector would keep';

export function tests(cluster) {
  const { api } = cluster;

  /** Deletes one copy of a scene with kubectl and one with the program, and gives the program's document. */
  async function besideKubectl(build, check) {
    const scenes = [await build(await cluster.namespace()), await build(await cluster.namespace())];
    const [theirs, ours] = scenes.map(({ root }) => `configmap root -n ${root.metadata.namespace}`);
    await cluster.kubectl(`delete ${theirs}`, { exit: 0 });
    for (const object of scenes[0].gone) await api.untilGone(object);
    const { json } = await cluster.run(`${ours} --yes -o json`, { exit: 0 });
    for (const scene of scenes) {
      expect(await api.remaining([scene.root, ...scene.gone])).to.deep.equal([]);
      await check(scene);
    }
    return { json, ...scenes[1] };
  }

  it("leaves the children of a dependent that has the orphan finalizer, but not a root's", async () => {
    const { json, child } = await besideKubectl(
      async (namespace) => {
        const root = await api.create(ConfigMap('root', { namespace, finalizers: ['orphan'] }));
        const middle = await api.create(ConfigMap('middle', { controller: root, finalizers: ['orphan'] }));
        const child = await api.create(Secret('child', { controller: middle }));
        const shared = await api.create(Secret('shared', { owners: [middle, root] }));
        const below = await api.create(Secret('below', { controller: child }));
        return { root, child, shared, below, gone: [middle] };
      },
      async ({ child, shared, below }) => {
        await expectSpared(api, child);
        await expectUnmarked(api, shared, below);
      },
    );
    expect(entryOf(json, child).reasons.join()).to.include('ConfigMap/middle has the orphan finalizer');
  });

  it('leaves a dependent whose other owner is of a kind that is not served', async () => {
    const stranger = { apiVersion: 'gone.example.com/v1', kind: 'Widget', name: 'w', uid: 'unknown' };
    const { json, child } = await besideKubectl(
      async (namespace) => {
        const root = await api.create(ConfigMap('root', { namespace }));
        const child = await api.create(Secret('child', { owners: [root, stranger] }));
        return { root, child, gone: [await api.create(Secret('plain', { owners: [root] }))] };
      },
      ({ child }) => expectUnmarked(api, child),
    );
    expect(entryOf(json, child).reasons.join()).to.include('Widget/w, whose kind is not served');
  });

  it('still finds what an owner of such a kind has left, when that owner is named', async () => {
    const namespace = await cluster.namespace();
    const [apiVersion, kind] = ['gone.example.com/v1', 'Widget'];
    const owners = [{ apiVersion, kind, name: 'w', uid: 'unknown' }];
    const left = await api.create(Secret('left', { namespace, owners }));

    const input = JSON.stringify({ apiVersion, kind, metadata: { name: 'w', namespace } });
    await cluster.run('-f - --leftovers --yes', { input, exit: 0 });

    expect(await api.exists(left)).to.equal(false);
  });

  it('refuses before any write where detaching needs the right to delete', async () => {
    const namespace = await cluster.namespace();
    const rules = [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch', 'patch'] },
      { apiGroups: [''], resources: ['configmaps'], verbs: ['delete'] },
    ];
    const role = await api.create(Role('tidy', { namespace, rules }));
    await api.create(RoleBinding('tidy', { namespace, ...grant(role, 'limited') }));
    // With this, the user can see that no webhook or policy is in the way.
    await cluster.kubectl('create clusterrole guards --verb=list --resource=*.admissionregistration.k8s.io', {
      exit: 0,
    });
    await cluster.kubectl('create clusterrolebinding guards --clusterrole=guards --user=limited', {
      exit: 0,
    });
    const root = await api.create(ConfigMap('root', { namespace }));
    const kept = await api.create(Secret('kept', { controller: root }));

    const run = await cluster.run(`configmap root -n ${namespace} --keep secret --yes`, {
      user: 'limited',
      exit: 3,
    });

    expect(said(run)).to.include('Secret/kept cannot be kept').and.include('right to delete it');
    expect([await api.get(root), await api.get(kept)]).to.deep.equal([root, kept]);
  });
}
