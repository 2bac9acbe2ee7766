import { expect } from 'chai';
import fc from 'fast-check';
import pLimit from 'p-limit';
import { toObject } from '../../../src/kube/metadata.ts';
import { batched } from '../../../src/runs/batch.ts';
import { EditFollower } from '../../../src/runs/edit-follower.ts';
import { contentDigest, mayDiffer } from '../../../src/runs/edits.ts';
import { leftByLastRun } from '../../../src/runs/left-by-run.ts';
import { Clock } from '../../sim/clock.js';
import { HOLD, TYPES } from '../../sim/kinds.js';

const SEED = { seed: 22, numRuns: 300 };
const bodyOf = (metadata, rest) => ({ metadata: { name: 'a', uid: 'a', ...metadata }, ...rest });
const version = (number, metadata) =>
  toObject(TYPES.App, bodyOf({ resourceVersion: `${number}`, ...metadata }));

describe("an object's digest", () => {
  const words = fc.stringMatching(/^[a-z]{1,4}$/);
  const parts = fc.record({ labels: fc.dictionary(words, words), finalizers: fc.array(words), data: words });
  const digestOf = ({ data, ...metadata }) => contentDigest(bodyOf(metadata, { data }));

  it("is blind to this tool's hold and labels, and to nothing else", () => {
    fc.assert(
      fc.property(parts, (one) => {
        const { labels, finalizers, data } = one;
        const own = { labels: { ...labels, 'safe-delete.dev/root': 'x' }, finalizers: [...finalizers, HOLD] };
        expect(digestOf({ ...one, ...own, resourceVersion: '2', managedFields: [{}] })).to.equal(
          digestOf(one),
        );
        const edits = [
          { data: `${data}1` },
          { labels: { ...labels, 1: '1' } },
          { finalizers: [...finalizers, '1'] },
          { annotations: { a: 'b' } },
        ];
        for (const edit of edits) expect(digestOf({ ...one, ...edit })).not.to.equal(digestOf(one));
      }),
      SEED,
    );
  });
});

describe('two versions of an object', () => {
  it('may differ after any write, unless a generation says otherwise', () => {
    expect(mayDiffer(version(1), version(2))).to.equal(true);
    expect(
      mayDiffer(version(1, { generation: 1 }), version(2, { generation: 1, finalizers: [HOLD] })),
    ).to.equal(false);
    for (const edit of [{ generation: 2 }, { labels: { a: 'b' } }, { annotations: { a: 'b' } }])
      expect(mayDiffer(version(1, { generation: 1 }), version(2, { generation: 1, ...edit }))).to.equal(true);
  });
});

describe('following edits', () => {
  /** With `succeeds`, a save brings the latest version. Otherwise each comes too late. */
  function follow({ succeeds = false } = {}) {
    const clock = new Clock();
    const saves = [];
    let savedVersion = 0;
    const saved = {
      has: ({ resourceVersion }) => Number(resourceVersion) <= savedVersion,
      outline: () => ({}),
    };
    const timers = { now: () => clock.time, at: (time, callback) => clock.at(time, callback) };
    const follower = new EditFollower(
      timers,
      saved,
      async () => {
        saves.push(clock.time);
        if (succeeds) savedVersion = Number(last.resourceVersion);
      },
      () => {},
    );
    let last = version(1, { generation: 1 });
    const change = (metadata) => {
      const before = last;
      last = version(Number(last.resourceVersion) + 1, { generation: last.generation, ...metadata });
      follower.changed(last, before);
    };
    const beatFor = async (seconds) => {
      for (let beat = 0; beat < seconds; beat++) {
        await clock.pass(1000);
        change({ annotations: { beat: `${clock.time}` } });
      }
    };
    return { clock, saves, follower, change, beatFor };
  }

  it('saves a heartbeat ever more seldom, and takes its later beats for no edits', async () => {
    const { saves, follower, beatFor } = follow();
    await beatFor(1800);
    expect(saves.length).to.be.within(30, 45);
    follower.removed({ uid: 'a' });
    const [{ resourceVersion }] = follower.outdated();
    expect(resourceVersion, 'only the first two count as edits').to.equal('3');
  });

  it("saves a Helm record's edits, but not the mark of its uninstall", async () => {
    const { clock, saves, change } = follow({ succeeds: true });
    for (const status of ['deployed', 'uninstalling']) {
      change({ labels: { owner: 'helm', status } });
      await clock.pass(20_000);
    }
    expect(saves).to.deep.equal([0]);
  });

  it('turns to the backup once more if an object goes with an edit that it lacks', async () => {
    const { clock, saves, follower, change } = follow();
    change({ generation: 2 });
    await clock.pass(1000);
    follower.removed({ uid: 'a' });
    await clock.pass(1000);
    expect(saves).to.deep.equal([0, 1000]);
    expect(follower.outdated()).to.have.length(1);
  });

  it('saves an edit of the spec at once, in the middle of a heartbeat', async () => {
    const { clock, saves, change, beatFor } = follow();
    await beatFor(600);
    change({ generation: 2 });
    await clock.pass(0);
    expect(saves.at(-1)).to.equal(600_000);
  });
});

describe('what the runs here have left', () => {
  const members = (...all) => ({ members: all.map((one) => (one.uid ? one : { uid: one })) });
  const left = (...entries) => leftByLastRun(entries).map(({ member, as }) => `${member.uid} ${as}`);
  const ended = (deleted, lifted) => ({ deleted, lifted });

  it('is not what a killed run was about to delete, nor what a stopped one did delete', () => {
    const begun = [members('a', 'b', 'c'), { deleting: ['a', 'b'] }];
    expect(left(...begun)).to.deep.equal(['c unmarked']);
    expect(left(...begun, ended(['a'], ['a', 'b', 'c']))).to.deep.equal(['b unmarked', 'c unmarked']);
    expect(left(...begun, members('b'))).to.deep.equal(['b unmarked', 'c unmarked']);
  });

  it('is a marked owner until its hold is lifted, and its child unless a finalizer may delete that', () => {
    const child = { uid: 'child', goesWith: ['owner'] };
    const marked = (owner) => [
      members({ uid: 'owner', isHeld: true, ...owner }, child),
      { deleting: ['owner'] },
    ];
    expect(left(...marked())).to.deep.equal(['owner held', 'child unmarked']);
    expect(left(...marked({ takesOthers: true }))).to.deep.equal(['owner held']);
    expect(left(...marked(), { lifting: ['owner'] })).to.deep.equal([]);
  });
});

describe('a batch', () => {
  it('serves each caller with work that began after the call, and each item once', async () => {
    await fc.assert(
      fc.asyncProperty(fc.scheduler(), fc.array(fc.nat(5), { minLength: 1 }), async (scheduler, items) => {
        let now = 0;
        const call = batched(pLimit(1), (all) =>
          scheduler.schedule(Promise.resolve({ all, beganAt: ++now })),
        );
        const calls = items.map(async (item) => {
          await scheduler.schedule(Promise.resolve());
          const calledAt = ++now;
          const { all, beganAt } = await call(item);
          expect(beganAt).to.be.above(calledAt);
          expect(all.filter((one) => one === item)).to.have.length(1);
        });
        await scheduler.waitFor(Promise.all(calls));
      }),
      SEED,
    );
  });
});
