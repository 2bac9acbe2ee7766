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
      nothingGoes({ finalizers: ['resources-finalizer.argocd.argoproj.io/other'] }),
      nothingGoes({ spec: { syncPolicy: { syncOptions: ['Delete=false'] } } }),
      nothingGoes({ spec: { destination: { server: 'https://prod.example.com' } } }),
      nothingGoes({ spec: { destination: { name: 'prod' } } }),
    ];
  },

  'permitted-resources'() {
    const to = (...namespaces) => ({
      destinations: namespaces.map((namespace) => ({ server: '*', namespace })),
    });
    const secrets = [{ group: '', kind: 'Secret' }];
    const beyond = (spec, resource) =>
      listing({ goes: [tracked('ConfigMap', 'shop/web')], stays: [resource], others: [project(spec)] });
    const unknown = (kind, path) => [tracked(kind, path), { status: 'Unknown' }];
    const outside = (status) => [tracked('ConfigMap', 'other/web'), { status }];
    const narrowed = (spec, resource) => listing({ stays: [resource], others: [project(spec)] });
    return [
      listing({
        goes: [
          [tracked('ConfigMap', 'shop/changed'), { status: 'OutOfSync' }],
          [tracked('ConfigMap', 'shop/extra'), { status: 'Unknown', requiresPruning: true }],
          tracked('ConfigMap', 'cache/web'),
          tracked(CLUSTER_ROLE, 'web'),
        ],
        stays: [outside('OutOfSync'), object('ConfigMap', 'shop/never-synced')],
        others: [project(to('shop', 'cache'))],
      }),
      beyond(to('shop'), outside('Synced')),
      beyond(to('*', '!other'), outside('OutOfSync')),
      beyond({ namespaceResourceBlacklist: secrets }, unknown('Secret', 'shop/key')),
      beyond(
        { namespaceResourceWhitelist: [{ group: '', kind: 'ConfigMap' }] },
        unknown('Secret', 'shop/key'),
      ),
      beyond({ clusterResourceWhitelist: undefined }, unknown(CLUSTER_ROLE, 'web')),
      beyond({ clusterResourceBlacklist: [{ group: '*', kind: '*Role' }] }, unknown(CLUSTER_ROLE, 'web')),
      narrowed({ namespaceResourceBlacklist: secrets }, tracked('Secret', 'shop/key')),
      narrowed({ clusterResourceWhitelist: undefined }, tracked(CLUSTER_ROLE, 'web')),
      nothingGoes({ status: { conditions: [{ type: 'InvalidSpecError' }] } }, [project(to('other'))]),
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
            [tracked('Secret', 'shop/key', { instance }), { status: 'Unknown' }],
          ],
        },
        { path: 'team/web' },
      ),
      listing({ stays: [tracked('ConfigMap', 'shop/web', { instance })] }),
    ];
  },
};
