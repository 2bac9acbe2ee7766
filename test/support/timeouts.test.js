import { expect } from 'chai';
import { ROOT, runIn } from './checkout.js';

describe('an hour that passes', () => {
  it("fires every timer of the run's clock that it overtakes, and no other", async () => {
    const script = `
      import { systemClock as clock } from './src/model/clock.ts';
      for (const minutes of [10, 60, 90]) clock.at(clock.now() + minutes * 60_000 - 1, () => console.log(minutes));
      setTimeout(() => console.log('request'), 600_000);
      process.emit('SIGUSR2');
      process.stdout.write('', () => process.exit());`;
    const flags = [
      '--import=tsx',
      '--import=./test/support/preload/an-hour-passes.js',
      '--input-type=module',
    ];
    expect(await runIn(ROOT, process.execPath, ...flags, '-e', script)).to.equal('10\n60\n');
  });
});
