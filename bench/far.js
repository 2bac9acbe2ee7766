// A cluster with 200 CRDs, which is mostly 100 ms away.
import { startFaultProxy } from '../test/support/fault-proxy.js';
import { ConfigMap, sleep } from '../test/support/index.js';
import { startLatencyProxy } from '../test/support/latency-proxy.js';
import { duration, inParallel, middleRound, observe, paired, timed } from './measure.js';
import { CRDS } from './planning.js';

const ROUND_TRIP_MS = 100;
const FINALIZER = 'bench.example.com/clean';

/** `reach` gives the kubeconfig. `most` is the goal. */
function oneObject(where, most, reach) {
  return {
    controlPlane: { crds: CRDS },
    async measure(cluster) {
      const { api } = cluster;
      const kubeconfig = await reach(cluster);
      const namespace = await cluster.namespace();
      const args = `configmap one -n ${namespace}`;
      const create = () => api.create(ConfigMap('one', { namespace }));
      const deleting = (remove) => async () => {
        const object = await create();
        const ms = await timed(remove);
        if (await api.exists(object)) throw new Error('The ConfigMap is left');
        return ms;
      };
      // These fill the two programs' caches, and have the server start the cache of each type.
      const { home } = await cluster.kubectl('get configmaps', { exit: 0, kubeconfig });
      const ours = deleting(() => cluster.run(`${args} --yes`, { exit: 0, kubeconfig }));
      await ours();

      const theirs = deleting(() => cluster.kubectl(`delete ${args}`, { exit: 0, kubeconfig, home }));
      const cold = deleting(() =>
        cluster.run(`${args} --yes`, { exit: 0, kubeconfig, env: { XDG_CACHE_HOME: undefined } }),
      );
      const times = await middleRound(9, [ours, theirs, cold]);
      await create();
      return {
        ...paired(`Delete one ConfigMap among 200 CRDs, ${where}`, '`kubectl delete`', times, most),
        measured: `${duration(times[0])}. With no cache: ${duration(times[2])}`,
        requests: (await observe(cluster, `${args} --yes`, { kubeconfig })).requests,
      };
    },
  };
}

const farFrom = async (cluster) => (await startLatencyProxy(cluster, ROUND_TRIP_MS)).kubeconfig;

export const nearObject = oneObject('on loopback', 6, (cluster) => cluster.kubeconfigOf('admin'));
export const farObject = oneObject('100 ms away', 2.5, farFrom);
export const gatewayObject = oneObject('100 ms away, over HTTP/1.1', 5, async (cluster) => {
  const gateway = await startFaultProxy(cluster, { http2: false });
  return farFrom({ ...cluster, port: Number(new URL(gateway.server).port) });
});

/** One owner finishes every half second, but every tenth takes 6 s: longer than a scan waits for more owners. */
const pauseMs = (index) => (index % 10 === 9 ? 6000 : 500);

export const farOwners = {
  controlPlane: { crds: CRDS },
  async measure(cluster) {
    const { api } = cluster;
    const kubeconfig = await farFrom(cluster);
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('root', { namespace }));
    const owners = await inParallel([...Array(50).keys()], async (n) => {
      const owner = await api.create(ConfigMap(`owner-${n}`, { controller: root, finalizers: [FINALIZER] }));
      await api.create(ConfigMap(`child-${n}`, { controller: owner }));
      return owner;
    });
    let turn = Promise.resolve();
    let count = 0;
    const turns = new Map();
    const takeTurn = async ({ metadata: { uid } }) => {
      if (!turns.has(uid)) turns.set(uid, (turn = turn.then(() => sleep(pauseMs(count++)))));
      await turns.get(uid);
    };
    await cluster.finalizer(ConfigMap, FINALIZER, takeTurn, { takesMs: 0 });

    const { ms, scans, requests } = await observe(cluster, `configmap root -n ${namespace} --yes`, {
      kubeconfig,
    });
    if ((await api.remaining([root, ...owners])).length > 0) throw new Error('Objects are left');
    return {
      work: 'Fifty owners that finish one by one, 100 ms away, with 200 CRDs',
      measured: duration(ms),
      beside: `the operator alone: ${duration(owners.reduce((sum, _, index) => sum + pauseMs(index), 0))}`,
      result: `${scans} scans`,
      goal: 'at most 4',
      met: scans <= 4,
      requests,
    };
  },
};
