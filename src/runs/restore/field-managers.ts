// Server-side apply goes by who owns each field. If this tool owned a restored object's, the next `helm upgrade` or
// `kubectl apply --server-side` would meet conflicts, and would not remove the fields that it no longer sets.
import type { PatchOperation } from '../../kube/client.js';
import { listField, textField, type Json, type JsonObject } from '../../model/object.js';
import { MANAGER_PREFIX } from '../../model/run.js';

const isOwn = (manager = ''): boolean =>
  manager === 'kubectl-safe-delete' || manager.startsWith(MANAGER_PREFIX);

function managersOf(body: JsonObject): Json[] {
  return listField(body, 'metadata', 'managedFields').filter(
    (entry) => !isOwn(textField(entry, 'manager')) && textField(entry, 'subresource') !== 'status',
  );
}

/** The manager to create the object as. That is enough where nobody applies it. */
export function firstManager(body: JsonObject): string | undefined {
  return textField(
    managersOf(body).find((entry) => !textField(entry, 'subresource')),
    'manager',
  );
}

export function wasApplied(body: JsonObject): boolean {
  return managersOf(body).some((entry) => textField(entry, 'operation') === 'Apply');
}

/** A create gives every field to its sender, so the saved managers take a patch. Owner references are keyed by UID. */
export function managersPatch(body: JsonObject, newUids: ReadonlyMap<string, string>): PatchOperation[] {
  if (!wasApplied(body)) return [];
  const text = [...newUids].reduce(
    (all, [old, uid]) => all.replaceAll(old, uid),
    JSON.stringify(managersOf(body)),
  );
  return [{ op: 'add', path: '/metadata/managedFields', value: JSON.parse(text) as Json }];
}
