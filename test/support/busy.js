// Controllers that write to an object more often than a distant client can read it and write back.
import { nameOf } from './api.js';
import { startFaultProxy } from './fault-proxy.js';
import { distant } from './faults.js';
import { sleep } from './wait.js';

export const BEAT_MS = 40;
export const LATENCY_MS = 200;

/** Each gives the arguments of `api.patch`. A built-in kind gets a field that its controller leaves alone. */
const CHANGES = {
  annotation: ({ metadata: { uid } }, beat) => [{ metadata: { uid, annotations: { beat } } }],
  status({ kind, metadata: { uid } }, beat) {
    if (kind === 'Pod') return [{ metadata: { uid }, status: { message: beat } }, 'status'];
    if (kind !== 'Deployment') return [{ metadata: { uid }, status: { beat } }];
    return [[{ op: 'add', path: '/status/conditions/0/message', value: beat }], 'status'];
  },
};

/**
 * Changes the `status` or an `annotation` of each object every 40 ms until it has gone. In the result, `idle()`
 * names the objects that were never changed, and `medianMs()` is the interval that the machine kept up.
 */
export function keepBusy(cluster, objects, what = 'status') {
  const written = new Set();
  const intervals = [];
  let stopped = false;

  async function work(object) {
    for (let beat = 1; !stopped; beat++) {
      const began = performance.now();
      const pause = sleep(BEAT_MS);
      try {
        await cluster.api.patch(object, ...CHANGES[what](object, String(beat)));
        written.add(object);
      } catch (error) {
        if (error.status === 404) return;
      }
      await pause;
      intervals.push(performance.now() - began);
    }
  }

  const working = Promise.all(objects.map(work));
  return cluster.track({
    idle: () => objects.filter((object) => !written.has(object)).map(nameOf),
    medianMs: () => Math.round(intervals.toSorted((a, b) => a - b)[intervals.length >> 1]),
    stop() {
      stopped = true;
      return working;
    },
  });
}

/** A fault proxy that puts the server 200 ms away. */
export async function startDistantProxy(cluster) {
  const proxy = await startFaultProxy(cluster);
  proxy.inject({}, distant(LATENCY_MS), Infinity);
  return proxy;
}
