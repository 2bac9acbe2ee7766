import { expect } from 'chai';
import { Child } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { distant } from '../../support/faults.js';
import { concurrently, ensure, Namespace } from '../../support/index.js';
import { DEADLINE, expectUnmarked } from '../../support/outcomes.js';

export const title = 'something that keeps coming back';

const PAUSES_MS = [0, 500, 2000, 8000, 20_000];

export function tests(cluster) {
  const { api } = cluster;

  /** A Namespace has a Child that is back before each delete is answered, until `forMs` after the first. */
  async function start(forMs, exit) {
    const namespace = await cluster.namespace();
    const manifest = Child('phantom', { namespace });
    await api.create(manifest);
    const proxy = await startFaultProxy(cluster);
    const times = [];
    const deleteAndRestore = async ({ request, forward, begin, response }) => {
      times.push(request.at);
      const upstream = await forward();
      if (request.at < times[0] + forMs) await ensure(api, manifest);
      begin(upstream);
      upstream.pipe(response);
    };
    proxy.inject({ verb: 'delete', name: 'phantom', dryRun: false }, deleteAndRestore, Infinity);
    // So that the run never finds the Namespace empty in between.
    proxy.inject({ verb: 'watch', resource: Child.plural }, distant(200), Infinity);
    const { output } = await cluster.run(`namespace ${namespace} --yes --stall-after 10m ${DEADLINE}`, {
      kubeconfig: proxy.kubeconfig,
      exit,
    });
    return { namespace, manifest, output, times };
  }

  it('is deleted again after longer and longer pauses', () =>
    concurrently({
      async 'and is outlasted, when a stale cache was the cause'() {
        const { namespace, times } = await start(4000, 0);
        expect(times.length, 'deletes').to.be.within(2, 6);
        expect(await api.exists(Namespace(namespace))).to.equal(false);
      },

      async 'and is named when the last delete has not helped'() {
        const { namespace, manifest, output, times } = await start(Infinity, 4);
        expect(times, 'deletes').to.have.length(PAUSES_MS.length + 1);
        for (const [index, pause] of PAUSES_MS.entries()) {
          expect(times[index + 1] - times[index], `pause ${index + 1}`).to.be.at.least(pause);
        }
        expect(output).to.match(/Child\/phantom.*back/);
        await expectUnmarked(api, manifest, Namespace(namespace));
      },
    }));
}
