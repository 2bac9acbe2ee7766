// Opens a TCP connection, directly or through an HTTP or SOCKS proxy.
import { once } from 'node:events';
import { STATUS_CODES } from 'node:http';
import { connect, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { trustFor } from './authorities.js';
import { hostAndPort } from './proxy.js';

/** A TCP connection, which the signal destroys. */
export async function connectTo(url: URL, signal: AbortSignal): Promise<Socket> {
  const socket = addAbortSignal(signal, connect(hostAndPort(url)));
  await once(socket, 'connect');
  return socket;
}

/** A connection to the server through the proxy, which is left to resolve the server's name. */
export async function tunnel(proxy: URL, server: URL, signal: AbortSignal): Promise<Socket> {
  const user = decodeURIComponent(proxy.username);
  const password = decodeURIComponent(proxy.password);
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = (await import('socks')).default;
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      // socks takes no signal, so it is given a connection that obeys one.
      existing_socket: await connectTo(proxy, signal),
      proxy: { ...hostAndPort(proxy), type: 5, userId: user, password },
      destination: hostAndPort(server),
    });
    return socket;
  }
  const path = `${server.hostname}:${hostAndPort(server).port}`;
  const login = user && {
    'proxy-authorization': `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
  };
  const { buildConnector, Client } = (await import('undici')).default;
  const connector = buildConnector({ ...hostAndPort(proxy), ...trustFor(proxy), signal, timeout: 0 });
  const client = new Client(proxy.origin, {
    // undici would check the proxy's certificate against the Host header, which names the server.
    connect: (options, done) => connector({ ...options, servername: undefined }, done),
  });
  try {
    const { statusCode, socket } = await client.connect({ path, signal, headers: { host: path, ...login } });
    if (statusCode === 200) return socket as Socket;
    socket.on('error', () => {}).destroy();
    throw new Error(`the proxy answered ${statusCode} ${STATUS_CODES[statusCode] ?? ''}`);
  } finally {
    void client.destroy();
  }
}
