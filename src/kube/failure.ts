import { denialIn } from '../admission/denial.js';
import { parseExact } from '../model/exact-json.js';
import { type Json, listField, textField } from '../model/object.js';
import { ApiError } from './api-error.js';
import type { ConnectionSettings } from './settings.js';
import type { Reply } from './transport.js';

const TRUST_THE_PROXY =
  "If the proxy has an authority of its own, add it to the system's store, or name that file in NODE_EXTRA_CA_CERTS.";

export function tryParseJson(text: string, exact = false): Json | undefined {
  try {
    return exact ? parseExact(text) : (JSON.parse(text) as Json);
  } catch {
    return undefined;
  }
}

/** The Status in a reply. A proxy's error page has none. */
export function statusIn(reply: Reply): Json | undefined {
  const body = tryParseJson(reply.text);
  return textField(body, 'kind') === 'Status' ? body : undefined;
}

/** A gateway that filters responses, as Teleport does, may not know the form that has only metadata. */
export function refusesMetadata({ status, text }: Reply): boolean {
  return status === 406 || (status >= 400 && text.includes('PartialObjectMetadata'));
}

/** A webhook may deny with any code, 404 and 409 included. */
export function isDenial(status: Json | undefined): boolean {
  return denialIn(textField(status, 'message') ?? '') !== undefined;
}

export function isTlsFault(fault: NodeJS.ErrnoException | undefined): boolean {
  return /CERT|^ERR_(SSL|TLS)_|^UNABLE_TO_|^INVALID_(CA|PURPOSE)|^EPROTO$/.test(fault?.code ?? '');
}

export function errorOf(reply: Reply, { info, endpoint }: ConnectionSettings): ApiError {
  const { status, fault } = reply;
  if (fault) {
    const route = endpoint.proxy ? `${info.server} through the proxy ${endpoint.proxy.host}` : info.server;
    // Where a name has several addresses, Node's error has a code and no message.
    const cause = fault.message.trim() || fault.code;
    if (isTlsFault(fault)) {
      return new ApiError(`Cannot make a trusted connection to ${route}: ${cause}`, 0, [
        'Check the server, certificate-authority and tls-server-name in the kubeconfig, or their flags.',
        ...(endpoint.proxy?.protocol === 'https:' ? [TRUST_THE_PROXY] : []),
      ]);
    }
    return new ApiError(`Cannot reach ${route}: ${cause}`, 0, [
      'Check that the cluster is up and that this is the context you mean: kubectl cluster-info',
    ]);
  }
  if (status === 401) {
    return new ApiError(`${info.server} did not accept the credentials (401 Unauthorized)`, status, [
      'Log in again, and check with: kubectl auth whoami',
    ]);
  }
  const message = textField(statusIn(reply), 'message');
  const fields = listField(statusIn(reply), 'details', 'causes').flatMap(
    (one) => textField(one, 'field') ?? [],
  );
  if (message) return new ApiError(message, status, [], fields);
  if (status < 400) {
    return new ApiError(
      `${info.server} answered ${status}, but not as a Kubernetes API server does`,
      status,
      ["Check the server's URL, and whether a proxy wants you to log in."],
    );
  }
  // Only a short line of plain text is worth showing: a proxy's page may echo the request's headers.
  const line = reply.text.trim();
  const detail = /^[^<{\n]{1,200}$/.test(line) && !/bearer|basic /i.test(line) ? `: ${line}` : '';
  return new ApiError(`${info.server} answered ${status}${detail}`, status);
}
