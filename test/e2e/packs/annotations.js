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
import { deleteAll, entryOf, expectOutcome, rulesFor, said } from './checks.js';

const Shop = customType('shop.example.com', 'Shop');
const Voucher = customType('shop.example.com', 'Voucher');
const UNINSTALL = 'helm.sdk.operatorframework.io/uninstall-release';
const SLOW = 'shop.example.com/slow';

export const title = 'annotations';
export const crds = [Shop, Voucher];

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
        { 'helm.sh/resource-policy': ' Keep' },
        { 'argocd.argoproj.io/sync-options': 'Prune=false, Delete=false' },
        { 'kapp.k14s.io/delete-strategy': 'orphan' },
        { 'cli-utils.sigs.k8s.io/on-remove': 'keep' },
        { 'client.lifecycle.config.k8s.io/deletion': 'detach' },
        { 'kustomize.toolkit.fluxcd.io/prune': 'Disabled' },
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

  it("follows the owner annotations to what the Helm operator uninstalls, and leaves a chart's CRD", async () => {
    const [namespace, elsewhere] = [await cluster.namespace(), await cluster.namespace()];
    const of = (name, more) => ({
      namespace: elsewhere,
      annotations: {
        'operator-sdk/primary-resource': `${namespace}/${name}`,
        'operator-sdk/primary-resource-type': 'Shop.shop.example.com',
        ...more,
      },
    });
    const templated = of('shop', { 'meta.helm.sh/release-name': 'shop' });
    const roots = await api.createAll([
      Shop('shop', { namespace, finalizers: [UNINSTALL] }),
      Shop('ansible', { namespace }),
    ]);
    const release = await api.createAll([
      ClusterRole('shop-reader', templated),
      Secret('copy', templated),
      Shop('branch', templated),
    ]);
    const left = [
      await api.patch(Voucher.crd, { metadata: { annotations: of('shop').annotations } }),
      await api.create(Secret('of-a-playbook', of('ansible'))),
    ];
    const voucher = await api.create(Voucher('ten-off', { namespace: elsewhere }));
    await cluster.finalizer(Shop, UNINSTALL, async () => void (await deleteAll(api, release)));
    const order = await cluster.record([Shop]);

    const keeping = await cluster.run(`shop shop -n ${namespace} -y --keep secret/copy`, { exit: 3 });
    expect(said(keeping)).to.include('Helm uninstall would delete Secret/copy');
    const { json } = await cluster.run(`shop shop ansible -n ${namespace} -y -o json`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [...roots, ...release], untouched: [...left, voucher] });
    for (const object of release) expect(rulesFor(json, object)).to.include('annotations/primary-resource');
    for (const object of left)
      expect(rulesFor(json, object)).to.include('annotations/primary-resource-stays');
  });
}
