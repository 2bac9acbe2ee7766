import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { type Abandon, MOST_HEADER_BYTES, type Outgoing, timedOut, warningsIn } from './wire.js';

/** With the protocol's own 64 KiB, a large list would wait one round trip for each 64 KiB. */
const WINDOW_BYTES = { stream: 4 * 2 ** 20, connection: 2 ** 30 };
/** A connection that has not answered one ping by the time of the next is dead. */
const PING_MS = 15_000;

/** One HTTP/2 connection, which carries many requests at once. */
export class Http2Connection {
  private active = 0;
  private retiring = false;
  private readonly session: http2.ClientHttp2Session;

  /** `onRoom` hears that `hasRoom` or `isRetired` may have changed. */
  constructor(
    private readonly url: URL,
    socket: Socket,
    /**
     * How many requests a connection may carry. It is shared, since a server gives all its connections the same limit.
     */
    private readonly limit: { streams: number },
    private readonly onRoom: () => void,
  ) {
    this.session = http2.connect(url.origin, {
      createConnection: () => socket,
      settings: {
        enablePush: false,
        initialWindowSize: WINDOW_BYTES.stream,
        maxHeaderListSize: MOST_HEADER_BYTES,
      },
      maxHeaderListPairs: MOST_HEADER_BYTES / 32,
      // In MiB. Past Node's 10, it resets each new stream while large responses are being read.
      maxSessionMemory: WINDOW_BYTES.connection / 2 ** 20,
    });
    const pinging = setInterval(this.pinger(), PING_MS).unref();
    this.session
      // Each request hears of the error from its own stream.
      .on('error', () => {})
      .on('connect', () => this.isRetired || this.session.setLocalWindowSize(WINDOW_BYTES.connection))
      .on('remoteSettings', ({ maxConcurrentStreams = limit.streams }: http2.Settings) => {
        limit.streams = Math.max(maxConcurrentStreams, 1);
        onRoom();
      })
      .on('close', () => {
        clearInterval(pinging);
        onRoom();
      })
      .unref();
  }

  /** It takes no more requests. Node closes the session on GOAWAY, and lets those that the server took finish. */
  get isRetired(): boolean {
    return this.retiring || this.session.closed || this.session.destroyed;
  }

  get hasRoom(): boolean {
    return this.active < this.limit.streams && !this.isRetired;
  }

  send(outgoing: Outgoing): Abandon {
    const { method, path, headers, body } = outgoing;
    const stream = this.session.request(
      // Node's own `:authority` lacks the brackets of an IPv6 address, and spells out a default port.
      { ':method': method, ':authority': this.url.host, ':path': path, ...headers },
      { endStream: body === undefined },
    );
    if (this.active++ === 0) this.session.ref();
    let answered = false;
    let ended = false;
    const cutShort = (): void =>
      outgoing.onFault(Object.assign(new Error('the connection was closed'), { code: 'ECONNRESET' }));
    stream
      .on('error', (fault: Error) => outgoing.onFault(fault))
      .on('response', (head, _flags, raw: string[] = []) => {
        answered = true;
        const warnings = head.warning ? warningsIn(raw) : [];
        outgoing.onResponse({ status: head[':status'] ?? 0, headers: head, warnings, body: stream });
      })
      // Node also ends the body of a stream that was reset, or whose connection broke.
      .on('end', () => {
        ended = answered && !stream.rstCode;
        if (!ended) cutShort();
      })
      .on('close', () => {
        if (!ended) cutShort();
        if (--this.active === 0) this.onIdle();
        this.onRoom();
      });
    if (body) stream.end(body);
    return () => {
      stream.close(http2.constants.NGHTTP2_CANCEL);
      stream.destroy();
    };
  }

  /** Takes no more requests, and closes after the last. Node's own `close` would stop the pings. */
  retire(): void {
    this.retiring = true;
    if (this.active === 0) this.onIdle();
  }

  /** An idle connection does not keep the process alive. */
  private onIdle(): void {
    if (this.retiring) this.session.destroy();
    else this.session.unref();
  }

  private pinger(): () => void {
    let awaited = false;
    return () => {
      if (awaited) return this.session.destroy(timedOut(PING_MS));
      if (this.session.closed || this.session.destroyed) return;
      awaited = true;
      this.session.ping(() => (awaited = false));
    };
  }
}
