// How a download reaches each server: directly, or through the proxy that the environment names for it.
import { Agent, buildConnector, Pool, ProxyAgent, type Dispatcher } from 'undici';
import { trustFor } from '../kube/authorities.js';
import { proxyFor } from '../kube/proxy.js';
import { tunnel } from '../kube/tunnel.js';

/** `beforeRequest` hears of the first server and of each redirect, and may throw to stop there. */
export function createDispatcher(
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  beforeRequest: (server: URL, proxy: URL | undefined) => void,
): Dispatcher {
  function factory(origin: string | URL): Dispatcher {
    const server = new URL(origin);
    const proxy = proxyFor(server, undefined, env);
    if (!proxy) return new Pool(server, { connect: trustFor(server) });
    // Proxies commonly tunnel only to port 443, so a plain URL is asked for outright, as kubectl does.
    if (server.protocol === 'http:' && proxy.protocol === 'http:')
      return new ProxyAgent({ uri: proxy.href, proxyTunnel: false });
    return new Pool(server, { connect: throughTunnel(proxy, server, signal) });
  }

  return new Agent({ factory }).compose((dispatch) => (request, handler) => {
    const server = new URL(request.origin ?? '');
    beforeRequest(server, proxyFor(server, undefined, env));
    return dispatch(request, handler);
  });
}

/** undici's own tunnels do not speak SOCKS. */
function throughTunnel(proxy: URL, server: URL, signal: AbortSignal): buildConnector.connector {
  const secure = buildConnector(trustFor(server));
  return (options, done) => {
    tunnel(proxy, server, signal).then(
      (socket) =>
        server.protocol === 'https:' ? secure({ ...options, httpSocket: socket }, done) : done(null, socket),
      (error: Error) => done(error, null),
    );
  };
}
