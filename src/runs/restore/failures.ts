import { causeWithoutValues } from '../../helm/rejection.js';
import type { ApiError } from '../../kube/api-error.js';
import type { Saved } from './contents.js';

/** Refusals that end once the control plane has caught up with what was just created, or just deleted. */
const NOT_READY =
  /serviceaccount "[^"]*" not found|being terminated|status unknown for quota|while custom resource definition is terminating/;

export function mayPass({ status, message }: ApiError): boolean {
  return [0, 404, 408, 409, 429].includes(status) || status >= 500 || NOT_READY.test(message);
}

/** Validation and admission may quote what was sent. */
export function causeOf(error: ApiError, { kind }: Saved): string {
  return kind === '/Secret' ? causeWithoutValues(error) : error.message;
}
