import type { GroupKind } from './object.js';

// The built-in kinds that more than one stage reads. How they are ordered is in the packs.

export const POD: GroupKind = { group: '', kind: 'Pod' };
export const SERVICE: GroupKind = { group: '', kind: 'Service' };
export const CLAIM: GroupKind = { group: '', kind: 'PersistentVolumeClaim' };
export const VOLUME: GroupKind = { group: '', kind: 'PersistentVolume' };
export const API_SERVICE: GroupKind = { group: 'apiregistration.k8s.io', kind: 'APIService' };
export const WEBHOOK_CONFIGURATIONS: readonly GroupKind[] = [
  { group: 'admissionregistration.k8s.io', kind: 'MutatingWebhookConfiguration' },
  { group: 'admissionregistration.k8s.io', kind: 'ValidatingWebhookConfiguration' },
];
