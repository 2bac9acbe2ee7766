/** More callbacks than any run needs, so a loop that lets no time pass ends as a failure. */
const MOST_CALLBACKS = 300_000;

/** Simulated time. Callbacks run in the order of their times, and then in the order in which they were set. */
export class Clock {
  time = 0;
  /** The latest first, so that the next is at the end. */
  #timers = [];
  #calls = 0;
  #promisesPending = false;

  at(time, callback) {
    const timer = { time: Math.max(time, this.time), callback };
    let [low, high] = [0, this.#timers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#timers[middle].time > timer.time) low = middle + 1;
      else high = middle;
    }
    this.#timers.splice(low, 0, timer);
    return () => void (timer.callback = undefined);
  }

  after(ms, callback) {
    return this.at(this.time + ms, callback);
  }

  /** Says that the current callback reached asynchronous code, which has to come to rest before time moves on. */
  awaitPromises() {
    this.#promisesPending = true;
  }

  /** Runs until `isDone`, or until nothing more is due within `ms`. */
  async run(ms, isDone = () => false) {
    const end = this.time + ms;
    await promisesSettled();
    while (!isDone() && this.#timers.at(-1)?.time <= end) {
      const { time, callback } = this.#timers.pop();
      if (!callback) continue;
      if (++this.#calls > MOST_CALLBACKS) throw new Error('the simulation never comes to rest');
      this.time = time;
      callback();
      if (!this.#promisesPending) continue;
      this.#promisesPending = false;
      await promisesSettled();
    }
  }

  async pass(ms) {
    const end = this.time + ms;
    await this.run(ms);
    this.time = end;
  }
}

/** A tick that a microtask asks for runs once no microtask is left, and costs far less than a turn of the event loop. */
function promisesSettled() {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}
