// Deletes the roots and all that goes with them, or only shows the plan for that.
import type { Cluster } from '../cluster/cluster.js';
import { identifyCluster } from '../cluster/identity.js';
import { Run } from '../execute/driver.js';
import { releasedOf, resultOf, withWarnings } from '../execute/result.js';
import { objectsToWatch, Watches } from '../execute/watches.js';
import type { Surveyed } from '../leases/carry-on.js';
import { ClusterRecord } from '../leases/cluster-record.js';
import { foreseeRecord, type Recordable } from '../leases/foresee.js';
import { whenAborted } from '../model/clock.js';
import { allOnceSettled } from '../model/collections.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { EXIT } from '../model/error.js';
import { finishOf, type Ending, type Result, type RunEvent, type StopSignal } from '../model/event.js';
import { readsNoFile, type RunOptions } from '../model/options.js';
import type { RunIdentity } from '../model/run.js';
import { hasWork, type Plan, type ReviewedPlan } from '../model/plan.js';
import { Lifter } from '../protection/lifter.js';
import { recheckImpacts } from '../review/impacts.js';
import { lateHazards } from '../review/late-hazards.js';
import type { ReviewOptions } from '../review/reviewer.js';
import { LateRefusal, Review } from '../review/untried.js';
import { RunJournal } from '../runs/run-journal.js';
import { Safeguards, type BackupOptions } from '../runs/safeguards.js';
import type { SavedPlan } from '../runs/saved-plan.js';
import type { RootChoice } from '../targets/roots.js';
import { isSelection } from '../targets/words.js';
import { teardownFeed } from '../ui/follow.js';
import { isSuccess } from '../ui/remaining.js';
import type { Commands } from '../ui/summary.js';
import { planReport, resultReport } from '../ui/teardown-reports.js';
import type { Display, Report } from '../ui/report.js';
import type { Reviewed } from '../verdict/skip-refused.js';
import type { Proposal } from '../verdict/stops.js';
import { volumeOutcomes } from '../volumes/outcomes.js';
import { exitCodeOf, type Change, type Host, type Outcome, type Prepared } from './operation.js';
import { surveyRoots, traceRules } from './roots.js';

export interface TeardownRequest extends ReviewOptions {
  readonly operation: 'teardown';
  readonly reason?: string;
  readonly run: RunOptions;
  readonly backup: BackupOptions;
  readonly tracesRules: boolean;
  /** The plan is only saved, to this file. */
  readonly savePlanTo?: string;
  /** Whatever this plan did not show is a refusal. */
  readonly approved?: SavedPlan;
}

export async function prepareTeardown(
  request: TeardownRequest,
  host: Host,
  findRoots = surveyRoots,
): Promise<Prepared> {
  const { acceptance, dryRun, savePlanTo, approved } = request;
  const isRun = !dryRun && savePlanTo === undefined;
  const overridesKeeps = acceptance.allow.includes('kept');
  const begin = (cluster: Cluster): Promise<Surveyed> => {
    // The review and the journal need these answers, which arrive while the cluster is scanned.
    void cluster.client.whoAmI();
    if (isRun) identifyCluster(cluster).catch(() => {});
    return findRoots(cluster, host, { ...request, purpose: 'delete', overridesKeeps });
  };
  const cluster = await host.connect(!approved && readsNoFile(request) ? begin : undefined);
  if (approved)
    (await import('../runs/saved-plan.js')).checkCluster(approved, await identifyCluster(cluster));
  const scannedAt = approved ? cluster.clock.now() : cluster.readSince;
  const surveyed = await begin(cluster);
  const { choice, survey } = surveyed;
  const watches = new Watches(cluster.client, cluster.inventory);
  // No second scan comes before the first write, so only a watch can show what happens during the review.
  if (isRun && acceptance.yes) watches.cover(objectsToWatch(survey));
  const reviewer = { cluster, caller: host, options: request };
  const review = new Review(reviewer, surveyed, approved ?? choice.saved);
  const reviewing = review.make(isRun && acceptance.yes && request.backup.directory === undefined);
  const reviewed = await foreseeRecord(cluster, surveyed, reviewing);
  const { plan } = reviewed.shown;
  if (request.tracesRules) await traceRules(cluster, reviewed.request, plan);

  const proposal = { findings: plan, acceptance, hasWork: hasWork(plan), verb: 'deleted' };
  if (isRun)
    return new Teardown(
      request,
      host,
      cluster,
      { ...reviewed, choice, scannedAt, watches, review },
      proposal,
    );
  return {
    report: planReport(plan),
    // A plan with hazards can be saved, since the file is no consent.
    proposal: dryRun ? proposal : { ...proposal, acceptance: { ...acceptance, yes: false } },
    async finish() {
      if (savePlanTo !== undefined)
        host.note(await (await import('../runs/saved.js')).saveForLater(cluster, savePlanTo, plan, choice));
      return plan.skipped?.length ? EXIT.incomplete : EXIT.ok;
    },
  };
}

