// Web servers on loopback, and a proxy that reaches them by a name that no DNS has.
import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';
import { scratchDirectory } from './scratch.js';

/** The proxy variables never apply to loopback, so a test of them needs another name. */
export const WEB_HOST = 'manifests.test';

export const redirect = (location) => (response) => response.writeHead(302, { location }).end();

/**
 * `pages` maps a path to its content, or to a function that is given the response. `requests` has
 * `{ url, headers }` for each request. With `secure`, `caFile` is the certificate to trust.
 */
export async function startWebServer(pages, { secure = false } = {}) {
  const requests = [];
  const { caFile, ...tls } = secure ? await selfSigned() : {};
  const server = (secure ? https : http).createServer(tls, ({ url, headers }, response) => {
    requests.push({ url, headers });
    const page = pages[new URL(url, 'http://base').pathname];
    if (page === undefined) response.writeHead(404).end(url);
    else if (typeof page === 'function') page(response);
    else response.end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    server,
    port,
    url: `${secure ? 'https' : 'http'}://127.0.0.1:${port}`,
    requests,
    caFile,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Joins every tunnel to `target`, whatever was asked for. Takes the options of `startWebServer`. */
export async function startWebProxy(target, options) {
  const proxy = await startWebServer({}, options);
  proxy.server.on('connect', ({ url, headers }, socket) => {
    proxy.requests.push({ url, headers });
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, net.connect(target.port, '127.0.0.1'), socket, () => {});
  });
  return proxy;
}

async function selfSigned() {
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const names = new SubjectAlternativeNameExtension([
    { type: 'dns', value: WEB_HOST },
    { type: 'ip', value: '127.0.0.1' },
  ]);
  const options = { name: 'CN=web', keys, signingAlgorithm, extensions: [names] };
  const cert = `${await X509CertificateGenerator.createSelfSigned(options)}\n`;
  const caFile = join(scratchDirectory('web'), 'ca.crt');
  writeFileSync(caFile, cert);
  return { caFile, cert, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) };
}
