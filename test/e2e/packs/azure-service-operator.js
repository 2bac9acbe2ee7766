import { expect } from 'chai';
import { customType, Secret } from '../../support/index.js';
import { hazardsIn, said } from './checks.js';
import { tearDown } from './scene.js';

const Group = customType('resources.azure.com', 'ResourceGroup');
const Account = customType('storage.azure.com', 'StorageAccount');
const Server = customType('dbformysql.azure.com', 'FlexibleServer');
const User = customType('dbformysql.azure.com', 'User');
const FINALIZER = 'serviceoperator.azure.com/finalizer';
const POLICY = 'serviceoperator.azure.com/reconcile-policy';
const DETACH = { [POLICY]: 'detach-on-delete' };

export const title = 'Azure Service Operator';
export const crds = [Group, Account, Server, User];

export function tests(cluster) {
  const { api } = cluster;

  /** Gives the names of what the operator deletes in Azure, and a function that creates a resource. */
  async function startAzure(namespace) {
    const credentials = await api.create(Secret('aso-credential', { namespace }));
    const needs = ({ metadata }) => (metadata.annotations[POLICY] ? [] : [credentials]);
    const deleted = [];
    const cleanUp = async ({ kind, metadata: { name, annotations } }) => {
      const hasNoServer = kind === 'User' && !(await api.exists(Server('db', { namespace })));
      if (!annotations[POLICY] && !hasNoServer) deleted.push(name);
    };
    for (const type of crds) await cluster.finalizer(type, FINALIZER, cleanUp, { namespace, needs });
    const create = (type, name, owner, policy) => {
      const annotations = { 'serviceoperator.azure.com/resource-id': `/subscriptions/1/${name}`, ...policy };
      return api.create(
        type(name, { namespace, finalizers: [FINALIZER], annotations, owners: owner && [owner] }),
      );
    };
    return { deleted, create };
  }

  it('stops for a resource group and for the detached account in it, which cannot be kept', async () => {
    const namespace = await cluster.namespace();
    const { deleted, create } = await startAzure(namespace);
    const group = await create(Group, 'prod');
    const account = await create(Account, 'photos', group, DETACH);
    const words = `resourcegroup/prod secret/aso-credential -n ${namespace}`;

    const { json } = await cluster.run(`${words} -y -o json`, { exit: 3 });
    const keeping = await cluster.run(`${words} -y --allow=data-loss --keep storageaccount`, { exit: 3 });
    await tearDown(cluster, `${words} --allow=data-loss`);

    expect(hazardsIn(json, 'data-loss').join())
      .to.include('all that is in it')
      .and.include('StorageAccount/photos');
    expect(said(keeping)).to.include('Azure would delete the resource of StorageAccount/photos');
    expect(deleted).to.deep.equal(['prod']);
    expect(await api.remaining([group, account])).to.deep.equal([]);
  });

  it('drops no user of a detached server, as kubectl would not', async () => {
    const namespace = await cluster.namespace();
    const { deleted, create } = await startAzure(namespace);
    const server = await create(Server, 'db', undefined, DETACH);
    const user = await create(User, 'app', server);

    await tearDown(cluster, `flexibleserver db -n ${namespace}`);

    expect(deleted).to.deep.equal([]);
    expect(await api.remaining([server, user])).to.deep.equal([]);
  });
}
