// Connects by a KubeConfig of @kubernetes/client-node, which the library's caller brings. Its authenticators give the
// credentials. The package itself is never loaded here.
import type { RequestOptions } from 'node:https';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { ClientNodeConfig } from './client.js';
import type { Credential } from './credential.js';
import { endpointOf, pathPrefix, type ConnectionSettings } from './settings.js';

/** An authenticator keeps a token until it expires, so asking again is cheap. */
const CREDENTIAL_LIFE_MS = 10_000;

export function clientNodeSettings(
  config: ClientNodeConfig,
  namespace: string | undefined,
): ConnectionSettings {
  const found = typeof config.getCurrentCluster === 'function' ? config.getCurrentCluster() : undefined;
  if (!found?.server) {
    throw new SafeDeleteError('The kubeConfig has no current cluster', [
      'Give a KubeConfig of @kubernetes/client-node that is loaded, and has a current context.',
    ]);
  }
  const values = {
    server: found.server,
    'certificate-authority': found.caFile,
    'certificate-authority-data': found.caFile ? undefined : found.caData,
    'insecure-skip-tls-verify': found.skipTLSVerify,
    'tls-server-name': found.tlsServerName,
    'proxy-url': found.proxyUrl,
  };
  const cluster = { values, directory: '.' };
  const endpoint = endpointOf(cluster);
  const context = config.getCurrentContext();
  const server = endpoint.url.origin + pathPrefix(endpoint);
  return {
    info: {
      context,
      server,
      namespace: namespace ?? config.getContextObject(context)?.namespace ?? 'default',
    },
    endpoint,
    cluster,
    user: { values: {}, directory: '.' },
    authenticate: () => authenticate(config, context),
  };
}

async function authenticate(config: ClientNodeConfig, context: string): Promise<Credential> {
  // Another context's credentials must not go to this server.
  if (config.getCurrentContext() !== context)
    throw new SafeDeleteError(
      `The kubeConfig has left context ${context} during the call`,
      ['Give each call its own.'],
      'kubeconfig',
    );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options).catch((error: unknown) => {
    throw new SafeDeleteError(`The kubeConfig gave no credentials: ${messageOf(error)}`, [], 'kubeconfig');
  });
  const given = Object.entries(options.headers ?? {}).map(
    ([name, value]) => [name.toLowerCase(), String(value)] as const,
  );
  const { authorization, ...headers } = Object.fromEntries(given);
  const basic = options.auth ? `Basic ${Buffer.from(options.auth).toString('base64')}` : undefined;
  const [cert, key] = [options.cert, options.key].map((pem) =>
    (pem as Buffer | string | undefined)?.toString(),
  );
  return {
    authorization: authorization ?? basic,
    headers,
    cert,
    key,
    expiresAt: Date.now() + CREDENTIAL_LIFE_MS,
  };
}
