import { expect } from 'chai';
import { Deadlines } from '../../../src/execute/core/deadlines.ts';
import { randomOf } from '../../sim/random.js';

describe('deadlines', () => {
  it('come out as from a sorted list, for any mix of adding and taking', () => {
    for (let seed = 1; seed <= 200; seed++) {
      const { between, chance } = randomOf(seed);
      const deadlines = new Deadlines();
      let times = [];
      for (let turn = 0; turn < 60; turn++) {
        const time = between(0, 50);
        if (chance(0.8)) {
          deadlines.add(time, time);
          times = [...times, time].sort((a, b) => a - b);
        } else {
          expect(deadlines.takeDue(time), `seed ${seed}`).to.eql(times.filter((one) => one <= time));
          times = times.filter((one) => one > time);
        }
        expect(deadlines.next, `seed ${seed}`).to.equal(times[0] ?? Infinity);
      }
    }
  });
});
