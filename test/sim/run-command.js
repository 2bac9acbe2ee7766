// One run of the real command, with the simulated cluster, clock, terminal and signals as its stages.
import { backupsOf } from './backups.js';
import { createClient } from './client.js';
import { churn } from './operators.js';
import { FINALIZERS } from './pack.js';
import { TIMEOUT_MS } from './scenario.js';

export const SIGNAL_CODES = { SIGHUP: 129, SIGINT: 130, SIGKILL: 137, SIGTERM: 143 };
/** Time for the reads before the first write, and for the clean-up after a timeout. */
const OVERTIME_MS = 180_000;
/** How often the watches see an object that churns, when no request asks about it. */
const CHURN_EVENT_MS = 2000;

/**
 * Gives the run's record. `shown`, `consented`, `signalled`, `handedOver` and `ended` are moments, each as
 * `{ time, version }`, and `shown` has the plan.
 */
export async function runCommand(
  program,
  world,
  { stop, handOverAfterMs, command = world.scenario.command },
) {
  const { clock, cluster } = world;
  const now = () => ({ time: clock.time, version: cluster.version });
  const run = {
    started: now(),
    command,
    handOverAfterMs,
    reads: [],
    errors: [],
    events: [],
    answers: [],
    copies: [],
    now,
  };
  world.runs.push(run);

  const end = (code, error) => void (run.ended ??= { ...now(), code, error });
  run.crash = (error) => {
    run.crashed ??= error;
    end(1, error);
  };
  // Nothing reaches a process that has ended.
  run.at = (time, callback) =>
    clock.at(time, () => {
      if (run.ended) return;
      clock.awaitPromises();
      try {
        callback();
      } catch (error) {
        run.crash(error);
      }
    });
  run.after = (ms, callback) => run.at(clock.time + ms, callback);

  let handler;
  if (stop) {
    let writes = 0;
    cluster.listeners.add(({ request }) => {
      if (request?.run !== run || ++writes !== stop.afterWrite) return;
      run.after(stop.afterMs, () => {
        run.signalled = { ...now(), signal: stop.signal };
        if (handler && stop.signal !== 'SIGKILL') handler(stop.signal);
        else end(SIGNAL_CODES[stop.signal]);
      });
    });
  }
  const showChurn = () => {
    for (const object of cluster.live) churn(cluster, object);
    run.after(CHURN_EVENT_MS, showChurn);
  };
  if (world.scenario.objects.some(({ churns }) => churns)) showChurn();

  stagesOf(program, world, run, { onNext: (next) => void (handler = next) })
    .then(program.safeDelete)
    .then(end, (error) =>
      error instanceof program.SafeDeleteError ? end(error.exitCode, error) : run.crash(error),
    );
  await clock.run(TIMEOUT_MS + OVERTIME_MS, () => run.ended).catch(run.crash);
  if (!run.ended) run.crash(new Error('the run never ends'));
  return run;
}

async function stagesOf(program, world, run, signals) {
  const { rules, defaultFlags } = program;
  const { words, flags } = run.command;
  const options = program.toOptions(words, { ...defaultFlags, ...flags });
  const client = createClient(program, world, run);
  const discovery = await client.discover();
  const inventory = new program.Inventory(client, discovery, rules);
  return {
    options: { ...options, run: { ...options.run, handOverAfterMs: run.handOverAfterMs } },
    concurrency: program.toConnection(defaultFlags).concurrency,
    ui: uiOf(world, run),
    signals,
    clock: { now: () => world.clock.time, at: run.at },
    saveCopy: ({ uid }) =>
      new Promise((resolve) =>
        run.after(5, () => resolve(`copy-${run.copies.push({ ...run.now(), uid })}.yaml`)),
      ),
    backups: backupsOf(world, run),
    client,
    discovery,
    rules,
    inventory,
    diagnoser: program.wireDiagnoser(client, discovery, rules, inventory),
    look: (question) => inventory.answer(question),
    survey: (request) => program.survey(inventory, rules, request),
    rerun: ({ add = [] } = {}) => ['kubectl safe-delete', ...words, ...add].join(' '),
  };
}

function uiOf({ scenario: { user }, faults }, run) {
  const think = (decide, signal) =>
    new Promise((resolve) => {
      const cancel = run.after(user.thinksMs, () => resolve(decide()));
      signal?.addEventListener('abort', () => (cancel(), resolve('withdrawn')));
    });
  const show = async (plan) => {
    run.shown = { ...run.now(), plan };
    if (!user) run.consented = run.now();
    faults.start();
  };
  const emit = (event) => {
    run.events.push({ ...run.now(), event });
    if (event.type === 'handed-over') run.handedOver ??= run.now();
  };
  const ask = (question, signal) =>
    think(() => {
      const answer = answerTo(question, user);
      run.answers.push({ ...run.now(), answer, diagnosis: question.diagnosis });
      return answer;
    }, signal);
  return {
    interactive: user !== undefined,
    note() {},
    scanning() {},
    presentHazards() {},
    printPlan: show,
    presentPlan: show,
    // No promise holds for what this user knew could not be read.
    confirm: () =>
      think(() => {
        if (run.shown.plan.hazards.some(({ type }) => type === 'blind-spots')) return 'no';
        run.consented = run.now();
        return 'yes';
      }),
    restoring: async () => ({
      presentPlan: async () => {},
      confirm: () => think(() => 'yes'),
      follow: async () => ({ emit, close: async () => {} }),
      printResult: async ({ entries }) =>
        void (run.problems = entries.flatMap(({ object, problem }) =>
          problem ? `${object.name}: ${problem}` : [],
        )),
    }),
    follow: async () => ({ emit, ask, hasShown: () => false, close: async () => {} }),
    printResult: async ({ ending, plan }) => void Object.assign(run, { ending, warnings: plan.warnings }),
  };
}

/** This user lifts a hold or strips a finalizer only where that is the remedy. */
function answerTo({ choices, diagnosis: { finalizer } }, { answer }) {
  if (finalizer === FINALIZERS.last && choices.includes('lift')) return 'lift';
  const suits = answer === 'hand-over' || answer === 'wait' || finalizer === FINALIZERS.stuck;
  return suits && choices.includes(answer) ? answer : 'wait';
}
