import { expect } from 'chai';
import { reviewWorkloadClusters } from '../../../src/review/workload-clusters.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { builtInRules } from '../../support/built-in-packs.js';
import { TYPES } from '../../support/world.js';
import { object } from '../rules/world.js';

describe('the check of a workload cluster', () => {
  const cluster = object('Cluster.cluster.x-k8s.io', 'a/prod');
  const forbidden = () => Promise.reject(new ApiError('no', 403));

  async function review(member, getWhole, checksWorkloadCluster = true) {
    const notes = [];
    const reviewer = {
      options: { checksWorkloadCluster },
      caller: { note: (note) => notes.push(note) },
      cluster: {
        rules: builtInRules('cluster-api'),
        discovery: { types: [TYPES.Secret] },
        client: { getWhole },
      },
    };
    return { ...(await reviewWorkloadClusters(reviewer, { members: [{ object: member }] })), notes };
  }

  it('gives the cause where the Secret is of no use, as a hazard', async () => {
    for (const [getWhole, cause] of [
      [forbidden, 'you may not get Secret/prod-kubeconfig'],
      [async () => ({ body: { data: { other: 'e30=' } } }), 'nothing under the key "value"'],
    ]) {
      const { hazards, notes } = await review(cluster, getWhole);
      expect(hazards[0]).to.include({ type: 'blind-spots' });
      expect(hazards[0].message).to.include(cause);
      expect(notes).to.deep.equal([]);
    }
  });

  it('only warns once the Cluster is terminating, so that a run can carry on', async () => {
    const marked = { ...cluster, deletionTimestamp: '2030-01-01T00:00:00Z' };
    const { hazards, refusals, warnings } = await review(marked, forbidden);
    expect([...hazards, ...refusals]).to.deep.equal([]);
    expect(warnings[0]).to.include('you may not get');
  });

  it('reads no Secret without the flag, or without a Cluster', async () => {
    const unread = () => expect.fail('the Secret was read');
    expect((await review(cluster, unread, false)).warnings.join()).to.include('--check-workload-cluster');
    expect((await review(object('Pod', 'a/prod'), unread)).notes.join()).to.include('nothing to check');
  });
});
