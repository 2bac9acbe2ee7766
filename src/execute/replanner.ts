import { setTimeout as sleep } from 'node:timers/promises';

/** Planning a large tree takes a while. Between two plans the run gets this many times as long to work. */
const WORK_PER_PLAN = 4;

/** Runs one planning at a time, and folds the requests that arrive meanwhile into the next. */
export class Replanner {
  private wanted?: { fresh: boolean };
  private active = false;
  private notBefore = 0;

  /** `plan` resolves to the time that it spent computing. `settled` is called when no request is left. */
  constructor(
    private readonly plan: (fresh: boolean) => Promise<number>,
    private readonly settled: () => void,
  ) {}

  get isIdle(): boolean {
    return !this.active;
  }

  /** With `fresh`, the cluster is read again first. */
  request(fresh: boolean): void {
    this.wanted = { fresh: fresh || (this.wanted?.fresh ?? false) };
    if (!this.active) void this.work();
  }

  private async work(): Promise<void> {
    this.active = true;
    while (this.wanted) {
      await sleep(this.wanted.fresh ? 0 : Math.max(this.notBefore - performance.now(), 0), undefined, {
        ref: false,
      });
      const { fresh } = this.wanted;
      this.wanted = undefined;
      const spent = await this.plan(fresh);
      this.notBefore = performance.now() + Math.min(WORK_PER_PLAN * spent, 10_000);
    }
    this.active = false;
    this.settled();
  }
}
