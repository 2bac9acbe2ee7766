import { expect } from 'chai';
import { FAMILY } from '../support/family.js';
import { useCluster } from '../support/index.js';
import { runSeed } from './run-seed.js';

describe('random trees, with random operators, faults and kills', () => {
  const cluster = useCluster({ crds: FAMILY, ownProcess: true });
  const verdicts = new Map();
  const seeds = [1, 2, 3, 4];

  before(async () => {
    await Promise.all(seeds.map(async (seed) => verdicts.set(seed, await runSeed(cluster, seed))));
  });

  for (const seed of seeds) {
    it(`keeps every promise for seed ${seed}`, () => {
      const { breaches, details } = verdicts.get(seed);
      expect(breaches, details).to.deep.equal([]);
    });
  }
});
