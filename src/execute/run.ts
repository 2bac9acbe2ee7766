import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { messageOf } from '../model/error.js';
import type { Ask, Ending, Result, RunEvent } from '../model/event.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { RunOptions } from '../model/options.js';
import type { HazardType, Plan, Refusal } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { PlanRequest } from '../plan/request.js';
import type { Inventory } from '../snapshot/inventory.js';
import { Course } from './course.js';
import { Ledger } from './ledger.js';
import { detachAll, releaseUnneeded } from './release.js';
import { resultOf } from './result.js';
import type { Task } from './schedule.js';
import { Stalls } from './stalls.js';
import type { Survey } from './survey.js';
import { Writer } from './writer.js';

const TICK_MS = 100;
/** How long a stop waits for holds that are being placed, and for a last diagnosis. */
const STOP_GRACE_MS = 10_000;

export interface RunSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  readonly rules: RuleSet;
  readonly request: PlanRequest;
  /** The plan that the user accepted. */
  readonly shown: Survey;
  readonly allow: readonly HazardType[];
  readonly options: RunOptions;
  readonly concurrency: number;
  readonly emit: (event: RunEvent) => void;
  /** Absent where nobody is to be asked. */
  readonly ask?: Ask;
  readonly diagnose: (waiting: readonly KubeObject[], survey: Survey) => Promise<Diagnosis[]>;
  readonly explainRejection: (error: unknown, object: KubeObject) => Promise<Refusal>;
}

/** One teardown, from the first hold to the closing read. */
export class Run {
  private readonly ledger: Ledger;
  private readonly writer: Writer;
  private readonly course: Course;
  private readonly stalls: Stalls;
  private readonly work = new Set<Promise<void>>();
  private readonly failures = new Map<string, string>();
  /** Writes that were cut off, and may or may not have been made. */
  private readonly uncertain: KubeObject[] = [];
  private ending?: Ending;
  private onEnd?: (ending: Ending) => void;
  private dispatching = false;

  constructor(private readonly setup: RunSetup) {
    const { client, inventory, emit, shown } = setup;
    this.ledger = new Ledger(shown.plan, (uid) => inventory.get(uid), emit);
    this.writer = new Writer(client, inventory, emit);
    const end = (ending: Ending): void => this.end(ending);
    const fail = (object: KubeObject, error: unknown): Promise<void> => this.fail(object, error);
    this.course = new Course(setup, this.ledger, { wake: () => this.wake(), end, fail });
    this.stalls = new Stalls(
      {
        ...setup,
        member: (uid) => (this.course.schedule.members.has(uid) ? inventory.get(uid) : undefined),
        diagnose: (objects) => setup.diagnose(objects, this.course.latest),
        replan: (fresh) => this.course.replan(fresh ? 'fresh' : 'known'),
        isWriting: () => this.course.schedule.running.size > 0,
        fail,
        end,
      },
      this.ledger,
      this.course.waiting,
      this.writer,
    );
  }

  /** For when the plan has been on show for a while: throws a refusal if the consent no longer covers it. */
  async recheck(): Promise<Plan> {
    await this.course.recheck();
    return this.course.latest.plan;
  }

  async finish(): Promise<Result> {
    const started = performance.now();
    const { timeoutMs } = this.setup.options;
    const ticker = setInterval(() => {
      if (timeoutMs > 0 && performance.now() - started >= timeoutMs) return this.end('timeout');
      this.stalls.tick();
      this.course.tick();
    }, TICK_MS);
    const ending =
      this.ending ??
      (await new Promise<Ending>((resolve) => {
        this.onEnd = resolve;
        this.course.begin();
      }));
    clearInterval(ticker);

    await this.stalls.close();
    if (ending !== 'verified') await this.windDown();
    const diagnoses = ending === 'timeout' ? await this.lastDiagnoses() : this.stalls.known();
    this.course.close();
    const { failures, stalls } = this;
    const elapsedMs = performance.now() - started;
    const facts = { ending, failures, diagnoses, strips: stalls.strips, elapsedMs };
    return resultOf(this.ledger.finalPlan(), this.setup.inventory, facts);
  }

