import { SafeDeleteError } from '../model/error.js';
import { type ObjectRef, objectName } from '../model/object.js';
import type { Scope } from './client.js';

/**
 * Rejects only names that would change the URL's path, perhaps to that of the whole type. Some types allow any other
 * name.
 */
export function isValidName(name: string): boolean {
  return !/^\.{0,2}$|[/%\p{Surrogate}]/u.test(name);
}

export function groupVersionPath(group: string, version: string): string {
  return group ? `/apis/${segment(group)}/${segment(version)}` : `/api/${segment(version)}`;
}

export function scopePath({ type, namespace }: Scope): string {
  const inside = type.namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : '';
  return `${groupVersionPath(type.group, type.version)}${inside}/${segment(type.plural)}`;
}

export function objectPath(ref: ObjectRef): string {
  if (ref.type.namespaced && ref.namespace === undefined) {
    throw new SafeDeleteError(`${objectName(ref)} cannot be found without its namespace`, [
      'Give it with -n.',
    ]);
  }
  return `${scopePath(ref)}/${segment(ref.name)}`;
}

export function queryString(parameters: Record<string, string | number | boolean | undefined>): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) if (value) query.set(key, String(value));
  return query.size > 0 ? `?${query.toString()}` : '';
}

function segment(name: string): string {
  if (isValidName(name)) return encodeURIComponent(name);
  throw new SafeDeleteError(`"${name}" is not a valid name`, [
    'A name or a namespace cannot be empty, "." or "..", or hold "/" or "%".',
  ]);
}
