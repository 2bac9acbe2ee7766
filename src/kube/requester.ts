import type { Json } from '../model/object.js';
import { LONGEST_TIMER_MS } from '../model/options.js';
import { ApiError } from './api-error.js';
import type { ConnectionOptions } from './client.js';
import { errorOf, tryParseJson } from './failure.js';
import { Limiter } from './limiter.js';
import { backoffMs, mayRetry, OUTAGE_MS, type RetryClass, retryClassOf } from './retry.js';
import { TooLarge, type ReplyTimeout, type Reply, type Request, type Transport } from './transport.js';

/** By try. The first is short, to notice a lost response soon. The last exceeds the server's own limit of 60 s. */
const IDLE_TIMEOUTS_MS = [15_000, 35_000, 65_000];
const STARTUP_MS = 10_000;
/** Over HTTP/1.1 each list in flight takes a connection, whose handshake costs as much CPU time as several lists. */
const MOST_SCAN_CONNECTIONS = 96;

/** What every pending request throws after `abortPending`. */
export class Aborted extends ApiError {
  constructor() {
    super('The request was cancelled', 0);
  }
}

/** The last reply to a request. It has a `body` if and only if it is a success. */
export interface FinalReply extends Reply {
  readonly body?: Json;
}

/** Queues requests, and retries each while its failure may be temporary. */
export class Requester {
  private readonly limiter: Limiter;
  /** For lists of metadata, until the server first says that it is overloaded. */
  private readonly scanLimiters?: { readonly http2: Limiter; readonly http1: Limiter };
  private throttled = false;
  private readonly timeoutMs?: number;
  private readonly cancellers = new Set<(error: Error) => void>();
  /** Goes up with each `abortPending`, so that work of several requests can tell that it was cancelled. */
  epoch = 0;
  private succeeded = false;
  /**
   * Until this time the server may still be starting. It is set when the server is found down, and ends `STARTUP_MS`
   * after the next success.
   */
  private startingUntil = 0;
  /** Shared by all requests, so that each one in a long queue does not wait `OUTAGE_MS` for the same outage. */
  private outage?: { readonly since: number; last: number };

  constructor(
    readonly transport: Transport,
    { concurrency, scanConcurrency, requestTimeoutMs }: ConnectionOptions,
  ) {
    this.limiter = new Limiter(concurrency);
    if (scanConcurrency) {
      const http1 = new Limiter(Math.min(scanConcurrency, MOST_SCAN_CONNECTIONS));
      this.scanLimiters = { http2: new Limiter(scanConcurrency), http1 };
    }
    this.timeoutMs = requestTimeoutMs;
  }

  get scanLimiter(): Limiter {
    const wide = this.throttled ? undefined : this.scanLimiters;
    return wide?.[this.transport.multiplexes ? 'http2' : 'http1'] ?? this.limiter;
  }

  async json(request: Request): Promise<Json> {
    const reply = await this.ask(request);
    if (reply.body === undefined) throw this.error(reply);
    return reply.body;
  }

  error(reply: Reply): ApiError {
    return errorOf(reply, this.transport.settings);
  }

  /** A request keeps its slot while it waits to retry, so that a failing server is not sent the whole queue. */
  ask(request: Request): Promise<FinalReply> {
    const { epoch } = this;
    const limiter = request.metadataList ? this.scanLimiter : this.limiter;
    return limiter
      .run(() => this.sendWithRetries(request, limiter, epoch))
      .catch((error: Error) => Promise.reject(error.name === 'AbortError' ? new Aborted() : error));
  }

  pause(ms: number, epoch: number): Promise<void> {
    this.throwIfAborted(epoch);
    let timer: NodeJS.Timeout;
    return this.unlessAborted(new Promise<void>((resolve) => (timer = setTimeout(resolve, ms)))).finally(() =>
      clearTimeout(timer),
    );
  }

  throwIfAborted(epoch: number): void {
    if (epoch !== this.epoch || this.transport.closed.aborted) throw new Aborted();
  }

  abortPending(): void {
    const error = new Aborted();
    this.epoch++;
    this.limiter.clear();
    for (const limiter of Object.values(this.scanLimiters ?? {})) limiter.clear();
    for (const cancel of this.cancellers) cancel(error);
  }

