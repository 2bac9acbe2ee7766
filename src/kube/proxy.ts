import { once } from 'node:events';
import { STATUS_CODES } from 'node:http';
import { BlockList, connect, isIP, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { SafeDeleteError } from '../model/error.js';

const DEFAULT_PORTS: Record<string, number> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

/** The host without the brackets of an IPv6 address, and the port. */
export function hostAndPort(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || DEFAULT_PORTS[url.protocol]),
  };
}

/** kubectl's choice: `proxy-url` always applies, and the environment never does to loopback. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env: NodeJS.ProcessEnv): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url');
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = env[variable] || env[variable.toLowerCase()];
  const { host, port } = hostAndPort(server);
  if (!value || host === 'localhost') return undefined;
  const exempt = `127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  if (exempt.some((pattern) => matchesNoProxy(pattern.trim(), host, port))) return undefined;
  return parseProxy(value.includes('://') ? value : `http://${value}`, variable);
}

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
  const connector = buildConnector({ ...hostAndPort(proxy), signal, timeout: 0 });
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

function parseProxy(text: string, source: string): URL {
  const url = URL.parse(text);
  if (url?.hostname && url.protocol in DEFAULT_PORTS) return url;
  // The value is not shown: it may hold a password.
  throw new SafeDeleteError(`${source} is not the URL of a proxy`, [
    'Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT.',
  ]);
}

function matchesNoProxy(pattern: string, host: string, port: number): boolean {
  if (pattern === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(pattern) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = pattern, onlyPort] = isIP(pattern) ? [] : (/^\[?(.*?)\]?:(\d+)$/.exec(pattern) ?? []);
  if (name === '' || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(name)) return inNetwork(host, name, isIP(name) === 4 ? 32 : 128);
  if (isIP(host)) return false;
  // `example.com` covers itself and what is under it; `.example.com` and `*.example.com`, only the latter.
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || isIP(host) !== version || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}