  /** No more deletes are sent after this. The first reason to end is the one that counts. */
  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    this.course.halt();
    // A delete that is queued or waiting to retry must not go out. A hold had better arrive, to be taken off.
    const deleting = [...this.course.schedule.running.values()].some(({ type }) => type === 'mark');
    if (deleting) this.setup.client.abortPending();
    this.onEnd?.(ending);
  }

  /** Waits until the events at hand have all been taken in, since a later one may call off a write. Writes that go out together also cost the server less. */
  private wake(): void {
    if (this.dispatching) return;
    this.dispatching = true;
    setImmediate(() => {
      this.dispatching = false;
      this.dispatch();
    });
  }

  private dispatch(): void {
    const { schedule } = this.course;
    while (!this.ending && schedule.running.size < this.setup.concurrency) {
      const task = schedule.take();
      if (!task) break;
      const work = this.perform(task)
        .catch((error: unknown) => this.recover(task, error))
        .then((done) => {
          this.work.delete(work);
          schedule.finish(task, done);
        });
      this.work.add(work);
    }
    this.course.verifyIfDone();
  }

  private async perform(task: Task): Promise<boolean> {
    const { writer } = this;
    const { inventory, options } = this.setup;
    switch (task.type) {
      case 'prepare': {
        const done = await writer.prepare(task.object, task.hold, task.labels);
        if (done && task.hold) this.course.observer.holdPlaced(task.object);
        return done;
      }
      case 'detach':
        // Its controller may adopt them again until it has cleared. The release makes sure.
        await detachAll(task.object.uid, task.kept, inventory, writer, { persist: false });
        return true;
      case 'mark':
        this.course.observer.deleting(task.object);
        return writer.mark(task.object, options.gracePeriodSeconds);
      case 'release':
        if (task.kept.length > 0) await detachAll(task.object.uid, task.kept, inventory, writer);
        return writer.release(task.object);
      case 'restore':
        return writer.release(task.object, { unlabel: true });
      case 'rescue':
        await detachAll(undefined, [task.kept], inventory, writer);
        return true;
    }
  }

  /** Says whether the task is over. A cluster that admits deletes but no updates can still be torn down. */
  private async recover(task: Task, error: unknown): Promise<boolean> {
    const { object } = task;
    const passing = hasStatus(error, 0, 401, 429, 502, 503, 504);
    if (passing) this.uncertain.push(object);
    if (this.ending && passing) return false;
    if (passing || (task.type !== 'prepare' && task.type !== 'restore'))
      return (await this.fail(object, error), false);
    const { message } = await this.setup.explainRejection(error, object);
    if (task.type === 'restore')
      this.ledger.warn(`${objectName(object)} stays, and still has this tool's hold or label: ${message}`);
    else if (task.hold) this.course.observer.withoutHold(object, message);
    else
      this.ledger.warn(
        `After a stop, only --leftovers may find ${objectName(object)}, which takes no label: ${message}`,
      );
    return true;
  }

  private async fail(object: KubeObject, error: unknown): Promise<void> {
    this.end('failed');
    this.failures.set(object.uid, messageOf(error));
    const { message, fix } = await this.setup.explainRejection(error, object);
    const text = fix ? `${message}. ${fix}` : message;
    this.failures.set(object.uid, text);
    this.setup.emit({ type: 'failed', object, message: text });
  }

  private async windDown(): Promise<void> {
    const { client, inventory } = this.setup;
    await this.withinGrace(Promise.all([...this.work, this.course.failing]));
    await this.withinGrace(
      Promise.allSettled(this.uncertain.map((object) => inventory.reread(object, object.uid))),
    );
    const releasing = releaseUnneeded(
      this.ledger,
      this.course.schedule,
      inventory,
      this.writer,
      this.uncertain,
    );
    for (const [uid, why] of await releasing) {
      const object = inventory.get(uid);
      if (object) this.ledger.warn(`The hold on ${objectName(object)} could not be taken off: ${why}`);
    }
    client.abortPending();
  }

  private async lastDiagnoses(): Promise<Diagnosis[]> {
    const blockers = this.course.waiting.blockers();
    const fresh =
      blockers.length > 0 ? await this.withinGrace(this.setup.diagnose(blockers, this.course.latest)) : [];
    return fresh.length > 0 ? fresh : this.stalls.known();
  }

  /** Cuts off the requests that some work waits for, once it has taken too long. */
  private async withinGrace<T>(work: Promise<T>): Promise<T> {
    const cutOff = new AbortController();
    const abortRepeatedly = async (): Promise<void> => {
      for (let wait = STOP_GRACE_MS; ; wait = TICK_MS) {
        await sleep(wait, undefined, { signal: cutOff.signal });
        this.setup.client.abortPending();
      }
    };
    abortRepeatedly().catch(() => undefined);
    return work.finally(() => cutOff.abort());
  }
}
