// An HTTP and a SOCKS5 proxy. Whatever a client asks for, they connect it to the control plane and nothing else.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { pipeline } from 'node:stream';

/** `tunnels` has `{ target, authorization }` for each connection. */
export function startHttpProxy(cluster) {
  const tunnels = [];
  const server = http.createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push({ target: url, authorization: headers['proxy-authorization'] });
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    join(socket, cluster);
  });
  return listen(server, cluster, tunnels);
}

/** Takes no login, and only a target that is given by name. */
export function startSocksProxy(cluster) {
  const tunnels = [];
  const server = net.createServer((socket) => {
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        tunnels.push({ target: `${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}` });
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        join(socket, cluster);
      });
    });
  });
  return listen(server, cluster, tunnels);
}

function join(socket, cluster) {
  pipeline(socket, net.connect(cluster.port, '127.0.0.1'), socket, () => {});
}

async function listen(server, cluster, tunnels) {
  server.on('connection', (socket) => socket.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return cluster.track({
    address: `127.0.0.1:${server.address().port}`,
    tunnels,
    stop: () => void server.close(),
  });
}
