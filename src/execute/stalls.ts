import { groupBy, reachable } from '../model/collections.js';
import type { Cause, Diagnosis } from '../model/diagnosis.js';
import type { Answer, Ask, Ending, Strip } from '../model/event.js';
import {
  HOLD,
  isCleared,
  isHeld,
  isKind,
  NAMESPACE,
  objectName,
  ownFinalizers,
  type KubeObject,
} from '../model/object.js';
import type { RunOptions } from '../model/options.js';
import type { RuleSet } from '../model/rules.js';
import { hasForeignFinalizer } from '../plan/findings.js';
import type { Ledger } from './ledger.js';
import { Questions, stillStuck } from './questions.js';
import type { Waiting } from './waiting.js';
import type { Writer } from './writer.js';

/** A stall is looked at again after twice as long each time, within these bounds. */
const LOOK_AGAIN_MS = { least: 1000, most: 300_000 };
/** How often to see whether a Namespace has become empty enough to strip. */
const STRIP_AGAIN_MS = 1000;
const TAKE_EFFECT_MS = 5000;

/** The other causes are known for certain, and no change of order helps with them. */
const MAY_WAIT_ON_THIS_TOOL: readonly Cause[] = [
  'operator-working',
  'operator-gone',
  'parent-gone',
  'waits-for-dependents',
  'claim-in-use',
  'hold',
  'unknown',
];

export interface StallHost {
  readonly options: RunOptions;
  readonly rules: RuleSet;
  /** Absent where nobody is to be asked. */
  readonly ask?: Ask;
  member(uid: string): KubeObject | undefined;
  diagnose(objects: readonly KubeObject[]): Promise<Diagnosis[]>;
  /** With `fresh`, after reading the cluster again. */
  replan(fresh: boolean): void;
  isWriting(): boolean;
  fail(object: KubeObject, error: unknown): Promise<void>;
  end(ending: Ending): void;
}

/** Notices members that make no progress, has them diagnosed, and does what consent allows about them. */
export class Stalls {
  readonly strips: Strip[] = [];
  /** By UID. */
  private readonly diagnoses = new Map<string, Diagnosis>();
  private readonly looks = new Map<string, { at: number; interval: number }>();
  /** By UID, finalizer and cause: a stall is reported again only when its cause changes. */
  private readonly reported = new Set<string>();
  /** By UID and finalizer: when a strip may next be tried. */
  private readonly stripAt = new Map<string, number>();
  private readonly stripping = new Set<Promise<void>>();
  private readonly questions?: Questions;
  private looking = false;
  private closed = false;

  constructor(
    private readonly host: StallHost,
    private readonly ledger: Ledger,
    private readonly waiting: Waiting,
    private readonly writer: Writer,
  ) {
    this.questions =
      host.ask &&
      new Questions(host.ask, {
        member: (uid) => host.member(uid),
        waitedMs: (objects) => this.waitedMs(objects),
        answered: (answer, diagnosis) => this.act(answer, diagnosis),
      });
  }

  tick(): void {
    const { stallAfterMs, stripAfterMs, stripFinalizers } = this.host.options;
    const blockers = this.waiting.blockers();
    const isAtWork = (object: KubeObject): boolean =>
      this.waiting.stillFor(object) < stallAfterMs &&
      !stripFinalizers.some((name) => object.finalizers.includes(name));
    const needed = stripFinalizers.length > 0 ? this.waiting.neededBy(isAtWork) : new Set();
    for (const object of this.waiting.all()) {
      if (this.waiting.terminatingFor(object) < stripAfterMs) continue;
      const named = stripFinalizers.filter(
        (name) => name !== HOLD && (object.finalizers.includes(name) || isKind(object, NAMESPACE)),
      );
      // An owner without a hold goes when it is stripped, and would strand the dependents that are still at work.
      const busy =
        needed.has(object.uid) || (this.host.isWriting() && this.ledger.dependentsOf(object.uid).length > 0);
      for (const finalizer of busy && !isHeld(object) ? [] : named) this.strip(object, finalizer);
      if (named.length === 0 && this.isStillStalled(object)) this.giveWay(object);
    }

    const now = performance.now();
    const unseen = blockers.filter(
      ({ uid }) => now >= (this.looks.get(uid)?.at ?? 0) && !this.questions?.covers(uid),
    );
    const due = [...groupBy(unseen, (object) => ownFinalizers(object).join()).values()].filter((alike) =>
      this.haveStalled(alike),
    );
    if (!this.looking && due.length > 0)
      void this.look(due.flat().filter((object) => this.waiting.stillFor(object) >= stallAfterMs / 2));
    this.questions?.review();
  }

  /** Objects that wait on the same finalizers are reported together, so the first waits a while for the last. */
  private haveStalled(alike: readonly KubeObject[]): boolean {
    const { stallAfterMs } = this.host.options;
    const times = alike.map((object) => this.waiting.stillFor(object));
    const allWaiting = times.every((ms) => ms >= stallAfterMs / 2);
    return times.some((ms) => ms >= stallAfterMs * (allWaiting ? 1 : 3));
  }

