import { EXIT, messageOf, SafeDeleteError } from '../model/error.js';
import type { Ending } from '../model/event.js';
import type { KubeObject } from '../model/object.js';
import { beyondConsent, describeHazard, describeReplacement } from './changes.js';
import { Freshness } from './freshness.js';
import type { Ledger } from './ledger.js';
import { Observer } from './observer.js';
import { Replanner, type Replan } from './replanner.js';
import type { RunSetup } from './run.js';
import { Schedule } from './schedule.js';
import { survey, type Survey } from './survey.js';
import { Waiting } from './waiting.js';
import { Watches } from './watches.js';

export interface CourseHost {
  wake(): void;
  end(ending: Ending): void;
  fail(object: KubeObject, error: unknown): Promise<void>;
}

/** Keeps a run's plan true while the cluster changes under it, and proves at the end that nothing is left. */
export class Course {
  latest: Survey;
  readonly schedule: Schedule;
  readonly waiting: Waiting;
  readonly observer: Observer;
  failing?: Promise<void>;

  private readonly watches: Watches;
  private readonly replanner: Replanner;
  private dropped: string[] = [];
  private readonly freshness: Freshness;
  /** Whoever a read under way comes too early for asks again when its plan is adopted. */
  private reading = false;
  private state: 'ready' | 'running' | 'halted' = 'ready';

  constructor(
    private readonly setup: RunSetup,
    private readonly ledger: Ledger,
    private readonly host: CourseHost,
  ) {
    const { client, inventory, shown, rules } = setup;
    this.latest = shown;
    this.freshness = new Freshness(rules, () => this.reading || this.replan('fresh'));
    for (const { object } of shown.plan.members) this.freshness.note(object);
    this.waiting = new Waiting(ledger, () => client.now());
    this.watches = new Watches(
      client,
      inventory,
      (object, error) => void (this.failing ??= host.fail(object, error)),
    );
    this.schedule = new Schedule(inventory, ledger, {
      wake: () => host.wake(),
      isFreshEnough: (object, step) => this.freshness.allows(object, step),
    });
    const { schedule, waiting, freshness } = this;
    this.observer = new Observer({ inventory, ledger, schedule, waiting, freshness }, () =>
      this.replan('known'),
    );
    this.replanner = new Replanner(
      (fresh) => this.planAgain(fresh),
      () => host.wake(),
    );
  }

  async recheck(): Promise<void> {
    const { inventory, shown, allow } = this.setup;
    await inventory.refresh();
    const replaced = await inventory.answer((snapshot) =>
      shown.plan.roots.filter((root) => !root.gone && (snapshot.find(root) ?? root).uid !== root.uid),
    );
    const next = await this.survey();
    const { hazards, refusals } = beyondConsent(shown.plan, next.plan, allow);
    const changes = [...replaced.map(describeReplacement), ...refusals, ...hazards.map(describeHazard)];
    if (changes.length > 0) {
      const suggestions = [...changes, 'Nothing was changed. Run the command again to see the new plan.'];
      throw new SafeDeleteError('The cluster changed after the plan was shown', suggestions, EXIT.refused);
    }
    this.dropped = this.ledger.update(next.plan);
    this.latest = next;
  }

  begin(): void {
    this.state = 'running';
    this.setup.inventory.listener = this.observer;
    for (const [uid, { object }] of this.ledger.planned)
      if (!this.setup.inventory.get(uid)) this.observer.removed(object);
    this.adopt(this.latest, this.dropped);
  }

  /** Goes on observing, but plans no more. */
  halt(): void {
    this.state = 'halted';
  }

  close(): void {
    this.watches.stop();
    this.setup.inventory.listener = undefined;
  }

  replan(kind: Replan): void {
    if (this.state === 'running') this.replanner.request(kind);
  }

  verifyIfDone(): void {
    if (this.schedule.isDone && this.replanner.isIdle) this.replan('urgent');
  }

  tick(): void {
    this.watches.poll(() => [...this.schedule.members.values()].map(({ object }) => object));
  }

  private survey(): Promise<Survey> {
    const { inventory, rules, request } = this.setup;
    return survey(inventory, rules, { ...request, progress: this.ledger });
  }

  private adopt(next: Survey, dropped: readonly string[]): void {
    const { plan } = next;
    this.latest = next;
    this.schedule.adopt(plan, dropped);
    const detaching = plan.kept.filter(({ detachFrom }) => detachFrom.length > 0);
    this.watches.cover([...plan.members, ...detaching].map(({ object }) => object));
    this.observer.adopt(plan);
    this.host.wake();
  }

  private async planAgain(fresh: boolean): Promise<void> {
    const { inventory } = this.setup;
    const closing = fresh && this.schedule.isDone;
    const begunAt = performance.now();
    this.reading = fresh;
    try {
      if (closing) this.ledger.emit({ type: 'verifying' });
      if (fresh && this.state === 'running') await inventory.refresh();
      if (closing)
        await inventory.verifyUnlisted([...this.ledger.planned.values()].map(({ object }) => object));
      const next = this.state === 'running' ? await this.survey() : undefined;
      if (!next || this.state !== 'running') return;
      this.reading = false;
      if (fresh) this.freshness.noteRead(begunAt);
      this.accept(next);
      if (closing && next.plan.members.length === 0 && this.schedule.isDone) this.host.end('verified');
    } catch (error) {
      if (this.state === 'running') this.ledger.warn(`The cluster could not be read: ${messageOf(error)}`);
      this.host.end('failed');
    }
  }

  /** A run goes on with a newer plan only within the consent that it has. */
  private accept(next: Survey): void {
    const { hazards, refusals } = beyondConsent(this.setup.shown.plan, next.plan, this.setup.allow);
    const dropped = this.ledger.update(next.plan);
    const risks = hazards.filter(({ type }) => type !== 'blind-spots');
    for (const hazard of hazards) if (!risks.includes(hazard)) this.ledger.warn(hazard.message);
    for (const change of [...refusals, ...risks.map(describeHazard)]) {
      this.ledger.warn(`Stopped, since this is new after the plan was shown: ${change}`);
      this.host.end('failed');
    }
    const endless = next.plan.members.find(
      ({ object, deletedBy }) => deletedBy === 'tool' && this.observer.comebacks.isEndless(object),
    );
    if (endless) {
      const why = 'it comes back each time that it is deleted: find what creates it, and stop that first';
      this.failing = this.host.fail(endless.object, new SafeDeleteError(why));
    }
    this.adopt(next, dropped);
  }
}
