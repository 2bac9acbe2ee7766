import { expect } from 'chai';
import {
  ClusterRole,
  ConfigMap,
  customType,
  Deployment,
  ReplicaSet,
  Secret,
  waitFor,
} from '../../support/index.js';
import { entryOf, expectOutcome, said } from './checks.js';

const Shop = customType('shop.example.com', 'Shop');
const SLOW = 'shop.example.com/slow';

export const title = 'annotations';
export const crds = [Shop];

export function tests(cluster) {
  const { api } = cluster;

  it('keeps what any of the keep annotations protects', async () => {
    const shop = await api.create(Shop('shop', { namespace: await cluster.namespace() }));
    const { namespace } = shop.metadata;
    const annotated = (annotations, index) => ConfigMap(`c${index}`, { controller: shop, annotations });
    const [pruned, ...kept] = await api.createAll(
      [
        { 'argocd.argoproj.io/sync-options': 'Prune=false', 'safe-delete.dev/keep': 'false' },
        { 'safe-delete.dev/keep': 'true' },
        { 'helm.sh/resource-policy': 'keep' },
        { 'argocd.argoproj.io/sync-options': 'Prune=false, Delete=false' },
        { 'kapp.k14s.io/delete-strategy': 'orphan' },
        { 'cli-utils.sigs.k8s.io/on-remove': 'keep' },
        { 'client.lifecycle.config.k8s.io/deletion': 'detach' },
        { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' },
      ].map(annotated),
    );

    await cluster.run(`shop shop -n ${namespace} -y`, { exit: 0 });

    expect(await api.remaining([shop, pruned])).to.deep.equal([]);
    for (const object of kept) {
      expect((await api.get(object)).metadata).to.not.have.any.keys('ownerReferences', 'deletionTimestamp');
    }
  });

  it('does not keep a child for an annotation that was copied down, and names the release', async () => {
    const namespace = await cluster.namespace();
    const annotations = { 'helm.sh/resource-policy': 'keep', 'meta.helm.sh/release-name': 'storefront' };
    await api.create(Deployment('web', { namespace, annotations, spec: { replicas: 0 } }));
    const set = await waitFor(async () => (await api.list(ReplicaSet, { namespace }))[0]);
    expect(set.metadata.annotations).to.include(annotations);

    const run = await cluster.run(`deployment web -n ${namespace} -y -o json`, { exit: 0 });

    expect(entryOf(run.json, set).action).to.equal('delete');
    expect(await api.remaining([set])).to.deep.equal([]);
    expect(said(run)).to.include('Helm release storefront');
  });

  it('takes a dependent before what it depends on, and the highest sync wave first', async () => {
    const namespace = await cluster.namespace();
    const wave = (name, number, more) =>
      Shop(name, {
        namespace,
        finalizers: [SLOW],
        annotations: { 'argocd.argoproj.io/sync-wave': number },
        ...more,
      });
    const [low, middle, high] = await api.createAll([wave('a', '-1'), wave('b', '2'), wave('c', '10')]);
    const [inner, innerHigh] = await api.createAll([
      wave('d', '0', { controller: high }),
      wave('e', '20', { controller: high }),
    ]);
    const dependsOn = `/namespaces/${namespace}/Secret/gone, shop.example.com/namespaces/${namespace}/Shop/base`;
    const [base, top, neighbour] = await api.createAll([
      Shop('base', { namespace, finalizers: [SLOW] }),
      Shop('top', {
        namespace,
        finalizers: [SLOW],
        annotations: { 'config.kubernetes.io/depends-on': dependsOn },
      }),
      wave('neighbour', '50'),
    ]);
    await cluster.finalizer(Shop, SLOW);
    const order = await cluster.record([Shop], { namespace });

    await cluster.run(`shop a b c base top -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [low, middle, high, base, top], untouched: [neighbour] });
    order.assertOrder([innerHigh, 'gone'], [inner, 'marked'], [high, 'gone'], [middle, 'marked']);
    order.assertOrder([middle, 'gone'], [low, 'marked']);
    order.assertOrder([top, 'gone'], [base, 'marked']);
  });

  it('follows the owner annotations to cluster scope and to other namespaces', async () => {
    const [namespace, elsewhere] = [await cluster.namespace(), await cluster.namespace()];
    const of = (primary, type = 'Shop.shop.example.com') => ({
      namespace: elsewhere,
      annotations: { 'operator-sdk/primary-resource': primary, 'operator-sdk/primary-resource-type': type },
    });
    const gone = await api.createAll([
      Shop('shop', { namespace }),
      ClusterRole('shop-reader', of(`${namespace}/shop`)),
      Secret('copy', of(`${namespace}/shop`)),
      Shop('branch', of(`${namespace}/shop`)),
    ]);
    const untouched = await api.createAll([
      Secret('of-a-namesake', of(`${elsewhere}/shop`)),
      Secret('of-another-type', of(`${namespace}/shop`, 'Shop.other.example.com')),
    ]);
    const order = await cluster.record([Shop]);

    await cluster.run(`shop shop -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, { gone, untouched });
  });
}
