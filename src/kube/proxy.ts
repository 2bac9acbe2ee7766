import { BlockList, isIP } from 'node:net';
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
