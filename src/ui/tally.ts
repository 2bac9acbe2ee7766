import type { RunEvent } from '../model/event.js';
import { type KubeObject, isHeld, isMarked, markedAt, ownFinalizers } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { finalizersText } from './words.js';

/** Like objects that are marked and wait for one thing. */
export interface Wait {
  /** The one that has been in the group longest. */
  readonly object: KubeObject;
  readonly since: number;
  readonly size: number;
  readonly waitsFor: string;
}

interface WaitingObject {
  readonly object: KubeObject;
  readonly since: number;
}

/** By kind and by what they wait for, then by UID. */
type Groups = Map<string, Map<string, WaitingObject>>;

export const DEPENDENTS = 'waits for its dependents';

function waitsFor(object: KubeObject): string {
  const finalizers = ownFinalizers(object);
  if (finalizers.length > 0) return finalizersText(finalizers);
  if (isHeld(object)) return DEPENDENTS;
  return object.deletionGracePeriodSeconds ? 'shutting down' : 'being removed';
}

/** The state of a run. Neither an event nor a frame costs more in a large plan than in a small one. */
export class Tally {
  gone = 0;
  private readonly open = new Set<string>();
  private readonly closed = new Set<string>();
  private readonly places = new Map<string, { groups: Groups; key: string }>();
  private readonly working: Groups = new Map();
  private readonly held: Groups = new Map();

  constructor(plan: Plan, now: number) {
    for (const { object } of plan.members) {
      this.open.add(object.uid);
      if (isMarked(object)) this.place(object, Math.min(markedAt(object) ?? now, now));
    }
  }

  get total(): number {
    return this.gone + this.open.size;
  }

  get waiting(): number {
    return this.places.size;
  }

  /** It was a member, and is now gone or kept. */
  hasLeft({ uid }: KubeObject): boolean {
    return this.closed.has(uid);
  }

  record(event: RunEvent, now: number): void {
    if (event.type === 'joined') this.open.add(event.member.object.uid);
    else if (event.type === 'kept') this.close(event.kept.object);
    else if (event.type === 'gone') this.gone += Number(this.close(event.object));
    else if ('object' in event && isMarked(event.object) && this.open.has(event.object.uid))
      this.place(event.object, now);
  }

  /** At most `limit` groups. Held owners come last, since they only wait for the others. */
  waits(limit: number): Wait[] {
    const waits: Wait[] = [];
    for (const groups of [this.working, this.held]) {
      for (const group of groups.values()) {
        if (waits.length >= limit) return waits;
        const [first] = group.values();
        if (first) waits.push({ ...first, size: group.size, waitsFor: waitsFor(first.object) });
      }
    }
    return waits;
  }

  private close({ uid }: KubeObject): boolean {
    this.remove(uid);
    this.closed.add(uid);
    return this.open.delete(uid);
  }

  private place(object: KubeObject, now: number): void {
    const reason = waitsFor(object);
    const key = `${object.type.kind} ${reason}`;
    if (this.places.get(object.uid)?.key === key) return;
    const since = this.remove(object.uid)?.since ?? now;
    const groups = reason === DEPENDENTS ? this.held : this.working;
    groups.set(key, (groups.get(key) ?? new Map<string, WaitingObject>()).set(object.uid, { object, since }));
    this.places.set(object.uid, { groups, key });
  }

  private remove(uid: string): WaitingObject | undefined {
    const place = this.places.get(uid);
    const group = place?.groups.get(place.key);
    if (!place || !group) return undefined;
    const waiter = group.get(uid);
    group.delete(uid);
    if (group.size === 0) place.groups.delete(place.key);
    this.places.delete(uid);
    return waiter;
  }
}
