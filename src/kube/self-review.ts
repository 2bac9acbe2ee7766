// Asks the server who the user is, and what the user may do.
import type { V1SelfSubjectAccessReview } from '@kubernetes/client-node';
import { authorizedIn, field, listField, textField } from '../model/object.js';
import type { Scope, User } from './client.js';
import type { Credential } from './credential.js';
import { tryParseJson } from './failure.js';
import type { Requester } from './requester.js';

export async function may(
  requester: Requester,
  verb: string,
  scope?: Scope & { name?: string },
): Promise<boolean> {
  const resourceAttributes = {
    verb,
    group: scope?.type.group ?? '*',
    resource: scope?.type.plural ?? '*',
    name: scope?.name,
    namespace: scope && authorizedIn(scope),
  };
  const review = await requester.json({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: JSON.stringify({
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes },
    } satisfies V1SelfSubjectAccessReview),
  });
  return field(review, 'status', 'allowed') === true;
}

export async function whoAmI(requester: Requester, credential: Credential): Promise<User | undefined> {
  const review = await requester.json({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: JSON.stringify({ apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' }),
  });
  const name = textField(review, 'status', 'userInfo', 'username');
  const groups = listField(review, 'status', 'userInfo', 'groups').filter(
    (group) => typeof group === 'string',
  );
  return name ? { name, groups, boundTo: boundObjects(credential) } : undefined;
}

/**
 * The UIDs of the objects without which the server rejects a ServiceAccount's token. Only the token tells: the server's
 * account of the user leaves out a Secret, and under impersonation describes someone else.
 */
function boundObjects({ authorization = '' }: Credential): string[] {
  const [, payload = ''] = authorization.split('.');
  const claims = field(tryParseJson(Buffer.from(payload, 'base64url').toString()), 'kubernetes.io');
  const uidOf = (kind: string): string | undefined => textField(claims, kind, 'uid');
  // A Pod's token names its Node too, but stays valid without it.
  const uids = [uidOf('serviceaccount'), uidOf('pod') ?? uidOf('secret') ?? uidOf('node')];
  return uids.filter((uid) => uid !== undefined);
}