  /** What is known about the members that still wait. */
  known(): Diagnosis[] {
    const waiting = new Map(this.waiting.all().map((object) => [object.uid, object]));
    const current = [...this.diagnoses].filter(([uid]) => waiting.has(uid)).map(([, diagnosis]) => diagnosis);
    return [...new Set(current)].map((diagnosis) => ({
      ...diagnosis,
      objects: diagnosis.objects.flatMap(
        ({ uid }) => (this.diagnoses.get(uid) === diagnosis && waiting.get(uid)) || [],
      ),
    }));
  }

  /** Waits for the strips under way, so that the result lists each one. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.questions?.close(), ...this.stripping]);
  }

  private waitedMs(objects: readonly KubeObject[]): number {
    return objects.reduce((most, object) => Math.max(most, this.waiting.terminatingFor(object)), 0);
  }

  private async look(objects: readonly KubeObject[]): Promise<void> {
    this.looking = true;
    const diagnoses = (await this.host.diagnose(objects))
      .map((diagnosis) => ({ ...diagnosis, objects: stillStuck(diagnosis, this.host) }))
      .filter((diagnosis) => diagnosis.objects.length > 0);
    this.looking = false;
    if (this.closed) return;
    const { stalled, operators } = this.ledger;
    const first = objects.some(({ uid }) => !this.looks.has(uid));
    const before = stalled.size;
    for (const { uid } of objects) this.lookLater(uid);

    for (const diagnosis of diagnoses) {
      const reported = this.reported.size;
      for (const { uid } of diagnosis.objects) {
        this.diagnoses.set(uid, diagnosis);
        this.reported.add(`${uid} ${diagnosis.finalizer} ${diagnosis.cause}`);
      }
      if (this.reported.size > reported)
        this.ledger.emit({ type: 'stalled', diagnosis, waitedMs: this.waitedMs(diagnosis.objects) });
      this.questions?.add(diagnosis);
      if (diagnosis.controller.health === 'down' || !MAY_WAIT_ON_THIS_TOOL.includes(diagnosis.cause))
        continue;
      for (const { uid } of diagnosis.objects) stalled.add(uid);
      for (const uid of diagnosis.controller.workloads) operators.add(uid);
    }
    // It may be waiting for something new, of a type that is not watched.
    if (first || stalled.size > before) this.host.replan(first);
  }

  private lookLater(uid: string): void {
    const { least, most } = LOOK_AGAIN_MS;
    const { stallAfterMs } = this.host.options;
    const doubled = Math.min(2 * (this.looks.get(uid)?.interval ?? 0), most);
    const interval = Math.max(doubled, stallAfterMs, least);
    this.looks.set(uid, { at: performance.now() + interval, interval });
  }

  /** What gave way when it stalled gets a moment to take effect, before more does. */
  private isStillStalled(object: KubeObject): boolean {
    const { stallAfterMs } = this.host.options;
    const needed = stallAfterMs + Math.min(stallAfterMs, TAKE_EFFECT_MS);
    return this.ledger.stalled.has(object.uid) && this.waiting.stillFor(object) >= needed;
  }

  /** After so long, this tool's own caution is a likely cause: the order, or the hold. */
  private giveWay(object: KubeObject): void {
    const { ledger, host } = this;
    if (ledger.overdue.has(object.uid)) return;
    ledger.overdue.add(object.uid);
    const below = reachable(ledger.dependentsOf(object.uid), (uid) => ledger.dependentsOf(uid));
    const isFinalizing = (uid: string): boolean => {
      const dependent = host.member(uid);
      return dependent !== undefined && hasForeignFinalizer(host.rules, dependent);
    };
    if (!host.ask && ![...below].some(isFinalizing)) this.lift(object);
    host.replan(false);
  }

  private lift(object: KubeObject): void {
    if (!isHeld(object) || isCleared(object)) return;
    const why = `${ownFinalizers(object).join(', ')} may be waiting to be the last finalizer`;
    this.ledger.unholdable.set(object.uid, why);
    this.ledger.warn(`Lifting the hold on ${objectName(object)}: ${why}`);
  }

  private act(answer: Answer | 'interrupted', { objects, finalizer }: Diagnosis): void {
    if (this.closed) return;
    if (answer === 'stop' || answer === 'interrupted')
      return this.host.end(answer === 'stop' ? 'stopped' : 'SIGINT');
    for (const object of objects) {
      const interval = this.looks.get(object.uid)?.interval ?? LOOK_AGAIN_MS.least;
      this.looks.set(object.uid, { at: performance.now() + interval, interval });
      if (answer === 'strip' && finalizer) this.strip(object, finalizer);
      if (answer === 'lift') this.lift(object);
    }
    if (answer === 'lift') this.host.replan(false);
  }

  private strip(object: KubeObject, finalizer: string): void {
    const key = `${object.uid} ${finalizer}`;
    if (performance.now() < (this.stripAt.get(key) ?? 0)) return;
    this.stripAt.set(key, Infinity);
    const work = this.writer
      .strip(object, finalizer)
      .then((strip) => {
        this.stripAt.set(key, performance.now() + STRIP_AGAIN_MS);
        if (!strip) return;
        this.strips.push(strip);
        this.ledger.emit({ type: 'stripped', strip });
      })
      .catch((error: unknown) => this.host.fail(object, error))
      .finally(() => this.stripping.delete(work));
    this.stripping.add(work);
  }
}
