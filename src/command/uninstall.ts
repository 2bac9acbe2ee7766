// What an uninstall does before and after the teardown. The newest record notes each step, for the next run.
import { beyondConsent, ClusterChanged, describeHazard, refuseIfChanged } from '../execute/consent.js';
import { resultOf } from '../execute/result.js';
import { hookRefusals } from '../helm/checks.js';
import { HookFailure, HookRunner } from '../helm/hook-runner.js';
import { releaseKeeps } from '../helm/keeps.js';
import { beginning, UNINSTALLED } from '../helm/progress.js';
import type { RecordChange } from '../helm/record.js';
import { readRelease, stepsOf, type Release } from '../helm/release.js';
import {
  findReplacements,
  judgeReplacements,
  keptTest,
  replacedObjects,
  replacementOf,
  type Replacement,
} from '../helm/replaced.js';
import { containerOf, helmPlan, listed } from '../helm/review.js';
import type { HookPhase, HookStep } from '../helm/schedule.js';
import { findStaying, hookCandidate, type Candidate } from '../helm/staying.js';
import { remove, type Waiter } from '../helm/waiting.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Ending, Result, StopSignal } from '../model/event.js';
import type { HelmPlan } from '../model/helm.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { KeepPattern } from '../model/target.js';
import { someOf } from '../model/words.js';
import type { Stages } from './stages.js';

interface EarlyEnd {
  readonly ending: Ending;
  readonly failure?: HelmPlan['failure'];
}

/** What the teardown does for the hooks. */
interface Teardown {
  /** Throws once the consent no longer covers the plan. */
  recheck(): Promise<unknown>;
  /** Adds what a plan deletes to the backup, if there is one. */
  protect(plan: Plan): Promise<void> | undefined;
}

export class Uninstall {
  private readonly stopping = new AbortController();
  /** It is made by `before`. */
  private runner!: HookRunner;
  private startedAt = 0;

  constructor(
    private readonly stages: Stages,
    private readonly release: Release,
    private readonly others: () => Promise<Candidate[]>,
    private readonly keep: readonly KeepPattern[],
  ) {}

  stop(signal: StopSignal): void {
    this.stopping.abort(signal);
  }

  /**
   * The last check before anything is written: it throws if the release, or what its hooks would replace, is no
   * longer as the user saw it. Gives the release's part of the plan as it is now, for the backup.
   */
  async recheck(shown: Plan): Promise<HelmPlan | undefined> {
    const { client, discovery } = this.stages;
    const { history, environment, preDelete } = this.release;
    await (this.isToBegin(preDelete)
      ? history.checkUpdate(this.beginning(preDelete))
      : history.checkUnchanged());
    const steps = stepsOf(await readRelease(client, discovery, history, this.release, environment));
    const replacements = await this.stages.look((snapshot) => findReplacements(snapshot, steps));
    refuseIfChanged([
      ...hookRefusals(steps, shown.cluster).map(({ message }) => message),
      ...this.objections(shown, replacements),
    ]);
    return shown.helm && { ...shown.helm, replaced: replacedObjects(replacements) };
  }

  /** Gives a result if the teardown is not to begin. A volume may have been retained by now, so it refuses nothing. */
  async before(plan: Plan, teardown: Teardown): Promise<Result | undefined> {
    const { history, environment, status, noHooks, preDelete } = this.release;
    const { client, discovery, clock, inventory } = this.stages;
    this.startedAt = clock.now();
    this.runner = new HookRunner(client, discovery, history, environment, {
      isKept: keptTest(plan, this.keep),
      beforeReplacing: (step, object) => this.beforeReplacing(plan, teardown, step, object),
    });
    if (status === 'uninstalled') return undefined;
    const hasHooks = !noHooks && preDelete.steps.some(({ state }) => state !== 'succeeded');

    const stop = await this.attempt(async (waiter) => {
      await this.begin(preDelete);
      if (!noHooks) await this.runner.run(preDelete, waiter);
      // A hook may have taken minutes, and may have changed anything.
      if (hasHooks) await teardown.recheck();
      this.stopping.signal.throwIfAborted();
    });
    if (!stop) return undefined;
    if (!this.stopping.signal.aborted) await inventory.refresh().catch(() => {});
    return this.conclude(resultOf(plan, inventory, stop), stop);
  }

  async after(result: Result): Promise<Result> {
    if (result.ending !== 'verified') return this.conclude(result, result);
    const { history, status, noHooks, postDelete } = this.release;
    const stop = await this.attempt(async (waiter) => {
      if (containerOf(history.newest.object, result.plan)) return;
      if (status !== 'uninstalled') await this.checkNoneCameBack(result.plan);
      if (status !== 'uninstalled' && !noHooks && postDelete.steps.length > 0) {
        await this.begin(postDelete);
        await this.runner.run(postDelete, waiter);
      }
      await this.closeHistory(waiter);
    });
    return this.conclude(result, stop);
  }

  private async begin(phase: HookPhase): Promise<void> {
    const { history } = this.release;
    await (this.isToBegin(phase) ? history.update(this.beginning(phase)) : history.checkUnchanged());
  }

