import {
  CLUSTER_ROLE,
  CRD,
  IN_RELEASE,
  partOfShop,
  RESOURCE_POLICY,
  SHOP,
  UNINSTALL,
} from '../packs/gitops-objects.js';
import { object } from '../world.js';

const inRelease = (kind, path, annotations) => partOfShop(kind, path, { ...IN_RELEASE, ...annotations });

export default {
  'primary-resource': () => [
    ...[{ finalizers: [UNINSTALL] }, { finalizers: ['uninstall-helm-release'] }, { gone: true }].map(
      (state) => ({
        subject: object(SHOP, 'a/shop', state),
        goes: [
          inRelease(CLUSTER_ROLE, 'reader'),
          inRelease(SHOP, 'b/branch'),
          inRelease(CRD, 'templated.example.com'),
        ],
        stays: [
          partOfShop(CRD, 'in-crds-directory.example.com'),
          partOfShop('Job.batch', 'b/hook', { 'helm.sh/hook': 'post-install' }),
          inRelease('Secret', 'a/kept', { [RESOURCE_POLICY]: ' Keep ' }),
          inRelease('Secret', 'b/other-policy', { [RESOURCE_POLICY]: 'retain' }),
          inRelease('Secret', 'b/of-a-namesake', { 'operator-sdk/primary-resource': 'b/shop' }),
          inRelease('Secret', 'b/of-another-type', {
            'operator-sdk/primary-resource-type': 'Shop.other.example.com',
          }),
        ],
        others: [],
      }),
    ),
    // The Ansible operator's, and a release that no finalizer will uninstall.
    {
      subject: object(SHOP, 'a/shop'),
      goes: [],
      stays: [partOfShop(CLUSTER_ROLE, 'reader'), inRelease('Secret', 'b/copy')],
      others: [],
    },
    {
      subject: object('Mall.shop.example.com', 'mall'),
      goes: [],
      stays: [
        partOfShop('Secret', 'b/copy', {
          'operator-sdk/primary-resource': '/mall',
          'operator-sdk/primary-resource-type': 'Mall.shop.example.com',
        }),
      ],
      others: [],
    },
  ],
};
