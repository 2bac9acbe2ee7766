import { causeWithoutValues } from '../../helm/rejection.js';
import { uncalledWebhookIn } from '../../admission/denial.js';
import type { ApiError } from '../../kube/api-error.js';
import { isBuiltIn } from '../../model/kinds.js';
import type { Contents, Saved } from './contents.js';

/** Refusals that end once the control plane has caught up with what was just created, or just deleted. */
const NOT_READY =
  /serviceaccount "[^"]*" not found|being terminated|status unknown for quota|while custom resource definition is terminating|cannot find RESTMapping/;

export function mayPass({ status, message }: ApiError): boolean {
  return [0, 404, 408, 409, 429].includes(status) || status >= 500 || NOT_READY.test(message);
}

/**
 * The webhook that a custom object needs is not up yet. Its Pod may take minutes to start. An admission webhook counts
 * only if its Service is in the backup.
 */
export function awaitsWebhook(message: string, { type }: Saved, contents: Contents): boolean {
  if (isBuiltIn(type)) return false;
  const [, name = '', namespace] = /https:\/\/([^./]+)\.([^./]+)\.svc\b/.exec(message) ?? [];
  const isRestored =
    uncalledWebhookIn(message) !== undefined && contents.named('/Service', namespace, name) !== undefined;
  return isRestored || /conversion webhook for .* failed/.test(message);
}

/** Under OwnerReferencesPermissionEnforcement it takes the right to update the owner's `finalizers`. */
export function mayNotBlockOwner({ status, message }: ApiError): boolean {
  return status === 403 && message.includes('cannot set blockOwnerDeletion if');
}

export function isEscalation({ status, message }: ApiError): boolean {
  return status === 403 && /attempting to grant RBAC permissions|to use the aggregationRule/.test(message);
}

export const ESCALATION = 'you may not grant more than you have';

/** Validation and admission may quote what was sent. */
export function causeOf(error: ApiError, { kind }: Saved): string {
  if (isEscalation(error)) return ESCALATION;
  return kind === '/Secret' ? causeWithoutValues(error) : error.message;
}
