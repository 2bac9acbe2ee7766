// The CronJob looks over the whole cluster, so this part comes before those that leave teardowns unfinished.
import { join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../../support/checkout.js';
import { CLEAN_UP, FAMILY } from '../../support/family.js';
import { CronJob, isHeld, Pod, Secret, ServiceAccount, waitFor } from '../../support/index.js';
import { leasesOf } from '../../support/leases.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { asPodOf, podSpecOf } from '../../support/pod.js';
import { idOn, sceneOf } from './scene.js';

export const title = 'under deploy/resume.yaml';

const HOME = { namespace: 'safe-delete' };
const USER = 'system:serviceaccount:safe-delete:resume';
const EVENT = { apiVersion: 'v1', kind: 'Event' };

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin, expectEnded } = sceneOf(cluster);
  let cronJob, pod;

  before(async () => {
    const applied = await cluster.kubectl(['apply', '-f', join(ROOT, 'deploy/resume.yaml')], { exit: 0 });
    expect(applied.stderr, 'the warnings').to.equal('');
    cronJob = await api.get(CronJob('resume', HOME));
    pod = await asPodOf(cluster, cronJob);
    await waitFor(async () => (await cluster.kubectl(`auth can-i list pods -A --as ${USER}`)).code === 0);
  });

  async function abandoned(flags) {
    const scene = await tree();
    const run = await begin(`${scene.command()} ${flags}`, scene.root, { leavesLease: false });
    run.kill('SIGKILL');
    await run.done;
    return scene;
  }

  /** Gives the run once it has the namespace's Lease. */
  async function startJob(namespace, exit) {
    const run = cluster.start(pod.args, { ...pod.options, exit });
    await run.until(async () => (await leasesOf(api, namespace))[0]?.spec.holderIdentity?.startsWith(USER));
    return run;
  }

  it('has a Pod that its Namespace admits, at the restricted level', async () => {
    await api.until(ServiceAccount('resume', HOME));
    const path = `/api/v1/namespaces/${HOME.namespace}/pods?dryRun=All`;
    const admit = (spec) => api.request('POST', path, { body: Pod('trial', { ...HOME, spec }) });
    const spec = podSpecOf(cronJob);
    await admit(spec);
    expect(await admit({ ...spec, securityContext: {} }).catch(String)).to.include('restricted');
  });

  it('is finished in order after a kill, also if one Job is terminated, and then there is nothing to do', async () => {
    const { namespace, root, middle, key, leaf } = await abandoned('--keep secret/key');
    const order = await cluster.record([...FAMILY, Secret], { namespace });
    const id = idOn(await api.get(root));

    const first = await startJob(namespace, 143);
    first.kill('SIGTERM');
    await first.done;
    expect((await leasesOf(api, namespace))[0].spec.holderIdentity ?? '').to.equal('');
    expect(isHeld(await api.get(middle))).to.equal(true);

    const second = await startJob(namespace, 0);
    await expectUnmarked(api, middle, leaf);
    await api.removeFinalizer(root, CLEAN_UP);
    expect((await second.done).output).not.to.match(/warning|forbidden/i);

    await order.sync();
    order.assertOrder([root, 'cleared'], [leaf, 'gone'], [middle, 'gone'], [root, 'gone']);
    expect(await api.remaining([root, middle, key, leaf])).to.deep.equal(['Secret/key']);
    await expectEnded(namespace, key);
    await waitFor(async () =>
      (await api.list(EVENT, { namespace })).some(
        ({ message }) => message.includes(USER) && message.includes(id),
      ),
    );
    expect((await cluster.run(pod.args, { ...pod.options, exit: 0 })).stdout).to.include('Nothing to resume');
  });
}
