import { ConfigMap, HOLD } from '../test/support/index.js';
import { inParallel, middleRound, paired, timed } from './measure.js';

const range = (count) => [...Array(count).keys()];

export const resume = {
  controlPlane: {},
  async measure(cluster) {
    const { api } = cluster;
    /** Gives the time of `args` on so many marked, held roots. */
    async function finishing(rootCount, size, args) {
      const namespace = await cluster.namespace();
      const roots = await inParallel(range(rootCount), (n) =>
        api.create(ConfigMap(`root-${n}`, { namespace, labels: { app: 'left' }, finalizers: [HOLD] })),
      );
      const children = await inParallel(range(rootCount * (size - 1)), (n) =>
        api.create(ConfigMap(`child-${n}`, { controller: roots[n % rootCount] })),
      );
      await inParallel(roots, (root) => api.delete(root));
      const ms = await timed(() => cluster.run(`${args} -n ${namespace} --yes`, { exit: 0 }));
      if (await api.exists(children.at(-1))) throw new Error(`${args} left a child`);
      return ms;
    }
    const row = async (work, rootCount, size) =>
      paired(
        work,
        'The command that selects the roots',
        await middleRound(5, [
          () => finishing(rootCount, size, '--resume'),
          () => finishing(rootCount, size, 'configmaps -l app=left'),
        ]),
      );
    return [
      await row('`--resume`, of one teardown of 1,000 objects', 1, 1000),
      await row('`--resume`, of 50 teardowns of 5', 50, 5),
    ];
  },
};

export const protect = {
  controlPlane: {},
  async measure(cluster) {
    const { home } = await cluster.kubectl('get configmaps', { exit: 0 });
    const among = async (count, work) => {
      const namespace = await cluster.namespace();
      await inParallel(range(count), (n) =>
        cluster.api.create(ConfigMap(`data-${n}`, { namespace, labels: { app: 'dear' } })),
      );
      return timed(() => work(`configmaps -l app=dear -n ${namespace}`));
    };
    const row = async (work, count) =>
      paired(
        work,
        '`kubectl annotate`',
        await middleRound(5, [
          () => among(count, (roots) => cluster.run(`${roots} --protect --yes`, { exit: 0 })),
          () => among(count, (roots) => cluster.kubectl(`annotate ${roots} a=b`, { exit: 0, home })),
        ]),
      );
    return [await row('`--protect`, of one object', 1), await row('`--protect`, of 200', 200)];
  },
};
