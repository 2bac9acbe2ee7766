import { expect } from 'chai';
import { holdNote, readHold } from '../../../src/execute/hold-note.ts';
import { renewNotes } from '../../../src/execute/renew-notes.ts';
import { FORGOTTEN_AFTER_MS } from '../../../src/model/overview.ts';
import { Clock } from '../../sim/clock.js';
import { NOW, wholeOf } from '../../support/evidence.js';
import { ConfigMap, HOLD } from '../../support/objects.js';

const MINUTE = 60_000;

describe('the note of a hold', () => {
  it('never looks forgotten during a long run, although a write fails, and is left alone afterwards', async () => {
    const time = new Clock();
    const now = () => NOW + time.time;
    const noted = (note) =>
      wholeOf(ConfigMap('app', { finalizers: [HOLD], annotations: { 'safe-delete.dev/held-by': note } }))
        .object;
    let object = noted(holdNote('ci', now(), 'kubectl'));
    const sent = [];
    const patch = async (_, operations) => {
      if (sent.push(time.time / MINUTE) === 1) throw new Error('unavailable');
      return noted(operations.at(-1).value);
    };
    const stop = renewNotes({
      client: { now, patch },
      inventory: { get: () => object, observe: (latest) => (object = latest) },
      clock: {
        now: () => time.time,
        at: (when, callback) => time.at(when, () => (time.awaitPromises(), callback())),
      },
      members: () => [object.uid],
      noteFor: async () => holdNote('ci', now(), 'kubectl'),
    });

    for (let minute = 0; minute < 100; minute++) {
      await time.pass(MINUTE);
      expect(now() - readHold(object).notedAt).to.be.below(FORGOTTEN_AFTER_MS);
    }
    stop();
    await time.pass(100 * MINUTE);

    expect(sent).to.deep.equal([30, 31, 61, 91]);
  });
});
