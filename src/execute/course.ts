import { EXIT, messageOf, SafeDeleteError } from '../model/error.js';
import type { Ending } from '../model/event.js';
import { isContainer, isHeld, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Kept } from '../model/plan.js';
import { sameShape } from '../plan/shape.js';
import { beyondConsent, describeHazard, describeReplacement } from './changes.js';
import { Comebacks } from './comebacks.js';
import { Freshness } from './freshness.js';
import type { Ledger } from './ledger.js';
import { Replanner, type Replan } from './replanner.js';
import type { RunSetup } from './run.js';
import { Schedule } from './schedule.js';
import { survey, type Survey } from './survey.js';
import { Waiting } from './waiting.js';
import { Watches } from './watches.js';

/** An operator that writes the whole list of finalizers takes a hold off each time that it is put on. */
const MOST_HOLDS = 3;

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
  failing?: Promise<void>;

  private readonly watches: Watches;
  private readonly replanner: Replanner;
  private readonly comebacks = new Comebacks();
  private kept = new Map<string, Kept>();
  private dropped: string[] = [];
  private readonly freshness: Freshness;
  private readonly holdsPlaced = new Map<string, number>();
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
    this.setup.inventory.listener = {
      changed: (object) => this.changed(object),
      removed: (object) => this.moved(object, true),
    };
    for (const [uid, { object }] of this.ledger.planned)
      if (!this.setup.inventory.get(uid)) this.moved(object, true);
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

  deleting(object: KubeObject): void {
    const ownersMarked = this.ledger.parentsOf(object.uid).every((uid) => {
      const parent = this.setup.inventory.get(uid);
      return !parent || isMarked(parent) || isContainer(parent);
    });
    this.comebacks.deleting(object, ownersMarked);
  }

  holdPlaced(object: KubeObject): void {
    const times = (this.holdsPlaced.get(object.uid) ?? 0) + 1;
    this.holdsPlaced.set(object.uid, times);
    if (times === MOST_HOLDS) this.withoutHold(object, 'something keeps taking the hold off');
  }

  withoutHold(object: KubeObject, why: string): void {
    this.ledger.unholdable.set(object.uid, why);
    this.ledger.warn(`${objectName(object)} takes no hold, so its dependents are swept after it: ${why}`);
    this.unsettle(object);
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
    this.kept = new Map(plan.kept.map((kept) => [kept.object.uid, kept]));
    this.schedule.adopt(plan, dropped);
    const detaching = plan.kept.filter(({ detachFrom }) => detachFrom.length > 0);
    this.watches.cover([...plan.members, ...detaching].map(({ object }) => object));
    for (const { object } of plan.members) {
      const current = this.setup.inventory.get(object.uid);
      this.freshness.note(object);
      if (current && (current !== object || isMarked(current))) this.changed(current);
    }
    this.host.wake();
  }

  private changed(object: KubeObject): void {
    const member = this.schedule.members.get(object.uid);
    const known = member ?? this.kept.get(object.uid);
    if (member) this.freshness.note(object);
    // Someone marked it before its hold went on, or took the hold off.
    const holdLost =
      member?.hold && isMarked(object) && !isHeld(object) && !this.schedule.isReleasing(object.uid);
    const reshaped = known && !isMarked(object) && !sameShape(known.object, object);
    if (known ? reshaped || holdLost : this.isArrival(object)) this.unsettle(object);
    this.moved(object, false);
  }

  private moved(object: KubeObject, gone: boolean): void {
    // The watch can show the end of an object before the response to the write that let it go.
    if (gone && this.schedule.running.get(object.uid)?.type === 'release')
      this.ledger.emit({ type: 'released', object });
    // An operator that ends by emptying the list of finalizers takes the hold with it.
    const holdLost =
      gone && this.schedule.members.get(object.uid)?.hold && !this.schedule.isReleasing(object.uid);
    if (holdLost && this.schedule.isHoldNeeded(object.uid)) this.unsettle(object);
    if (this.ledger.planned.has(object.uid) && this.ledger.report(object, gone))
      this.waiting.note(object, gone);
    if (this.ledger.planned.has(object.uid) || this.ledger.kept.has(object.uid))
      this.schedule.sync(object.uid);
  }

  /** Whether an object that is not in the plan may belong there. */
  private isArrival(object: KubeObject): boolean {
    const { ledger } = this;
    const owned = object.owners.some(
      ({ uid }) => ledger.planned.has(uid) || ledger.dependentsOf(uid).length > 0,
    );
    if (!owned && (ledger.kept.has(object.uid) || !ledger.memberNamed(object))) return false;
    const until = ledger.kept.has(object.uid) ? undefined : this.comebacks.arrived(object);
    if (until) ledger.comebacks.set(object.uid, until);
    return true;
  }

  private unsettle(object: KubeObject): void {
    const parents = [...this.ledger.parentsOf(object.uid), ...object.owners.map(({ uid }) => uid)];
    this.schedule.unsettle(object.uid, parents);
    // What went with the last object of this name may belong to the new one.
    this.schedule.unsettle(this.ledger.memberNamed(object) ?? object.uid, []);
    this.replan('known');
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
      ({ object, deletedBy }) => deletedBy === 'tool' && this.comebacks.isEndless(object),
    );
    if (endless) {
      const why = 'it comes back each time that it is deleted: find what creates it, and stop that first';
      this.failing = this.host.fail(endless.object, new SafeDeleteError(why));
    }
    this.adopt(next, dropped);
  }
}
