import { expect } from 'chai';
import { spawnWithLoopbackOnly } from '../support/loopback-only.js';
import { scratchDirectory } from '../support/scratch.js';
import { SCENARIOS } from './argo-cd/scenarios.js';
import { runScenarios } from './argo-cd/start.js';

describe('under the real Argo CD', () => {
  describe('ends as its plan says and as kubectl does, and can be undone:', () => {
    const names = Object.keys(SCENARIOS);
    const results = new Map();
    before('run every scenario', () =>
      runScenarios({ names, jobs: 8 }, (result) => results.set(result.name, result)),
    );

    for (const name of names) it(name, () => expect(results.get(name)).to.deep.equal({ name, round: 1 }));
  });

  it('says so where no network namespace can be made', async () => {
    const error = await spawnWithLoopbackOnly([], { env: { PATH: scratchDirectory() } }).catch(
      (error) => error,
    );
    expect(error.message).to.include('No network namespace could be made');
  });
});
