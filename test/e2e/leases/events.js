import { expect } from 'chai';
import { audited, CLEAN_UP, writesAmong } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { hang } from '../../support/faults.js';
import { ClusterRole, concurrently, ConfigMap } from '../../support/index.js';
import { TEARDOWN } from '../../support/leases.js';
import { manifestOf, sceneOf } from './scene.js';

export const title = 'and an auditor';

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin } = sceneOf(cluster);

  async function eventsOf({ json }) {
    const labelSelector = `${TEARDOWN}=${json.record.id}`;
    const events = await api.list({ apiVersion: 'v1', kind: 'Event' }, { labelSelector });
    return events.map(
      ({ metadata, involvedObject: { kind, name }, reason, message }) =>
        `${metadata.namespace} ${kind}/${name} ${reason}: ${message.replace(json.record.id, 'ID')}`,
    );
  }

  it('has an Event for each run and root, and its ID in the User-Agent of every write', async () => {
    const { namespace, root, command } = await tree();
    const run = await audited(cluster, async () => {
      const first = await begin(`${command()} --keep secret/key`, root);
      first.kill('SIGINT');
      await first.done;
      await api.removeFinalizer(root, CLEAN_UP);
      return cluster.run(`${command()} --reason TICKET-1 -o json`, { exit: 0 });
    });

    expect(await eventsOf(run)).to.have.members([
      `${namespace} Parent/root TeardownStopped: admin stopped deleting this (SIGINT), in teardown ID.`,
      `${namespace} Parent/root TeardownDeleted: admin deleted this, in teardown ID. Reason: TICKET-1`,
    ]);
    const writes = writesAmong(run.requests);
    expect(writes.map(({ objectRef }) => objectRef.resource)).to.include.members([
      'leases',
      'events',
      'parents',
      'secrets',
    ]);
    expect([...new Set(writes.map(({ userAgent }) => userAgent))]).to.deep.equal([
      `kubectl-safe-delete/teardown-${run.json.record.id}`,
    ]);
    const { stdout } = await cluster.kubectl(`events -n ${namespace} --for parent/root`, { exit: 0 });
    expect(stdout).to.include('TICKET-1');
  });

  it('puts the Event where it lasts', () =>
    concurrently({
      async 'in default, for a Namespace or a cluster-scoped root'() {
        const namespace = await cluster.namespace();
        const roots = await api.createAll([ClusterRole('audited'), ConfigMap('inside', { namespace })]);
        const file = manifestOf(
          { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
          ...roots,
        );
        expect(await eventsOf(await cluster.run(`-f ${file} --yes -o json`, { exit: 0 }))).to.have.members(
          [`Namespace/${namespace}`, 'ClusterRole/audited'].map(
            (root) => `default ${root} TeardownDeleted: admin deleted this, in teardown ID.`,
          ),
        );
      },
      async 'in one Event, for a batch'() {
        const namespace = await cluster.namespace();
        await api.createAll(
          Array.from({ length: 11 }, (_, n) => ConfigMap(`c${n}`, { namespace, labels: { batch: 'old' } })),
        );
        expect(
          await eventsOf(await cluster.run(`cm -l batch=old -n ${namespace} --yes -o json`, { exit: 0 })),
        ).to.deep.equal([
          `${namespace} ConfigMap/c0 TeardownDeleted: admin deleted this and 10 other roots, in teardown ID.`,
        ]);
      },
    }));

  it('ends without a word if its Event gets no answer', async () => {
    const namespace = await cluster.namespace();
    await api.create(ConfigMap('settings', { namespace }));
    const proxy = await startFaultProxy(cluster);
    const events = proxy.inject({ verb: 'create', resource: 'events' }, hang, Infinity);

    const { json } = await cluster.run(`cm settings -n ${namespace} --yes -o json`, {
      kubeconfig: proxy.kubeconfig,
      exit: 0,
    });

    expect(events.hits).to.be.within(1, 2);
    expect(json.warnings).to.deep.equal([]);
  });
}
