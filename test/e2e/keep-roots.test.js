import { expect } from 'chai';
import { ConfigMap, useCluster } from '../support/index.js';
import { expectUnmarked } from '../support/outcomes.js';

describe('a --keep that covers every root', () => {
  const cluster = useCluster();

  it('is refused, whether the roots are named or selected', async () => {
    const namespace = await cluster.namespace();
    const root = await cluster.api.create(ConfigMap('a', { namespace, labels: { batch: 'old' } }));
    for (const roots of ['configmap a', 'configmap -l batch=old']) {
      const { output } = await cluster.run(`${roots} -n ${namespace} --keep configmap/a --yes`, { exit: 3 });
      expect(output).to.include('--keep covers every root');
    }
    await expectUnmarked(cluster.api, root);
  });
});
