import { setImmediate } from 'node:timers/promises';
import { expect } from 'chai';
import { Limiter } from '../../../src/kube/limiter.ts';

/** How many would run at once. */
async function room(limiter) {
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  let running = 0;
  const all = Array.from({ length: 100 }, () => limiter.run(() => (running++, finished)));
  await setImmediate();
  const count = running;
  finish();
  await Promise.all(all);
  return count;
}

describe('Limiter', () => {
  it('admits a long queue in order, and never more than its limit', async () => {
    const limiter = new Limiter(4);
    const admitted = [];
    let active = 0;
    let most = 0;
    const work = async (index) => {
      admitted.push(index);
      most = Math.max(most, ++active);
      await undefined;
      active--;
    };

    await Promise.all(Array.from({ length: 50_000 }, (_, index) => limiter.run(work, index)));

    expect(most).to.equal(4);
    expect(admitted.filter((value, index) => value === index)).to.have.length(50_000);
  });

  it('halves once for each burst of 429s, down to one, and recovers', async () => {
    const limiter = new Limiter(32);
    for (const now of [0, 1, 2]) limiter.slowDown(now);
    expect(await room(limiter)).to.equal(16);
    for (let second = 1; second < 20; second++) limiter.slowDown(second * 1000);
    expect(await room(limiter)).to.equal(1);
    for (let success = 0; success < 200; success++) limiter.speedUp();
    expect(await room(limiter)).to.equal(32);
  });
});
