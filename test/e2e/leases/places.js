import { expect } from 'chai';
import { audited, Child, CLEAN_UP, Parent } from '../../support/family.js';
import { builder, concurrently, ConfigMap, Lease, Namespace } from '../../support/index.js';
import { leasesOf, TEARDOWN } from '../../support/leases.js';
import { idOn, NO_LEASES, sceneOf, UNATTENDED } from './scene.js';

export const title = 'and where its Lease is';

const ResourceQuota = builder('v1', 'ResourceQuota');

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin, expectEnded } = sceneOf(cluster);
  const placesOf = async (id) =>
    (await leasesOf(api))
      .filter(({ metadata }) => metadata.labels[TEARDOWN] === id)
      .map(({ metadata }) => metadata.namespace);

  it('keeps no Namespace from going', () =>
    concurrently({
      async 'it moves out of one that a later run deletes, and is no member'() {
        const { namespace, root, command } = await tree();
        const first = await begin(command(), root);
        first.kill('SIGINT');
        await first.done;
        const id = idOn(await api.get(root));

        const second = cluster.start(`namespace ${namespace} ${UNATTENDED} -o json`, { exit: 0 });
        await second.until(async () => (await placesOf(id)).join() === 'default');
        await api.removeFinalizer(root, CLEAN_UP);

        const { json } = await second.done;
        expect(json.record.id).to.equal(id);
        expect(json.objects.map(({ kind }) => kind)).not.to.include('Lease');
        expect(await placesOf(id)).to.deep.equal([]);
      },

      async 'a run goes on without it if kubectl deletes the Namespace'() {
        const { namespace, root, command } = await tree();
        const run = await begin(command(), root, { exit: 0 });
        const id = idOn(await api.get(root));

        await api.delete(Namespace(namespace));
        const isAsking = ({ verb, objectRef, responseStatus }) =>
          verb === 'create' &&
          objectRef?.resource === 'leases' &&
          objectRef.namespace === namespace &&
          responseStatus.code === 403;
        await run.until(() => cluster.requests().some(isAsking));
        await api.removeFinalizer(root, CLEAN_UP);

        await run.done;
        expect(await placesOf(id)).to.deep.equal([]);
      },
    }));

  it('is not made for one object, and can itself be deleted by name', async () => {
    const namespace = await cluster.namespace();
    const lease = await api.create(
      Lease('safe-delete-0123456789ab', { namespace, labels: { [TEARDOWN]: '0123456789ab' } }),
    );

    const { writes } = await audited(cluster, () =>
      cluster.run(`lease ${lease.metadata.name} -n ${namespace} --yes`, { exit: 0 }),
    );

    expect(writes.map((write) => write.replace(/ .*\/namespaces\/[^/]+\//, ' '))).to.deep.equal([
      `delete leases/${lease.metadata.name}`,
      'create events',
    ]);
  });

  it('is stood in for by a label on the roots, if it cannot be made', () =>
    concurrently({ 'for want of rights': NO_LEASES, 'for a quota': undefined }, async (options) => {
      const { namespace } = await tree();
      if (!options) {
        const quota = await api.create(
          ResourceQuota('none', { namespace, spec: { hard: { 'count/leases.coordination.k8s.io': '0' } } }),
        );
        await api.until(quota, ({ status }) => status.used);
      }
      const labels = { batch: 'old' };
      const [slow] = await api.createAll([
        Child('slow', { namespace, labels, finalizers: [CLEAN_UP] }),
        Child('quick', { namespace, labels }),
      ]);
      const first = await begin(`children -l batch=old -n ${namespace} ${UNATTENDED} -o json`, slow, options);
      first.kill('SIGINT');
      const { json: stopped } = await first.done;

      const second = cluster.start(`child slow -n ${namespace} ${UNATTENDED} -o json`, {
        exit: 0,
        ...options,
      });
      await second.untilOutput('Carrying on');
      await api.removeFinalizer(slow, CLEAN_UP);

      expect(stopped.warnings.join()).not.to.match(/lease|label/i);
      expect((await second.done).stderr).to.include(`Carrying on teardown ${stopped.record.id}`);
    }));

  it('is removed by the next teardown in its namespace, once kubectl has finished its own', async () => {
    const { namespace, root, middle, key, leaf, command } = await tree();
    const run = await begin(`${command()} --keep secret/key`, root);
    run.kill('SIGINT');
    await run.done;
    const next = async () => {
      const owner = await api.create(Parent('next', { namespace }));
      await api.create(ConfigMap('next', { controller: owner }));
      await cluster.run(command('parent next'), { exit: 0 });
    };
    await next();
    expect(await leasesOf(api, namespace)).to.have.length(1);

    await api.patch(key, { metadata: { ownerReferences: null } });
    for (const object of [root, middle]) await api.patch(object, { metadata: { finalizers: null } });
    await api.untilGone(middle);
    await api.untilGone(leaf);
    await next();

    await expectEnded(namespace, key);
  });
}
