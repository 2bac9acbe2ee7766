import { append, reachable } from '../model/collections.js';
import { isCleared, isContainer, isHeld, isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import type { Kept, Member, Plan } from '../model/plan.js';
import type { Inventory } from '../snapshot/inventory.js';
import { Gates } from './gates.js';
import type { Ledger } from './ledger.js';
import { isLabelled } from './writer.js';

/**
 * A controller learns of its object's mark and of a child's deletion through separate watches. This is the
 * head start that the first gets, so that it does not replace a Pod by mistake.
 */
const SETTLE_MS = 100;

export type Task =
  /** Put on a hold, labels, or both. */
  | {
      readonly type: 'prepare';
      readonly object: KubeObject;
      readonly hold: boolean;
      readonly labels: Member['labels'];
    }
  | { readonly type: 'mark'; readonly object: KubeObject }
  /** Detach what is kept under it; and, for a release, then lift its hold. */
  | { readonly type: 'detach' | 'release'; readonly object: KubeObject; readonly kept: readonly Kept[] }
  /** It is a member no longer: take off all that this run put on. */
  | { readonly type: 'restore'; readonly object: KubeObject }
  /** It is kept, and all its owners have gone. */
  | { readonly type: 'rescue'; readonly object: KubeObject; readonly kept: Kept };

export interface ScheduleHost {
  /** There may be a task now. */
  wake(): void;
  /** Whether this step can go ahead on what has been read. If not, the host reads and plans again. */
  isFreshEnough(object: KubeObject, step: 'marked' | 'gone'): boolean;
}

/** Says which write is due next, from the latest plan and the latest state of each object. Keys are UIDs. */
export class Schedule {
  /** The members that still exist. */
  members = new Map<string, Member>();
  readonly running = new Map<string, Task>();

  private gates = new Gates({ nodes: [], edges: [], shortcuts: [] }, () => undefined);
  private keptUnder = new Map<string, Kept[]>();
  private queue: string[] = [];
  private head = 0;
  /** Nothing is deleted or released until these are held, labelled or rescued. */
  private readonly preparing = new Set<string>();
  private readonly rescues = new Map<string, Kept>();
  readonly restores = new Set<string>();
  /** Waiting for a new plan, since something at, above or below them has changed. */
  private readonly unsettled = { above: new Set<string>(), below: new Set<string>() };
  private readonly settling = new Map<string, boolean>();
  /** Writes that need no second sending, as `type uid`. A watch will show their effect. */
  private readonly sent = new Set<string>();

  constructor(
    private readonly inventory: Inventory,
    private readonly ledger: Ledger,
    private readonly host: ScheduleHost,
  ) {}

  get isDone(): boolean {
    return this.members.size + this.running.size + this.rescues.size + this.restores.size === 0;
  }

  adopt(plan: Plan, dropped: readonly string[]): void {
    this.members = new Map(plan.members.map((member) => [member.object.uid, member]));
    this.gates = new Gates(plan.order, (uid) => this.enqueue(uid));
    this.keptUnder = new Map();
    this.rescues.clear();
    for (const kept of plan.kept) {
      for (const uid of kept.detachFrom) append(this.keptUnder, uid, kept);
      const stranded = kept.detachFrom.length > 0 && !kept.detachFrom.some((uid) => this.members.has(uid));
      if (stranded) this.rescues.set(kept.object.uid, kept);
      // A run that was killed may have held what is kept now.
      const { object } = kept;
      if (isHeld(object) && !isMarked(object) && !this.sent.has(`restore ${object.uid}`))
        this.restores.add(object.uid);
    }
    for (const uid of dropped) this.restores.add(uid);
    for (const set of [this.preparing, this.unsettled.above, this.unsettled.below]) set.clear();
    for (const uid of this.rescues.keys()) this.preparing.add(uid);
    for (const uid of [...this.rescues.keys(), ...this.restores, ...this.members.keys()]) this.sync(uid);
  }

  /** Takes note of an object's latest state. */
  sync(uid: string): void {
    const member = this.members.get(uid);
    const object = this.inventory.get(uid);
    if (member && (!object || !this.isSettling(member, object))) {
      if (!object || isMarked(object)) this.gates.pass(uid, 'marked');
      if (!object || isCleared(object)) this.gates.pass(uid, 'cleared');
      if (!object) this.gates.pass(uid, 'gone');
    }
    if (!object) {
      for (const collection of [this.members, this.rescues, this.restores]) collection.delete(uid);
      this.sent.delete(`mark ${uid}`);
    }
    if (this.rescues.has(uid) || (member && object && this.preparation(member, object)))
      this.preparing.add(uid);
    else if (this.preparing.delete(uid) && this.preparing.size === 0) this.reconsiderAll();
    if (object) this.enqueue(uid);
    else this.host.wake();
  }

  /** Holds back an object, what is below it, and all that it hangs from, until the next plan. */
  unsettle(uid: string, parents: readonly string[]): void {
    const spread = (
      from: readonly string[],
      seen: Set<string>,
      next: (uid: string) => readonly string[],
    ): void => {
      for (const found of reachable(from, (other) => (seen.has(other) ? [] : next(other)))) seen.add(found);
    };
    spread([uid], this.unsettled.below, (other) => this.ledger.dependentsOf(other));
    spread(parents, this.unsettled.above, (other) => this.ledger.parentsOf(other));
  }

  /** Starts the next task that is due. The caller performs it, and then calls `finish`. */
  take(): Task | undefined {
    while (this.head < this.queue.length) {
      const uid = this.queue[this.head++] ?? '';
      const task = this.running.has(uid) ? undefined : this.dueFor(uid);
      if (task) return (this.running.set(uid, task), task);
    }
    [this.queue, this.head] = [[], 0];
    return undefined;
  }

  finish(task: Task, done: boolean): void {
    const { uid } = task.object;
    this.running.delete(uid);
    if (done && task.type === 'restore') this.restores.delete(uid);
    if (done && task.type === 'rescue') this.rescues.delete(uid);
    else if (done && task.type === 'prepare') this.sent.add(`label ${uid} ${JSON.stringify(task.labels)}`);
    else if (done && this.inventory.get(uid)) this.sent.add(`${task.type} ${uid}`);
    this.sync(uid);
  }

  wasDeleted(uid: string): boolean {
    return this.sent.has(`mark ${uid}`);
  }

  isReleasing(uid: string): boolean {
    return this.running.get(uid)?.type === 'release' || this.sent.has(`release ${uid}`);
  }

  /** Whether a held member still has anything to outlive. */
  isHoldNeeded(uid: string): boolean {
    const outlives = this.ledger.dependentsOf(uid).some((dependent) => this.members.has(dependent));
    return outlives || this.keptUnder.has(uid) || this.gates.waitsForOthers(uid);
  }

  private dueFor(uid: string): Task | undefined {
    const object = this.inventory.get(uid);
    if (!object) return undefined;
    const kept = this.rescues.get(uid);
    if (kept) return { type: 'rescue', object, kept };
    if (this.restores.has(uid)) {
      if (isHeld(object) || isLabelled(object)) return { type: 'restore', object };
      this.restores.delete(uid);
    }

    const member = this.members.get(uid);
    if (!member || this.unsettled.above.has(uid) || this.unsettled.below.has(uid)) return undefined;
    if (this.preparing.size > 0) return this.preparation(member, object);
    if (!isMarked(object)) {
      const due = member.deletedBy === 'tool' && !this.wasDeleted(uid) && this.gates.isOpen(uid, 'marked');
      return due && (!isContainer(object) || this.host.isFreshEnough(object, 'marked'))
        ? { type: 'mark', object }
        : undefined;
    }
    // Its own finalizer may take the hold off along with itself.
    const detach = !isCleared(object) && !this.sent.has(`detach ${uid}`) && this.keptUnder.get(uid);
    if (detach) return { type: 'detach', object, kept: detach };
    const due = isHeld(object) && !this.sent.has(`release ${uid}`) && this.gates.isOpen(uid, 'gone');
    if (!due || !this.host.isFreshEnough(object, 'gone')) return undefined;
    return { type: 'release', object, kept: this.keptUnder.get(uid) ?? [] };
  }

  private preparation({ hold: wanted, labels: wantedLabels }: Member, object: KubeObject): Task | undefined {
    const hold = wanted && !isHeld(object) && !isMarked(object);
    // Some controllers overwrite labels. It is tried once, since nothing but carrying on depends on it.
    const unlabelled =
      Object.entries(wantedLabels).some(([key, value]) => object.labels[key] !== value) &&
      !this.sent.has(`label ${object.uid} ${JSON.stringify(wantedLabels)}`);
    return hold || unlabelled ? { type: 'prepare', object, hold, labels: wantedLabels } : undefined;
  }

  /** A controller that has cleared a finalizer has seen the mark. Any other may not have yet. */
  private isSettling({ object: planned }: Member, object: KubeObject): boolean {
    const { uid } = object;
    if (!isMarked(object)) return false;
    if (!this.settling.has(uid)) {
      const replaceable = (dependent: string): boolean =>
        this.members.get(dependent)?.object.generateName !== undefined;
      const needed = ownFinalizers(planned).length === 0 && this.ledger.dependentsOf(uid).some(replaceable);
      this.settling.set(uid, needed);
      if (needed) setTimeout(() => (this.settling.set(uid, false), this.sync(uid)), SETTLE_MS);
    }
    return this.settling.get(uid) ?? false;
  }

  private reconsiderAll(): void {
    for (const uid of this.members.keys()) this.queue.push(uid);
  }

  private enqueue(uid: string): void {
    this.queue.push(uid);
    this.host.wake();
  }
}
