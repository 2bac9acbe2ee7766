import { setMaxListeners } from 'node:events';
import http from 'node:http';
import { createGunzip } from 'node:zlib';
import { SafeDeleteError } from '../model/error.js';
import type { ResourceType } from '../model/object.js';
import { createAgent } from './agent.js';
import type { ConnectionOptions } from './client.js';
import { type Credential, Credentials, credentialSource, impersonationHeaders } from './credentials.js';
import { isSet } from './kubeconfig.js';
import { addressOf } from './proxy.js';
import { pathPrefix, type Settings } from './settings.js';
import { parseWarnings } from './warning-header.js';

/** Warnings, or what a proxy adds, can exceed Node's 16 KiB. */
const MOST_HEADER_BYTES = 1024 * 1024;

export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  /** The type that it reads or writes, if any. */
  readonly type?: ResourceType;
  readonly accept?: string;
  readonly body?: string;
  /** The body is YAML, and not JSON. */
  readonly yaml?: boolean;
  readonly gzip?: boolean;
  /** See `ReadOptions`. */
  readonly exact?: boolean;
  /** See `WriteOptions`. */
  readonly beforeRetry?: (cause: Error) => void;
}

/** What came of sending a request once. */
export interface Reply {
  /** 0 where no whole response came. Then there is a `fault`. */
  readonly status: number;
  readonly text: string;
  readonly retryAfterMs?: number;
  readonly fault?: NodeJS.ErrnoException;
  /** For a 401: whether the next request will have another credential. */
  readonly renewed?: boolean;
}

export interface Exchange {
  /** Never rejects. */
  readonly reply: Promise<Reply>;
  readonly cancel: (fault: Error) => void;
}

export interface Patience {
  readonly ms: number;
  /** Whether `ms` is for the whole response, or starts again with each piece of it. */
  readonly total: boolean;
}

export function timedOut(ms: number): NodeJS.ErrnoException {
  return Object.assign(new Error(`no answer in ${ms / 1000}s`), { code: 'ETIMEDOUT' });
}

/** Sends each request once, over pooled connections, as the user. */
export class Transport {
  /** Whether the server has ever been there: it finished a handshake, or answered. */
  reached = false;
  private readonly closing = new AbortController();
  private readonly credentials: Credentials;
  private readonly target: http.RequestOptions;
  private readonly prefix: string;
  private readonly headers: http.OutgoingHttpHeaders;
  private readonly compress: boolean;
  private readonly pools: { readonly cert?: string; readonly agent: http.Agent }[] = [];
  private lastDate?: string;
  private clockOffset?: number;

