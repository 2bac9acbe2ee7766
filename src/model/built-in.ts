import type { GroupKind } from './object.js';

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
