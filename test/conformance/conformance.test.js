import { expect } from 'chai';
import { freshProgram } from '../sim/fresh-program.js';
import { chooseScenarios, compare } from './compare.js';
import { chooseUndoScenarios, compareUndo } from './undo.js';

describe('the simulator and the real control plane', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  it('give the same objects and owners back after a teardown and a restore', async () => {
    const [chosen] = await chooseUndoScenarios(program, 1);
    const { differences, output } = await compareUndo(chosen);
    expect(differences, `seed ${chosen.scenario.seed}\n${output}`).to.deep.equal([]);
  });

  it('end a generated scenario the same way', async () => {
    const [chosen] = await chooseScenarios(program, 1);
    const { differences, output } = await compare(chosen);
    expect(differences, `seed ${chosen.scenario.seed}\n${output}`).to.deep.equal([]);
  });
});
