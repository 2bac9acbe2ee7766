import { ApiError } from '../kube/api-error.js';
import { denialIn, uncalledWebhookIn } from '../admission/denial.js';
import { SafeDeleteError } from '../model/error.js';

/** The server's refusals that are known to quote nothing of the object but its name. */
const HARMLESS =
  /^\S+ (?:"[^"]*" )?is forbidden: (?:User "|exceeded quota|failed quota|violates PodSecurity|unable to create new content|error looking up service account|cannot set (?:an ownerRef|blockOwnerDeletion))|^namespaces "[^"]*" not found$/;

/** Says why the write of a hook or a record failed. Validation and admission may quote what was sent. */
export function withoutValues(what: string, error: unknown): unknown {
  if (!(error instanceof ApiError)) return error;
  return new SafeDeleteError(`${what}: ${causeWithoutValues(error)}`, error.suggestions);
}

export function causeWithoutValues({ message, status, fields }: ApiError): string {
  const denial = denialIn(message);
  if (denial) return `${denial.by} ${denial.name} denied it`;
  const webhook = uncalledWebhookIn(message);
  if (webhook) return `webhook ${webhook} could not be called`;
  if (status === 0 || status === 401 || HARMLESS.test(message)) return message;
  if (fields.length > 0) return `the server finds ${[...new Set(fields)].join(', ')} invalid`;
  return `the server answered ${status}`;
}
