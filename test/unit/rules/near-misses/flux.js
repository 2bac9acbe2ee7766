import {
  applied,
  CLUSTER_ROLE,
  CRD,
  helmRecord,
  helmRelease,
  INSTALLED,
  inventoryOf,
  kustomization,
  RESOURCE_POLICY,
} from '../packs/gitops-objects.js';
import { object } from '../world.js';

const key = (name) => `kustomize.toolkit.fluxcd.io/${name}`;

function prunes(spec, others = []) {
  const goes = [applied('ConfigMap', 'shop/web')];
  return { subject: kustomization(goes, spec), goes, stays: [], others };
}

function skips(spec, more) {
  const stays = [applied('ConfigMap', 'shop/web')];
  return { subject: kustomization(stays, spec, more), goes: [], stays, others: [] };
}

const config = (name, more) => object('ConfigMap', `shop/${name}`, more);

export default {
  release() {
    const [web, role] = [config('web'), object(CLUSTER_ROLE, 'reader')];
    const [dropped, kept, hook, foreign] = ['dropped', 'kept', 'hook', 'foreign'].map((name) => config(name));
    const crd = object(CRD, 'orders.example.com');
    const others = [
      helmRecord([web, dropped], { version: 9 }),
      helmRecord([web, role], {
        version: 10,
        status: 'failed',
        kept: [kept],
        crds: [crd],
        hooks: [[hook, false]],
      }),
      helmRecord([foreign], { name: 'db', by: 'another' }),
    ];
    const stays = [dropped, kept, hook, foreign, crd];
    const leaves = (subject, records = others) => ({ subject, stays: [web, role], others: records });
    const listing = { ...INSTALLED, ...inventoryOf([web, role, ...stays]) };
    const earlier = { lastReleaseRevision: 1 };
    return [
      { subject: helmRelease({}, listing), goes: [web, role], stays, others },
      { subject: helmRelease({ releaseName: 'orders' }, earlier), goes: [web, role], stays, others },
      {
        subject: helmRelease({ targetNamespace: 'shop' }, earlier),
        goes: [web],
        stays,
        others: [...others, helmRecord([web], { name: 'shop-db' })],
      },
      leaves(helmRelease({ suspend: true })),
      leaves(helmRelease({ kubeConfig: { secretRef: { name: 'prod' } } })),
      leaves(helmRelease({ serviceAccountName: 'gone' })),
      leaves(helmRelease({}, INSTALLED, { finalizers: [] })),
      leaves(helmRelease({ releaseName: 'orders' }, {})),
      leaves(helmRelease({}, { ...INSTALLED, storageNamespace: 'elsewhere' })),
      leaves(helmRelease({}, listing), [helmRecord([web, role], { status: 'uninstalled' })]),
    ];
  },

  'release-records'() {
    const records = [1, 2].map((version) => helmRecord([config('web')], { version }));
    const another = helmRecord([], { name: 'orders-2' });
    return [
      { subject: helmRelease({}), goes: records, stays: [another] },
      { subject: helmRelease({ uninstall: { keepHistory: true } }), stays: records },
    ];
  },

  'release-inventory'() {
    const goes = [config('web')];
    const listed = [
      object(CRD, 'orders.example.com'),
      config('kept', { annotations: { [RESOURCE_POLICY]: 'x' } }),
    ];
    const subject = helmRelease({}, { ...INSTALLED, ...inventoryOf([...goes, ...listed]) });
    return [{ subject, goes, stays: [...listed, config('unlisted')] }];
  },

  'release-chart'() {
    const [own, other] = ['charts', 'flux'].map((at) =>
      object('HelmChart.source.toolkit.fluxcd.io', `${at}/flux-db`),
    );
    const status = { helmChart: 'charts/flux-db' };
    return [
      { subject: helmRelease({}, status), goes: [own], stays: [other] },
      { subject: helmRelease({ suspend: true }, status), stays: [own] },
    ];
  },

  inventory() {
    const goes = [
      applied('ConfigMap', 'shop/web.v1', { annotations: { [key('prune')]: 'enabled' } }),
      applied(CLUSTER_ROLE, 'shop:web:reader'),
    ];
    const exemptions = Object.entries({ prune: 'Disabled', reconcile: 'DISABLED', ssa: 'IGNORE' });
    const listed = [
      object('ConfigMap', 'shop/unlabelled'),
      applied('ConfigMap', 'shop/moved', { labels: { [key('name')]: 'infra' } }),
      applied('ConfigMap', 'shop/of-a-namesake', { labels: { [key('namespace')]: 'team' } }),
      ...['labels', 'annotations'].flatMap((place) =>
        exemptions.map(([name, value]) =>
          applied('ConfigMap', `shop/${name}-in-${place}`, { [place]: { [key(name)]: value } }),
        ),
      ),
    ];
    const unlisted = applied('Secret', 'shop/web.v1');
    return [
      { subject: kustomization([...goes, ...listed]), goes, stays: [...listed, unlisted], others: [] },
      prunes({ prune: false, deletionPolicy: 'Delete' }),
      prunes({ prune: false, deletionPolicy: 'WaitForTermination' }),
      prunes({ serviceAccountName: 'deployer' }, [object('ServiceAccount', 'flux/deployer')]),
      skips({ prune: false, deletionPolicy: 'MirrorPrune' }),
      skips({ deletionPolicy: 'Orphan' }),
      skips({ suspend: true }),
      skips({ kubeConfig: { secretRef: { name: 'prod' } } }),
      skips({ serviceAccountName: 'gone' }),
      skips({}, { finalizers: [] }),
    ];
  },
};
