// A ServiceAccount's token names the objects without which the server rejects it. Only the token tells: the server's
// account of the user leaves out a Secret, and under impersonation describes someone else.
import { field, textField } from '../model/object.js';
import type { Credential } from './credential.js';
import { tryParseJson } from './failure.js';

/** Their UIDs. Any other credential gives none. */
export function boundObjects({ authorization = '' }: Credential): string[] {
  const [, payload = ''] = authorization.split('.');
  const claims = field(tryParseJson(Buffer.from(payload, 'base64url').toString()), 'kubernetes.io');
  const uidOf = (kind: string): string | undefined => textField(claims, kind, 'uid');
  // A Pod's token names its Node too, but stays valid without it.
  const uids = [uidOf('serviceaccount'), uidOf('pod') ?? uidOf('secret') ?? uidOf('node')];
  return uids.filter((uid) => uid !== undefined);
}
