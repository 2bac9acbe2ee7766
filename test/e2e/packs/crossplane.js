import { expect } from 'chai';
import { customType, finalizersOf, ownerReference, Secret } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { deleteAll, expectOutcome, hazardsIn, said } from './checks.js';

const CLUSTER = { namespaced: false };
const Claim = customType('platform.example.com', 'Store', { categories: ['claim'] });
const Composite = customType('platform.example.com', 'XStore', CLUSTER);
const Bucket = customType('s3.aws.example.com', 'Bucket', CLUSTER);
const Config = customType('aws.example.com', 'ProviderConfig', CLUSTER);
const ConfigUsage = customType('aws.example.com', 'ProviderConfigUsage', CLUSTER);
const Usage = customType('apiextensions.crossplane.io', 'Usage', CLUSTER);
const Revision = customType('pkg.crossplane.io', 'ProviderRevision', CLUSTER);
const Table = customType('dynamodb.aws.example.com', 'Table', CLUSTER);
const CLAIMED = 'finalizer.apiextensions.crossplane.io';
const MANAGED = 'finalizer.managedresource.crossplane.io';

export const title = 'Crossplane';
export const crds = [Claim, Composite, Bucket, Config, ConfigUsage, Usage, Revision, Table];

const refTo = ({ apiVersion, kind }, name) => ({ apiVersion, kind, name });
const usage = (name, by, of) => {
  const end = ({ apiVersion, kind, metadata }) => ({
    apiVersion,
    kind,
    resourceRef: { name: metadata.name },
  });
  return Usage(name, { spec: { by: by && end(by), of: end(of) } });
};

