import { Run } from '../execute/driver.js';
import { resultOf } from '../execute/result.js';
import { EXIT } from '../model/error.js';
import { STOP_SIGNALS, type Result, type RunEvent, type StopSignal } from '../model/event.js';
import { hasWork, type Plan } from '../model/plan.js';
import { isSelection } from '../targets/words.js';
import type { RunDisplay } from '../ui/follow.js';
import { isSuccess } from '../ui/remaining.js';
import type { Commands } from '../ui/summary.js';
import { checkConsent, stopError, verdictFor, type Proposal } from '../verdict/stops.js';
import { recheckImpacts } from '../review/impacts.js';
import { lateHazards } from '../review/late-hazards.js';
import type { PlannedTeardown } from './explain.js';
import { Safeguards } from '../runs/safeguards.js';
import type { Stages } from './stages.js';
import { volumeOutcomes } from '../volumes/outcomes.js';

export function proposalOf(plan: Plan): Proposal {
  return { findings: plan, hasWork: hasWork(plan), verb: 'deleted' };
}

/** Shows the plan, gets consent, and runs it. */
export async function tearDown(stages: Stages, planned: PlannedTeardown): Promise<Result> {
  const { choice, request, shown, scannedAt } = planned;
  const uninstall = choice.release?.uninstall;
  const { options, ui, diagnoser, inventory } = stages;
  const { plan } = shown;
  const verdict = verdictFor(stages, proposalOf(plan));
  if (verdict.action === 'stop') {
    await (options.output === 'json' || options.output === 'yaml'
      ? ui.printPlan(plan)
      : ui.presentPlan(plan));
    throw stopError(stages, proposalOf(plan), verdict);
  }
  const safeguards = new Safeguards(stages, request);
  if (!hasWork(plan)) return safeguards.conclude(resultOf(plan, inventory, { ending: 'verified' }));

  const announced = await safeguards.announce(plan);
  await ui.presentPlan(announced);
  if (verdict.action === 'ask') checkConsent(await ui.confirm(announced, verdict.typed));

  let view: RunDisplay | undefined = undefined;
  const backlog: RunEvent[] = [];
  const run = new Run({
    ...stages,
    request,
    shown,
    scannedAt,
    acceptance: options,
    options: options.run,
    emit: (event) => (view ? view.emit(event) : backlog.push(event)),
    ask: options.yes
      ? undefined
      : async (question, signal) => (await view?.ask(question, signal)) ?? 'withdrawn',
    protect: (latest) => safeguards.protect(latest),
    lateHazards: (newcomers, latest) => lateHazards(stages, { request, shown: plan }, newcomers, latest),
    diagnose: (waiting, latest) => diagnoser.diagnose(waiting, latest.plan, latest.blocks),
    explainRejection: (error, object) => diagnoser.rejection(error, object),
  });
  // A prompt and a --backup can both take long, so one scan follows the two, and what it finds is added to the backup.
  // The default copy can come after that scan, because most of it was read before the prompt.
  const backsUp = options.backupDirectory !== undefined;
  if (backsUp) await safeguards.save(plan);
  const hasWaited = backsUp || !options.yes;
  const accepted = hasWaited ? await run.recheck() : plan;
  if (hasWaited) await recheckImpacts(stages, request, plan);
  const helm = await uninstall?.recheck(plan);
  if (!backsUp) await safeguards.save({ ...accepted, helm });
  // This is the first write, so nothing after it may refuse the run.
  await safeguards.protectFirst(accepted);

  let signalled: StopSignal | undefined;
  if (uninstall) stages.signals.onNext((signal) => uninstall.stop((signalled = signal)));
  const stopped = await uninstall?.before(plan, {
    recheck: () => run.recheck(),
    protect: (latest) => safeguards.protect(latest),
  });
  if (stopped) return safeguards.conclude(stopped);
  if (uninstall && plan.members.length === 0)
    return safeguards.conclude(await uninstall.after(resultOf(plan, inventory, { ending: 'verified' })));

  view = await ui.follow(plan);
  for (const event of backlog) view.emit(event);
  stages.signals.onNext((signal) => {
    run.end(signal);
    uninstall?.stop(signal);
  });
  const finishing = run.finish();
  if (signalled) run.end(signalled);
  const torn = await finishing.finally(() => view.close());
  const result = (await uninstall?.after(torn)) ?? torn;
  return safeguards.conclude({ ...result, volumes: await volumeOutcomes(stages, result) });
}

export function commandsAfter(stages: Stages, result: Result): Commands {
  const hasSkipped = Boolean(result.plan.skipped?.length);
  // A skipped root gets no label. A later run cannot tell that the other named roots were deleted by this one, and
  // would fail on them as not found.
  const add = hasSkipped && !isSelection(stages.options.targets) ? ['--ignore-not-found'] : [];
  return {
    carryOn: stages.rerun({ add, drop: ['release'] }),
    release: stages.rerun({ add: ['--release'] }),
    handOver: stages.rerun({ add: [...add, '--hand-over-after=0s'], drop: ['release'] }),
  };
}

/** Prints the result, and gives the exit code. */
export async function reportResult(stages: Stages, result: Result): Promise<number> {
  await stages.ui.printResult(result, commandsAfter(stages, result));
  const signal = STOP_SIGNALS.find((name) => name === result.ending);
  if (signal) return EXIT[signal];
  return isSuccess(result) ? EXIT.ok : EXIT.incomplete;
}
