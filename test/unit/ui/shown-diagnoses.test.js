import { expect } from 'chai';
import { ShownDiagnoses } from '../../../src/ui/shown-diagnoses.ts';
import { diagnosis, object } from '../../support/plan-values.js';

describe('a diagnosis that has been shown', () => {
  it('is new again with other evidence or another object, but not with a greater age', () => {
    const [a, b] = ['a', 'b'].map((name) => object('Pod', name));
    const shown = new ShownDiagnoses();
    shown.add(diagnosis([a], { evidence: ['locked for 59s'] }));
    expect(shown.has(diagnosis([a], { evidence: ['locked for 1m5s'] }))).to.equal(true);
    expect(shown.has(diagnosis([a], { evidence: ['no credentials'] }))).to.equal(false);
    expect(shown.has(diagnosis([a, b], { evidence: ['locked for 59s'] }))).to.equal(false);
  });
});
