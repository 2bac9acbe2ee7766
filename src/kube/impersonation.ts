import { SafeDeleteError } from '../model/error.js';
import { field, type Json, listField } from '../model/object.js';
import { type KubeconfigEntry, configText } from './kubeconfig.js';

export function impersonationHeaders({ values }: KubeconfigEntry): Record<string, string | string[]> {
  const texts = (items: Json[]): string[] => items.filter((item) => typeof item === 'string').map(asBytes);
  const headers: Record<string, string | string[]> = {};
  const uid = configText(values, 'as-uid');
  const groups = texts(listField(values, 'as-groups'));
  if (uid) headers['impersonate-uid'] = asBytes(uid);
  if (groups.length > 0) headers['impersonate-group'] = groups;
  for (const key of Object.keys(field(values, 'as-user-extra') ?? {})) {
    headers[`impersonate-extra-${asHeaderName(key)}`] = texts(listField(values, 'as-user-extra', key));
  }
  const user = configText(values, 'as');
  if (user) return { ...headers, 'impersonate-user': asBytes(user) };
  if (Object.keys(headers).length === 0) return headers;
  throw new SafeDeleteError('A group or a UID cannot be impersonated without a user', ['Add --as USER.']);
}

/** A header's name cannot hold parentheses, which `encodeURIComponent` leaves. */
function asHeaderName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node writes a header as Latin-1, and the server reads it as UTF-8. */
function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}
