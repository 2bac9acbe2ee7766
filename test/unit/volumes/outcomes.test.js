import { expect } from 'chai';
import { volumeOutcomes } from '../../../src/volumes/outcomes.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { Clock } from '../../sim/clock.js';
import { object, planOf, TYPES } from '../../support/world.js';

const claim = object('PersistentVolumeClaim/data', { body: { spec: { volumeName: 'disk' } } });
const volume = object('PersistentVolume/disk');
const inPhase = (phase, message) => ({ object: volume, body: { status: { phase, message } } });
const released = () => inPhase('Released');
const never = () => new Promise(() => {});

/** `read(time)` answers for the volume. Gives its outcome, and the simulated time that this took. */
async function outcomeOf(
  read,
  { events = [], signalAt, timeoutMs = 0, outcome = 'gone', ending = 'verified' } = {},
) {
  const clock = new Clock();
  const at = (time, callback) => clock.at(time, () => (clock.awaitPromises(), callback()));
  const plan = planOf([claim, volume], claim.uid);
  const stop = new AbortController();
  if (ending === 'SIGINT') stop.abort();
  if (signalAt) at(signalAt, () => stop.abort());
  const cluster = {
    clock: { now: () => clock.time, at },
    discovery: { types: [TYPES.PersistentVolume, { group: '', kind: 'Event', plural: 'events' }] },
    client: {
      cluster: plan.cluster,
      now: () => 0,
      getWhole: async () => read(clock.time),
      listParts: async () => events.map((body) => ({ object: { ...volume, name: 'event' }, body })),
      abortPending() {},
    },
  };
  let found;
  const result = { plan, ending, outcomes: new Map([[claim.uid, outcome]]), elapsedMs: 1000 };
  const finding = volumeOutcomes(cluster, { note() {} }, result, timeoutMs, stop.signal).then(
    (outcomes) => (found = outcomes),
  );
  await clock.run(60_000, () => found);
  await finding;
  return { ...found[0], took: clock.time };
}

describe('a volume that the plan said would go', () => {
  it('is waited for until it is gone, and a namesake does not count', async () => {
    const { outcome, took } = await outcomeOf((time) => (time < 1000 ? released() : undefined));
    expect(outcome).to.equal('gone');
    expect(took).to.be.within(1000, 2000);
    const namesake = { object: { ...volume, uid: 'other' }, body: {} };
    expect(await outcomeOf(() => namesake)).to.include({ outcome: 'gone', took: 0 });
  });

  it('is not waited for once it has failed', async () => {
    expect(await outcomeOf(() => inPhase('Failed', 'no plugin'))).to.include({
      outcome: 'remains',
      detail: 'Its phase is Failed. no plugin',
      fix: 'kubectl describe persistentvolumes/disk --context test',
      took: 0,
    });
  });

  it("remains after a bounded wait, with its provisioner's warning", async () => {
    const lastTimestamp = new Date(0).toISOString();
    const events = [
      { type: 'Warning', reason: 'VolumeFailedDelete', message: 'still attached', lastTimestamp },
    ];
    const { outcome, detail, took } = await outcomeOf(released, { events });
    expect([outcome, took]).to.deep.equal(['remains', 15_000]);
    expect(detail).to.match(/Released.*VolumeFailedDelete.*still attached/);
  });

  it('is waited for only until a signal or the timeout, and not after a run that stopped', async () => {
    expect(await outcomeOf(released, { signalAt: 500 })).to.include({ outcome: 'remains', took: 500 });
    expect(await outcomeOf(released, { timeoutMs: 3000 })).to.include({ outcome: 'remains', took: 2000 });
    expect(await outcomeOf(released, { ending: 'timeout' })).to.include({ outcome: 'remains', took: 0 });
    expect(await outcomeOf(never, { ending: 'SIGINT' })).to.include({ outcome: 'unknown', took: 0 });
  });

  it('is unknown, and not gone, where it cannot be read', async () => {
    const forbidden = await outcomeOf(() => Promise.reject(new ApiError('no', 403)));
    expect(forbidden).to.include({ outcome: 'unknown', took: 0 });
    expect(forbidden.detail).to.include('forbidden');
    expect(await outcomeOf(never)).to.include({ outcome: 'unknown', took: 15_000 });
    expect(await outcomeOf(never, { signalAt: 500 })).to.include({ outcome: 'unknown', took: 500 });
  });

  it('is left out while its claim is still there', async () => {
    expect(await outcomeOf(never, { ending: 'timeout', outcome: 'stuck' })).to.deep.equal({ took: 0 });
  });
});
