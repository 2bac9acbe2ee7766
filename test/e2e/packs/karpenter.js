import { expect } from 'chai';
import { builder, customType, Deployment, Lease, Node, Pod, waitFor } from '../../support/index.js';
import { deleteAll, expectOutcome, impactsIn } from './checks.js';
import { destroyedIn, isLive, manifestOf, startWorkload, tearDown } from './scene.js';

const CLUSTER = { namespaced: false };
const Pool = customType('karpenter.sh', 'NodePool', CLUSTER);
const Claim = customType('karpenter.sh', 'NodeClaim', CLUSTER);
const Class = customType('karpenter.k8s.aws', 'EC2NodeClass', CLUSTER);
const Budget = builder('policy/v1', 'PodDisruptionBudget');
const TERMINATION = 'karpenter.sh/termination';
const CLASS_TERMINATION = 'karpenter.k8s.aws/termination';

export const title = 'Karpenter';
export const crds = [Pool, Claim, Class];

export function tests(cluster) {
  const { api } = cluster;

  /** Karpenter's owner references are not a controller's. */
  async function launch(pool, name) {
    const options = { finalizers: [TERMINATION] };
    const claim = await api.create(
      Claim(name, { ...options, owners: [pool], spec: pool.spec.template.spec }),
    );
    const node = await api.create(Node(name, { ...options, owners: [claim] }));
    return [claim, node, await api.create(Lease(name, { namespace: 'kube-node-lease', owners: [node] }))];
  }

  async function runKarpenter(pod, budget) {
    const claims = () => api.list(Claim);
    let launched = 0;
    const provision = async (pool) => {
      const hasCapacity = (await claims()).some(({ metadata }) => !metadata.deletionTimestamp);
      if (!hasCapacity && (await isLive(api, pool))) await launch(pool, `replacement-${++launched}`);
    };
    const drain = async ({ metadata }) => {
      await deleteAll(api, [Claim(metadata.name)]);
      return !(await api.exists(budget));
    };
    const needs = [pod];
    await cluster.operator(Pool, provision, { watches: [Claim] });
    await cluster.finalizer(Node, TERMINATION, drain, { needs });
    await cluster.finalizer(Claim, TERMINATION, ({ metadata }) => deleteAll(api, [Node(metadata.name)]), {
      needs,
    });
    await cluster.finalizer(Class, CLASS_TERMINATION, async () => (await claims()).length === 0, { needs });
  }

  it('lets a ready Node with Pods go, since Karpenter drains it', async () => {
    const namespace = await cluster.namespace();
    const pool = await api.create(Pool('spot', { spec: { template: { spec: {} } } }));
    const [claim, node] = await launch(pool, 'spot-x1');
    await api.patch(node, { status: { conditions: [{ type: 'Ready', status: 'True' }] } }, 'status');
    const pod = await api.create(Pod('web', { namespace, spec: { nodeName: 'spot-x1' } }));
    const drain = async () => {
      await deleteAll(api, [claim]);
      return deleteAll(api, [pod], { gracePeriodSeconds: 0 });
    };
    await cluster.finalizer(Node, TERMINATION, drain);
    await cluster.finalizer(Claim, TERMINATION, () => deleteAll(api, [node]));

    const result = await tearDown(cluster, 'node spot-x1');

    expect(await api.remaining([node, pod])).to.deep.equal([]);
    expect(result.warnings.join()).to.include('Karpenter deletes NodeClaim/spot-x1 too');
    await waitFor(async () => !(await api.exists(claim)), 'the NodeClaim to go');
    await api.delete(pool);
  });

  it('marks the NodePool first, so that no machine replaces the ones that it terminates', async () => {
    const namespace = await cluster.namespace();
    const labels = { 'app.kubernetes.io/name': 'karpenter' };
    const { workload, pod } = await startWorkload(api, Deployment, 'karpenter', { namespace, labels });
    const nodeClass = await api.create(Class('default', { finalizers: [CLASS_TERMINATION] }));
    const nodeClassRef = { group: Class.group, kind: Class.kind, name: 'default' };
    const pool = await api.create(Pool('default', { spec: { template: { spec: { nodeClassRef } } } }));
    const [claim, node, lease] = await launch(pool, 'default-x7');
    const budget = await api.create(Budget('web', { namespace, spec: { maxUnavailable: 0 } }));
    await runKarpenter(pod, budget);
    const order = await cluster.record([...crds, Node, Pod]);

    const early = await cluster.run(
      `ec2nodeclass/default deployment/karpenter -n ${namespace} --dry-run -o json`,
      {
        exit: 0,
      },
    );
    const roots = [workload, nodeClass, pool, budget];
    const result = await tearDown(cluster, '-f -', { input: manifestOf(roots) });

    await expectOutcome(cluster, order, { gone: [...roots, claim, node, lease] });
    expect(order.that('created')).to.deep.equal([]);
    order.assertOrder(
      [pool, 'marked'],
      [claim, 'marked'],
      [node, 'marked'],
      [claim, 'gone'],
      [nodeClass, 'marked'],
      [nodeClass, 'gone'],
      [pod, 'marked'],
    );
    expect(destroyedIn(result)).to.deep.equal([]);
    expect(result.warnings.join()).to.include('NodeClaim/default-x7: its machine is terminated');
    expect(impactsIn(early.json)).to.deep.equal([
      'Deployment/karpenter < NodeClaim/default-x7',
      'EC2NodeClass/default < NodeClaim/default-x7',
      'EC2NodeClass/default < NodePool/default',
    ]);
  });
}