export function tests(cluster) {
  const { api } = cluster;
  let namespace;
  let secret;
  let config;

  const claimed = (name) => ({
    labels: { 'crossplane.io/claim-name': name, 'crossplane.io/claim-namespace': namespace },
    spec: { claimRef: { ...refTo(Claim, name), namespace } },
  });

  async function createBucket(name, more) {
    const providerConfigRef = { name: namespace };
    const bucket = await api.create(
      Bucket(`${namespace}-${name}`, { finalizers: [MANAGED], spec: { providerConfigRef }, ...more }),
    );
    const resourceRef = refTo(Bucket, bucket.metadata.name);
    return [
      bucket,
      await api.create(
        ConfigUsage(bucket.metadata.uid, { controller: bucket, providerConfigRef, resourceRef }),
      ),
    ];
  }

  beforeEach(async () => {
    namespace = await cluster.namespace();
    secret = await api.create(Secret('aws', { namespace }));
    config = await api.create(
      Config(namespace, { spec: { credentials: { secretRef: { namespace, name: 'aws' } } } }),
    );
    await cluster.finalizer(Claim, CLAIMED, async ({ spec }) => {
      const propagationPolicy = spec.compositeDeletePolicy ?? 'Background';
      const gone = await deleteAll(api, [Composite(spec.resourceRef.name)], { propagationPolicy });
      return gone || propagationPolicy === 'Background';
    });
    await cluster.finalizer(Bucket, MANAGED, (bucket) => finalizersOf(bucket).length === 1, {
      needs: [secret, config],
    });
  });

  it('follows a claim to its resources, which wait to be the last finalizer and need their credentials', async () => {
    const claim = await api.create(
      Claim('logs', { namespace, finalizers: [CLAIMED], spec: { resourceRef: refTo(Composite, 'logs-x7') } }),
    );
    const composite = await api.create(Composite('logs-x7'));
    const [user, userUsage] = await createBucket('user', { controller: composite });
    const [used, usedUsage] = await createBucket('used', { controller: composite });
    const guard = await api.create({
      ...usage('guard', user, used),
      metadata: Usage('guard', { controller: composite }).metadata,
    });
    const neighbour = await api.createAll([Composite('other'), Config('other')]);
    const order = await cluster.record([...crds, Secret]);

    await cluster.run(
      `secret/aws providerconfig/${namespace} store/logs -n ${namespace} -y --allow=data-loss`,
      { exit: 0 },
    );

    await expectOutcome(cluster, order, {
      gone: [claim, composite, user, userUsage, used, usedUsage, guard, config, secret],
      untouched: neighbour,
    });
    order.assertOrder(
      [user, 'gone'],
      [guard, 'gone'],
      [used, 'marked'],
      [used, 'gone'],
      [usedUsage, 'gone'],
      [config, 'marked'],
      [secret, 'marked'],
    );
    expect([order.at(user, 'held'), order.at(used, 'held')]).to.deep.equal([undefined, undefined]);
  });

  it('finishes a foreground delete, in which each resource waits for its usage, and says what it destroys', async () => {
    const spec = { resourceRef: refTo(Composite, 'media-x2'), compositeDeletePolicy: 'Foreground' };
    const claim = await api.create(Claim('media', { namespace, finalizers: [CLAIMED], spec }));
    const controller = await api.create(Composite('media-x2'));
    const deleted = await createBucket('deleted', { controller });
    const orphaned = await createBucket('orphaned', {
      controller,
      spec: { providerConfigRef: { name: namespace }, deletionPolicy: 'Orphan' },
    });
    const order = await cluster.record(crds);

    const result = await cluster.run(`store media -n ${namespace} -y --allow=data-loss ${DEADLINE} -o json`, {
      exit: 0,
    });

    expect(result.output).to.not.include('has waited');
    await expectOutcome(cluster, order, {
      gone: [claim, controller, ...deleted, ...orphaned],
      untouched: [config, secret],
    });
    expect(order.that('held', ConfigUsage)).to.deep.equal([]);
    expect(JSON.stringify(JSON.parse(result.stdout).hazards))
      .to.include(deleted[0].metadata.name)
      .and.not.include(orphaned[0].metadata.name);
  });

  it('leaves the composite of a claim whose finalizer was taken off', async () => {
    const claim = await api.create(
      Claim('moved', { namespace, spec: { resourceRef: refTo(Composite, 'moved-x3') } }),
    );
    const composite = await api.create(Composite('moved-x3', claimed('moved')));
    const order = await cluster.record([Composite]);

    const result = await cluster.run(`store moved -n ${namespace} -y`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [claim], untouched: [composite] });
    expect(said(result)).to.include('only if its claim has its finalizer');
  });

  it('finds the composite of a claim that has gone', async () => {
    const [composite, neighbour] = await api.createAll([
      Composite('old-x1', claimed('old')),
      Composite('new-x1', claimed('new')),
    ]);
    const resources = await createBucket('old', { controller: composite });
    const order = await cluster.record([Bucket]);

    await cluster.run(`store old -n ${namespace} -y --leftovers --allow=data-loss`, { exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [composite, ...resources],
      untouched: [neighbour, config, secret],
    });
  });

  it('refuses what is paused, protected by a Usage or still in use, all at once', async () => {
    const [paused] = await createBucket('paused', { annotations: { 'crossplane.io/paused': 'true' } });
    const [guarded] = await createBucket('guarded');
    await createBucket('staying');
    await api.create(usage('production', undefined, guarded));
    const order = await cluster.record(crds);

    const names = [paused, guarded].map(({ metadata }) => `bucket/${metadata.name}`).join(' ');
    const refused = said(await cluster.run(`${names} providerconfig/${namespace} -y`, { exit: 3 }));

    await order.sync();
    expect(order.changes).to.deep.equal([]);
    expect(refused)
      .to.include('crossplane.io/paused-')
      .and.include('Usage/production')
      .and.include('still in use');
  });

  it("refuses to keep a composite, which its claim's finalizer deletes anyway", async () => {
    const spec = { resourceRef: refTo(Composite, 'orders-x4') };
    const claim = await api.create(Claim('orders', { namespace, finalizers: [CLAIMED], spec }));
    const composite = await api.create(Composite('orders-x4', claimed('orders')));
    const order = await cluster.record([Composite]);

    const refused = await cluster.run(`store orders -n ${namespace} --keep xstore/orders-x4 -y`, { exit: 3 });

    await expectOutcome(cluster, order, { gone: [], untouched: [claim, composite] });
    expect(said(refused)).to.include('would delete XStore/orders-x4, which this plan keeps');
  });

  it('says that a provider which goes destroys what kubectl would leave in the cloud', async () => {
    const revision = await api.create(Revision('provider-aws-1f'));
    await api.update(Table.crd, ({ metadata }) => {
      metadata.ownerReferences = [ownerReference(revision, { controller: true })];
    });
    const tables = await api.createAll([
      Table('orders', { finalizers: [MANAGED] }),
      Table('orphaned', { finalizers: [MANAGED], spec: { deletionPolicy: 'Orphan' } }),
    ]);
    await cluster.finalizer(Table, MANAGED);

    const { json } = await cluster.run('providerrevision provider-aws-1f -y --allow=in-use -o json', {
      exit: 3,
    });

    expect(hazardsIn(json, 'data-loss').join()).to.match(
      /provider-aws-1f: .* of Table\/orders .* A plain delete would/,
    );
    expect(await api.remaining(tables)).to.have.length(2);
  });
}
