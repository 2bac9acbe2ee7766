import { expect } from 'chai';
import { Limiter } from '../../../src/kube/limiter.ts';

/** How many would be admitted at once. */
function room(limiter) {
  let count = 0;
  let waiting;
  while (!(waiting = limiter.acquire())) count++;
  waiting.catch(() => {});
  limiter.refuseWaiting(new Error('measured'));
  for (let index = 0; index < count; index++) limiter.release();
  return count;
}

describe('Limiter', () => {
  it('admits a long queue in order, and never more than its limit', async () => {
    const limiter = new Limiter(4);
    const admitted = [];
    let active = 0;
    let most = 0;
    const work = async (_, index) => {
      await limiter.acquire();
      admitted.push(index);
      most = Math.max(most, ++active);
      await undefined;
      active--;
      limiter.release();
    };

    await Promise.all(Array.from({ length: 50_000 }, work));

    expect(most).to.equal(4);
    expect(admitted.filter((value, index) => value === index)).to.have.length(50_000);
  });

  it('halves once for each burst of 429s, down to one, and recovers', () => {
    const limiter = new Limiter(32);
    for (const now of [0, 1, 2]) limiter.slowDown(now);
    expect(room(limiter)).to.equal(16);
    for (let second = 1; second < 20; second++) limiter.slowDown(second * 1000);
    expect(room(limiter)).to.equal(1);
    for (let success = 0; success < 200; success++) limiter.speedUp();
    expect(room(limiter)).to.equal(32);
  });
});
