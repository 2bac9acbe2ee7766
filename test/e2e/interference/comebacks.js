import { expect } from 'chai';
import { Child, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { distant } from '../../support/faults.js';
import { concurrently, ensure } from '../../support/index.js';
import { DEADLINE, expectUnmarked, ruleFlag } from '../../support/outcomes.js';

export const title = 'something that keeps coming back';

const PAUSES_MS = [0, 500, 2000, 8000, 20_000];
const RULE = {
  name: 'phantom',
  because: 'it belongs to {object}',
  for: { kind: `Parent.${Parent.group}` },
  member: { objects: { kind: `Child.${Child.group}`, name: 'phantom' } },
};

export function tests(cluster) {
  const { api } = cluster;

  /** A rule gives a Parent a Child, which is back before each delete is answered, until `forMs` after the first. */
  async function start(forMs, exit) {
    const namespace = await cluster.namespace();
    const manifest = Child('phantom', { namespace });
    const [root] = await api.createAll([Parent('p', { namespace }), manifest]);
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
    // So that the run never looks between a delete and the return.
    proxy.inject({ verb: 'watch', resource: Child.plural }, distant(200), Infinity);
    const { output } = await cluster.run(
      `parent p -n ${namespace} --yes --stall-after 10m ${DEADLINE} ${ruleFlag(RULE)}`,
      {
        kubeconfig: proxy.kubeconfig,
        exit,
      },
    );
    return { root, manifest, output, times };
  }

  it('is deleted again after longer and longer pauses', () =>
    concurrently({
      async 'and is outlasted, when a stale cache was the cause'() {
        const { root, manifest, times } = await start(4000, 0);
        expect(times.length, 'deletes').to.be.within(2, 6);
        expect(await api.remaining([root, manifest])).to.deep.equal([]);
      },

      async 'and is named when the last delete has not helped'() {
        const { manifest, output, times } = await start(Infinity, 4);
        expect(times, 'deletes').to.have.length(PAUSES_MS.length + 1);
        for (const [index, pause] of PAUSES_MS.entries()) {
          expect(times[index + 1] - times[index], `pause ${index + 1}`).to.be.at.least(pause);
        }
        expect(output).to.match(/Child\/phantom.*back/);
        await expectUnmarked(api, manifest);
      },
    }));
}
