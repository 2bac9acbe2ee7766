import {
  application,
  CLUSTER_ROLE,
  CRD,
  project,
  RESOURCE_POLICY,
  SYNC_OPTIONS,
  tracked,
} from '../packs/gitops-objects.js';
import { object } from '../world.js';

const INSTANCE = 'app.kubernetes.io/instance';
const labelled = (name, labels, annotations) => object('ConfigMap', `shop/${name}`, { labels, annotations });

function listing({ goes = [], stays = [], others = [project()] }, options) {
  const subject = application([...goes, ...stays], options);
  const objects = (resources) => resources.map((resource) => [resource].flat()[0]);
  return { subject, goes: objects(goes), stays: objects(stays), others };
}

const nothingGoes = (options, others) =>
  listing({ stays: [tracked('ConfigMap', 'shop/web')], others }, options);

/** Argo CD's last verdict on everything is Synced, as it is just after a project was narrowed. */
function underLimits() {
  const to = (...namespaces) => ({
    destinations: namespaces.map((namespace) => ({ server: '*', namespace })),
  });
  const web = () => tracked('ConfigMap', 'shop/web');
  const beyond = (spec, kind, path) =>
    listing({ goes: [web()], stays: [tracked(kind, path)], others: [project(spec)] });
  const unclear = (spec, ...others) => listing({ stays: [web()], others: [project(spec), ...others] });
  const roles = (name) => [{ group: 'rbac.*', kind: '*Role', name }];
  return [
    listing({
      goes: [
        [tracked('ConfigMap', 'shop/changed'), { status: 'OutOfSync' }],
        [tracked('ConfigMap', 'shop/uncompared'), { status: 'Unknown' }],
        tracked('ConfigMap', 'cache-1/web'),
        tracked(CLUSTER_ROLE, 'web'),
      ],
      stays: [tracked(CLUSTER_ROLE, 'admin')],
      others: [project({ ...to('shop', 'cache-*'), clusterResourceWhitelist: roles('w*') })],
    }),
    beyond(to('shop'), 'ConfigMap', 'other/web'),
    beyond({ destinations: [{ name: 'in-cluster', namespace: 'shop' }] }, 'ConfigMap', 'other/web'),
    beyond(
      { destinations: [...to('shop').destinations, { server: 'https://prod.example.com', namespace: '*' }] },
      'ConfigMap',
      'other/web',
    ),
    beyond(to('*', '!oth*'), 'ConfigMap', 'other/web'),
    beyond(to('!other'), 'ConfigMap', 'other/web'),
    beyond({ namespaceResourceBlacklist: [{ group: '', kind: 'Sec*' }] }, 'Secret', 'shop/key'),
    beyond({ namespaceResourceBlacklist: [{ group: 'apps', kind: '*' }] }, 'Deployment.apps', 'shop/app'),
    beyond({ namespaceResourceWhitelist: [{ kind: 'ConfigMap' }] }, 'Secret', 'shop/key'),
    beyond({ clusterResourceWhitelist: undefined }, CLUSTER_ROLE, 'reader'),
    beyond({ clusterResourceBlacklist: roles() }, CLUSTER_ROLE, 'reader'),
    beyond({ clusterResourceBlacklist: roles('read*') }, CLUSTER_ROLE, 'reader'),
    unclear({ namespaceResourceBlacklist: [{ group: '', kind: 'Config?ap' }] }),
    unclear(to('*', '!{shop,other}')),
    unclear({ permitOnlyProjectScopedClusters: true }),
    unclear({}, object('ConfigMap', 'argocd/argocd-cm', { data: { globalProjects: '- projectName: all' } })),
    listing({
      goes: [web()],
      stays: [[tracked('Secret', 'shop/key'), { status: 'Unknown' }]],
      others: [],
    }),
  ];
}

export default {
  resources() {
    const owner = object('Deployment.apps', 'shop/operator');
    return [
      listing({
        goes: [
          tracked('ConfigMap', 'shop/web'),
          [tracked('ConfigMap', 'other/web'), { status: 'OutOfSync' }],
          tracked(CLUSTER_ROLE, 'web'),
          labelled('by-label', { [INSTANCE]: 'web' }),
          labelled('by-own-label', { 'argocd.argoproj.io/instance': 'web' }),
        ],
        stays: [
          object('ConfigMap', 'shop/never-synced'),
          tracked('ConfigMap', 'shop/moved', { instance: 'web-2', labels: { [INSTANCE]: 'web' } }),
          labelled('of-another', { [INSTANCE]: 'billing' }),
          labelled('installed-by-helm', { [INSTANCE]: 'web' }, { 'meta.helm.sh/release-name': 'web' }),
          tracked('ConfigMap', 'shop/owned', { owners: [owner] }),
          tracked('Secret', 'shop/token', { annotations: { 'kubernetes.io/service-account.uid': '1' } }),
          tracked('ConfigMap', 'shop/option', {
            annotations: { [SYNC_OPTIONS]: 'Replace=true,Delete=false' },
          }),
          tracked('ConfigMap', 'shop/policy', { annotations: { [RESOURCE_POLICY]: 'keep, always' } }),
          tracked(CRD, 'shops.example.com'),
        ],
        others: [project(), owner],
      }),
      listing(
        { goes: [tracked('ConfigMap', 'shop/web')], stays: [labelled('chart', { [INSTANCE]: 'web' })] },
        { status: { resourceHealthSource: 'appTree' } },
      ),
      ...underLimits(),
      nothingGoes({ finalizers: ['resources-finalizer.argocd.argoproj.io/other'] }),
      nothingGoes({ spec: { syncPolicy: { syncOptions: ['Delete=false'] } } }),
      nothingGoes({ spec: { destination: { server: 'https://prod.example.com' } } }),
      nothingGoes({ spec: { destination: { name: 'prod' } } }),
    ];
  },

  'resources-of-other-namespaces'() {
    const instance = 'team_web';
    return [
      listing(
        {
          goes: [
            tracked('ConfigMap', 'shop/web', { instance }),
            labelled('by-label', { [INSTANCE]: instance }),
          ],
          stays: [
            tracked('ConfigMap', 'shop/of-a-namesake'),
            tracked('ConfigMap', 'shop/of-another-team', { instance: 'other_web' }),
            tracked('Secret', 'shop/key', { instance }),
          ],
          others: [project({ namespaceResourceBlacklist: [{ group: '', kind: 'Secret' }] })],
        },
        { path: 'team/web' },
      ),
      listing({ stays: [tracked('ConfigMap', 'shop/web', { instance })] }),
    ];
  },
};
