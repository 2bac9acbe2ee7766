import { isContainer, isHeld, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Plan } from '../model/plan.js';
import { sameShape } from '../plan/shape.js';
import type { Inventory, InventoryListener } from '../snapshot/inventory.js';
import { Comebacks } from './comebacks.js';
import type { Freshness } from './freshness.js';
import type { Ledger } from './ledger.js';
import type { Schedule } from './schedule.js';
import type { Waiting } from './waiting.js';

/** An operator that writes the whole list of finalizers takes a hold off each time that it is put on. */
const MOST_HOLDS = 3;

interface RunState {
  readonly inventory: Inventory;
  readonly ledger: Ledger;
  readonly schedule: Schedule;
  readonly waiting: Waiting;
  readonly freshness: Freshness;
}

/** Sorts what happens in the cluster into steps that were expected, and surprises that need a new plan. */
export class Observer implements InventoryListener {
  readonly comebacks = new Comebacks();
  /** By UID. */
  private kept = new Map<string, Kept>();
  private readonly holdsPlaced = new Map<string, number>();

  constructor(
    private readonly run: RunState,
    private readonly replan: () => void,
  ) {}

  /** Catches up with whatever has happened to the members of a new plan. */
  adopt(plan: Plan): void {
    this.kept = new Map(plan.kept.map((kept) => [kept.object.uid, kept]));
    for (const { object } of plan.members) {
      const current = this.run.inventory.get(object.uid);
      this.run.freshness.note(object);
      if (current && (current !== object || isMarked(current))) this.changed(current);
    }
  }

  deleting(object: KubeObject): void {
    const ownersMarked = this.run.ledger.parentsOf(object.uid).every((uid) => {
      const parent = this.run.inventory.get(uid);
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
    this.run.ledger.unholdable.set(object.uid, why);
    this.run.ledger.warn(`${objectName(object)} takes no hold, so its dependents are swept after it: ${why}`);
    this.unsettle(object);
  }

  changed(object: KubeObject): void {
    const member = this.run.schedule.members.get(object.uid);
    const known = member ?? this.kept.get(object.uid);
    if (member) this.run.freshness.note(object);
    // Someone marked it before its hold went on, or took the hold off.
    const holdLost =
      member?.hold && isMarked(object) && !isHeld(object) && !this.run.schedule.isReleasing(object.uid);
    const reshaped = known && !isMarked(object) && !sameShape(known.object, object);
    if (known ? reshaped || holdLost : this.isArrival(object)) this.unsettle(object);
    this.moved(object, false);
  }

  removed(object: KubeObject): void {
    this.moved(object, true);
  }

  private moved(object: KubeObject, gone: boolean): void {
    // The watch can show the end of an object before the response to the write that let it go.
    if (gone && this.run.schedule.running.get(object.uid)?.type === 'release')
      this.run.ledger.emit({ type: 'released', object });
    // An operator that ends by emptying the list of finalizers takes the hold with it.
    const holdLost =
      gone && this.run.schedule.members.get(object.uid)?.hold && !this.run.schedule.isReleasing(object.uid);
    if (holdLost && this.run.schedule.isHoldNeeded(object.uid)) this.unsettle(object);
    if (this.run.ledger.planned.has(object.uid) && this.run.ledger.report(object, gone))
      this.run.waiting.note(object, gone);
    if (this.run.ledger.planned.has(object.uid) || this.run.ledger.kept.has(object.uid))
      this.run.schedule.sync(object.uid);
  }

  /** Whether an object that is not in the plan may belong there. */
  private isArrival(object: KubeObject): boolean {
    const { ledger } = this.run;
    const owned = object.owners.some(
      ({ uid }) => ledger.planned.has(uid) || ledger.dependentsOf(uid).length > 0,
    );
    if (!owned && (ledger.kept.has(object.uid) || !ledger.memberNamed(object))) return false;
    const until = ledger.kept.has(object.uid) ? undefined : this.comebacks.arrived(object);
    if (until) ledger.comebacks.set(object.uid, until);
    return true;
  }

  private unsettle(object: KubeObject): void {
    const parents = [...this.run.ledger.parentsOf(object.uid), ...object.owners.map(({ uid }) => uid)];
    this.run.schedule.unsettle(object.uid, parents);
    // What went with the last object of this name may belong to the new one.
    this.run.schedule.unsettle(this.run.ledger.memberNamed(object) ?? object.uid, []);
    this.replan();
  }
}