interface Planned extends Reviewed {
  readonly choice: RootChoice;
  readonly recordable: Recordable;
  /** No list behind the plan began before this time. */
  readonly scannedAt: number;
  readonly watches: Watches;
  readonly review: Review;
}

class Teardown implements Change {
  readonly report: Report;
  private readonly plan: ReviewedPlan;
  private readonly journal: RunJournal;
  private readonly safeguards: Safeguards;
  /** Absent under `--resume`, which may do no more than the garbage collector. */
  private readonly lifter?: Lifter;
  private readonly inCluster: ClusterRecord;
  private readonly commands: Commands;
  /** `recheck` and `reserve` set these, where there is anything to do. */
  private rechecked?: {
    readonly run: Run;
    readonly accepted: Plan;
    readonly id: string;
    readonly hasWaited: boolean;
  };
  private ready?: { readonly run: Run; readonly accepted: Plan; readonly identity: RunIdentity };
  private display?: Display<RunEvent>;
  /** The events that came before the display. */
  private readonly backlog: RunEvent[] = [];
  /** How the members' part ended. */
  private torn?: Result;
  private signalled?: AbortSignal;

  constructor(
    private readonly request: TeardownRequest,
    private readonly host: Host,
    private readonly cluster: Cluster,
    private readonly planned: Planned,
    readonly proposal: Proposal,
  ) {
    this.plan = planned.shown.plan;
    this.report = planReport(this.plan);
    this.journal = new RunJournal(cluster, host, request);
    this.safeguards = new Safeguards(cluster, host, this.journal, planned.request);
    if (!planned.request.onlyGoing)
      this.lifter = new Lifter(cluster, this.plan.isProtectionEnforced === true);
    this.inCluster = new ClusterRecord(cluster, {
      ...planned.recordable,
      command: host.rerun(),
      acceptance: request.acceptance,
      reason: request.reason,
      token: host.journals.newId(),
    });
    // A skipped root gets no label. A later run cannot tell that the other named roots were deleted by this one, and
    // would fail on them as not found.
    const hasSkipped = this.plan.skipped?.length && !isSelection(request.targets);
    this.commands = commandsAfter(host, hasSkipped ? ['--ignore-not-found'] : []);
  }

  async announce(): Promise<Report | undefined> {
    if (!this.proposal.hasWork) return undefined;
    return planReport({
      ...this.plan,
      ...(await this.safeguards.foresee(this.plan, this.request.backup, this.host.ui.interactive)),
    });
  }

  async recheck(wasAsked: boolean): Promise<void> {
    if (!this.proposal.hasWork) return;
    await this.getReady(wasAsked).catch(this.withdraw);
  }

  async reserve(): Promise<void> {
    if (!this.rechecked) return;
    const { id, hasWaited, ...rest } = this.rechecked;
    const identity = await this.inCluster
      .take(id, this.safeguards.runsBefore, hasWaited)
      .catch(this.withdraw);
    this.ready = { ...rest, identity };
  }

  private readonly withdraw = async (error: unknown): Promise<never> => {
    await Promise.all([this.safeguards.withdraw(), this.journal.withdraw()]);
    throw error;
  };

  private async getReady(wasAsked: boolean): Promise<void> {
    const { plan, safeguards, planned, inCluster } = this;
    const run = this.createRun();
    const found = inCluster.earlier?.id;
    // A prompt and a --backup can both take long, so one scan follows the two, and what it finds is added to the backup.
    // The default copy can come after that scan, because most of it was read before the prompt.
    const backsUp = this.request.backup.directory !== undefined;
    const early = backsUp ? await safeguards.save(plan, found) : undefined;
    const hasWaited = backsUp || wasAsked;
    if (hasWaited) this.cluster.inventory.forgetExtracts();
    const accepted = hasWaited ? await run.recheck() : plan;
    if (hasWaited) await recheckImpacts(this.cluster, planned.request, plan, this.request.acceptance);
    const managed = await planned.choice.manager?.recheck(plan, this.request.acceptance);
    const id = early ?? (await safeguards.save({ ...accepted, ...managed }, found));
    // A refusal could not take back what this run adds to the record of an earlier one.
    if (safeguards.runsBefore !== undefined) await planned.review.tryOut();
    this.rechecked = { run, accepted, id, hasWaited };
  }

