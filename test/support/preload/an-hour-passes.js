// For `node --import`: at SIGUSR2 the steady clock jumps by an hour, and the timers of the run's `Clock` fire.
// A run has one timer, for whatever is due next, so its length says nothing. Others, such as a request's limit, keep their time.
const HOUR_MS = 3_600_000;
const { setTimeout: set, clearTimeout: clear } = globalThis;
const now = performance.now.bind(performance);
const pending = new Map();

globalThis.setTimeout = (callback, ms, ...args) => {
  const timer = set(() => (pending.delete(timer), callback(...args)), ms);
  const caller = new Error().stack.split('\n')[2];
  if (ms <= HOUR_MS && caller.includes('.at (')) pending.set(timer, () => callback(...args));
  return timer;
};

globalThis.clearTimeout = (timer) => {
  pending.delete(timer);
  clear(timer);
};

process.once('SIGUSR2', () => {
  performance.now = () => now() + HOUR_MS;
  for (const [timer, fire] of [...pending]) {
    clearTimeout(timer);
    fire();
  }
});
