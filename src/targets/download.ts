// Manifests from a URL. Nothing here is given the kubeconfig, so none of it can reach the URL's server.
import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { fetch } from 'undici';
import type { Source } from '../files/source.js';
import { collectBytes, toSource } from '../files/text.js';
import { isTlsFault } from '../kube/failure.js';
import { SafeDeleteError, usageError } from '../model/error.js';
import { redactUrl, redactUrlsIn } from '../model/url.js';
import { createDispatcher } from './download-route.js';

/** For all of it: every redirect, and the last byte. */
export const DOWNLOAD_LIMIT_MS = 60_000;

/** Its message is the cause alone. */
class DownloadFailure extends SafeDeleteError {}

export async function download(
  address: string,
  env: NodeJS.ProcessEnv = process.env,
  limitMs: number = DOWNLOAD_LIMIT_MS,
): Promise<Source> {
  const name = redactUrl(address);
  const url = URL.parse(address);
  if (!url) {
    throw usageError(
      `${name} is not a valid URL`,
      'In a password, write "/", "?" and "#" as %2F, %3F and %23.',
    );
  }
  const headers = { 'user-agent': 'kubectl-safe-delete', ...takeLogin(url) };
  const signal = AbortSignal.timeout(limitMs);
  let route = '';
  const dispatcher = createDispatcher(env, signal, (server, proxy) => {
    // Only the host of a redirect is shown, since the rest is often a signed link.
    route = server.origin === url.origin ? '' : ` (redirected to ${server.host})`;
    if (url.protocol === 'https:' && server.protocol === 'http:')
      throw new DownloadFailure('it leads from https to http, where anyone could change the manifests');
    if (proxy) route += ` through the proxy ${proxy.host}`;
  });

  try {
    const { status, body } = await fetch(url, { headers, signal, dispatcher });
    if (status !== 200 || !body) throw refusal(status);
    const source = toSource(await collectBytes(body, name), name);
    checkNotWebPage(source, url);
    return source;
  } catch (thrown) {
    // fetch wraps whatever went wrong in a TypeError.
    const error = (thrown instanceof TypeError ? (thrown.cause ?? thrown) : thrown) as Error;
    if (error instanceof SafeDeleteError && !(error instanceof DownloadFailure)) throw error;
    const { message, suggestions } = signal.aborted
      ? new DownloadFailure(`it took more than ${limitMs / 1000}s, which is the limit`, ['Try again.'])
      : explain(error);
    throw new SafeDeleteError(`Cannot download ${name}${route}: ${message}`, [
      ...suggestions,
      'You can also download the file yourself, and give its path to -f.',
    ]);
  } finally {
    void dispatcher.destroy();
  }
}

/** Moves the URL's user and password into a header, which fetch drops at a redirect to another server. */
function takeLogin(url: URL): { authorization?: string } {
  const login = `${unescape(url.username)}:${unescape(url.password)}`;
  url.username = url.password = '';
  return login === ':' ? {} : { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
}

/** The server's own words are left out, as they may repeat the request. */
function refusal(status: number): DownloadFailure {
  let advice = 'Check the URL.';
  if (status === 401 || status === 403)
    advice = "Check the URL's login or token. The cluster's credentials are never sent.";
  else if (status === 404)
    advice = 'Check the URL. A private repository also answers so, if it has no token.';
  else if (status >= 500 || status === 429) advice = 'Try again later.';
  return new DownloadFailure(`the answer was ${status} ${STATUS_CODES[status] ?? ''}`.trimEnd(), [advice]);
}

function explain(fault: NodeJS.ErrnoException): DownloadFailure {
  if (fault instanceof DownloadFailure) return fault;
  const { code = '' } = fault;
  // Where a name has several addresses, Node's error has a code and no message.
  const cause = redactUrlsIn(fault.message.trim()) || code;
  if (/^(EPROTO|ERR_SSL_)/.test(code))
    return new DownloadFailure('the TLS handshake failed', ['Check that the server has https on that port.']);
  if (isTlsFault(fault)) {
    return new DownloadFailure(`its certificate is not trusted: ${cause}`, [
      "To trust a private authority, add it to the system's store, or set NODE_EXTRA_CA_CERTS to its PEM file. The cluster's TLS settings do not apply.",
    ]);
  }
  if (/^(UND_ERR_(SOCKET|RES_CONTENT)|HPE_|Z_)/.test(code))
    return new DownloadFailure('the answer was cut short or damaged', ['Try again.']);
  if (cause === 'redirect count exceeded')
    return new DownloadFailure('it keeps redirecting', ['Check whether the server wants you to log in.']);
  if (cause === 'bad port') return new DownloadFailure('its port is reserved for another protocol');
  return new DownloadFailure(cause, ['Check the URL, and HTTPS_PROXY, HTTP_PROXY and NO_PROXY.']);
}

/** Goes by the content, since servers give manifests all sorts of types. No manifest starts with a tag. */
function checkNotWebPage({ text }: Source, { href, pathname }: URL): void {
  if (!/^\s*<[!?a-z]/i.test(text)) return;
  // GitHub and GitLab both serve the file itself under /raw/.
  const blob = /^(\/[^/]+\/.+?)\/blob\//;
  const raw = new URL(href);
  raw.pathname = pathname.replace(blob, '$1/raw/');
  throw new DownloadFailure('it is a web page, not YAML or JSON', [
    blob.test(pathname)
      ? `Use the raw file: ${redactUrl(raw.href)}`
      : 'Use the link to the raw file, and check whether the server wants you to log in.',
  ]);
}
