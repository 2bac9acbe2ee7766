import { expect } from 'chai';
import { customType, ensure, isMarked, Namespace, Secret } from '../../support/index.js';
import { entryOf, expectOutcome, said } from './checks.js';
import { destroyedIn, isLive, tearDown } from './scene.js';

const GROUP = 'external-secrets.io';
const Store = customType(GROUP, 'SecretStore');
const Pull = customType(GROUP, 'ExternalSecret');
const Push = customType(GROUP, 'PushSecret');
const ClusterPull = customType(GROUP, 'ClusterExternalSecret', { namespaced: false });
const PULL = 'externalsecrets.external-secrets.io/externalsecret-cleanup';
const PUSH = 'pushsecret.externalsecrets.io/finalizer';
const STORE = 'secretstore.externalsecrets.io/finalizer';
const DISTRIBUTED = 'externalsecrets.external-secrets.io/ces-registry';

export const title = 'External Secrets';
export const crds = [Store, Pull, Push, ClusterPull];

export function tests(cluster) {
  const { api } = cluster;

  /** An ExternalSecret with the Secret that it owns. */
  async function pull(name, options) {
    const source = await api.create(Pull(name, { finalizers: [PULL], ...options }));
    return [source, await api.create(Secret(name, { controller: source }))];
  }

  function writeSecret(source) {
    if (isMarked(source) || source.spec?.target.creationPolicy) return undefined;
    return ensure(api, Secret(source.metadata.name, { controller: source }));
  }

  it('refuses to keep a Secret that a finalizer deletes, and lists one that is not owned', async () => {
    const namespace = await cluster.namespace();
    await pull('token', { namespace, spec: { target: { deletionPolicy: 'Delete' } } });
    const target = { name: 'shared', creationPolicy: 'Merge' };
    await api.create(Pull('extra', { namespace, finalizers: [PULL], spec: { target } }));
    const shared = await api.create(Secret('shared', { namespace }));

    const [keeping, merging] = await Promise.all([
      cluster.run(`externalsecret/token -n ${namespace} --keep secret/token --dry-run`, { exit: 3 }),
      cluster.run(`externalsecret/extra -n ${namespace} --dry-run -o json`, { exit: 0 }),
    ]);

    expect(said(keeping)).to.include('its finalizer would delete Secret/token');
    expect(entryOf(merging.json, shared)).to.include({ action: 'keep' });
  });

  it("empties a Namespace while a PushSecret can still log in, and leaves a cluster's secret to its mark", async () => {
    const namespace = await cluster.namespace(undefined, { finalizers: [DISTRIBUTED] });
    const home = await api.get(Namespace(namespace));
    const distributor = await api.create(ClusterPull('registry'));
    const distributed = await pull('registry', { namespace, controller: distributor });
    const [login, credentials] = await pull('login', { namespace });
    const auth = { secretRef: { secretAccessKeySecretRef: { name: 'login', key: 'key' } } };
    const store = await api.create(
      Store('aws', { namespace, finalizers: [STORE], spec: { provider: { aws: { auth } } } }),
    );
    const spec = { deletionPolicy: 'Delete', secretStoreRefs: [{ name: 'aws', kind: 'SecretStore' }] };
    const push = await api.create(Push('database', { namespace, finalizers: [PUSH], spec }));

    // It is woken by its ExternalSecrets, and not by the mark of a Namespace.
    const distribute = async () => {
      if (!(await isLive(api, home))) return api.removeFinalizer(home, DISTRIBUTED);
      return ensure(api, Pull('registry', { namespace, controller: distributor, finalizers: [PULL] }));
    };
    await cluster.operator(ClusterPull, distribute, { watches: [Pull] });
    await cluster.operator(Pull, writeSecret, { namespace, watches: [Secret] });
    await cluster.finalizer(Pull, PULL, { namespace, takesMs: 50 });
    await cluster.finalizer(Push, PUSH, { namespace, takesMs: 600, needs: [store, credentials] });
    await cluster.finalizer(Store, STORE, async () => !(await api.exists(push)), { namespace });
    const order = await cluster.record([...crds, Secret, Namespace]);

    const result = await tearDown(cluster, `namespace/${namespace} --allow=data-loss`);

    await expectOutcome(cluster, order, { gone: [home], untouched: [distributor] });
    expect(order.that('created')).to.deep.equal([]);
    expect(destroyedIn(result)).to.deep.equal(['PushSecret/database']);
    order.assertOrder(
      [push, 'gone'],
      [[store, credentials], 'marked'],
      [home, 'marked'],
      [distributed, 'marked'],
    );
    order.assertOrder([credentials, 'gone'], [login, 'gone']);
  });
}
