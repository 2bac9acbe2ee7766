import { append } from '../model/collections.js';
import type { RunEvent } from '../model/event.js';
import { isCleared, isMarked, nameKey, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Member, Plan, Reason, Step } from '../model/plan.js';
import { UNPLANNED } from '../plan/members.js';
import type { Progress } from '../plan/request.js';

const UNRELATED: Reason = { text: 'it no longer goes with anything that is being deleted' };

/** What a run has been through, across all the plans that it has made. Every key is a UID. */
export class Ledger implements Progress {
  readonly planned = new Map<string, Member>();
  readonly kept = new Map<string, readonly Reason[]>();
  readonly comebacks = new Map<string, 'marked' | 'gone'>();
  readonly stalled = new Set<string>();
  readonly overdue = new Set<string>();
  readonly operators = new Set<string>();
  readonly unholdable = new Map<string, string>();

  /** The members and kept objects as they were first shown or reported. */
  private readonly shownMembers = new Map<string, Member>();
  private readonly shownKept = new Map<string, Kept>();
  private readonly names = new Map<string, string>();
  private readonly original: Set<string>;
  private readonly warnings: Set<string>;
  private readonly reported = new Map<string, { step?: Step; finalizers: string }>();
  private dependents = new Map<string, string[]>();

  constructor(
    private readonly shown: Plan,
    private readonly current: (uid: string) => KubeObject | undefined,
    readonly emit: (event: RunEvent) => void,
  ) {
    this.warnings = new Set(shown.warnings);
    for (const member of shown.members) this.addMember(member);
    for (const kept of shown.kept) this.addKept(kept);
    this.original = new Set(this.planned.keys());
    this.indexDependents();
  }

  /** Takes in a newer plan, and reports how it differs. Gives the members that it no longer has. */
  update(plan: Plan): string[] {
    for (const member of plan.members) {
      if (!this.planned.has(member.object.uid)) this.emit({ type: 'joined', member });
      this.addMember(member);
    }
    const members = new Set(plan.members.map(({ object }) => object.uid));
    const kept = new Map(plan.kept.map((item) => [item.object.uid, item]));
    const dropped: string[] = [];
    for (const [uid, { parent }] of this.planned) {
      const object = this.current(uid);
      if (!object || members.has(uid)) continue;
      const staying = kept.get(uid) ?? { object, parent, reasons: [UNRELATED], detachFrom: [] };
      this.planned.delete(uid);
      this.shownMembers.delete(uid);
      this.addKept(staying);
      this.emit({ type: 'kept', kept: staying });
      dropped.push(uid);
    }
    for (const item of plan.kept.filter(({ object }) => !this.kept.has(object.uid))) {
      this.addKept(item);
      if (item.reasons.includes(UNPLANNED))
        this.warn(`${objectName(item.object)} ${UNPLANNED.text}, and is left`);
    }
    for (const warning of plan.warnings) this.warn(warning);
    this.indexDependents();
    return dropped;
  }

  wasShown(uid: string): boolean {
    return this.original.has(uid);
  }

  warn(message: string): void {
    if (this.warnings.has(message)) return;
    this.warnings.add(message);
    this.emit({ type: 'warning', message });
  }

  /** Reports the steps that a member has newly taken. Says whether anything about it has moved. */
  report(object: KubeObject, gone: boolean): boolean {
    const last = this.reported.get(object.uid);
    const finalizers = object.finalizers.join(' ');
    const step = gone ? 'gone' : isCleared(object) ? 'cleared' : isMarked(object) ? 'marked' : undefined;
    if (!step || (last?.step === step && (gone || last.finalizers === finalizers))) return false;
    this.reported.set(object.uid, { step, finalizers });
    if (step !== 'marked') for (const set of [this.stalled, this.overdue]) set.delete(object.uid);
    if (!gone && !last) this.emit({ type: 'marked', object });
    if (step !== 'marked' && step !== last?.step) this.emit({ type: step, object });
    else if (last) this.emit({ type: 'changed', object });
    return true;
  }

  /** The UID of the last member that had this object's name. */
  memberNamed(object: KubeObject): string | undefined {
    return this.names.get(nameKey(object));
  }

  /** Gone members are among both of these, and a root that had gone before the run is among the parents. */
  dependentsOf(uid: string): readonly string[] {
    return this.dependents.get(uid) ?? [];
  }

  parentsOf(uid: string): readonly string[] {
    return this.planned.get(uid)?.goesWith ?? [];
  }

  /** The plan as it was shown, with all that has changed since. */
  finalPlan(): Plan {
    const latest = <T extends Member | Kept>(item: T): T => {
      const parentStays =
        item.parent === undefined || this.shownMembers.has(item.parent) || this.shownKept.has(item.parent);
      return {
        ...item,
        object: this.current(item.object.uid) ?? item.object,
        parent: parentStays ? item.parent : undefined,
      };
    };
    return {
      ...this.shown,
      members: [...this.shownMembers.values()].map(latest),
      kept: [...this.shownKept.values()].map(latest),
      warnings: [...this.warnings],
    };
  }

  private addMember(member: Member): void {
    const { uid } = member.object;
    this.planned.set(uid, member);
    if (this.shownMembers.has(uid)) return;
    this.shownMembers.set(uid, member);
    this.names.set(nameKey(member.object), uid);
    this.shownKept.delete(uid);
    this.kept.delete(uid);
  }

  private addKept(kept: Kept): void {
    this.shownKept.set(kept.object.uid, kept);
    this.kept.set(kept.object.uid, kept.reasons);
  }

  private indexDependents(): void {
    this.dependents = new Map();
    for (const [uid, { goesWith }] of this.planned)
      for (const parent of goesWith) append(this.dependents, parent, uid);
  }
}