  private async sendWithRetries(request: Request, limiter: Limiter, epoch: number): Promise<FinalReply> {
    const retries: Partial<Record<RetryClass, number>> = {};
    let firstFailure: number | undefined;
    for (;;) {
      this.throwIfAborted(epoch);
      // After a 429, the lists of a scan move to the common queue, whether they were refused or are yet to be sent.
      if (this.throttled && limiter !== this.limiter) return this.ask(request);
      const reply = await this.attempt(request, this.timeoutAfter(retries.silent ?? 0), epoch);
      const body =
        reply.status >= 200 && reply.status < 300 ? tryParseJson(reply.text, request.exact) : undefined;
      if (body !== undefined) {
        this.succeeded = true;
        this.outage = undefined;
        this.startingUntil = Math.min(this.startingUntil, performance.now() + STARTUP_MS);
        limiter.speedUp();
        return { status: reply.status, text: '', body };
      }
      const now = performance.now();
      firstFailure ??= now;
      const retryClass = this.noteFailure(reply, now);
      const count = retries[retryClass] ?? 0;
      if (now - Math.min(firstFailure, this.outage?.since ?? now) > OUTAGE_MS) return reply;
      if (!mayRetry(retryClass, count) && !(await this.isDown(retryClass, epoch))) return reply;
      retries[retryClass] = count + 1;
      await this.pause(backoffMs(count, reply.retryAfterMs), epoch);
      request.beforeRetry?.(this.error(reply));
    }
  }

  private async attempt(request: Request, timeout: ReplyTimeout, epoch: number): Promise<Reply> {
    this.throwIfAborted(epoch);
    let credential = this.transport.credential();
    if (credential instanceof Promise) {
      credential = await this.unlessAborted(credential);
      this.throwIfAborted(epoch);
    }
    const { reply, cancel } = this.transport.send(request, credential, timeout);
    this.cancellers.add(cancel);
    const result = await reply;
    this.cancellers.delete(cancel);
    if (result.fault instanceof Aborted || result.fault instanceof TooLarge) throw result.fault;
    return result;
  }

  private noteFailure(reply: Reply, now: number): RetryClass {
    if (this.outage && now - this.outage.last >= OUTAGE_MS) this.outage = undefined;
    const justRestarted = now < this.startingUntil;
    const retryClass = retryClassOf(reply, { reached: this.transport.reached, justRestarted });
    if (retryClass === 'throttled') {
      this.throttled = true;
      this.limiter.slowDown(now);
    }
    if (reply.fault?.code === 'ECONNREFUSED') this.startingUntil = Infinity;
    if (reply.fault) this.noteOutage(now);
    else if (retryClass === 'final') this.outage = undefined;
    return retryClass;
  }

  private noteOutage(now: number): void {
    this.outage = { since: this.outage?.since ?? now, last: now };
  }

  /**
   * A 5xx may mean a restart behind a load balancer, or one broken type. Only a restart is worth waiting for, and
   * `/livez` tells which it is.
   */
  private async isDown(retryClass: RetryClass, epoch: number): Promise<boolean> {
    if (!this.succeeded || (retryClass !== 'failing' && retryClass !== 'starting')) return false;
    const { status } = await this.attempt({ method: 'GET', path: '/livez' }, this.timeoutAfter(0), epoch);
    // A starting server forbids even `/livez` until it has loaded its RBAC roles.
    if (status !== 0 && status < 500 && !(retryClass === 'starting' && status === 403)) return false;
    if (retryClass === 'failing') this.startingUntil = Infinity;
    this.noteOutage(performance.now());
    return true;
  }

  private timeoutAfter(silences: number): ReplyTimeout {
    if (this.timeoutMs) return { ms: Math.min(this.timeoutMs, LONGEST_TIMER_MS), total: true };
    return { ms: IDLE_TIMEOUTS_MS[silences] ?? OUTAGE_MS, total: false };
  }

  private unlessAborted<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.cancellers.add(reject);
      void promise.then(resolve, reject).finally(() => this.cancellers.delete(reject));
    });
  }
}
