// One run of the real command, with the simulated cluster, clock, terminal and signals as its host.
import { backupsOf } from './backups.js';
import { journalsOf } from './journals.js';
import { clientWithLeases } from './leases.js';
import { churn } from './operators.js';
import { FINALIZERS } from './pack.js';
import { TIMEOUT_MS } from './scenario.js';

export const SIGNAL_CODES = { SIGHUP: 129, SIGINT: 130, SIGKILL: 137, SIGTERM: 143 };
/** Time for the reads before the first write, and for the clean-up after a timeout. */
const OVERTIME_MS = 180_000;
export const LONGEST_RUN_MS = TIMEOUT_MS + OVERTIME_MS;
/** How often the watches see an object that churns, when no request asks about it. */
const CHURN_EVENT_MS = 2000;

/**
 * Gives the run's record. `shown`, `consented`, `signalled`, `handedOver`, `closed` and `ended` are moments, each as
 * `{ time, version }`, and `shown` has the plan. A run has `closed` its display once it has stopped working on the members.
 */
export async function runCommand(program, world, settings) {
  const run = startCommand(program, world, settings);
  await world.clock.run(LONGEST_RUN_MS, () => run.ended).catch(run.crash);
  if (!run.ended) run.crash(new Error('the run never ends'));
  return run;
}

/** Like `runCommand`, but the caller runs the clock. */
export function startCommand(program, world, { stop, handOverAfterMs, command = world.scenario.command }) {
  const { clock, cluster, scenario, runs } = world;
  const now = () => ({ time: clock.time, version: cluster.version });
  const run = {
    started: now(),
    command,
    handOverAfterMs,
    rights: scenario.colleagues?.rights[runs.length] ?? 'all',
    reads: [],
    errors: [],
    events: [],
    answers: [],
    copies: [],
    now,
  };
  runs.push(run);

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

  const host = hostOf(program, world, run, { onNext: (next) => void (handler = next) });
  program.perform(requestOf(program, run), host).then(
    ({ exitCode }) => end(exitCode, run.error),
    (error) => (error instanceof program.SafeDeleteError ? end(error.exitCode, error) : run.crash(error)),
  );
  return run;
}

function requestOf({ toRequest, defaultFlags }, { command, handOverAfterMs }) {
  const line = { words: command.words, flags: [] };
  const request = toRequest(line, { ...defaultFlags, ...command.flags }, { connection: {} }, {});
  return { ...request, run: { ...request.run, handOverAfterMs } };
}

function hostOf(program, world, run, signals) {
  const { rules, DEFAULT_LIMITS } = program;
  const clock = { now: () => world.clock.time, at: run.at };
  const note = () => {};
  const host = {
    ui: uiOf(program, world, run),
    signals,
    backups: backupsOf(world, run, program),
    journals: journalsOf(world, run),
    installedIn: '/',
    note,
    warn: note,
    rerun: ({ add = [] } = {}) => ['kubectl safe-delete', ...run.command.words, ...add].join(' '),
    connectAgain: () => host.connect(),
    connect(rehearsal) {
      const made = clientWithLeases(program, world, run);
      made.cluster = { ...made.cluster, namespace: run.command.namespace ?? made.cluster.namespace };
      const client = program.alterClient?.(made, clock) ?? made;
      return program.openCluster(
        { ...DEFAULT_LIMITS, client, rules, clock, cache: world.cache },
        { scanning: note, planning: note },
        rehearsal,
      );
    },
  };
  return host;
}

function uiOf(program, { scenario: { user }, faults }, run) {
  const think = (decide, signal) =>
    new Promise((resolve) => {
      const cancel = run.after(user.thinksMs, () => resolve(decide()));
      signal?.addEventListener('abort', () => (cancel(), resolve('withdrawn')));
    });
  const show = async ({ type, value: plan }) => {
    if (type === 'resume-plan') {
      run.consented = run.now();
      faults.start();
    }
    if (type !== 'plan') return;
    run.shown = { ...run.now(), plan };
    if (!user || run.command.flags.yes) run.consented = run.now();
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
    error: (error) => (error instanceof program.SafeDeleteError ? (run.error = error) : run.crash(error)),
    print: show,
    present: show,
    presentRefused: show,
    // No promise holds for what this user knew could not be read.
    confirm: () =>
      think(() => {
        if (run.shown?.plan.hazards.some(({ type }) => type === 'blind-spots')) return 'no';
        run.consented = run.now();
        return 'yes';
      }),
    follow: async () => ({ emit, ask, close: async () => void (run.closed = run.now()) }),
    async conclude({ type, value }) {
      if (type === 'result')
        return void Object.assign(run, {
          ending: value.ending,
          warnings: value.plan.warnings,
          result: value,
        });
      if (type === 'resume-result') return void (run.resumed = value);
      if (type === 'protection-result') return;
      run.restored = value;
      run.problems = [
        ...value.entries.flatMap(({ object, problem }) => (problem ? `${object.name}: ${problem}` : [])),
        ...value.missing,
      ];
    },
  };
}

/** This user lifts a hold or strips a finalizer only where that is the remedy. */
function answerTo({ choices, diagnosis: { finalizer } }, { answer }) {
  if (finalizer === FINALIZERS.last && choices.includes('lift')) return 'lift';
  const suits = answer === 'hand-over' || answer === 'wait' || finalizer === FINALIZERS.stuck;
  return suits && choices.includes(answer) ? answer : 'wait';
}