  constructor(
    readonly settings: Settings,
    private readonly listeners: Pick<ConnectionOptions, 'log' | 'warn'>,
  ) {
    const { endpoint, cluster, user } = settings;
    setMaxListeners(0, this.closed);
    const warn = (text: string): void => listeners.warn?.({ text });
    this.credentials = new Credentials(credentialSource(settings, this.closed, warn));
    this.target = {
      ...addressOf(endpoint.url),
      protocol: endpoint.url.protocol,
      maxHeaderSize: MOST_HEADER_BYTES,
    };
    this.prefix = pathPrefix(endpoint);
    this.headers = {
      host: endpoint.url.host,
      'user-agent': 'kubectl-safe-delete',
      ...impersonationHeaders(user),
    };
    this.compress = !isSet(cluster.values, 'disable-compression');
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  now(): number {
    return this.clockOffset === undefined ? Date.now() : performance.now() + this.clockOffset;
  }

  credential(): Credential | Promise<Credential> {
    return this.credentials.peek() ?? this.credentials.fetch();
  }

  /** With `onData`, the body of a 200 goes there as it comes. */
  send(
    request: Request,
    credential: Credential,
    patience: Patience,
    onData?: (chunk: Buffer) => void,
  ): Exchange {
    const started = performance.now();
    const outgoing = this.open(request, credential);
    let settled = false;
    let resolve: (reply: Reply) => void;
    const reply = new Promise<Reply>((done) => (resolve = done));
    const settle = (result: Reply): void => {
      settled = true;
      clearTimeout(timer);
      if (!onData || result.status !== 0)
        this.record(request, result.fault?.message ?? result.status, started);
      else this.record(request, `ended (${result.fault?.message})`, started);
      resolve(result);
    };
    const cancel = (fault: Error): void => {
      if (settled) return;
      settle({ status: 0, text: '', fault });
      outgoing.destroy();
    };
    const timer = setTimeout(() => cancel(timedOut(patience.ms)), patience.ms);

    outgoing.on('error', cancel).on('response', (response) => {
      const { statusCode: status = 0, headers } = response;
      this.reached = true;
      this.readClock(headers.date);
      if (headers.warning) this.reportWarnings(request, response.headersDistinct.warning ?? []);
      if (status !== 401) this.credentials.accepted(credential);
      response.on('error', cancel);
      const body = headers['content-encoding'] === 'gzip' ? gunzip(response, cancel) : response;
      const chunks: Buffer[] = [];
      body.on('data', (chunk: Buffer) => {
        if (settled) return;
        if (!patience.total) timer.refresh();
        if (onData && status === 200) onData(chunk);
        else chunks.push(chunk);
      });
      body.on('end', () => {
        if (settled) return;
        const text = Buffer.concat(chunks.splice(0)).toString();
        const renewed = status === 401 && this.credentials.rejected(credential);
        settle({ status, text, renewed, retryAfterMs: retryAfter(headers['retry-after'], this.now()) });
      });
    });
    // With a string for a body, Node would encode the headers along with it, as UTF-8 a second time.
    outgoing.end(request.body && Buffer.from(request.body));
    return { reply, cancel };
  }

  close(): void {
    this.closing.abort();
    for (const { agent } of this.pools) agent.destroy();
  }

  private open(
    { method, path, accept, body, yaml, gzip }: Request,
    credential: Credential,
  ): http.ClientRequest {
    const headers: http.OutgoingHttpHeaders = { ...this.headers, accept: accept ?? 'application/json' };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (gzip && this.compress) headers['accept-encoding'] = 'gzip';
    if (body !== undefined) {
      const format = yaml ? 'yaml' : method === 'PATCH' ? 'json-patch+json' : 'json';
      headers['content-type'] = `application/${format}`;
      // Node gives a DELETE no length of its own accord, and the server would not see its preconditions.
      headers['content-length'] = Buffer.byteLength(body);
    }
    const agent = this.agentFor(credential);
    try {
      return http.request({ ...this.target, agent, method, path: this.prefix + path, headers });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_INVALID_CHAR') throw error;
      throw new SafeDeleteError('The token, or a name to impersonate, has a character that HTTP forbids', [
        'Look for a line break in it.',
      ]);
    }
  }

  /** A renewed certificate needs new connections. The old ones stay for what is in flight on them. */
  private agentFor(credential: Credential): http.Agent {
    const pool = this.pools.at(-1);
    if (pool && pool.cert === credential.cert) return pool.agent;
    const agent = createAgent(this.settings.endpoint, credential, this.closed, () => (this.reached = true));
    this.pools.push({ cert: credential.cert, agent });
    return agent;
  }

  /** A Date header is rounded down and already old, so the latest estimate is the best and is never ahead. */
  private readClock(date: string | undefined): void {
    if (date === undefined || date === this.lastDate) return;
    this.lastDate = date;
    const offset = Date.parse(date) - performance.now();
    if (offset > (this.clockOffset ?? -Infinity)) this.clockOffset = offset;
  }

  private reportWarnings({ method, type }: Request, headers: readonly string[]): void {
    for (const text of parseWarnings(headers))
      this.listeners.warn?.({ text, request: type && { method, type } });
  }

  private record({ method, path }: Request, outcome: string | number, started: number): void {
    this.listeners.log?.(
      `${method} ${this.settings.info.server}${path} ${outcome} in ${Math.round(performance.now() - started)}ms`,
    );
  }
}

function gunzip(response: http.IncomingMessage, onError: (error: Error) => void): NodeJS.ReadableStream {
  return response.pipe(createGunzip({ chunkSize: 128 * 1024 })).on('error', onError);
}

function retryAfter(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return ms >= 0 ? ms : undefined;
}
