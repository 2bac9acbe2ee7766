import http from 'node:http';
import https from 'node:https';
import { isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Credential } from './credentials.js';
import { addressOf, tunnel } from './proxy.js';
import type { Endpoint } from './settings.js';

/** A pool of connections that present one client certificate. `onSecure` hears of each finished handshake. */
export function createAgent(
  endpoint: Endpoint,
  credential: Credential,
  closed: AbortSignal,
  onSecure: () => void,
): http.Agent {
  const { url, proxy } = endpoint;
  const pooling = { keepAlive: true, noDelay: true, maxFreeSockets: 1024 };
  const secure = url.protocol === 'https:' ? tlsOptions(endpoint, credential) : undefined;
  const agent = secure ? new https.Agent(pooling) : new http.Agent(pooling);
  // A scan opens dozens of connections, and those that resume a session skip most of the handshake.
  let session: Buffer | undefined;
  const wrap = (socket?: Socket): Socket =>
    tls
      .connect({ ...secure, ...addressOf(url), socket, session })
      .setNoDelay()
      .on('session', (latest: Buffer) => (session = latest))
      .once('secureConnect', onSecure);

  if (proxy) {
    agent.createConnection = (_options, callback): undefined => {
      const done = callback as (error: unknown, socket?: Duplex) => void;
      tunnel(proxy, url, closed).then((socket) => {
        if (closed.aborted) socket.destroy();
        else done(null, secure ? wrap(socket) : socket);
      }, done);
    };
  } else if (secure) {
    agent.createConnection = () => wrap();
  }
  return agent;
}

function tlsOptions(
  { url, ca, insecure, serverName }: Endpoint,
  credential: Credential,
): tls.ConnectionOptions {
  const name = serverName ?? addressOf(url).host;
  if (ca && !ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw new SafeDeleteError('The certificate authority holds no PEM certificate', [
      'Check --certificate-authority, or the cluster in the kubeconfig.',
    ]);
  }
  try {
    // Go trusts any certificate that it is given, and OpenSSL only a root unless it is told otherwise.
    const context = { ca, cert: credential.cert, key: credential.key, allowPartialTrustChain: true };
    return {
      // Parsing the certificates once saves most of what a new connection costs.
      secureContext: tls.createSecureContext(context),
      rejectUnauthorized: !insecure,
      servername: isIP(name) ? undefined : name,
      checkServerIdentity: (_host, certificate) => tls.checkServerIdentity(name, certificate),
    };
  } catch (error) {
    throw new SafeDeleteError(`The client certificate and its key cannot be used: ${messageOf(error)}`, [
      'Check that both are PEM, and that they belong together.',
    ]);
  }
}
