// Objects as Argo CD, Flux and the Operator SDK write them.
import { object } from '../world.js';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const CLUSTER_ROLE = 'ClusterRole.rbac.authorization.k8s.io';
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const RESOURCE_POLICY = 'helm.sh/resource-policy';
const EVERY_KIND = [{ group: '*', kind: '*' }];

/** `instance` is the name by which an Application tracks. */
export function tracked(kind, path, { instance = 'web', annotations, ...more } = {}) {
  const id = `${instance}:/${kind}:${path}`;
  return object(kind, path, { annotations: { [TRACKING_ID]: id, ...annotations }, ...more });
}

/** A resource is an object, which is Synced, or `[object, entry]` with the other fields of its entry. */
export function application(resources, { path = 'argocd/web', spec, status, ...more } = {}) {
  const entries = resources.map((resource) => {
    const [{ type, namespace, name }, entry = { status: 'Synced' }] = [resource].flat();
    return { group: type.group || undefined, kind: type.kind, namespace, name, ...entry };
  });
  return object('Application.argoproj.io', path, {
    finalizers: ['resources-finalizer.argocd.argoproj.io'],
    spec: { project: 'shop', destination: { name: 'in-cluster', namespace: 'shop' }, ...spec },
    status: { controllerNamespace: 'argocd', resources: entries, ...status },
    ...more,
  });
}

/** It permits everything, unless `spec` says otherwise. */
export function project(spec) {
  return object('AppProject.argoproj.io', 'argocd/shop', {
    spec: { destinations: [{ server: '*', namespace: '*' }], clusterResourceWhitelist: EVERY_KIND, ...spec },
  });
}

export function applied(kind, path, { labels, ...more } = {}) {
  const own = { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' };
  return object(kind, path, { labels: { ...own, ...labels }, ...more });
}

export function kustomization(inventory, spec, more) {
  const entries = inventory.map(({ type, namespace = '', name }) => ({
    id: [namespace, name.replaceAll(':', '__'), type.group, type.kind].join('_'),
  }));
  return object('Kustomization.kustomize.toolkit.fluxcd.io', 'flux/apps', {
    finalizers: ['finalizers.fluxcd.io'],
    spec: { prune: true, ...spec },
    status: { inventory: { entries } },
    ...more,
  });
}

export const SHOP = 'Shop.shop.example.com';
export const UNINSTALL = 'helm.sdk.operatorframework.io/uninstall-release';
export const IN_RELEASE = { 'meta.helm.sh/release-name': 'shop' };

export function partOfShop(kind, path, annotations) {
  const primary = { 'operator-sdk/primary-resource': 'a/shop', 'operator-sdk/primary-resource-type': SHOP };
  return object(kind, path, { annotations: { ...primary, ...annotations } });
}

const reference = ({ type: { group, kind }, namespace, name }) => ({ group, kind, namespace, name });

/** A revision of the release `name`, which the HelmRelease `flux/db` installed. */
export function helmRecord(
  objects,
  { name = 'orders', version = 1, status = 'deployed', by = 'db', ...more } = {},
) {
  const { kept = [], crds = [], hooks = [] } = more;
  const labels = { 'helm.toolkit.fluxcd.io/name': by, 'helm.toolkit.fluxcd.io/namespace': 'flux' };
  return object('Secret', `flux/${name}.v${version}`, {
    labels: { owner: 'helm', name, version: String(version), status },
    release: {
      name,
      objects: [...objects, ...kept].map((one) => ({ ...reference(one), kept: kept.includes(one), labels })),
      crds: crds.map(reference),
      hooks: hooks.map(([one, onDelete]) => ({ ...reference(one), onDelete })),
    },
  });
}

export const INSTALLED = { storageNamespace: 'flux', history: [{ name: 'orders', namespace: 'shop' }] };

export function helmRelease(spec, status = INSTALLED, more = {}) {
  const finalizers = ['finalizers.fluxcd.io'];
  return object('HelmRelease.helm.toolkit.fluxcd.io', 'flux/db', { finalizers, spec, status, ...more });
}

export function inventoryOf(objects) {
  return kustomization(objects).body.status;
}
