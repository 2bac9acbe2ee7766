import { expect } from 'chai';
import fc from 'fast-check';
import { ALLOW_NAMES, HAZARD_TYPES } from '../../../src/model/plan.ts';
import { NO_FINDINGS, verdictOn } from '../../../src/verdict/verdict.ts';

const UNREAD = { type: 'blind-spots', message: 'widgets could not be read', spot: { subject: 'widgets' } };
const NOTHING = { code: 'nothing-to-delete', message: 'Every root is kept' };
const REFUSAL = { code: 'rule', message: 'it is paused' };
const hazard = (type) => ({ type, message: type });

function verdict(found, { interactive = false, hasWork = true, ...flags } = {}) {
  const acceptance = { allow: [], yes: false, strict: false, ...flags };
  return verdictOn({ ...NO_FINDINGS, ...found }, acceptance, { interactive, hasWork });
}

describe('the verdict', () => {
  it('stops at a refusal, asks for the name at a hazard, and passes a note', () => {
    const rows = [
      { refusals: [REFUSAL] },
      { hazards: [hazard('in-use')] },
      { warnings: ['a'], gaps: [UNREAD] },
    ];
    expect(rows.map((found) => verdict(found, { interactive: true }))).to.deep.equal([
      { action: 'stop', cause: 'refused', needs: [] },
      { action: 'ask', typed: true },
      { action: 'ask', typed: false },
    ]);
    expect(rows.map((found) => verdict(found, { interactive: true, yes: true }))).to.deep.equal([
      { action: 'stop', cause: 'refused', needs: [] },
      { action: 'stop', cause: 'hazard', needs: ['in-use'] },
      { action: 'go' },
    ]);
  });

  it('needs --yes without a terminal, unless there is nothing to do', () => {
    expect(verdict({})).to.include({ action: 'stop', cause: 'nobody-to-ask' });
    expect(verdict({}, { hasWork: false })).to.deep.equal({ action: 'go' });
  });

  it('stops under --strict where something could not be checked, or nothing is to be deleted', () => {
    const strict = { strict: true, yes: true };
    expect(verdict({ gaps: [UNREAD] }, strict).needs).to.deep.equal(['blind-spots']);
    expect(verdict({ gaps: [UNREAD] }, { ...strict, allow: ['blind-spots'] }).action).to.equal('go');
    expect(verdict({ gaps: [NOTHING] }, { ...strict, allow: ALLOW_NAMES }).cause).to.equal('refused');
    expect(verdict({ gaps: [NOTHING] }, { yes: true }).action).to.equal('go');
    expect(verdict({ warnings: ['a'] }, strict).action).to.equal('go');
  });

  it('names all that --allow lacks, and nothing that it could do without', () => {
    const names = fc.subarray([...ALLOW_NAMES]);
    const types = fc.array(fc.constantFrom(...HAZARD_TYPES));
    fc.assert(
      fc.property(types, names, fc.subarray([UNREAD]), fc.boolean(), (found, allow, gaps, strict) => {
        const under = (more) =>
          verdict({ hazards: found.map(hazard), gaps }, { yes: true, strict, allow: [...allow, ...more] });
        const { needs = [] } = under([]);
        expect(under(needs)).to.deep.equal({ action: 'go' });
        for (const name of needs)
          expect(under(needs.filter((other) => other !== name)).needs).to.deep.equal([name]);
      }),
      { seed: 20 },
    );
  });
});
