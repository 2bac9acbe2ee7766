import { setMaxListeners } from 'node:events';
import { type OutgoingHttpHeaders, validateHeaderValue } from 'node:http';
import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { SafeDeleteError } from '../model/error.js';
import type { ResourceType } from '../model/object.js';
import { USER_AGENT } from '../model/run.js';
import type { ConnectionOptions } from './client.js';
import { CredentialCache, type Credential } from './credential.js';
import { credentialSource, impersonationHeaders } from './credentials.js';
import { createDial } from './dial.js';
import { configFlag } from './kubeconfig.js';
import { Pool } from './pool.js';
import { pathPrefix, type ConnectionSettings } from './settings.js';
import { parseWarnings, timedOut, type Incoming } from './wire.js';

/** Opened together at the start, so that the scan after discovery waits for no handshake. */
const FIRST_CONNECTIONS = 3;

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
  /** See `BodyReadOptions`. */
  readonly exact?: boolean;
  /** A larger response is cut off, with `TooLarge`. */
  readonly mostBytes?: number;
  /** It lists metadata alone, as a scan does for every type. */
  readonly metadataList?: boolean;
  /** See `WriteOptions`. */
  readonly beforeRetry?: (cause: Error) => void;
}

export class TooLarge extends Error {}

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

export interface BodyReader {
  opened?(): void;
  data(chunk: Buffer): void;
}

export interface ReplyTimeout {
  readonly ms: number;
  /** Whether `ms` is for the whole response, or starts again with each piece of it. */
  readonly total: boolean;
}

/** Sends each request once, over pooled connections, as the user. */
export class Transport {
  /** Whether the server has ever been there: it finished a handshake, or answered. */
  reached = false;
  private onConnected!: () => void;
  /** From then on the protocol is known. */
  readonly connected = new Promise<void>((resolve) => (this.onConnected = resolve));
  private readonly closing = new AbortController();
  private readonly credentials: CredentialCache;
  private readonly prefix: string;
  private readonly headers: OutgoingHttpHeaders;
  private readonly compress: boolean;
  private readonly pools: { readonly cert?: string; readonly pool: Pool }[] = [];
  private checked?: Credential;
  private lastDate?: string;
  private clockOffset?: number;

