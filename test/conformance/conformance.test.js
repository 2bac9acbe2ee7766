import { join } from 'node:path';
import { expect } from 'chai';
import { buildProgram, loadProgram } from '../sim/program.js';
import { scratchDirectory } from '../support/index.js';
import { chooseScenarios, compare } from './compare.js';

describe('the simulator and the real control plane', () => {
  it('end a generated scenario the same way', async () => {
    const file = join(scratchDirectory('simulate'), 'program.mjs');
    await buildProgram(file);
    const [chosen] = await chooseScenarios(await loadProgram(file), 1);
    const { differences, output } = await compare(chosen);
    expect(differences, `seed ${chosen.scenario.seed}\n${output}`).to.deep.equal([]);
  });
});
