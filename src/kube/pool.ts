import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Dial } from './dial.js';
import { Http1Connections } from './http1.js';
import { Http2Connection } from './http2.js';
import type { Abandon, Outgoing } from './wire.js';

/** What an HTTP/2 connection is taken to carry until the server says. It is kube-apiserver's default. */
const USUAL_STREAMS = 100;

interface QueuedRequest {
  readonly outgoing: Outgoing;
  abandon?: Abandon;
}

/** The connections to one server, with one client certificate. The TLS handshake chooses the protocol. */
export class Pool {
  /** Absent until the first handshake has finished. */
  protocol?: 'h2' | 'http/1.1';
  private readonly http1: Http1Connections;
  private http2: Http2Connection[] = [];
  private readonly waiting = new Set<QueuedRequest>();
  private readonly dialing = new Set<AbortController>();
  private readonly sockets = new Set<Socket>();
  private readonly limit = { streams: USUAL_STREAMS };
  private closed = false;

  constructor(
    private readonly url: URL,
    private readonly dial: Dial,
    private readonly offersHttp2: boolean,
    /** How many connections the first request opens. */
    private readonly firstConnections: number,
    private readonly onConnected: () => void = () => {},
  ) {
    if (!offersHttp2) this.protocol = 'http/1.1';
    this.http1 = new Http1Connections(url, async () => {
      const socket = await this.open(['http/1.1']);
      onConnected();
      return socket;
    });
  }

  /** Gives a function that gives the request up, for the given reason. */
  send(outgoing: Outgoing): (fault: NodeJS.ErrnoException) => void {
    const waiting: QueuedRequest = { outgoing };
    this.waiting.add(waiting);
    this.serve();
    return (fault) => {
      waiting.abandon?.();
      const wasUnsent = this.waiting.delete(waiting);
      if (fault.code !== 'ETIMEDOUT') return;
      // A network fault that times out one connection has probably hit them all. Drop them, so that retries do not time
      // out on each in turn.
      for (const connection of this.http2) connection.retire();
      if (wasUnsent) this.cancelDials();
      this.serve();
    };
  }

  /** Has this many connections opening. It resolves once those that it began have opened or failed. */
  openUpTo(count: number): Promise<unknown> {
    const open = (): Promise<void> =>
      this.open(this.offersHttp2 ? ['h2', 'http/1.1'] : ['http/1.1']).then(
        (socket) => this.take(socket),
        (fault: Error) => this.fail(fault),
      );
    return Promise.all(Array.from({ length: count - this.dialing.size }, open));
  }

  close(): void {
    this.closed = true;
    this.cancelDials();
    for (const socket of this.sockets) socket.destroy();
  }

  private start(outgoing: Outgoing): Abandon | undefined {
    if (this.protocol === 'http/1.1') return this.http1.send(outgoing);
    return this.http2.find(({ hasRoom }) => hasRoom)?.send(outgoing);
  }

  /** Starts the requests that there is room for, and opens connections for the rest. */
  private serve(): void {
    if (this.closed) return;
    for (const waiting of this.waiting) {
      waiting.abandon = this.start(waiting.outgoing);
      if (!waiting.abandon) break;
      this.waiting.delete(waiting);
    }
    if (this.waiting.size === 0) return;
    this.http2 = this.http2.filter(({ isRetired }) => !isRetired);
    void this.openUpTo(
      this.protocol ? Math.ceil(this.waiting.size / this.limit.streams) : this.firstConnections,
    );
  }

  private take(socket: Socket): void {
    this.protocol = (socket as TLSSocket).alpnProtocol === 'h2' ? 'h2' : 'http/1.1';
    if (this.protocol === 'h2')
      this.http2.push(new Http2Connection(this.url, socket, this.limit, () => this.serve()));
    else this.http1.add(socket);
    this.onConnected();
    this.serve();
  }

  /** Fails the queued requests, but only once no other connection attempt is under way. */
  private fail(fault: Error): void {
    if (this.dialing.size > 0 || fault.name === 'AbortError') return;
    const failed = [...this.waiting];
    this.waiting.clear();
    for (const { outgoing } of failed) outgoing.onFault(fault);
  }

  private async open(protocols: string[]): Promise<Socket> {
    const attempt = new AbortController();
    this.dialing.add(attempt);
    const socket = await this.dial(protocols, attempt.signal).finally(() => this.dialing.delete(attempt));
    this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    return socket;
  }

  private cancelDials(): void {
    for (const attempt of this.dialing) attempt.abort();
    this.dialing.clear();
  }
}
