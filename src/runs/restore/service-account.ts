// The control plane makes a Namespace's `default` ServiceAccount again, but without what its users had added.
import { restorable } from '../restorable.js';
import type { PatchOperation } from '../../kube/client.js';
import { field, type JsonObject } from '../../model/object.js';
import type { Saved } from './contents.js';

const SETTINGS = [
  ['imagePullSecrets'],
  ['automountServiceAccountToken'],
  ['metadata', 'labels'],
  ['metadata', 'annotations'],
];

/** Whether this is a `default` ServiceAccount that has any. */
export function accountSettings({ kind, name, outline }: Saved): boolean {
  return kind === '/ServiceAccount' && name === 'default' && missingSettings(outline, {}).length > 0;
}

/** A patch that adds only the settings which the live account lacks altogether. */
export function missingSettings(saved: JsonObject, live: JsonObject): PatchOperation[] {
  const wanted = restorable(saved);
  return SETTINGS.flatMap((keys): PatchOperation[] => {
    const value = field(wanted, ...keys);
    const path = `/${keys.join('/')}`;
    if (value === undefined || field(live, ...keys) !== undefined) return [];
    return [
      { op: 'test', path, value: null },
      { op: 'add', path, value },
    ];
  });
}
