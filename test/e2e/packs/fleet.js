import { expect } from 'chai';
import { customType, Namespace } from '../../support/index.js';
import { deleteAll, expectOutcome, hazardsIn, said } from './checks.js';
import { isLive, tearDown } from './scene.js';

const [GitRepo, Bundle, BundleDeployment] = ['GitRepo', 'Bundle', 'BundleDeployment'].map((kind) =>
  customType('fleet.cattle.io', kind, { versions: ['v1alpha1'] }),
);
const key = (name) => `fleet.cattle.io/${name}`;
const CLAIM = { kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'orders' };

export const title = 'Fleet';
export const crds = [GitRepo, Bundle, BundleDeployment];

export function tests(cluster) {
  const { api } = cluster;

  /** Each of the three has a finalizer that deletes the next, and waits for it. */
  async function deploy(options) {
    const [namespace, ofCluster] = [await cluster.namespace(), await cluster.namespace()];
    const chain = [];
    async function create(type, finalizer, fields) {
      const finalizers = [key(`${finalizer}-finalizer`)];
      const next = chain.slice(0, 1);
      await cluster.finalizer(type, finalizers[0], () => deleteAll(api, next), {
        namespace: fields.namespace,
      });
      chain.unshift(await api.create(type('shop', { finalizers, ...fields })));
    }
    await create(BundleDeployment, 'bundle-deployment', {
      namespace: ofCluster,
      labels: {
        [key('bundle-name')]: 'shop',
        [key('bundle-namespace')]: namespace,
        [key('cluster')]: 'prod-eu',
      },
      spec: { deploymentID: 'a', options },
      status: { release: 'shop/db:1', appliedDeploymentID: 'a', resources: [{ apiVersion: 'v1', ...CLAIM }] },
    });
    await create(Bundle, 'bundle', { namespace, labels: { [key('repo-name')]: 'shop' } });
    await create(GitRepo, 'gitrepo', { namespace, spec: options });
    return { words: `gitrepo shop -n ${namespace}`, chain };
  }

  it('stops for what the agents uninstall, and for the Namespace that a GitRepo deletes', async () => {
    const targetNamespace = await cluster.namespace();
    const { words } = await deploy({ deleteNamespace: true, targetNamespace });

    const { json } = await cluster.run(`${words} -y -o json`, { exit: 3 });
    const keeping = await cluster.run(`${words} -y --allow=blind-spots,data-loss --keep bundle`, { exit: 3 });

    expect(hazardsIn(json, 'data-loss').join()).to.include('the claims orders on the cluster prod-eu');
    expect(json.hazards.flatMap(({ elsewhere = [] }) => elsewhere)).to.deep.equal([{ group: '', ...CLAIM }]);
    expect(json.objects.map(({ name }) => name)).to.include(targetNamespace);
    expect(said(keeping)).to.include('Fleet would delete Bundle/shop');
  });

  it('lets Fleet lead, with no hazard under keepResources', async () => {
    const targetNamespace = await cluster.namespace();
    const { words, chain } = await deploy({ keepResources: true, deleteNamespace: true, targetNamespace });
    const order = await cluster.record(crds);

    const { objects } = await tearDown(cluster, words);

    expect(objects.map(({ hold }) => hold)).to.deep.equal([false, false, false]);
    await expectOutcome(cluster, order, { gone: chain });
    expect(await isLive(api, Namespace(targetNamespace))).to.equal(true);
    order.assertOrder(...chain.map((one) => [one, 'marked']));
  });
}
