// A TCP proxy that puts the API server far away. It does not end TLS, so handshakes pay too, and HTTP/2 passes.
import { once } from 'node:events';
import net from 'node:net';

/**
 * Connect through `proxy.server`, or `proxy.kubeconfig` for the admin. `proxy.connections` counts those that were
 * opened. Bandwidth is not limited, and there is no slow start.
 */
export async function startLatencyProxy(cluster, roundTripMs) {
  const pairs = new Set();
  const listener = net.createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    proxy.connections++;
    const server = net.connect({ host: '127.0.0.1', port: cluster.port, noDelay: true, allowHalfOpen: true });
    const pair = { client, server, silent: false };
    pairs.add(pair);
    // The kernel has accepted the connection at once, so the first bytes wait out TCP's own handshake.
    relay(pair, client, server, performance.now() + roundTripMs);
    relay(pair, server, client, 0);
  });

  function relay(pair, from, to, notBefore) {
    const queue = [];
    const deliver = () => {
      while (queue[0]?.at <= performance.now()) {
        const { act } = queue.shift();
        if (!pair.silent) act();
      }
      if (queue.length > 0) setTimeout(deliver, queue[0].at - performance.now());
    };
    const later = (act) => {
      const at = Math.max(performance.now(), notBefore) + roundTripMs / 2;
      if (queue.push({ at, act }) === 1) setTimeout(deliver, at - performance.now());
    };
    from.on('data', (chunk) => later(() => to.write(chunk)));
    from.on('end', () => later(() => to.end()));
    from.on('error', () => later(() => to.destroy()));
  }

  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const server = `https://127.0.0.1:${listener.address().port}`;
  const proxy = {
    server,
    kubeconfig: cluster.writeKubeconfig({ server }),
    connections: 0,

    /** The connections that are open now pass nothing more, and are not closed, as when a NAT forgets them. */
    silence() {
      for (const pair of pairs) pair.silent = true;
    },

    /** Breaks the connections that are open now. */
    cut() {
      for (const { client, server } of pairs) for (const socket of [client, server]) socket.destroy();
      pairs.clear();
    },

    stop() {
      listener.close();
      proxy.cut();
    },
  };
  return cluster.track(proxy);
}