  private isToBegin({ resumed }: HookPhase): boolean {
    const { status, noHooks } = this.release;
    return !resumed && status !== 'uninstalled' && !(noHooks && status === 'uninstalling');
  }

  private beginning({ event, steps }: HookPhase): RecordChange {
    const hooks = steps.map(({ hook }) => hook);
    return beginning(this.release.history.newest, event, hooks, this.stages.client.now());
  }

  private async beforeReplacing(
    shown: Plan,
    teardown: Teardown,
    step: HookStep,
    object: KubeObject,
  ): Promise<void> {
    const replacements = [await this.stages.look((snapshot) => replacementOf(snapshot, step, object))];
    const [objection, ...more] = this.objections(shown, replacements);
    if (objection !== undefined) throw new HookFailure(objection, more);
    const helm = shown.helm && { ...shown.helm, replaced: replacedObjects(replacements) };
    await teardown.protect({ ...shown, members: [], kept: [], keptVolumes: undefined, helm });
  }

  /** What these replacements would do that the user did not accept with the plan. */
  private objections(shown: Plan, replacements: readonly Replacement[]): string[] {
    const found = judgeReplacements(replacements, shown, this.release, this.keep);
    const { refusals, hazards } = beyondConsent(shown, { ...shown, ...found }, this.stages.options);
    return [...refusals, ...hazards.map(describeHazard)];
  }

  /**
   * Fails if an object of the release was created after the plan. The teardown left it, and once the records are
   * deleted nothing would lead to it.
   */
  private async checkNoneCameBack(plan: Plan): Promise<void> {
    const { release, stages } = this;
    const keeps = releaseKeeps(release, release.entries);
    const kept = new Set(plan.kept.map(({ object }) => object.uid));
    const late = (await findStaying(stages.client, plan, listed(release)))
      .map(({ object }) => object)
      .filter((object) => !kept.has(object.uid) && !keeps(object));
    if (late.length === 0) return;
    throw new SafeDeleteError(
      `Made since the plan, and still the release's: ${someOf(late.map(objectName), 60)}`,
      ['Stop whatever installs the release, and run the same command again.'],
    );
  }

  /** The newest record is the last to go, so that no earlier revision can pass for the release. */
  private async closeHistory(waiter: Waiter): Promise<void> {
    const { history, status, keepHistory } = this.release;
    await history.checkUnchanged();
    if (keepHistory) await history.supersedeEarlier();
    if (status !== 'uninstalled') await history.update(UNINSTALLED);
    if (keepHistory) return;
    await Promise.all(history.records.slice(0, -1).map((record) => remove(waiter, record)));
    await remove(waiter, history.newest.object);
  }

  /** Gives what stopped the work, if anything did. `--timeout` starts anew for it. */
  private async attempt(work: (waiter: Waiter) => Promise<void>): Promise<EarlyEnd | undefined> {
    const { client, options, ui } = this.stages;
    const { timeoutMs, stallAfterMs } = options.run;
    const stopped = this.stopping.signal;
    const deadline = new AbortController();
    const timer = timeoutMs > 0 ? setTimeout(() => deadline.abort(), timeoutMs) : undefined;
    const signal = AbortSignal.any([stopped, deadline.signal]);
    try {
      signal.throwIfAborted();
      await work({ client, signal, stallAfterMs, note: (line) => ui.note(line) });
      return undefined;
    } catch (error) {
      if (stopped.aborted) return { ending: stopped.reason as StopSignal };
      if (error instanceof SafeDeleteError) return { ending: 'failed', failure: this.describe(error) };
      if (!deadline.signal.aborted) throw error;
      const unfinished = await this.runner.unfinished();
      return { ending: 'timeout', failure: unfinished && this.describe(unfinished) };
    } finally {
      clearTimeout(timer);
    }
  }

  private describe(error: SafeDeleteError): HelmPlan['failure'] {
    if (error instanceof ClusterChanged)
      return { message: 'The cluster changed while the hooks ran', details: error.changes };
    const without = `To go on without hooks: ${this.stages.rerun({ add: ['--no-hooks'] })}`;
    const details = [...error.suggestions, ...(error instanceof HookFailure ? [without] : [])];
    return { message: error.message, details };
  }

  private async conclude(result: Result, stop: EarlyEnd | undefined): Promise<Result> {
    const { plan } = result;
    const warnings = [...plan.warnings];
    let staying = plan.helm?.staying ?? [];
    try {
      if (!stop) staying = await findStaying(this.stages.client, plan, await this.candidates());
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      warnings.push(`What stays could not be read again: ${messageOf(error)}`);
      this.stages.ui.note(`Warning: ${warnings.at(-1)}`);
    }
    const helm = { ...helmPlan(this.release, staying), uninstalled: !stop, failure: stop?.failure };
    return {
      ...result,
      plan: { ...plan, warnings, helm },
      ending: stop?.ending ?? 'verified',
      elapsedMs: this.stages.clock.now() - this.startedAt,
    };
  }

  private async candidates(): Promise<Candidate[]> {
    const { release, runner } = this;
    const hooks = release.hooks
      .filter((hook) => !hook.generated || runner.objects.has(hook))
      .map((hook) => hookCandidate(hook, runner.objects.get(hook)));
    return [...hooks, ...(await this.others()), ...listed(release)];
  }
}
