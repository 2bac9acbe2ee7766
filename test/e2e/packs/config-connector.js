import { expect } from 'chai';
import {
  ConfigMap,
  CustomResourceDefinition,
  customType,
  finalizersOf,
  isMarked,
  nameOf,
  Namespace,
  Pod,
  sleep,
  StatefulSet,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../../support/index.js';
import { deleteAll } from './checks.js';
import { destroyedIn, isLive, manifestOf, startWorkload, tearDown } from './scene.js';

const DOMAIN = 'cnrm.cloud.google.com';
const ConfigConnector = customType(`core.${DOMAIN}`, 'ConfigConnector', { namespaced: false });
const Instance = resourceType('sql', 'SQLInstance');
const Database = resourceType('sql', 'SQLDatabase');
const Bucket = resourceType('storage', 'StorageBucket');
const MANAGER = `${DOMAIN}/finalizer`;
const DEFENDER = `${DOMAIN}/deletion-defender`;
const OPERATOR = `configconnector.${DOMAIN}/finalizer`;
const POLICY = `${DOMAIN}/deletion-policy`;

export const title = 'Config Connector';
export const crds = [ConfigConnector, Instance, Database, Bucket];

function resourceType(service, kind) {
  const type = customType(`${service}.${DOMAIN}`, kind);
  type.crd.metadata.labels = { [`${DOMAIN}/managed-by-kcc`]: 'true', [`${DOMAIN}/system`]: 'true' };
  return type;
}

/** A recorder cannot sync with a type whose CRD has gone. */
function untilRecorded(order, gone) {
  return waitFor(() => gone.every((object) => order.at(object, 'gone')), 'each object to be seen to go');
}

export function tests(cluster) {
  const { api } = cluster;

  /** Runs the controller manager and the deletion defender. `cloud` has what exists in Google Cloud. */
  async function install(types, placement) {
    const component = (name) =>
      startWorkload(api, StatefulSet, name, { ...placement, labels: { [`${DOMAIN}/component`]: name } });
    const [manager, defender] = await Promise.all(
      ['cnrm-controller-manager', 'cnrm-deletiondefender'].map(component),
    );
    const cloud = new Set();

    async function defend(type, resource) {
      if (!isMarked(resource) || !finalizersOf(resource).includes(DEFENDER)) return;
      await sleep(100);
      if (!(await isLive(api, defender.pod))) return;
      const done = (await isLive(api, type.crd)) ? [DEFENDER] : [DEFENDER, MANAGER];
      await api.update(resource, ({ metadata }) => {
        metadata.finalizers = metadata.finalizers?.filter((name) => !done.includes(name));
      });
    }

    async function destroy(resource) {
      const { namespace, annotations } = resource.metadata;
      if (finalizersOf(resource).includes(DEFENDER) || !(await isLive(api, manager.pod))) return false;
      if (annotations?.[POLICY] === 'abandon') return true;
      const { instanceRef } = resource.spec ?? {};
      const parent = instanceRef && (await api.get(Instance(instanceRef.name, { namespace })));
      if (parent && isMarked(parent)) return false;
      if (parent || !instanceRef) cloud.delete(nameOf(resource));
      return true;
    }

    for (const type of types) {
      await cluster.operator(type, (resource) => defend(type, resource));
      await cluster.finalizer(type, MANAGER, destroy, { needs: [manager.pod] });
    }
    const create = (type, name, options) => {
      const resource = type(name, { finalizers: [MANAGER, DEFENDER], ...options });
      cloud.add(nameOf(resource));
      return api.create(resource);
    };
    return { manager, defender, cloud, create };
  }

  // Each test deletes the CRDs that it uses, so no two of them use the same.
  it('destroys the resources that are named, child first, and abandons those whose CRD goes', async () => {
    const [system, namespace] = await Promise.all([cluster.namespace(), cluster.namespace()]);
    const { manager, defender, cloud, create } = await install([Instance, Database], { namespace: system });
    const on = (name) => ({ namespace, spec: { instanceRef: { name } } });
    const test = [await create(Instance, 'test', { namespace }), await create(Database, 'test', on('test'))];
    const spared = await create(Instance, 'old', { namespace, annotations: { [POLICY]: 'abandon' } });
    const owner = await api.create(ConfigMap('prod', { namespace }));
    const prod = [
      await create(Instance, 'prod', { owners: [owner] }),
      await create(Database, 'prod', on('prod')),
    ];
    const definitions = await Promise.all([Instance.crd, Database.crd].map(api.get));
    const order = await cluster.record([Instance, Database, Pod, CustomResourceDefinition]);

    const named = await tearDown(
      cluster,
      `sqlinstance/test sqldatabase/test sqlinstance/old -n ${namespace} --allow=data-loss`,
    );
    const bundle = [owner, ...definitions, manager.workload, defender.workload];
    // Without a hold, the garbage collector takes what an owner has as soon as that is marked.
    const uninstall = await tearDown(cluster, '-f - --allow=in-use --no-hold', {
      input: manifestOf(bundle),
    });

    await untilRecorded(order, [...test, spared, ...prod, ...definitions, defender.pod]);
    expect([...cloud]).to.have.members([spared, ...prod].map(nameOf));
    expect(destroyedIn(named)).to.deep.equal(['SQLDatabase/test', 'SQLInstance/test']);
    expect(destroyedIn(uninstall)).to.deep.equal([]);
    order.assertOrder([test[1], 'gone'], [test[0], 'marked']);
    order.assertOrder([definitions[0], 'marked'], [prod[0], 'marked'], [defender.pod, 'marked']);
  });

  it('lets the operator uninstall: the controller manager, then the CRDs, then the defender', async () => {
    const root = await api.create(
      ConfigConnector(`configconnector.core.${DOMAIN}`, { finalizers: [OPERATOR] }),
    );
    const [system, namespace] = await Promise.all([
      cluster.namespace('cnrm-system', { controller: root }),
      cluster.namespace(),
    ]);
    const { manager, defender, cloud, create } = await install([Bucket], {
      namespace: system,
      controller: root,
    });
    const bucket = await create(Bucket, 'photos', { namespace });
    const definition = await api.get(Bucket.crd);
    const webhook = await api.create(ValidatingWebhookConfiguration(`validating-webhook.${DOMAIN}`));
    await cluster.finalizer(ConfigConnector, OPERATOR, async () => {
      await deleteAll(api, [manager.workload]);
      if (await api.exists(manager.pod)) return false;
      const labelled = await api.list(CustomResourceDefinition, { labelSelector: `${DOMAIN}/system` });
      return (await deleteAll(api, labelled)) && deleteAll(api, [webhook]);
    });
    const order = await cluster.record([ConfigConnector, Bucket, Pod, CustomResourceDefinition]);

    const result = await tearDown(cluster, `configconnector/${root.metadata.name} --allow=in-use`);

    await untilRecorded(order, [root, bucket, definition, defender.pod]);
    expect(await api.remaining([webhook, Namespace(system)])).to.deep.equal([]);
    expect([...cloud]).to.deep.equal([nameOf(bucket)]);
    expect(result.objects.map(({ name }) => name)).to.include.members(['photos', webhook.metadata.name]);
    expect(result.hazards.filter(({ type }) => type !== 'in-use')).to.deep.equal([]);
    order.assertOrder(
      [root, 'marked'],
      [manager.pod, 'gone'],
      [definition, 'marked'],
      [bucket, 'gone'],
      [root, 'cleared'],
      [defender.pod, 'marked'],
    );
  });
}
