import { expect } from 'chai';
import { example, finalizer, object } from './examples.js';
import { freshProgram } from './fresh-program.js';
import { FINALIZERS, LABELS } from './pack.js';
import { runScenario } from './run-seed.js';
import { STALL_AFTER_MS } from './scenario.js';

const STUCK = { name: FINALIZERS.stuck, stuck: true };
const NEEDS_APP = { name: FINALIZERS.plain, ms: 1500, needsAlive: 'app' };
const FLAGS = { 'strip-finalizer': [FINALIZERS.stuck], 'strip-after': '0s' };

const app = () => object('App', 'app', { terminating: true, finalizers: [STUCK] });
const part = (finalizers, controller = false) =>
  object('Part', 'part', { owners: [{ name: 'app', controller }], finalizers });

describe('the strip of an owner that takes no hold', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  async function run(objects, settings) {
    const { record, ending } = await runScenario(program, example(objects, { flags: FLAGS, ...settings }));
    const failed = record.failures.map(({ object }) => object.name);
    return { code: ending.code, failed, ms: record.runs.at(-1).ended.time - record.runs[0].started.time };
  }

  it('waits for a dependent that needs it, however far away the server is', async () => {
    for (const latencyMs of [2, 20, 100, 200, 400, 800, 1200]) {
      const outcome = await run([app(), part([NEEDS_APP])], { timing: { latencyMs } });
      expect(outcome, `${latencyMs} ms away`).to.deep.include({ code: 0, failed: [] });
    }
  });

  it('waits for a dependent whose turn comes after a finalizer elsewhere', async () => {
    const first = object('Disk', 'first', {
      labels: { [LABELS.before]: 'part' },
      ...finalizer({ ms: 2000 }),
    });
    const outcome = await run([app(), part([NEEDS_APP]), first], { words: ['apps/app', 'disks/first'] });
    expect(outcome).to.deep.include({ code: 0, failed: [] });
  });

  it('does not wait for a dependent whose turn comes only after the strip', async () => {
    const { code, ms } = await run([app(), part([{ name: FINALIZERS.plain, ms: 50 }], true)]);
    expect(code).to.equal(0);
    expect(ms).to.be.below(STALL_AFTER_MS);
  });
});
