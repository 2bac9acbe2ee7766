// Watches over HTTP/2. Over HTTP/1.1 each would end its connection, and need a handshake of its own.
import { connect } from 'node:http2';

/** The API server allows at least 100 on a connection, and a watch over the limit would wait for good. */
const MOST_STREAMS = 90;

export function createStreams(server, secureContext) {
  /** The number of open streams in each session. */
  const sessions = new Map();

  function sessionWithRoom() {
    for (const [session, open] of sessions)
      if (open < MOST_STREAMS && !session.closed && !session.destroyed) return session;
    const session = connect(server, { secureContext });
    sessions.set(session, 0);
    // Each stream hears of the error too.
    return session.on('error', () => {}).on('close', () => sessions.delete(session));
  }

  return {
    /** Sends a GET. Gives the body, with `statusCode` and `headers` as an HTTP/1.1 response has them. */
    open(path, headers, signal) {
      const session = sessionWithRoom();
      const count = (more) => sessions.has(session) && sessions.set(session, sessions.get(session) + more);
      const stream = session.request({ ...headers, ':path': path }, { signal });
      count(1);
      return new Promise((resolve, reject) => {
        stream
          .on('response', (head) =>
            resolve(Object.assign(stream, { statusCode: head[':status'], headers: head })),
          )
          .on('error', reject)
          .on('close', () => {
            count(-1);
            reject(Object.assign(new Error('closed before a response'), { code: 'ECONNRESET' }));
          });
      });
    },
    close: () => sessions.forEach((_, session) => session.destroy()),
  };
}
