import { reachable } from '../model/collections.js';
import { isCleared, isHeld, isMarked, markedAt, type KubeObject } from '../model/object.js';
import type { Ledger } from './ledger.js';

interface Clock {
  object: KubeObject;
  /** On this machine's steady clock, and never earlier than the truth: a strip must not come too soon. */
  readonly markedAt: number;
  movedAt: number;
}

/** The members that are marked and wait for someone other than this tool, and for how long. */
export class Waiting {
  private readonly clocks = new Map<string, Clock>();
  /** The members that have moved since `blockers` last passed that on to their ancestors. */
  private moved = new Map<string, number>();

  constructor(
    private readonly ledger: Ledger,
    private readonly serverTime: () => number,
  ) {}

  /** Call when a member has taken a step, or its finalizers have changed. */
  note(object: KubeObject, gone: boolean): void {
    const now = performance.now();
    const clock = this.clocks.get(object.uid);
    this.moved.set(object.uid, now);
    if (gone || !isMarked(object)) this.clocks.delete(object.uid);
    else if (clock) Object.assign(clock, { object, movedAt: now });
    else {
      // A deletion timestamp is rounded down to the second.
      const age = Math.max(this.serverTime() - (markedAt(object) ?? Infinity) - 1000, 0) || 0;
      this.clocks.set(object.uid, { object, markedAt: now - age, movedAt: now - age });
    }
  }

  all(): KubeObject[] {
    const waiting = [...this.clocks.values()].map(({ object }) => object);
    return waiting.filter(
      (object) => this.ledger.planned.has(object.uid) && !(isHeld(object) && isCleared(object)),
    );
  }

  /** The ends of the chains: those that wait while nothing below them does. */
  blockers(): KubeObject[] {
    const waiting = this.all();
    if (waiting.length === 0) return [];

    // An owner is making progress for as long as anything below it does.
    const latest = [...this.moved.values()].reduce((a, b) => Math.max(a, b), -Infinity);
    for (const uid of this.above([...this.moved.keys()])) {
      const clock = this.clocks.get(uid);
      if (clock) clock.movedAt = Math.max(clock.movedAt, latest);
    }
    this.moved = new Map();

    const blocked = this.above(waiting.map(({ uid }) => uid));
    return waiting.filter(({ uid }) => !blocked.has(uid));
  }

  /** The UIDs of all that is above a waiting member that passes the test. */
  neededBy(test: (object: KubeObject) => boolean): Set<string> {
    return this.above(
      this.all()
        .filter(test)
        .map(({ uid }) => uid),
    );
  }

  terminatingFor({ uid }: KubeObject): number {
    return performance.now() - (this.clocks.get(uid)?.markedAt ?? Infinity);
  }

  stillFor({ uid }: KubeObject): number {
    return performance.now() - (this.clocks.get(uid)?.movedAt ?? Infinity);
  }

  private above(uids: readonly string[]): Set<string> {
    const parentsOf = (uid: string): readonly string[] => this.ledger.parentsOf(uid);
    return reachable(uids.flatMap(parentsOf), parentsOf);
  }
}