  constructor(
    readonly settings: ConnectionSettings,
    private readonly options: Partial<Pick<ConnectionOptions, 'log' | 'warn' | 'concurrency'>>,
  ) {
    const { endpoint, cluster, user } = settings;
    setMaxListeners(0, this.closed);
    const warn = (text: string): void => options.warn?.({ text });
    this.credentials = new CredentialCache(credentialSource(settings, this.closed, warn));
    this.prefix = pathPrefix(endpoint);
    this.headers = {
      'user-agent': USER_AGENT,
      ...impersonationHeaders(user),
    };
    this.compress = !configFlag(cluster.values, 'disable-compression');
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** Whether a further request in flight needs no further connection. */
  get multiplexes(): boolean {
    return this.pools.at(-1)?.pool.protocol === 'h2';
  }

  /** The audit log has the whole User-Agent. A write that names no field manager gets the part before the slash. */
  nameTeardown(id: string): void {
    this.headers['user-agent'] = `${USER_AGENT}/teardown-${id}`;
  }

  now(): number {
    return this.clockOffset === undefined ? Date.now() : performance.now() + this.clockOffset;
  }

  credential(): Credential | Promise<Credential> {
    return this.credentials.peek() ?? this.credentials.fetch();
  }

  /** With a `reader`, the body of a 200 goes there as it comes. */
  send(request: Request, credential: Credential, timeout: ReplyTimeout, reader?: BodyReader): Exchange {
    const started = performance.now();
    const headers = this.headersFor(request, credential);
    const pool = this.poolFor(credential);
    let settled = false;
    let resolve: (reply: Reply) => void;
    const reply = new Promise<Reply>((done) => (resolve = done));
    const settle = (result: Reply): void => {
      settled = true;
      clearTimeout(timer);
      if (!reader || result.status !== 0)
        this.record(request, result.fault?.message ?? result.status, started);
      else this.record(request, `ended (${result.fault?.message})`, started);
      resolve(result);
    };
    const cancel = (fault: Error): void => {
      if (settled) return;
      settle({ status: 0, text: '', fault });
      abandon(fault);
    };
    const timer = setTimeout(() => cancel(timedOut(timeout.ms)), timeout.ms);

    const onResponse = ({ status, headers, warnings, body: sent }: Incoming): void => {
      this.reached = true;
      this.readClock(headers.date);
      if (warnings.length > 0) this.reportWarnings(request, warnings);
      if (status !== 401) this.credentials.accepted(credential);
      if (status === 200) reader?.opened?.();
      const body = headers['content-encoding'] === 'gzip' ? gunzip(sent, cancel) : sent;
      const chunks: Buffer[] = [];
      let bytes = 0;
      body.on('data', (chunk: Buffer) => {
        if (settled) return;
        if ((bytes += chunk.length) > (request.mostBytes ?? Infinity))
          return cancel(new TooLarge('too large'));
        if (!timeout.total) timer.refresh();
        if (reader && status === 200) reader.data(chunk);
        else chunks.push(chunk);
      });
      body.on('end', () => {
        if (settled) return;
        const text = Buffer.concat(chunks.splice(0)).toString();
        const renewed = status === 401 && this.credentials.rejected(credential);
        settle({ status, text, renewed, retryAfterMs: retryAfter(headers['retry-after'], this.now()) });
      });
    };
    const abandon = pool.send({
      method: request.method,
      path: this.prefix + request.path,
      headers,
      // With a string for a body, Node would encode the headers along with it, as UTF-8 a second time.
      body: request.body ? Buffer.from(request.body) : undefined,
      onResponse,
      onFault: cancel,
    });
    return { reply, cancel };
  }

  openAhead(credential: Credential, count: number): Promise<unknown> {
    return this.poolFor(credential).openUpTo(count);
  }

  close(): void {
    this.closing.abort();
    for (const { pool } of this.pools) pool.close();
  }

  private headersFor(
    { method, accept, body, yaml, gzip }: Request,
    credential: Credential,
  ): OutgoingHttpHeaders {
    if (credential !== this.checked) {
      checkHeaders({ ...this.headers, ...credential.headers, authorization: credential.authorization ?? '' });
      this.checked = credential;
    }
    // V8 is several times slower to add keys to an object that was made by spreading.
    const headers: OutgoingHttpHeaders = Object.assign({}, this.headers, credential.headers);
    headers.accept = accept ?? 'application/json';
    if (credential.authorization) headers.authorization = credential.authorization;
    if (gzip && this.compress) headers['accept-encoding'] = 'gzip';
    if (body !== undefined) {
      const format = yaml ? 'yaml' : method === 'PATCH' ? 'json-patch+json' : 'json';
      headers['content-type'] = `application/${format}`;
      // Node gives a DELETE no length of its own accord, and the server would not see its preconditions.
      headers['content-length'] = Buffer.byteLength(body);
    }
    return headers;
  }

  /** A renewed certificate needs new connections. The old ones stay for what is in flight on them. */
  private poolFor(credential: Credential): Pool {
    const latest = this.pools.at(-1);
    if (latest && latest.cert === credential.cert) return latest.pool;
    const { endpoint } = this.settings;
    const dial = createDial(endpoint, credential, () => (this.reached = true));
    // kubectl obeys this variable too.
    const offersHttp2 = endpoint.url.protocol === 'https:' && !process.env.DISABLE_HTTP2;
    const first = Math.min(FIRST_CONNECTIONS, this.options.concurrency ?? 1);
    const pool = new Pool(endpoint.url, dial, offersHttp2, first, this.onConnected);
    this.pools.push({ cert: credential.cert, pool });
    return pool;
  }

  /**
   * Estimates the server's clock. A Date header is rounded down and arrives late, so the largest offset seen is the
   * closest, and is never ahead.
   */
  private readClock(date: string | undefined): void {
    if (date === undefined || date === this.lastDate) return;
    this.lastDate = date;
    const offset = Date.parse(date) - performance.now();
    if (offset > (this.clockOffset ?? -Infinity)) this.clockOffset = offset;
  }

  private reportWarnings({ method, type }: Request, headers: readonly string[]): void {
    for (const text of parseWarnings(headers))
      this.options.warn?.({ text, request: type && { method, type } });
  }

  private record({ method, path }: Request, outcome: string | number, started: number): void {
    this.options.log?.(
      `${method} ${this.settings.info.server}${path} ${outcome} in ${Math.round(performance.now() - started)}ms`,
    );
  }
}

/** Over HTTP/2, Node would send a bad header or drop it, and say nothing. */
function checkHeaders(headers: OutgoingHttpHeaders): void {
  try {
    for (const [name, value] of Object.entries(headers)) validateHeaderValue(name, String(value));
  } catch {
    throw new SafeDeleteError('The token, or a name to impersonate, has a character that HTTP forbids', [
      'Look for a line break in it.',
    ]);
  }
}

function gunzip(response: Readable, onError: (error: Error) => void): NodeJS.ReadableStream {
  return response.pipe(createGunzip({ chunkSize: 128 * 1024 })).on('error', onError);
}

function retryAfter(header: string | undefined, now: number): number | undefined {
  if (header === undefined) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return ms >= 0 ? ms : undefined;
}
