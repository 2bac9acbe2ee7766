// What an uninstall does before and after the teardown. Several releases share one teardown, so all of their
// pre-delete hooks run before it, and all of their post-delete hooks after it.
import { beyondConsent, ClusterChanged, describeHazard, refuseIfChanged } from '../verdict/consent.js';
import { resultOf } from '../execute/result.js';
import { HookFailure } from './hook-runner.js';
import { releaseKeeps } from './keeps.js';
import { readRelease, stepsOf, type Release } from './release.js';
import { findReplacements, judgeReplacements, keptTest, replacedObjects, replacementOf } from './replaced.js';
import { changeableFindings, containerOf, helmPlan, listed, reviewReleases } from './review.js';
import type { HookStep } from './schedule.js';
import { findStaying, unlistedLeftovers } from './staying.js';
import { Uninstaller } from './uninstaller.js';
import type { Waiter } from './waiting.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { finishOf, isFinish, type Ending, type Result } from '../model/event.js';
import type { HelmPlan, Staying } from './model.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Acceptance, Plan, ReviewedPlan } from '../model/plan.js';
import type { KeepPattern } from '../model/target.js';
import { startTimeout } from '../model/timeout.js';
import { someOf } from '../model/words.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import type { ManagedTeardown, Manager } from '../targets/manager.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { diagnoseHooks } from './diagnose.js';

interface EarlyEnd {
  readonly ending: Ending;
  readonly failure?: HelmPlan['failure'];
}

