import { expect } from 'chai';
import fc from 'fast-check';
import { Milestones } from '../../../src/ui/milestones.ts';
import { planLines } from '../../../src/ui/plan-text.ts';
import { riskWord } from '../../../src/ui/risk-word.ts';
import { Tally } from '../../../src/ui/tally.ts';
import { namerFor } from '../../../src/ui/words.ts';
import { member, object, plan, times } from '../../support/plan-values.js';

describe('a plan with many roots', () => {
  it('fits the screen, and counts every object once', () => {
    const root = fc.record({
      kind: fc.constantFrom(...times(30, (index) => `Kind${'x'.repeat(index)}`)),
      name: fc.stringMatching(/^[a-z]{1,30}$/),
    });
    const roots = fc.array(root, { minLength: 4, maxLength: 150, size: 'max' });
    const property = fc.property(roots, fc.integer({ min: 24, max: 60 }), (all, height) => {
      const members = all.map(({ kind, name }, index) => member(object(kind, name, { uid: `u${index}` })));
      const lines = planLines(plan(members), { width: 80, height, colour: false });
      expect(lines.length).to.be.at.most(height - 2);
      let shown = 0;
      for (const line of lines) {
        expect(line.length, line).to.be.at.most(80);
        const [row, many] = /^ +\d {2}\w+(?:\/| × (\d+))/.exec(line) ?? /… (\d+) more/.exec(line) ?? [];
        if (row) shown += Number(many ?? 1);
      }
      expect(shown).to.equal(members.length);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('asks for the root with the gravest hazard, or for the name of a hazard that several have', () => {
    const [a, b, c] = ['a', 'b', 'c'].map((name) => member(object('Database', name)));
    const claim = member(object('Claim', 'data'), c);
    const wordFor = (...pairs) =>
      riskWord(
        plan([a, b, c, claim], { hazards: pairs.map(([type, one]) => ({ type, uid: one.object.uid })) }),
      );
    expect(wordFor(['in-use', b])).to.equal('b');
    expect(wordFor(['in-use', b], ['data-loss', claim])).to.equal('c');
    expect(wordFor(['data-loss', b], ['data-loss', claim])).to.equal('data-loss');
    expect(wordFor(['protected', b], ['protected', c])).to.equal('shop');
  });
});

describe('the log of a run', () => {
  it('tells once of a long wait, and of its end, but not of a short one', () => {
    const root = member(object('Database', 'orders'));
    const parts = ['Backup', 'Secret'].map((kind) => member(object(kind, 'x'), root));
    const value = plan([root, ...parts]);
    const [tally, log] = [new Tally(value, 0), new Milestones(value, namerFor(value))];
    const [backup, secret] = parts.map((one) => ({
      ...one.object,
      deletionTimestamp: 't',
      finalizers: ['a.b/c'],
    }));
    tally.record({ type: 'marked', object: backup }, 0);
    tally.record({ type: 'marked', object: secret }, 4000);
    expect(log.waiting(tally, 5000)).to.deep.equal(['Backup/x: finalizer a.b/c']);
    expect(log.waiting(tally, 6000)).to.deep.equal([]);
    expect([secret, backup, root.object].map((one) => log.gone({ type: 'gone', object: one }))).to.deep.equal(
      [undefined, 'Backup/x', 'Database/orders'],
    );
  });
});
