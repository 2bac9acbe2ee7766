import { expect } from 'chai';
import {
  concurrently,
  Deployment,
  finalizersOf,
  isMarked,
  PersistentVolumeClaim,
  Pod,
  podTemplate,
  StatefulSet,
} from '../../support/index.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { BACKUP, ON_NODE, podOf, workload } from './scene.js';

export const title = '--force';

export function tests(cluster) {
  const { api } = cluster;
  const forcing = ({ kind, metadata }) =>
    `${kind} ${metadata.name} -n ${metadata.namespace} --force --grace-period=0 --yes -o json`;
  const hasGone = async (object) => (await api.get(object))?.metadata.uid !== object.metadata.uid;

  async function deploymentWithClaim(mode, spec = ON_NODE) {
    const namespace = await cluster.namespace();
    await api.create(PersistentVolumeClaim('data', { namespace, spec: { accessModes: [mode] } }));
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    return api.create(
      Deployment('web', { namespace, spec: { template: podTemplate('web', { ...spec, volumes }) } }),
    );
  }

  it('is a disruption where a second copy could start, also for a Pod that is terminating', () =>
    concurrently(
      [
        [async () => api.create(workload(StatefulSet, 'db', await cluster.namespace())), 'StatefulSet/db'],
        [() => deploymentWithClaim('ReadWriteOnce'), 'PersistentVolumeClaim/data'],
      ],
      async ([create, cause]) => {
        const pod = await podOf(api, await create());
        const { json } = await cluster.run(forcing(pod), { exit: 3 });
        expect(json.hazards.map(({ type }) => type)).to.deep.equal(['disruption']);
        expect(json.hazards[0].message).to.include(cause);
        await expectUnmarked(api, pod);

        await api.delete(pod);
        await cluster.run(forcing(pod), { exit: 3 });
        await cluster.run(`${forcing(pod)} --allow=disruption`, { exit: 0 });
        expect(await hasGone(pod)).to.equal(true);
      },
    ));

  it('raises no alarm for an everyday Pod, one with a shared claim, or one that is on no node', () =>
    concurrently(
      [
        async () => api.create(workload(Deployment, 'web', await cluster.namespace())),
        () => deploymentWithClaim('ReadWriteMany'),
        () => deploymentWithClaim('ReadWriteOnce', {}),
      ],
      async (create) => {
        const pod = await podOf(api, await create());
        await cluster.run(forcing(pod), { exit: 0 });
        expect(await hasGone(pod)).to.equal(true);
      },
    ));

  it("forces a Deployment's Pods, and gives a StatefulSet's their time", async () => {
    const namespace = await cluster.namespace();
    const [web, db] = await api.createAll([
      workload(Deployment, 'web', namespace),
      workload(StatefulSet, 'db', namespace),
    ]);
    const [webPod, dbPod] = [await podOf(api, web), await podOf(api, db)];
    await cluster.run(forcing(web), { exit: 0 });
    expect(await hasGone(webPod)).to.equal(true);

    const run = cluster.start(forcing(db), { exit: 0 });
    expect((await api.until(dbPod, isMarked)).metadata.deletionGracePeriodSeconds).to.equal(30);
    await api.delete(dbPod, { gracePeriodSeconds: 0 });
    expect((await run.done).json.warnings.join()).to.include('--force leaves out Pod/db-0');
  });

  it('strips no finalizer', async () => {
    const pod = await api.create(
      Pod('pod', { namespace: await cluster.namespace(), finalizers: [BACKUP], spec: ON_NODE }),
    );
    await cluster.run(`${forcing(pod)} --wait=false`, { exit: 0 });
    const left = await api.get(pod);
    expect([finalizersOf(left), left.metadata.deletionGracePeriodSeconds]).to.deep.equal([[BACKUP], 0]);
  });

  it('is not needed to shorten the time of a Pod that is terminating, as in kubectl', async () => {
    const namespace = await cluster.namespace();
    const pod = await api.create(Pod('pod', { namespace, spec: ON_NODE }));
    await api.delete(pod);
    await cluster.run(`pod pod -n ${namespace} --now --wait=false --yes`, { exit: 0 });
    expect((await api.get(pod)).metadata.deletionGracePeriodSeconds).to.equal(1);
  });
}
