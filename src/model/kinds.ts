import type { GroupKind } from './object.js';

// The built-in kinds that more than one stage reads. How they are ordered is in the packs.

export const POD: GroupKind = { group: '', kind: 'Pod' };
export const SERVICE: GroupKind = { group: '', kind: 'Service' };
export const NODE: GroupKind = { group: '', kind: 'Node' };
export const ACCOUNT: GroupKind = { group: '', kind: 'ServiceAccount' };
export const CONFIG_MAP: GroupKind = { group: '', kind: 'ConfigMap' };
export const SECRET: GroupKind = { group: '', kind: 'Secret' };
export const LEASE: GroupKind = { group: 'coordination.k8s.io', kind: 'Lease' };
export const JOB: GroupKind = { group: 'batch', kind: 'Job' };
export const STATEFUL_SET: GroupKind = { group: 'apps', kind: 'StatefulSet' };
export const BUDGET: GroupKind = { group: 'policy', kind: 'PodDisruptionBudget' };
export const CLAIM: GroupKind = { group: '', kind: 'PersistentVolumeClaim' };
export const VOLUME: GroupKind = { group: '', kind: 'PersistentVolume' };
export const API_SERVICE: GroupKind = { group: 'apiregistration.k8s.io', kind: 'APIService' };
export const WEBHOOK_CONFIGURATIONS: readonly GroupKind[] = [
  { group: 'admissionregistration.k8s.io', kind: 'MutatingWebhookConfiguration' },
  { group: 'admissionregistration.k8s.io', kind: 'ValidatingWebhookConfiguration' },
];

/** The suffix alone does not tell: the Kubernetes project gives CRDs groups under `k8s.io` too. */
const GROUPS = new Set(
  [
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'authentication',
    'authorization',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'internal.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
    'storagemigration',
  ].map((name) => `${name}.k8s.io`),
);

/** Whether kube-apiserver itself serves the type. A CRD's group must have a dot. */
export function isBuiltIn({ group }: GroupKind): boolean {
  return !group.includes('.') || GROUPS.has(group);
}
