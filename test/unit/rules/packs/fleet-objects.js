// Objects as Fleet writes them.
import { object } from '../world.js';

export const label = (key) => `fleet.cattle.io/${key}`;
const fleet = (kind, finalizer, path, more) =>
  object(`${kind}.fleet.cattle.io`, path, { finalizers: [label(`${finalizer}-finalizer`)], ...more });

export const gitRepo = (more) => fleet('GitRepo', 'gitrepo', 'fleet-default/shop', more);
export const helmOp = (more) => fleet('HelmOp', 'helmop', 'fleet-default/shop', more);

export function bundle(path = 'fleet-default/shop-db', maker = { [label('repo-name')]: 'shop' }, more = {}) {
  return fleet('Bundle', 'bundle', path, { labels: maker, ...more });
}

/** `of` is the namespace and the name of its Bundle. */
export function bundleDeployment({ of = ['fleet-default', 'shop-db'], cluster = 'eu', ...more } = {}) {
  const labels = {
    [label('bundle-namespace')]: of[0],
    [label('bundle-name')]: of[1],
    [label('cluster')]: cluster,
  };
  return fleet('BundleDeployment', 'bundle-deployment', `cluster-${cluster}/${of[1]}`, { labels, ...more });
}
