// A proxy in front of the real API server, which passes each request on unless a rule gives it a fault.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { randomFaults } from './faults.js';

/**
 * Connect through `proxy.server`, or `proxy.kubeconfig` for the admin. With `prefix`, it serves only under
 * that path. `proxy.requests` has `{ verb, resource, namespace, name, url, headers, body, at, status, fault }`
 * for each request. A verb is one of discover, get, list, watch, create, update, patch and delete.
 * It speaks HTTP/2 as the server does, with the settings in `http2`, and `proxy.sessions` has its sessions. With
 * `http2: false` it speaks HTTP/1.1, which costs dozens of handshakes in each run.
 */
export async function startFaultProxy(cluster, { prefix = '', http2 = {} } = {}) {
  // All proxies share the open connections to the server, which saves dozens of handshakes in each test.
  const { agent, streams } = cluster.api;
  const key = readFileSync(cluster.caFile.replace(/\.crt$/, '.key'));
  const rules = new Set();
  const requests = [];
  const sockets = new Set();
  let bug;

  async function serve(incoming, response) {
    const body = await buffer(incoming).catch(() => undefined);
    if (body === undefined) return;
    if (!incoming.url.startsWith(`${prefix}/`)) return void response.writeHead(404).end('404 page not found');
    const request = describe(incoming, incoming.url.slice(prefix.length), body);
    requests.push(request);
    const exchange = exchangeOf(request, response, { server: cluster.server, agent, streams, body });
    const rule = [...rules].find((each) => each.hits < each.times && each.matches(request));
    if (!rule) return exchange.pass();
    rule.hits++;
    request.fault = rule.fault.name;
    return rule.fault(exchange);
  }

  const tls = { cert: cluster.ca, key, keepAliveTimeout: 0 };
  const listener = http2 ? createSecureServer({ ...tls, settings: http2 }) : https.createServer(tls);
  listener.on('session', (session) => proxy.sessions.push(session));
  listener.on('request', (incoming, response) =>
    serve(incoming, response).catch((error) => {
      // An error with a code is the network's, and the client gets to see it too.
      if (!error.code) bug ??= error;
      response.destroy();
    }),
  );
  listener.on('connection', (socket) => {
    proxy.connections++;
    sockets.add(socket.on('close', () => sockets.delete(socket)));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const server = `https://127.0.0.1:${listener.address().port}${prefix}`;

  const proxy = {
    server,
    kubeconfig: cluster.writeKubeconfig({ server }),
    requests,
    connections: 0,
    sessions: [],

    /**
     * Gives `fault` (see faults.js) to the first `times` requests that match: a function of the request, or
     * the fields that it must have. Earlier rules come first. The result has `hits` and `remove()`.
     */
    inject(match, fault, times = 1) {
      const rule = { matches: matcher(match), fault, times, hits: 0, remove: () => rules.delete(rule) };
      rules.add(rule);
      return rule;
    },

    /** Gives passing faults of every kind to a share `rate` of the requests, as `seed` decides. */
    injectRandom: (options) => proxy.inject({}, randomFaults(options), Infinity),

    matching: (match) => requests.filter(matcher(match)),

    stop() {
      listener.close();
      for (const socket of sockets) socket.destroy();
      if (bug) throw bug;
    },
  };
  cluster.track?.(proxy);
  return proxy;
}

/** Without the headers that belong to one of the two protocols. */
function endToEnd(headers) {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !/^(:|(connection|transfer-encoding)$)/.test(name)),
  );
}

function matcher(match) {
  if (typeof match === 'function') return match;
  return (request) => Object.entries(match).every(([key, value]) => [value].flat().includes(request[key]));
}

function describe({ method, headers }, path, body) {
  const url = new URL(path, 'https://proxy.invalid');
  const parts = url.pathname.split('/').map(decodeURIComponent);
  const rest = parts.slice(parts[1] === 'api' ? 3 : 4);
  const namespace =
    rest[0] === 'namespaces' && rest.length > 2 && rest[2] !== 'finalize' ? rest[1] : undefined;
  const [resource, name] = namespace ? rest.slice(2) : rest;
  const read = !resource ? 'discover' : name ? 'get' : url.searchParams.has('watch') ? 'watch' : 'list';
  const verb = { GET: read, POST: 'create', PUT: 'update' }[method] ?? method.toLowerCase();
  const json = body.length > 0 && headers['content-type']?.includes('json') ? JSON.parse(body) : undefined;
  const dryRun = Boolean(verb === 'delete' ? json?.dryRun : url.searchParams.has('dryRun'));
  return { method, verb, resource, namespace, name, url, headers, body: json, dryRun, at: performance.now() };
}

/** What a fault can do with one request. It may change `request.url` and `request.headers` first. */
function exchangeOf(request, response, { server, agent, streams, body }) {
  const exchange = {
    request,
    response,

    /** Sends the request to the API server, and gives its response. */
    async forward() {
      const { method, url } = request;
      const path = url.pathname + url.search;
      const headers = { ...endToEnd(request.headers), host: new URL(server).host };
      const hangUp = new AbortController();
      const { signal } = hangUp;
      if ((response.stream ?? response).destroyed && method === 'GET') hangUp.abort();
      response.once(
        'close',
        () => (request.verb === 'watch' || !response.writableFinished) && hangUp.abort(),
      );
      const send = async () => {
        const outgoing = https.request(server + path, { method, headers, agent, signal });
        return (await once(outgoing.on('error', () => {}).end(body), 'response'))[0];
      };
      const upstream = await (request.verb === 'watch' ? streams.open(path, headers, signal) : send());
      request.status = upstream.statusCode;
      return upstream.on('error', () => {});
    },

    /** Sends the head of a forwarded response to the client. */
    begin: (upstream) => response.writeHead(upstream.statusCode, endToEnd(upstream.headers)).flushHeaders(),

    async pass() {
      const upstream = await exchange.forward();
      exchange.begin(upstream);
      pipeline(upstream, response, () => {});
    },

    /** Answers in the server's place, with text or JSON. */
    answer(status, content, headers) {
      const isText = typeof content === 'string';
      request.status = status;
      response.writeHead(status, { 'content-type': isText ? 'text/html' : 'application/json', ...headers });
      response.end(isText ? content : `${JSON.stringify(content)}\n`);
    },

    reset: () => response.destroy(response.stream && new Error('reset by injection')),
  };
  return exchange;
}
