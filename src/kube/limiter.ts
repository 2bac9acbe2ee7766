/** The 429s of one burst are one signal. */
const BURST_MS = 500;

interface Waiter {
  readonly admit: () => void;
  readonly refuse: (error: Error) => void;
  next?: Waiter;
}

/** Admits requests in order, so many at a time: half as many after a 429, and more again as they succeed. */
export class Limiter {
  private limit: number;
  private active = 0;
  private first?: Waiter;
  private last?: Waiter;
  private slowedAt = -Infinity;

  constructor(private readonly most: number) {
    this.limit = most;
  }

  /** Gives a promise only if the caller has to wait. */
  acquire(): Promise<void> | undefined {
    if (!this.first && this.hasRoom()) {
      this.active++;
      return undefined;
    }
    return new Promise((admit, refuse) => {
      const waiter = { admit, refuse };
      if (this.last) this.last.next = waiter;
      else this.first = waiter;
      this.last = waiter;
    });
  }

  release(): void {
    this.active--;
    while (this.first && this.hasRoom()) {
      this.active++;
      this.first.admit();
      this.first = this.first.next;
    }
    if (!this.first) this.last = undefined;
  }

  slowDown(now: number): void {
    if (now - this.slowedAt < BURST_MS) return;
    this.slowedAt = now;
    this.limit = Math.max(1, this.limit / 2);
  }

  speedUp(): void {
    this.limit = Math.min(this.most, this.limit + 0.25);
  }

  refuseWaiting(error: Error): void {
    for (let waiter = this.first; waiter; waiter = waiter.next) waiter.refuse(error);
    this.first = this.last = undefined;
  }

  private hasRoom(): boolean {
    return this.active + 1 <= this.limit;
  }
}
