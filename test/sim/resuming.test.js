import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { expect } from 'chai';
import { freshProgram } from './fresh-program.js';
import { runSeeds } from './pool.js';
import { resumingScenarioOf, runResumingScenario } from './resuming.js';

describe('--resume under the simulator', () => {
  it('leaves no hold, deletes only what was going, and ends no worse than a plain delete, in 300 seeds', async () => {
    const { file: program } = await freshProgram();
    const rare = [
      8519, // After handing over, only the collector may delete what an operator below the same owner serves.
    ];
    const seeds = [...Array.from({ length: 300 - rare.length }, (_, index) => index + 1), ...rare];
    const results = [];
    await runSeeds({ program, seeds, jobs: availableParallelism(), property: 'resume' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --resume').to.eql([]);
    for (const feature of ['deletes', 'lifts other holds', 'forged', 'hands over'])
      expect(results.filter(({ features }) => features.includes(`resume: ${feature}`))).to.have.length.above(
        5,
      );
  });

  /** Each has the file, the text to replace in it, what replaces that, and the breach that has to follow. */
  const FAULTS = {
    'trusts a Lease': ['plan/going.ts', 'return isGoing;', 'return () => true;', 'which was not going'],
    'lifts no other hold': [
      'resume/survey.ts',
      'otherHolds(traces, whole, survey.plan)',
      '[]',
      'has the hold',
    ],
  };
  for (const [name, [file, from, to, breach]] of Object.entries(FAULTS))
    it(`catches a program that ${name}`, async () => {
      const plant = async ({ path }) => {
        const source = await readFile(path, 'utf8');
        expect(source).to.include(from);
        return { contents: source.replace(from, to), loader: 'ts' };
      };
      const plugins = [{ name, setup: (build) => build.onLoad({ filter: new RegExp(`${file}$`) }, plant) }];
      const program = await freshProgram({ plugins });
      const texts = [];
      for (let seed = 1; seed <= 100 && !texts.some((text) => text.includes(breach)); seed++)
        texts.push(
          ...(await runResumingScenario(program, resumingScenarioOf(seed))).breaches.map(({ text }) => text),
        );
      expect(texts.join('\n')).to.include(breach);
    });
});
