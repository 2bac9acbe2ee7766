import { isCleared, type KubeObject } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import { hasForeignFinalizer } from '../plan/findings.js';

/**
 * Only the types in play are watched, and two steps cannot be taken back if something has arrived unseen:
 * marking a Namespace or CRD, and letting an owner go whose finalizer may have made new dependents. Each waits
 * for a full read. One read serves every owner that had cleared before it began, so a chain needs one.
 */
export class Freshness {
  /** The members that have had a foreign finalizer. Keys are UIDs. */
  private readonly operated = new Set<string>();
  /** The time after which the read has to begin. */
  private readonly since = new Map<string, number>();
  private lastReadAt = -Infinity;

  constructor(
    private readonly rules: RuleSet,
    private readonly requestRead: () => void,
  ) {}

  note(object: KubeObject): void {
    if (hasForeignFinalizer(this.rules, object)) this.operated.add(object.uid);
    else if (this.operated.has(object.uid) && isCleared(object)) this.needsReadFromNow(object.uid);
  }

  /** Call once a plan has been made from a full read. */
  noteRead(begunAt: number): void {
    this.lastReadAt = begunAt;
  }

  /** If not, a read is asked for. */
  allows({ uid }: KubeObject, step: 'marked' | 'gone'): boolean {
    if (step === 'gone' && !this.operated.has(uid)) return true;
    const fresh = this.lastReadAt > this.needsReadFromNow(uid);
    if (!fresh) this.requestRead();
    return fresh;
  }

  private needsReadFromNow(uid: string): number {
    const since = this.since.get(uid) ?? performance.now();
    this.since.set(uid, since);
    return since;
  }
}
