import { expect } from 'chai';
import { customType, Deployment, nameOf, Namespace, Pod, sleep } from '../../support/index.js';
import { expectOutcome, hazardsIn, impactsIn } from './checks.js';
import { destroyedIn, isLive, manifestOf, startWorkload, tearDown } from './scene.js';

const Cluster = customType('eks.services.k8s.aws', 'Cluster');
const Nodegroup = customType('eks.services.k8s.aws', 'Nodegroup');
const Bucket = customType('s3.services.k8s.aws', 'Bucket');
const Database = customType('rds.services.k8s.aws', 'DBInstance');
const Subnet = customType('ec2.services.k8s.aws', 'Subnet');
const POLICY = 'services.k8s.aws/deletion-policy';

export const title = 'AWS Controllers for Kubernetes';
export const crds = [Cluster, Nodegroup, Bucket, Database, Subnet];

const finalizerOf = ({ group, kind }) => `finalizers.${group}/${kind}`;

export function tests(cluster) {
  const { api } = cluster;

  async function policyOf({ apiVersion, metadata }) {
    const defaults = (await api.get(Namespace(metadata.namespace))).metadata.annotations;
    return metadata.annotations?.[POLICY] ?? defaults?.[`${apiVersion.split('.')[0]}.${POLICY}`] ?? 'delete';
  }

  async function provision(type, namespace, name) {
    await cluster.finalizer(type, finalizerOf(type), { namespace });
    return api.create(type(name, { namespace, finalizers: [finalizerOf(type)] }));
  }

  it('stops for a database that was named, until its loss is allowed', async () => {
    const namespace = await cluster.namespace();
    const database = await provision(Database, namespace, 'orders');
    const words = `dbinstance orders -n ${namespace} -y`;

    const refused = await cluster.run(words, { exit: 3 });
    expect(refused.output).to.include('--allow=data-loss');
    expect(await isLive(api, database)).to.equal(true);
    await cluster.run(`${words} --allow=data-loss`, { exit: 0 });

    expect(await api.remaining([database])).to.deep.equal([]);
  });

  it('deletes a subnet that was named, and stops for one that would only go with its CRD', async () => {
    const namespace = await cluster.namespace();
    const named = await provision(Subnet, namespace, 'named');
    const other = await api.create(Subnet('other', { namespace, finalizers: [finalizerOf(Subnet)] }));

    const { json } = await cluster.run('-f - -y -o json', { input: manifestOf([Subnet.crd]), exit: 3 });
    const noted = await tearDown(cluster, `subnet named -n ${namespace}`);

    expect(hazardsIn(json, 'data-loss').join()).to.include('Subnet/other');
    expect(noted.warnings.join()).to.include('its resource in AWS is deleted');
    expect(await api.remaining([named])).to.deep.equal([]);
    expect(await isLive(api, other)).to.equal(true);
  });

  it('says which resources AWS loses, and deletes each before what it refers to', async () => {
    const [system, namespace] = await Promise.all([
      cluster.namespace(),
      cluster.namespace(undefined, { annotations: { [`s3.${POLICY}`]: 'retain' } }),
    ]);
    const labels = { 'app.kubernetes.io/name': 'eks-chart', 'k8s-app': 'eks-chart' };
    const controller = await startWorkload(api, Deployment, 'eks', { namespace: system, labels });
    const create = (type, name, more) =>
      api.create(type(name, { namespace, finalizers: [finalizerOf(type)], ...more }));
    const eks = await create(Cluster, 'main');
    const nodes = await create(Nodegroup, 'main', { spec: { clusterRef: { from: { name: 'main' } } } });
    const retained = await create(Bucket, 'photos');
    const scratch = await create(Bucket, 'scratch', { annotations: { [POLICY]: 'delete' } });
    const resources = [eks, nodes, retained, scratch];
    const aws = new Set(resources.map(nameOf));

    // A resource whose reference does not resolve is taken to be missing from AWS, and is not deleted there.
    async function finalize(resource) {
      await sleep(100);
      const isFound = !resource.spec?.clusterRef || (await isLive(api, eks));
      if (isFound && (await policyOf(resource)) === 'delete') aws.delete(nameOf(resource));
    }
    for (const type of [Cluster, Nodegroup, Bucket]) {
      const needs = type === Bucket ? [] : [controller.pod];
      await cluster.finalizer(type, finalizerOf(type), finalize, { needs });
    }
    const order = await cluster.record([...crds, Pod]);

    const input = manifestOf([controller.workload, ...resources]);
    const [alone] = await Promise.all([
      cluster.run(`deployment/eks -n ${system} --dry-run -o json`, { exit: 0 }),
      cluster.run('-f - --yes', { input, exit: 3 }),
    ]);
    const result = await tearDown(cluster, '-f - --allow=data-loss', { input });

    await expectOutcome(cluster, order, { gone: [...resources, controller.workload] });
    expect([...aws]).to.deep.equal(['Bucket/photos']);
    expect(destroyedIn(result)).to.deep.equal(['Bucket/scratch', 'Cluster/main']);
    expect(impactsIn(alone.json)).to.deep.equal([
      'Deployment/eks < Cluster/main',
      'Deployment/eks < Nodegroup/main',
    ]);
    order.assertOrder([nodes, 'gone'], [eks, 'marked'], [eks, 'gone'], [controller.pod, 'marked']);
  });
}
