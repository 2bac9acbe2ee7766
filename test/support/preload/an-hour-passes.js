// For `node --import`: at SIGUSR2 the steady clock jumps by an hour, and timers that were set for about that long fire.
// Shorter ones, such as the limit on a request, keep their time.
const HOUR_MS = 3_600_000;
const { setTimeout: set, clearTimeout: clear } = globalThis;
const now = performance.now.bind(performance);
const long = new Map();

globalThis.setTimeout = (callback, ms, ...args) => {
  const timer = set(callback, ms, ...args);
  if (ms > HOUR_MS / 2 && ms <= HOUR_MS) long.set(timer, () => callback(...args));
  return timer;
};

globalThis.clearTimeout = (timer) => {
  long.delete(timer);
  clear(timer);
};

process.once('SIGUSR2', () => {
  performance.now = () => now() + HOUR_MS;
  for (const [timer, fire] of [...long]) {
    clearTimeout(timer);
    fire();
  }
});
