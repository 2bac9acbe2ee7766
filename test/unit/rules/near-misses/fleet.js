import { bundle, bundleDeployment, gitRepo, helmOp, label } from '../packs/fleet-objects.js';
import { object } from '../world.js';

function bundlesOf(maker, key, otherKey) {
  const goes = [bundle('fleet-default/shop-db', { [label(key)]: 'shop' })];
  const stays = [
    bundle('fleet-local/shop-db', { [label(key)]: 'shop' }),
    bundle('fleet-default/shop-eu-db', { [label(key)]: 'shop-eu' }),
    bundle('fleet-default/shop', { [label(otherKey)]: 'shop' }),
  ];
  return [
    { subject: maker(), goes, stays },
    { subject: maker({ finalizers: [] }), stays: goes },
  ];
}

export default {
  bundles: () => bundlesOf(gitRepo, 'repo-name', 'fleet-helm-name'),
  'chart-bundles': () => bundlesOf(helmOp, 'fleet-helm-name', 'repo-name'),

  deployments: () => [
    {
      subject: bundle(),
      goes: [bundleDeployment(), bundleDeployment({ cluster: 'us' })],
      stays: [
        bundleDeployment({ of: ['fleet-local', 'shop-db'], cluster: 'local' }),
        bundleDeployment({ of: ['fleet-default', 'shop-web'] }),
      ],
    },
  ],

  'target-namespace'() {
    const [shop, system] = ['shop', 'kube-system'].map((name) => object('Namespace', name));
    const spec = { deleteNamespace: true, targetNamespace: 'shop' };
    return [
      { subject: gitRepo({ spec }), goes: [shop], stays: [system] },
      { subject: helmOp({ spec: { deleteNamespace: true, namespace: 'shop' } }), goes: [shop] },
      { subject: gitRepo({ spec: { targetNamespace: 'shop' } }), stays: [shop] },
      { subject: gitRepo({ spec: { ...spec, keepResources: true } }), stays: [shop] },
      { subject: gitRepo({ spec: { ...spec, targetNamespace: 'kube-system' } }), stays: [system] },
    ];
  },
};