export class Uninstall implements Manager {
  readonly records: readonly KubeObject[];
  private readonly uninstallers: readonly Uninstaller[];
  /** The one whose step is under way, or has failed. */
  private current?: Uninstaller;
  /** `review` sets it. */
  private keep: readonly KeepPattern[] = [];
  /** `surround` sets these, and no hook runs earlier. */
  private teardown!: ManagedTeardown;
  private startedAt = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly caller: Caller,
    private readonly releases: readonly Release[],
  ) {
    this.records = releases.flatMap(({ history }) => history.records);
    const guard = {
      isKept: (object: KubeObject) => keptTest(this.teardown.plan, this.keep)(object),
      beforeReplacing: (step: HookStep, object: KubeObject) => this.beforeReplacing(step, object),
    };
    this.uninstallers = releases.map(
      (release) => new Uninstaller(cluster.client, cluster.discovery, release, guard),
    );
  }

  async review(plan: ReviewedPlan, keep: readonly KeepPattern[]): Promise<ReviewedPlan> {
    const { cluster, releases } = this;
    this.keep = keep;
    const found = await cluster.look((snapshot) => ({
      others: unlistedLeftovers(snapshot, releases),
      replacements: findReplacements(snapshot, stepsOf(releases)),
    }));
    return reviewReleases(cluster.client, cluster.discovery, releases, plan, { ...found, keep });
  }

  async diagnose(): Promise<Diagnosis[]> {
    const { client, discovery } = this.cluster;
    return (await Promise.all(this.releases.map((one) => diagnoseHooks(client, discovery, one)))).flat();
  }

  /** It looks at the records, and at what the hooks would replace. */
  async recheck(shown: ReviewedPlan, acceptance: Acceptance): Promise<Partial<ReviewedPlan>> {
    const { cluster, keep } = this;
    const { client, discovery } = cluster;
    await Promise.all(this.uninstallers.map((one) => one.checkCanBegin()));
    const releases = await Promise.all(
      this.releases.map((one) => readRelease(client, discovery, one.history, one)),
    );
    const replacements = await cluster.look((snapshot) => findReplacements(snapshot, stepsOf(releases)));
    const found = await changeableFindings(client, discovery, releases, shown, { replacements, keep });
    refuseIfChanged(objections(shown, found, acceptance));
    return { helm: shown.helm && { ...shown.helm, replaced: replacedObjects(replacements) } };
  }

  async surround(deleteMembers: () => Promise<Result>, teardown: ManagedTeardown): Promise<Result> {
    const { clock, inventory } = this.cluster;
    const { plan, stop: signal } = teardown;
    [this.teardown, this.startedAt] = [teardown, clock.now()];
    const hasHooks = stepsOf(this.releases).some(
      ({ event, state }) => event === 'pre-delete' && state !== 'succeeded',
    );

    const stop = await this.attempt(async (waiter) => {
      await this.inTurn(this.uninstallers, (one) => one.runPreDelete(waiter));
      // A hook may have taken minutes, and may have changed anything.
      if (hasHooks) await teardown.recheck();
      signal.throwIfAborted();
    });
    if (!stop) return this.finish(await deleteMembers());
    if (!signal.aborted) await inventory.refresh().catch(() => {});
    return this.conclude(resultOf(plan, inventory, stop), stop);
  }

  private async finish(result: Result): Promise<Result> {
    if (!isFinish(result.ending)) return this.conclude(result, result);
    const { uninstallers, releases } = this;
    const stop = await this.attempt(async (waiter) => {
      if (containerOf(releases[0]!.history.newest.object, result.plan)) return;
      await this.checkNoneCameBack(result.plan);
      await this.inTurn(uninstallers, (one) => one.runPostDelete(waiter));
      // Each record that is marked now names the other releases, and goes after those that were marked earlier.
      // So if the run stops, the next can tell a release that has gone from a misspelt name.
      const names = releases.map(({ name }) => name);
      await this.inTurn(uninstallers, (one) =>
        one.markUninstalled(names.filter((name) => name !== one.release.name)),
      );
      const isMarkedNow = ({ release }: Uninstaller): number => Number(release.status !== 'uninstalled');
      const inOrder = uninstallers.toSorted((a, b) => isMarkedNow(a) - isMarkedNow(b));
      await this.inTurn(inOrder, (one) => one.deleteRecords(waiter));
    });
    return this.conclude(result, stop);
  }

  private async inTurn(
    uninstallers: readonly Uninstaller[],
    step: (one: Uninstaller) => Promise<void>,
  ): Promise<void> {
    for (const one of uninstallers) await step((this.current = one));
    this.current = undefined;
  }

  private async beforeReplacing(step: HookStep, object: KubeObject): Promise<void> {
    const { plan, acceptance } = this.teardown;
    const replacements = [await this.cluster.look((snapshot) => replacementOf(snapshot, step, object))];
    const [objection, ...more] = objections(
      plan,
      judgeReplacements(replacements, plan, this.keep),
      acceptance,
    );
    if (objection !== undefined) throw new HookFailure(objection, more);
    const helm = plan.helm && { ...plan.helm, replaced: replacedObjects(replacements) };
    await this.teardown.protect({ ...plan, members: [], kept: [], keptVolumes: undefined, helm });
  }

  /**
   * Fails if an object of a release was created after the plan. The teardown left it, and once the records are
   * deleted nothing would lead to it.
   */
  private async checkNoneCameBack(plan: Plan): Promise<void> {
    const installed = this.releases.filter(({ status }) => status !== 'uninstalled');
    const keeps = releaseKeeps(installed);
    const kept = new Set(plan.kept.map(({ object }) => object.uid));
    const late = (await findStaying(this.cluster.client, plan, installed.flatMap(listed)))
      .map(({ object }) => object)
      .filter((object) => !kept.has(object.uid) && !keeps(object));
    if (late.length === 0) return;
    throw new SafeDeleteError(
      `Made since the plan, and still the release's: ${someOf(late.map(objectName), 60)}`,
      ['Stop whatever installs the release, and run the same command again.'],
    );
  }

  /** Gives what stopped the work, if anything did. `--timeout` starts anew for it. */
  private async attempt(work: (waiter: Waiter) => Promise<void>): Promise<EarlyEnd | undefined> {
    const { client, clock } = this.cluster;
    const { run, stop: stopped } = this.teardown;
    const deadline = new AbortController();
    const { progress, cancel } = startTimeout(clock, run, (warning) => {
      if (warning) this.caller.warn(`Warning: ${warning}`);
      deadline.abort();
    });
    const signal = AbortSignal.any([stopped, deadline.signal]);
    try {
      signal.throwIfAborted();
      await work({ client, clock, signal, progress, stallAfterMs: run.stallAfterMs, caller: this.caller });
      return undefined;
    } catch (error) {
      if (stopped.aborted) return { ending: stopped.reason as Ending };
      if (error instanceof SafeDeleteError) return { ending: 'failed', failure: this.describe(error) };
      if (!deadline.signal.aborted) throw error;
      const unfinished = await this.current?.runner.unfinished();
      return { ending: 'timeout', failure: unfinished && this.describe(unfinished) };
    } finally {
      cancel();
    }
  }

  private describe(error: SafeDeleteError): HelmPlan['failure'] {
    if (error instanceof ClusterChanged)
      return { message: 'The cluster changed while the hooks ran', details: error.changes };
    const without = `To go on without hooks: ${this.caller.rerun({ add: ['--no-hooks'] })}`;
    const details = [...error.suggestions, ...(error instanceof HookFailure ? [without] : [])];
    return { release: this.current?.release.name, message: error.message, details };
  }

  private async conclude(result: Result, stop: EarlyEnd | undefined): Promise<Result> {
    const { plan } = result;
    const warnings = [...plan.warnings];
    let staying = plan.helm?.staying ?? [];
    try {
      if (!stop) staying = await this.findStaying(plan);
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      warnings.push(`What stays could not be read again: ${messageOf(error)}`);
      this.caller.note(`Warning: ${warnings.at(-1)}`);
    }
    const done = new Set(
      this.uninstallers.filter(({ isDone }) => isDone || !stop).map(({ release }) => release),
    );
    const helm = {
      ...helmPlan(this.releases, staying, (release) => done.has(release)),
      failure: stop?.failure,
    };
    // A hook may have deleted what was left unused, and a command that named that would fail.
    const has = (all: readonly Staying[] = [], uid: string): boolean =>
      all.some(({ object }) => object.uid === uid);
    const unused = plan.unused?.filter(
      ({ object: { uid } }) => has(staying, uid) || !has(plan.helm?.staying, uid),
    );
    return {
      ...result,
      plan: { ...plan, warnings, helm, unused },
      ending: stop?.ending ?? finishOf(plan),
      elapsedMs: this.cluster.clock.now() - this.startedAt,
    };
  }

  private async findStaying(plan: Plan): Promise<Staying[]> {
    const { cluster, releases, uninstallers } = this;
    return findStaying(cluster.client, plan, [
      ...uninstallers.flatMap((one) => one.hookCandidates()),
      ...(await cluster.look((snapshot) => unlistedLeftovers(snapshot, releases))),
      ...releases.flatMap(listed),
    ]);
  }
}

/** Those of the findings that the user did not accept with the plan. */
function objections(
  shown: Plan,
  found: Pick<Plan, 'refusals' | 'hazards'>,
  acceptance: Acceptance,
): string[] {
  const { refusals, hazards } = beyondConsent(shown, { ...shown, ...found }, acceptance);
  return [...refusals, ...hazards.map(describeHazard)];
}
