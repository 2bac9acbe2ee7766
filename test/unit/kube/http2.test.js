import { once } from 'node:events';
import { createServer } from 'node:http2';
import { connect } from 'node:net';
import { mock } from 'node:test';
import { expect } from 'chai';
import { Http2Connection } from '../../../src/kube/http2.ts';

describe('an HTTP/2 connection', () => {
  let server;
  let socket;

  beforeEach(async () => {
    server = createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    socket = connect(server.address().port, '127.0.0.1');
    await once(socket, 'connect');
  });

  afterEach(() => {
    mock.timers.reset();
    socket.destroy();
    server.close();
  });

  /** Sends a request that the server never answers. The URL only names the server: the socket is on loopback. */
  async function send(url) {
    const connection = new Http2Connection(new URL(url), socket, { streams: 100 }, () => {});
    const fault = new Promise((onFault) =>
      connection.send({ method: 'GET', path: '/', headers: {}, onFault }),
    );
    const [stream, headers] = await once(server, 'stream');
    stream.on('error', () => {});
    return { connection, fault, headers };
  }

  for (const host of ['[::1]:6443', 'api.invalid', 'api.invalid:6443']) {
    it(`names the server ${host} as its URL does`, async () => {
      expect((await send(`https://${host}`)).headers[':authority']).to.equal(host);
    });
  }

  it('fails its requests when a ping is still unanswered at the time of the next', async () => {
    mock.timers.enable({ apis: ['setInterval'] });
    const { connection, fault } = await send('https://api.invalid');
    mock.timers.tick(15_000);
    expect(connection.isRetired).to.equal(false);
    mock.timers.tick(15_000);
    expect(connection.isRetired).to.equal(true);
    expect((await fault).code).to.equal('ETIMEDOUT');
  });
});
