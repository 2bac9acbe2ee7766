import { setTimeout as sleep } from 'node:timers/promises';

/** Between two plans the run and the server get as long to work as the last one took, up to this. */
const LONGEST_PAUSE_MS = 10_000;

/** `urgent` is a fresh read that nothing else is left to do but wait for. */
export type Replan = 'known' | 'fresh' | 'urgent';

/** Runs one planning at a time, and folds the requests that arrive meanwhile into the next. */
export class Replanner {
  private readonly wanted = new Set<Replan>();
  private active = false;
  private notBefore = 0;

  /** With `fresh`, `plan` reads the cluster again first. `settled` is called when no request is left. */
  constructor(
    private readonly plan: (fresh: boolean) => Promise<void>,
    private readonly settled: () => void,
  ) {}

  get isIdle(): boolean {
    return !this.active;
  }

  request(kind: Replan): void {
    this.wanted.add(kind);
    if (!this.active) void this.work();
  }

  private async work(): Promise<void> {
    this.active = true;
    while (this.wanted.size > 0) {
      const pause = this.wanted.has('urgent') ? 0 : this.notBefore - performance.now();
      await sleep(Math.max(pause, 0), undefined, { ref: false });
      const fresh = this.wanted.has('fresh') || this.wanted.has('urgent');
      this.wanted.clear();
      const started = performance.now();
      await this.plan(fresh);
      const now = performance.now();
      this.notBefore = now + Math.min(now - started, LONGEST_PAUSE_MS);
    }
    this.active = false;
    this.settled();
  }
}
