import { expect } from 'chai';
import { ClusterRole, ConfigMap, customType, ServiceAccount } from '../../support/index.js';
import { deleteAll, expectOutcome, rulesFor, said } from './checks.js';

const Kustomization = customType('kustomize.toolkit.fluxcd.io', 'Kustomization');
export const HelmRelease = customType('helm.toolkit.fluxcd.io', 'HelmRelease');
export const FINALIZER = 'finalizers.fluxcd.io';
export const appliedBy = (namespace, name) => ({
  'kustomize.toolkit.fluxcd.io/name': name,
  'kustomize.toolkit.fluxcd.io/namespace': namespace,
});

export const title = 'Flux';
export const crds = [Kustomization, HelmRelease];

export function inventoryOf(objects) {
  const entries = objects.map(({ apiVersion, kind, metadata }) => {
    const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
    return { id: [metadata.namespace ?? '', metadata.name.replaceAll(':', '__'), group, kind].join('_') };
  });
  return { inventory: { entries } };
}

export function kustomization(namespace, name, objects, spec) {
  return Kustomization(name, { namespace, finalizers: [FINALIZER], spec, status: inventoryOf(objects) });
}

export function tests(cluster) {
  const { api } = cluster;

  it('shows the inventory of a Kustomization that prunes, and keeps its ServiceAccount to the end', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const labels = appliedBy(system, 'apps');
    const applied = await api.createAll([
      ConfigMap('web', { namespace, labels }),
      ClusterRole('shop:web:reader', { labels }),
      HelmRelease('cache', { namespace, labels }),
    ]);
    const spared = await api.createAll([
      ConfigMap('moved', { namespace, labels: appliedBy(system, 'infra') }),
      ConfigMap('of-a-namesake', { namespace, labels: appliedBy(namespace, 'apps') }),
      ConfigMap('unlabelled', { namespace }),
      ConfigMap('precious', {
        namespace,
        labels: { ...labels, 'kustomize.toolkit.fluxcd.io/prune': 'Disabled' },
      }),
    ]);
    const account = await api.create(ServiceAccount('deployer', { namespace: system }));
    const root = await api.create(
      kustomization(system, 'apps', [...applied, ...spared], { prune: true, serviceAccountName: 'deployer' }),
    );
    // Without its ServiceAccount, Flux gives up on pruning. It never waits for what it deletes.
    await cluster.finalizer(
      Kustomization,
      FINALIZER,
      async () => void ((await api.exists(account)) && (await deleteAll(api, applied))),
    );
    const order = await cluster.record([...crds, ConfigMap, ClusterRole, ServiceAccount]);

    const keeping = await cluster.run(`kustomization apps -n ${system} -y --keep configmap/web`, { exit: 3 });
    expect(said(keeping)).to.include('Flux would delete ConfigMap/web, which');
    const { json } = await cluster.run(`serviceaccount/deployer kustomization/apps -n ${system} -y -o json`, {
      exit: 0,
    });

    await expectOutcome(cluster, order, { gone: [root, account, ...applied], untouched: spared });
    order.assertOrder([root, 'marked'], [applied, 'gone'], [root, 'cleared'], [account, 'marked']);
    expect(rulesFor(json, applied[1])).to.include('flux/inventory');
    expect(spared.flatMap((object) => rulesFor(json, object))).to.deep.equal([
      ...Array(3).fill('flux/taken-over'),
      'flux/exempt',
    ]);
  });

  it('leaves the inventory of one that is suspended, does not prune or applies elsewhere, and names a manager', async () => {
    const namespace = await cluster.namespace();
    const applied = await api.create(ConfigMap('web', { namespace, labels: appliedBy(namespace, 'a') }));
    const roots = await api.createAll([
      kustomization(namespace, 'a', [applied], { prune: true, suspend: true }),
      kustomization(namespace, 'b', [applied], { prune: false }),
      kustomization(namespace, 'c', [applied], { prune: true, kubeConfig: { secretRef: { name: 'prod' } } }),
    ]);
    await api.patch(roots[1], { metadata: { labels: appliedBy('flux-system', 'flux-system') } });
    await cluster.finalizer(Kustomization, FINALIZER);
    const order = await cluster.record([Kustomization]);

    const run = await cluster.run(`kustomization a b c -n ${namespace} -y --allow=blind-spots`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: roots, untouched: [applied] });
    expect(said(run)).to.include('suspended').and.include("labelled as Flux's flux-system");
  });
}
