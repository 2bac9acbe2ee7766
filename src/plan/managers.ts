// The labels and annotations by which a tool marks what it has applied or made, without an owner reference.
import type { KubeObject } from '../model/object.js';

/** By key. `*` stands for the value. The most telling come first. */
const SIGNS = Object.entries({
  'meta.helm.sh/release-name': 'the Helm release *',
  'helm.sh/hook': 'Helm, as a hook',
  'argocd.argoproj.io/tracking-id': "Argo CD's Application *",
  'argocd.argoproj.io/instance': "Argo CD's Application *",
  'kustomize.toolkit.fluxcd.io/name': "Flux's Kustomization *",
  'helm.toolkit.fluxcd.io/name': "Flux's HelmRelease *",
  'kapp.k14s.io/app': "kapp's app *",
  'config.k8s.io/owning-inventory': 'the inventory *',
  'applyset.kubernetes.io/part-of': 'the ApplySet *',
  'objectset.rio.cattle.io/id': "Rancher's set *",
  'operator-sdk/primary-resource': 'the operator of *',
  'olm.owner': 'OLM, for *',
  'generate.kyverno.io/policy-name': "Kyverno's policy *",
  'cert-manager.io/certificate-name': 'cert-manager',
  'reconcile.external-secrets.io/managed': 'External Secrets',
  'addonmanager.kubernetes.io/mode': "the cluster's add-on manager",
  'app.kubernetes.io/managed-by': '*',
  // This is how Argo CD before 3.0 tracks an Application's objects.
  'app.kubernetes.io/instance': 'whatever installed *',
});

/** Each as words that follow "managed by". Two objects of one manager get the same words. */
export function managersOf({ labels, annotations }: KubeObject): string[] {
  return SIGNS.flatMap(([key, words]) => {
    // A tracking ID goes on to name the object itself.
    const [value] = (annotations[key] ?? labels[key])?.split(':') ?? [];
    return value ? words.replace('*', () => value) : [];
  });
}
