import { expect } from 'chai';
import { example, finalizer, object, under } from './examples.js';
import { freshProgram } from './fresh-program.js';
import { FINALIZERS } from './pack.js';
import { RELEASE } from './releases.js';
import { startCommand } from './run-command.js';
import { worldOf } from './world.js';

const MINUTE = 60_000;
const NO_PROGRESS = 'There was no progress for 30m';
const stuck = () => finalizer({ name: FINALIZERS.stuck, stuck: true });
const takes = (minutes) => finalizer({ ms: minutes * MINUTE });
/** An App whose three Parts go after 20, 40 and 60 minutes. */
const slowTree = () => [
  object('App', 'app'),
  ...[20, 40, 60].map((minutes) => object('Part', `part${minutes}`, under('app', takes(minutes)))),
];

describe('the time that a run gets', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  function worldWith(objects, { flags, ...rest } = {}) {
    const scenario = example(objects, rest);
    scenario.command.flags = { yes: true, 'stall-after': '5m', 'strip-after': '9h', ...flags };
    return worldOf(scenario);
  }

  /** Gives how it ended, and after how many minutes. */
  async function outcomeOf(world, command) {
    const run = startCommand(program, world, { command });
    await world.clock.run(180 * MINUTE, () => run.ended);
    if (run.crashed) throw run.crashed;
    const { ending, warnings } = run.restored ?? run;
    const minutes = run.ended && Math.round((run.ended.time - run.started.time) / MINUTE);
    return { ending, minutes, saysWhy: (warnings ?? []).some((text) => text.includes(NO_PROGRESS)) };
  }

  function every({ clock }, ms, action) {
    let count = 0;
    const next = () => clock.after(ms, () => (action(++count), next()));
    next();
  }

  describe('in a teardown', () => {
    it('has no end while members keep going', async () => {
      expect(await outcomeOf(await worldWith(slowTree()))).to.include({ ending: 'verified', minutes: 60 });
    });

    it('is a total with --timeout', async () => {
      const world = await worldWith(slowTree(), { flags: { timeout: '30m' } });
      expect(await outcomeOf(world)).to.eql({ ending: 'timeout', minutes: 30, saysWhy: false });
    });

    it('outlasts 30 still minutes with a longer --timeout, or with 0', async () => {
      for (const timeout of ['1h', '0']) {
        const world = await worldWith([object('App', 'app', takes(40))], { flags: { timeout } });
        expect(await outcomeOf(world)).to.include({ ending: 'verified', minutes: 40 });
      }
    });

    it('ends 30 minutes after the last finalizer came off', async () => {
      const finalizers = [...takes(20).finalizers, ...stuck().finalizers];
      const world = await worldWith([object('App', 'app', { finalizers })]);
      expect(await outcomeOf(world)).to.eql({ ending: 'timeout', minutes: 50, saysWhy: true });
    });

    it('does not grow for a status that keeps changing, or finalizers that keep changing places', async () => {
      const finalizers = [...takes(600).finalizers, ...stuck().finalizers];
      const world = await worldWith([object('App', 'app', { finalizers })]);
      const { cluster } = world;
      const app = cluster.find('app');
      every(world, MINUTE, (beat) => {
        cluster.update('operator', app, { ...app.body, status: { beat } });
        cluster.updateMetadata('operator', app, { finalizers: app.body.metadata.finalizers.toReversed() });
      });
      expect(await outcomeOf(world)).to.include({ ending: 'timeout', minutes: 30 });
    });

    it('does not grow for dependents that keep coming and going', async () => {
      for (const nameOf of [() => 'again', (count) => `new${count}`]) {
        const world = await worldWith([object('App', 'app', stuck())]);
        const { cluster } = world;
        every(world, 7 * MINUTE, (count) => {
          const made = cluster.create('operator', object('Part', nameOf(count), under('app', takes(1))));
          world.clock.after(1000, () => cluster.delete('operator', made));
        });
        expect(await outcomeOf(world)).to.include({ ending: 'timeout', minutes: 30 });
      }
    });
  });

  describe("for a release's hooks", () => {
    const withHooks = (minutes, flags) => {
      const hooks = minutes.map((one, index) => ({
        name: `hook${index}`,
        kind: 'Pod',
        event: 'pre-delete',
        policies: [],
        ms: one * MINUTE,
      }));
      const marks = {
        labels: { 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: { 'meta.helm.sh/release-name': RELEASE, 'meta.helm.sh/release-namespace': 'home' },
      };
      return worldWith([object('App', 'app', marks)], {
        words: [],
        roots: ['app'],
        flags: { helm: [RELEASE], ...flags },
        release: { revisions: 1, hooks },
      });
    };

    it('starts anew after each', async () => {
      expect(await outcomeOf(await withHooks([20, 20]))).to.include({ ending: 'verified', minutes: 40 });
      expect(await outcomeOf(await withHooks([20, 90]))).to.include({ ending: 'timeout', minutes: 50 });
    });

    it('is a total with --timeout', async () => {
      const world = await withHooks([20, 20], { timeout: '30m' });
      expect(await outcomeOf(world)).to.include({ ending: 'timeout', minutes: 30 });
    });
  });

  describe('in a restore', () => {
    async function undoOf(objects, flags) {
      const world = await worldWith(objects, {
        user: { thinksMs: 0, answer: 'wait' },
        flags: { timeout: '10s' },
      });
      await outcomeOf(world);
      return outcomeOf(world, { words: [], flags: { undo: true, yes: true, ...flags } });
    }

    it('has no end while what it waits for keeps going', async () => {
      expect(await undoOf(slowTree())).to.include({ ending: 'verified', minutes: 60 });
    });

    it('ends 30 minutes after the last of that went', async () => {
      const objects = [...slowTree().slice(0, 2), object('Part', 'stuck', under('app', stuck()))];
      expect(await undoOf(objects)).to.eql({ ending: 'timeout', minutes: 50, saysWhy: true });
    });

    it('is a total with --timeout', async () => {
      expect(await undoOf(slowTree(), { timeout: '30m' })).to.include({ ending: 'timeout', minutes: 30 });
    });
  });
});
