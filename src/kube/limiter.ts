import pLimit, { type LimitFunction } from 'p-limit';

/** Several 429s within this time halve the limit only once. */
const BURST_MS = 500;

/** Runs requests in order, so many at a time: half as many after a 429, and more again as they succeed. */
export class Limiter {
  /** What is still queued at `clear` rejects with an `AbortError`. */
  readonly run: LimitFunction;
  private limit: number;
  private slowedAt = -Infinity;

  constructor(private readonly most: number) {
    this.limit = most;
    this.run = pLimit({ concurrency: most, rejectOnClear: true });
  }

  slowDown(now: number): void {
    if (now - this.slowedAt < BURST_MS) return;
    this.slowedAt = now;
    this.setLimit(Math.max(1, this.limit / 2));
  }

  speedUp(): void {
    if (this.limit < this.most) this.setLimit(Math.min(this.most, this.limit + 0.25));
  }

  clear(): void {
    this.run.clearQueue();
  }

  private setLimit(limit: number): void {
    this.limit = limit;
    this.run.concurrency = Math.floor(limit);
  }
}
