import { ConfigMap, Namespace, Secret } from '../test/support/index.js';
import { inParallel, middleRound, paired, timed } from './measure.js';

const SIZE = 200;

async function timeBatch(cluster, batch, remove) {
  const { api } = cluster;
  await inParallel([...Array(SIZE).keys()], async (n) => {
    const namespace = await cluster.namespace(`${batch}-${n}`, { labels: { batch } });
    for (let index = 0; index < 20; index++)
      await api.create((index % 2 ? ConfigMap : Secret)(`object-${index}`, { namespace }));
  });
  const ms = await timed(() => remove(`namespaces -l batch=${batch}`));
  const left = (await api.list(Namespace)).filter(({ metadata }) => metadata.labels.batch === batch);
  if (left.length > 0) throw new Error(`${left.length} Namespaces are left`);
  return ms;
}

export const batch = {
  controlPlane: { stock: true },
  async measure(cluster) {
    const times = await middleRound(1, [
      () => timeBatch(cluster, 'ours', (args) => cluster.run(`${args} --yes`, { exit: 0 })),
      () => timeBatch(cluster, 'theirs', (args) => cluster.kubectl(`delete ${args}`, { exit: 0 })),
    ]);
    return paired(`Tear down ${SIZE} Namespaces of 20 objects`, '`kubectl delete namespaces -l`', times, 1);
  },
};
