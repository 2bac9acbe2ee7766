import { ConfigMap } from '../test/support/index.js';
import { inParallel, middleRound, paired, timed } from './measure.js';

const finalizers = ['bench.example.com/clean'];

export const explain = {
  controlPlane: {},
  async measure(cluster) {
    const { api } = cluster;
    const { home } = await cluster.kubectl('get configmaps', { exit: 0 });
    const stuck = async (count) => {
      const namespace = await cluster.namespace();
      const controller = await api.create(ConfigMap('root', { namespace, finalizers }));
      await inParallel([...Array(count - 1).keys()], async (n) =>
        api.delete(await api.create(ConfigMap(`stuck-${n}`, { controller, finalizers }))),
      );
      await api.delete(controller);
      const explaining = async () => {
        const { stdout } = await cluster.run(`configmap root -n ${namespace} --explain`, { exit: 0 });
        if (!stdout.includes(finalizers[0]))
          throw new Error(`Not the explanation that was expected:\n${stdout}`);
      };
      const times = await middleRound(7, [
        () => timed(explaining),
        () => timed(() => cluster.kubectl(`get configmaps -n ${namespace} -o json`, { exit: 0, home })),
      ]);
      const what = count === 1 ? 'one stuck object' : `${count.toLocaleString('en')} stuck objects`;
      return paired(`\`--explain\`, of ${what}`, '`kubectl get -o json` of that type', times);
    };
    return [await stuck(1), await stuck(5000)];
  },
};
