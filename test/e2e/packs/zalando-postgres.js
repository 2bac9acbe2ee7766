import { expect } from 'chai';
import { customType, PersistentVolumeClaim, Secret, Service, StatefulSet } from '../../support/index.js';
import { expectOutcome, hazardsIn, said } from './checks.js';
import { destroyedIn, giveVolume, isLive, tearDown } from './scene.js';

const Postgresql = customType('acid.zalan.do', 'postgresql');
const Configuration = customType('acid.zalan.do', 'OperatorConfiguration');

export const title = "Zalando's Postgres operator";
export const crds = [Postgresql, Configuration];

export function tests(cluster) {
  const { api } = cluster;

  it('shows the claims that go by its configuration, and deletes none that the operator would leave', async () => {
    const namespace = await cluster.namespace();
    const own = { namespace, labels: { application: 'spilo', 'cluster-name': 'orders' } };
    const database = await api.create(Postgresql('orders', { namespace }));
    const parts = await api.createAll([
      StatefulSet('orders', own),
      Service('orders-repl', own),
      Secret('postgres.orders.credentials.postgresql.acid.zalan.do', own),
    ]);
    const [claim, metrics] = await api.createAll([
      PersistentVolumeClaim('pgdata-orders-0', own),
      Service('orders-metrics', own),
    ]);
    await giveVolume(api, claim);
    const words = `postgresql orders -n ${namespace}`;
    const stopped = (flags = '') => cluster.run(`${words} -y -o json ${flags}`, { exit: 3 });

    const unseen = await stopped();
    const configuration = await api.create(Configuration('postgres-operator', { namespace }));
    const [erasing, keeping] = [await stopped(), await stopped('--allow=data-loss --keep pvc')];
    await api.patch(configuration, {
      configuration: { kubernetes: { enable_persistent_volume_claim_deletion: false } },
    });
    const order = await cluster.record([Postgresql, StatefulSet, Service, Secret], { namespace });
    await tearDown(cluster, words);

    expect(hazardsIn(unseen.json, 'data-loss').join()).to.include('pgdata-orders-0').and.include('unless');
    expect(destroyedIn(erasing.json)).to.deep.equal(['PersistentVolumeClaim/pgdata-orders-0']);
    expect(said(keeping)).to.include('the operator would delete PersistentVolumeClaim/pgdata-orders-0');
    await expectOutcome(cluster, order, { gone: [database, ...parts], untouched: [metrics] });
    order.assertOrder([database, 'gone'], [parts, 'marked']);
    expect(await isLive(api, claim)).to.equal(true);
  });
}
