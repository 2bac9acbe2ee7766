import { getEventListeners } from 'node:events';
import { expect } from 'chai';
import { pause, systemClock } from '../../../src/model/clock.ts';

describe('a pause', () => {
  // Node keeps a signal from AbortSignal.any for as long as it has a listener, with all that the listener reaches.
  it('leaves no listener on its signal, however it ends', async () => {
    const [aborted, unused] = [new AbortController(), new AbortController()];
    const pauses = [pause(systemClock, 3_600_000, aborted.signal), pause(systemClock, 0, unused.signal)];
    aborted.abort();
    await Promise.all(pauses);
    for (const { signal } of [aborted, unused]) expect(getEventListeners(signal, 'abort')).to.deep.equal([]);
  });
});
