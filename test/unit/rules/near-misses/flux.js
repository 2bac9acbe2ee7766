import { applied, CLUSTER_ROLE, kustomization } from '../packs/gitops-objects.js';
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

export default {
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
