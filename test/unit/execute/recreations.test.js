import { expect } from 'chai';
import { RecreationTracker } from '../../../src/execute/core/recreations.ts';
import { object } from '../../support/world.js';

describe('an object that comes back', () => {
  /** Deletes a child and each of its successors in turn. Gives the verdict on each successor. */
  function verdicts(ownersMarked, more) {
    const recreatedUntil = new RecreationTracker();
    const generation = (n) => object('Part/a', { uid: `uid-${n}`, ...more });
    return ownersMarked.map((marked, n) => {
      recreatedUntil.deleting(generation(n), marked);
      const until = recreatedUntil.arrived(generation(n + 1));
      return recreatedUntil.isEndless(generation(n + 1)) ? 'endless' : until;
    });
  }

  it('gets a live owner marked, and then a marked owner let go', () => {
    expect(verdicts([false, true])).to.deep.equal(['marked', 'gone']);
  });

  it('is deleted once more before its owner is let go, if it has a finalizer', () => {
    expect(verdicts([true, true], { finalizers: ['example.com/x'] })).to.deep.equal(['marked', 'gone']);
  });

  it('is known by its owner where its name is new, and gets one more try', () => {
    const recreatedUntil = new RecreationTracker();
    const [first, second, third] = [1, 2, 3].map((n) => object(`Part/worker-${n}`, { managedBy: 'App/a' }));
    recreatedUntil.deleting(first, true);
    expect(recreatedUntil.arrived(second)).to.equal('marked');
    recreatedUntil.deleting(second, true);
    expect(recreatedUntil.arrived(third)).to.equal('gone');
  });

  it('is given up on in the end', () => {
    expect(verdicts(Array(6).fill(true)).slice(-2)).to.deep.equal(['gone', 'endless']);
  });

  it('is known by the prefix of a generated name, and a stranger is not taken for one', () => {
    const recreatedUntil = new RecreationTracker();
    recreatedUntil.deleting(object('Pod/web-1', { generateName: 'web-' }), false);
    expect(recreatedUntil.arrived(object('Pod/web-2', { generateName: 'web-' }))).to.equal('marked');
    expect(recreatedUntil.arrived(object('Pod/job-1', { generateName: 'job-' }))).to.equal(undefined);
  });
});
