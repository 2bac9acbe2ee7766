interface Deadline<T> {
  readonly time: number;
  readonly item: T;
}

/** A binary heap: the earliest deadline comes out first. */
export class Deadlines<T> {
  private readonly heap: Deadline<T>[] = [];

  get next(): number {
    return this.timeAt(0);
  }

  items(): T[] {
    return this.heap.map(({ item }) => item);
  }

  add(time: number, item: T): void {
    let index = this.heap.length;
    for (; index > 0 && this.timeAt((index - 1) >> 1) > time; index = (index - 1) >> 1)
      this.heap[index] = this.heap[(index - 1) >> 1]!;
    this.heap[index] = { time, item };
  }

  takeDue(now: number): T[] {
    const due: T[] = [];
    while (this.heap[0] && this.next <= now) {
      due.push(this.heap[0].item);
      const last = this.heap.pop()!;
      if (this.heap.length > 0) this.sink(last);
    }
    return due;
  }

  private sink(deadline: Deadline<T>): void {
    for (let index = 0; ;) {
      const left = 2 * index + 1;
      const child = this.timeAt(left + 1) < this.timeAt(left) ? left + 1 : left;
      if (this.timeAt(child) >= deadline.time) return void (this.heap[index] = deadline);
      this.heap[index] = this.heap[child]!;
      index = child;
    }
  }

  private timeAt(index: number): number {
    return this.heap[index]?.time ?? Infinity;
  }
}
