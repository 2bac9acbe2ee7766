import type { InventoryListener } from '../cluster/inventory.js';
import { hasStatus, unlessCutOff } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Ask, Ending, StallQuestion, Result, RunEvent } from '../model/event.js';
import type { KubeObject } from '../model/object.js';
import type { Findings, Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { CatchUp } from './catch-up.js';
import type { Clock } from '../model/clock.js';
import { beyondConsent, describeHazard, describeReplacement, refuseIfChanged } from '../verdict/consent.js';
import { isStillSafe } from './core/freshness.js';
import type { Effect, Input, ReadFailure, RunSummary, Write } from './core/messages.js';
import { createState, type RunSettings, type State } from './core/state.js';
import { step } from './core/step.js';
import { summaryOf } from './core/stop.js';
import { releaseCommand } from './release-command.js';
import { resultOf } from './result.js';
import { survey, type Survey } from './survey.js';
import type { Watches } from './watches.js';
import { Writer, type WriterSetup } from './writer.js';

export interface RunSetup
  extends
    Omit<RunSettings, 'canAsk' | 'releaseCommand'>,
    Pick<WriterSetup, 'inventory' | 'saving' | 'saveCopy' | 'liftProtection' | 'explainRejection'> {
  readonly emit: (event: RunEvent) => void;
  readonly client: KubeClient;
  readonly clock: Clock;
  readonly request: PlanRequest;
  /** They may be open already. */
  readonly watches: Watches;
  /** When the scan behind the shown plan began. */
  readonly scannedAt: number;
  /** Absent where nobody is to be asked. */
  readonly ask?: Ask;
  /**
   * Called with each plan. Returns a promise while anything that the plan deletes has yet to be backed up or have its
   * volume retained.
   */
  readonly protect?: (plan: Plan) => Promise<unknown> | undefined;
  /** Makes the dry run that the review put off. It comes before any new plan or second try, and may end the run. */
  readonly tryOut?: () => Promise<void>;
  readonly lateHazards: (newcomers: readonly KubeObject[], survey: Survey) => Promise<Findings>;
  readonly diagnose: (waiting: readonly KubeObject[], survey: Survey) => Promise<Diagnosis[]>;
}

/** One teardown. It performs the core's effects, and feeds their results back. */
export class Run {
  private readonly state: State;
  private readonly writer: Writer;
  private readonly watches: Watches;
  private readonly catchUp: CatchUp;
  private readonly inputs: Input[] = [];
  private readonly listener: InventoryListener = {
    changed: (object, before) => this.feed({ type: 'observed', object, before }),
    removed: (object) => this.feed({ type: 'removed', object }),
  };
  private scannedAt: number;
  private hasReadAlone = false;
  private cancelTimer?: () => void;
  private question?: { readonly withdrawal: AbortController; readonly closed: Promise<unknown> };
  private settle?: { resolve(summary: RunSummary): void; reject(error: unknown): void };

  constructor(private readonly setup: RunSetup) {
    const { inventory, shown, request } = setup;
    const command = (object: KubeObject): string => releaseCommand(request, object);
    this.state = createState({ ...setup, canAsk: setup.ask !== undefined, releaseCommand: command });
    this.writer = new Writer({
      ...setup,
      // A stop only lifts holds, which must not depend on a backup.
      safeguard: () => (this.state.phase === 'running' ? setup.protect?.(this.state.survey.plan) : undefined),
      isStillSafe: (write) => isStillSafe(this.state, write),
      retrying: ({ uid }, cause) => this.feed({ type: 'retrying', uid, cause }),
    });
    const onBlindChange = (scope: string, blind: boolean): void => this.feed({ type: 'watch', scope, blind });
    const onWatchEnd = (): void => this.reportUnwatched();
    this.watches = setup.watches;
    this.catchUp = new CatchUp({ ...setup, planWatches: this.watches, onWatchEnd });
    this.scannedAt = setup.scannedAt;

    this.takePlan(shown);
    const { listener } = this;
    inventory.listeners.add(listener);
    for (const { object } of [...this.state.tracked.values()]) {
      const current = inventory.get(object.uid);
      if (!current) listener.removed(object);
      else if (current !== object) listener.changed(current, object);
    }
    this.watches.deliverTo({ onBlindChange, onWatchEnd });
  }

  /** Scans and plans again after a wait, such as a prompt. Throws if the user's consent does not cover the new plan. */
  async recheck(): Promise<Plan> {
    const { inventory, shown, acceptance } = this.setup;
    this.scannedAt = this.setup.clock.now();
    await inventory.refresh();
    const replaced = await inventory.answer((snapshot) =>
      shown.plan.roots.filter((root) => !root.gone && (snapshot.find(root) ?? root).uid !== root.uid),
    );
    const { plan } = await this.plan();
    const { hazards, refusals } = beyondConsent(shown.plan, plan, acceptance);
    refuseIfChanged([...replaced.map(describeReplacement), ...refusals, ...hazards.map(describeHazard)]);
    return plan;
  }

  async finish(): Promise<Result> {
    const { inventory } = this.setup;
    try {
      const summary = await new Promise<RunSummary>((resolve, reject) => {
        this.settle = { resolve, reject };
        this.feed({ type: 'start', scans: 1 + inventory.refreshes, scannedAt: this.scannedAt });
        this.protectAhead();
      });
      return resultOf(summary.plan, inventory, summary);
    } finally {
      this.state.phase = 'done';
      inventory.listeners.delete(this.listener);
      this.cancelTimer?.();
      this.watches.stop();
      this.catchUp.stop();
      // All that is under way after a lone delete is its Event.
      if (!this.hasReadAlone || this.state.stop?.ending !== 'verified') this.writer.abort();
      this.question?.withdrawal.abort();
      await this.question?.closed;
    }
  }

  /** For a run whose `finish` has thrown. */
  soFar(ending: Ending): Result {
    const summary = summaryOf(this.state, ending);
    return resultOf(summary.plan, this.setup.inventory, summary);
  }

  /** With `leavesHolds` it lifts none, since another run relies on them. */
  end(ending: Ending, leavesHolds = false): void {
    this.feed({ type: 'stop', ending, leavesHolds });
  }

  /**
   * An effect may produce an input synchronously. That input is queued until the step's other effects have been
   * performed.
   */
  private feed(input: Input): void {
    if (this.inputs.push(input) > 1) return;
    try {
      for (const next of this.inputs)
        for (const effect of step(this.state, next, this.setup.clock.now())) this.perform(effect);
    } catch (error) {
      // An input may come from a timer or a watch, where nothing would catch this.
      if (!this.settle) throw error;
      this.settle.reject(error);
    } finally {
      this.inputs.length = 0;
    }
  }

  private feedLater(answer: Promise<Input | undefined>): Promise<void> {
    return answer.then((input) => input && this.feed(input)).catch((error) => this.settle?.reject(error));
  }

  private perform(effect: Effect): unknown {
    const { setup, writer } = this;
    switch (effect.type) {
      case 'emit':
        return setup.emit(effect.event);
      case 'wakeAt':
        this.cancelTimer?.();
        return (this.cancelTimer = setup.clock.at(effect.time, () => this.feed({ type: 'timer' })));
      case 'write':
        return this.feedLater(this.write(effect.write));
      case 'plan':
        return this.feedLater(this.planAgain(effect));
      case 'watch':
        return this.watches.cover(effect.objects);
      case 'catchUp':
        return this.feedLater(this.keepUp(effect.lists));
      case 'readBodies':
        return this.feedLater(this.readBodies(effect));
      case 'poll':
        return this.feedLater(this.reread(effect.objects).then((failures) => ({ type: 'polled', failures })));
      case 'reread':
        return this.feedLater(this.reread(effect.objects).then(() => ({ type: 'reread' })));
      case 'diagnose': {
        const diagnosing = setup.diagnose(effect.objects, effect.survey);
        return this.feedLater(diagnosing.then((diagnoses) => ({ type: 'diagnosed', diagnoses })));
      }
      case 'ask':
        return this.ask(effect.question);
      case 'withdraw':
        return this.question?.withdrawal.abort();
      case 'abort':
        return writer.abort();
      case 'finish':
        return this.settle?.resolve(effect.summary);
    }
  }

  private async write(write: Write): Promise<Input> {
    const result = await this.writer.perform(write);
    // If the dry run gets no answer either, the core goes on trying the write.
    if (result.outcome === 'failed') await this.tryOut().catch(unlessKnown);
    return { type: 'written', write, result };
  }

  /** A run that is stopping ends for its own reason. */
  private async tryOut(): Promise<void> {
    const isRunning = (): boolean => this.state.phase === 'running';
    if (isRunning())
      await this.setup.tryOut?.().catch((error: Error) => isRunning() && Promise.reject(error));
  }

  private async keepUp(lists: boolean): Promise<undefined> {
    this.feed({ type: 'caughtUp', result: await this.catchUp.keepUp(lists) });
    this.reportUnwatched();
  }

  private reportUnwatched(): void {
    const { phase, freshness } = this.state;
    if (phase !== 'done' && freshness.isWatched && !this.catchUp.isWatchingAll())
      this.feed({ type: 'unwatched' });
  }

  private takePlan(next: Survey): void {
    this.reportUnwatched();
    this.feed({ type: 'planned', survey: next, serverTime: this.setup.client.now() });
    this.protectAhead();
  }

  /** The cluster may delete a member before this run writes anything. A failure shows at the next write. */
  private protectAhead(): void {
    if (this.state.phase === 'running') this.setup.protect?.(this.state.survey.plan)?.catch(() => {});
  }

  private plan(): Promise<Survey> {
    const { inventory, rules, request } = this.setup;
    return survey(inventory, rules, { ...request, progress: this.state.history }, (next) =>
      this.takePlan(next),
    );
  }

  private async planAgain({
    read,
    listed = { types: [], namespaces: [] },
    verify,
    alone,
  }: Effect & { type: 'plan' }): Promise<Input | undefined> {
    const { inventory } = this.setup;
    try {
      await this.tryOut();
      if (read === 'scan') await (alone ? this.readAlone(alone) : inventory.refresh());
      if (read === 'watches') await this.catchUp.read(listed);
      if (verify) await inventory.verifyUnlisted(verify);
      await this.plan();
      return undefined;
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      return { type: 'unplanned', message: error.message };
    }
  }

  /** A user who may list an object need not have the right to get it. */
  private async readAlone(object: KubeObject): Promise<void> {
    const { inventory } = this.setup;
    this.hasReadAlone = true;
    await inventory.reread(object, object.uid).catch((error) => (unlessCutOff(error), inventory.refresh()));
  }

  private async readBodies({ objects, newcomers, survey }: Effect & { type: 'readBodies' }): Promise<Input> {
    const [{ bodies, failure }, unchecked] = await Promise.all([
      this.setup.inventory.rereadBodies(objects),
      newcomers.length > 0 ? this.check(newcomers, survey) : undefined,
    ]);
    return { type: 'bodies', bodies, failure: failure?.message ?? unchecked };
  }

  /** Gives why they could not be checked, if so. */
  private async check(newcomers: readonly KubeObject[], latest: Survey): Promise<string | undefined> {
    try {
      this.feed({ type: 'checked', newcomers, found: await this.setup.lateHazards(newcomers, latest) });
      return undefined;
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      return `The cluster could not be read: ${error.message}`;
    }
  }

  private async reread(objects: readonly KubeObject[]): Promise<ReadFailure[]> {
    const failures: ReadFailure[] = [];
    const read = (object: KubeObject): Promise<unknown> =>
      this.setup.inventory
        .reread(object, object.uid)
        .catch((error) =>
          failures.push({ object, message: messageOf(error), denied: hasStatus(error, 401, 403) }),
        );
    await Promise.all(objects.map(read));
    return failures;
  }

  private ask(question: StallQuestion): void {
    const withdrawal = new AbortController();
    // A terminal that has gone away can answer nothing, now or later.
    const asking = Promise.resolve(this.setup.ask?.(question, withdrawal.signal)).catch(() => undefined);
    const closed = this.feedLater(asking.then((answer = 'stop') => ({ type: 'answered', answer })));
    this.question = { withdrawal, closed };
  }
}

function unlessKnown(error: unknown): void {
  if (!(error instanceof SafeDeleteError)) throw error;
}