  async apply(signalled: AbortSignal): Promise<Outcome> {
    const { plan, safeguards, inCluster, cluster, request } = this;
    // Node keeps a signal from `AbortSignal.any` for good while it has a listener, and the whole run with it.
    const stopping = new AbortController();
    const stop = stopping.signal;
    for (const one of [(this.signalled = signalled), inCluster.lost])
      whenAborted(one, () => stopping.abort(one.reason));
    const untouched = (): Result => resultOf(plan, cluster.inventory, { ending: finishOf(plan) });
    if (!this.ready) return this.outcomeOf(untouched());
    const { run, accepted, identity } = this.ready;
    await safeguards.begin(identity, plan);
    stop.throwIfAborted();
    const unlisten = whenAborted(stop, () => cluster.client.abortPending());
    await allOnceSettled([safeguards.protect(accepted), inCluster.begin(accepted)]).finally(unlisten);

    const { manager } = this.planned.choice;
    // Under `--resume` the manager lifts them.
    const lifts = this.planned.request.onlyGoing ? [] : (plan.lifts ?? []);
    const deleteMembers = async (): Promise<Result> => {
      const torn = plan.members.length + lifts.length > 0 ? await this.follow(run, stop) : untouched();
      return (this.torn = { ...torn, released: releasedOf(lifts, torn) });
    };
    const result = await (manager?.surround(deleteMembers, {
      ...request,
      plan,
      stop,
      recheck: () => run.recheck(),
      protect: (latest) => safeguards.protect(latest),
    }) ?? deleteMembers());
    const volumes =
      this.torn && !plan.noWait
        ? await volumeOutcomes(cluster, this.host, result, request.run.timeoutMs, stop)
        : [];
    return this.outcomeOf({ ...result, volumes });
  }

  abandon(ending: 'failed' | StopSignal, why: readonly string[]): Promise<Outcome> {
    const result =
      this.torn ??
      (this.display && this.ready?.run.soFar(ending)) ??
      resultOf(this.plan, this.cluster.inventory, { ending });
    return this.outcomeOf({ ...withWarnings(result, why), ending });
  }

  private createRun(): Run {
    const { cluster, planned, safeguards } = this;
    const { acceptance, run: options } = this.request;
    const { diagnoser, client } = cluster;
    return new Run({
      ...cluster,
      ...planned,
      acceptance,
      options,
      emit: (event) => {
        this.journal.note(event);
        if (event.type === 'marked' || event.type === 'gone') this.lifter?.noteGoing(event.object);
        if (event.type === 'verifying') this.inCluster.noteAllGone();
        if (this.display) this.display.emit(event);
        else this.backlog.push(event);
      },
      ask:
        acceptance.yes || planned.request.onlyGoing
          ? undefined
          : async (question, signal) => (await this.display?.ask?.(question, signal)) ?? 'withdrawn',
      saveCopy: (object, body) => this.host.backups.saveStripped(client.cluster, object, body),
      protect: (latest) => this.protect(latest),
      liftProtection: (object) => this.lifter?.beforeDelete(object),
      saving: safeguards,
      tryOut: () => planned.review.tryOut(),
      lateHazards: (newcomers, latest) =>
        lateHazards(cluster, { request: planned.request, shown: this.plan }, newcomers, latest),
      diagnose: (waiting, latest) => diagnoser.diagnose(waiting, latest.plan, latest.blocks),
      explainRejection: (error, object) => diagnoser.rejection(error, object),
    });
  }

  private protect(plan: Plan): Promise<unknown> | undefined {
    const work = [this.safeguards.protect(plan), this.inCluster.protect(plan), this.lifter?.adopt(plan)];
    return work.some(Boolean) ? allOnceSettled(work) : undefined;
  }

  private async follow(run: Run, stop: AbortSignal): Promise<Result> {
    const display = (this.display = await this.host.ui.follow(teardownFeed(this.plan)));
    for (const event of this.backlog) display.emit(event);
    const finishing = run.finish();
    whenAborted(stop, () => run.end(stop.reason as Ending, this.inCluster.loss?.isTakenOver));
    return finishing
      .finally(() => display.close())
      .catch((error: Error) => (error instanceof LateRefusal ? this.withdraw(error) : Promise.reject(error)));
  }

  private async outcomeOf(unfinished: Result): Promise<Outcome> {
    const inCluster = this.ready && this.inCluster;
    const unsettled = (await this.lifter?.conclude(unfinished)) ?? [];
    // The backup comes first: to an undo, an unfinished one whose Lease has gone was carried on elsewhere.
    const concluded = await this.safeguards.conclude(unfinished, inCluster?.isOver(unfinished) ?? true);
    const warnings = [...unsettled, ...((await inCluster?.conclude(unfinished, this.signalled)) ?? [])];
    for (const warning of warnings) this.host.warn(`Warning: ${warning}`);
    const result = withWarnings(concluded, warnings);
    const { ending } = result;
    const exitCode = exitCodeOf(ending, isSuccess(result));
    const record = await this.journal.end({ ending, exitCode, doneCount: this.journal.noteOutcomes(result) });
    const hasShown = (one: Diagnosis): boolean => this.display?.hasShown?.(one) === true;
    return { report: resultReport({ ...result, record }, this.commands, hasShown), exitCode };
  }
}

export function commandsAfter(host: Host, add: readonly string[] = []): Commands {
  return {
    carryOn: host.rerun({ add }),
    release: host.rerun({ add: ['--release'] }),
    handOver: host.rerun({ add: [...add, '--hand-over-after=0s'], drop: ['release'] }),
  };
}
