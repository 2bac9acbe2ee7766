import http from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { type Abandon, MOST_HEADER_BYTES, type Outgoing, warningsIn } from './wire.js';

/** HTTP/1.1 connections: one for each request in flight, and each is used again. */
export class Http1Connections {
  private readonly agent = new http.Agent({ keepAlive: true, maxFreeSockets: 1024 });
  private readonly spare: Socket[] = [];

  constructor(
    private readonly url: URL,
    dial: () => Promise<Socket>,
  ) {
    this.agent.createConnection = (_options, callback): Socket | undefined => {
      const done = callback as (error: unknown, socket?: Duplex) => void;
      const socket = this.spare.pop();
      if (socket?.writable) return socket.ref();
      dial().then((opened) => done(null, opened), done);
      return undefined;
    };
  }

  /** Takes a connection that was opened before the protocol was known. */
  add(socket: Socket): void {
    this.spare.push(socket.unref());
  }

  send(outgoing: Outgoing): Abandon {
    const { method, path, body } = outgoing;
    const headers = { host: this.url.host, ...outgoing.headers };
    const onFault = (fault: Error): void => outgoing.onFault(fault);
    const request = http
      .request({ agent: this.agent, maxHeaderSize: MOST_HEADER_BYTES, method, path, headers })
      .on('error', onFault)
      .on('response', (response) =>
        outgoing.onResponse({
          status: response.statusCode ?? 0,
          headers: response.headers,
          warnings: response.headers.warning ? warningsIn(response.rawHeaders) : [],
          body: response.on('error', onFault),
        }),
      )
      .end(body);
    return () => request.destroy();
  }
}
