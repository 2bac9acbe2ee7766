// Opens connections to the API server, directly or through a proxy.
import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import tls from 'node:tls';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { defaultTrust } from './authorities.js';
import type { Credential } from './credential.js';
import { hostAndPort } from './proxy.js';
import type { Endpoint } from './settings.js';
import { connectTo, tunnel } from './tunnel.js';

/** TCP probes keep a NAT from forgetting a quiet watch, and end a connection whose peer has vanished. */
const KEEP_ALIVE_MS = 30_000;

/** Gives a connection once its handshake has finished. The signal destroys it, then or later. */
export type Dial = (protocols: string[], signal: AbortSignal) => Promise<Socket>;

/** Its connections present one client certificate. `onSecure` hears of each finished handshake. */
export function createDial(endpoint: Endpoint, credential: Credential, onSecure: () => void): Dial {
  const { url, proxy } = endpoint;
  const secure = url.protocol === 'https:' ? tlsOptions(endpoint, credential) : undefined;
  // A connection that resumes a session skips most of the handshake's work.
  let session: Buffer | undefined;

  return async (protocols, signal) => {
    const plain = proxy ? await tunnel(proxy, url, signal) : await connectTo(url, signal);
    plain.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
    const socket = secure
      ? tls.connect({ ...secure, ...hostAndPort(url), socket: plain, session, ALPNProtocols: protocols })
      : plain;
    // Without a listener, an error that comes before the first request would crash the process. That request finds the
    // connection closed.
    addAbortSignal(signal, socket).on('error', () => {});
    socket.on('session', (latest: Buffer) => (session = latest));
    if (secure) await once(socket, 'secureConnect').then(onSecure);
    return socket;
  };
}

function tlsOptions(
  { url, ca, insecure, serverName }: Endpoint,
  credential: Credential,
): tls.ConnectionOptions {
  const name = serverName ?? hostAndPort(url).host;
  if (ca && !ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw new SafeDeleteError('The certificate authority holds no PEM certificate', [
      'Check --certificate-authority, or the cluster in the kubeconfig.',
    ]);
  }
  // Go trusts any certificate that it is given, and OpenSSL only a root unless it is told otherwise.
  const trust = ca || insecure ? { ca, allowPartialTrustChain: true } : defaultTrust();
  try {
    const context = { ...trust, cert: credential.cert, key: credential.key };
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
