const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 36e5,
  d: 864e5,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)/gy;

/** Go keeps a duration in 64 bits of nanoseconds. */
const LONGEST_MS = 2 ** 63 / 1e6;

/** The milliseconds in a duration as Go writes it, such as `1h30m`, or with days of 24 hours. Undefined if it is malformed or negative. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^\+/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [term, amount, unit = ''] of unsigned.matchAll(TERM)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    length += term.length;
  }
  if (length === 0 || length < unsigned.length || total > LONGEST_MS) return undefined;
  // A short time must not become 0, which means never.
  return total === 0 ? 0 : Math.max(1, Math.round(total));
}
