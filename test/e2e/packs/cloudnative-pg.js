import { expect } from 'chai';
import { customType, ensure, Pod } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { entryOf, expectOutcome } from './checks.js';
import { destroyedIn, tearDown } from './scene.js';

const type = (kind) => customType('postgresql.cnpg.io', kind);
const Cluster = type('Cluster');
const Database = type('Database');
const Subscription = type('Subscription');
const Role = type('DatabaseRole');
const Pooler = type('Pooler');
const DATABASE_FINALIZER = 'cnpg.io/deleteDatabase';
const SUBSCRIPTION_FINALIZER = 'cnpg.io/deleteSubscription';

export const title = 'CloudNativePG';
export const crds = [Cluster, Database, Subscription, Role, Pooler];

export function tests(cluster) {
  const { api } = cluster;

  it('drops a subscription while its Cluster runs, but no database, and leaves the Pooler', async () => {
    const namespace = await cluster.namespace();
    const declared = (spec) => ({ namespace, spec: { cluster: { name: 'pg' }, ...spec } });
    const postgres = await api.create(Cluster('pg', { namespace, status: { readyInstances: 1 } }));
    const instance = Pod('pg-1', { controller: postgres });
    const [primary, database, subscription, pooler] = await api.createAll([
      instance,
      Database('orders', {
        ...declared({ name: 'orders', databaseReclaimPolicy: 'delete' }),
        finalizers: [DATABASE_FINALIZER],
      }),
      Subscription('feed', {
        ...declared({ subscriptionReclaimPolicy: 'delete' }),
        finalizers: [SUBSCRIPTION_FINALIZER],
      }),
      Pooler('pg-rw', declared()),
    ]);

    const dropped = new Set();
    // The primary acts only while it can read its Cluster.
    const drop = async ({ metadata }) => {
      if (!(await api.exists(postgres))) return false;
      dropped.add(metadata.name);
      return true;
    };
    await cluster.finalizer(Database, DATABASE_FINALIZER, drop);
    await cluster.finalizer(Subscription, SUBSCRIPTION_FINALIZER, drop, { needs: [primary] });
    // The operator as of 1.28.0, which does not look at a Cluster's deletion timestamp.
    const reconcile = async () => {
      if (await api.exists(postgres)) return void (await ensure(api, instance));
      await api.removeFinalizer(database, DATABASE_FINALIZER);
      await api.removeFinalizer(subscription, SUBSCRIPTION_FINALIZER);
    };
    await cluster.operator(Pooler, reconcile, { namespace, watches: [Cluster, Pod] });
    const order = await cluster.record([...crds, Pod], { namespace });

    const roots = 'cluster/pg database/orders subscription/feed';
    const { json } = await cluster.run(`${roots} -n ${namespace} -y --allow=data-loss -o json ${DEADLINE}`, {
      exit: 0,
    });

    await expectOutcome(cluster, order, {
      gone: [postgres, primary, database, subscription],
      untouched: [pooler],
    });
    expect([...dropped], 'what was dropped').to.deep.equal(['feed']);
    expect(destroyedIn(json)).to.deep.equal(['Subscription/feed']);
    expect(order.that('created', Pod)).to.deep.equal([]);
    expect(JSON.stringify(entryOf(json, pooler))).to.include('which does not delete it');
  });

  it('says that a role is dropped, of just those that are', async () => {
    const namespace = await cluster.namespace();
    const role = (name, databaseRoleReclaimPolicy) =>
      Role(name, {
        namespace,
        finalizers: ['cnpg.io/deleteRole'],
        spec: { cluster: { name: 'pg' }, name, databaseRoleReclaimPolicy },
      });
    await api.createAll([
      Cluster('pg', { namespace, status: { readyInstances: 1 } }),
      role('reports', 'delete'),
      role('audit', 'retain'),
    ]);
    const dropped = new Set();
    await cluster.finalizer(Role, 'cnpg.io/deleteRole', ({ spec }) => {
      if (spec.databaseRoleReclaimPolicy === 'delete') dropped.add(spec.name);
    });

    const { warnings } = await tearDown(cluster, `databaserole reports audit -n ${namespace}`);

    expect(warnings.flatMap((text) => /its role, (\w+), is dropped/.exec(text)?.[1] ?? [])).to.deep.equal([
      ...dropped,
    ]);
    expect([...dropped]).to.deep.equal(['reports']);
  });
}
