import { AssertionError } from 'node:assert';

/**
 * Calls `check(value, name)` for every entry of `variants` at once, since a test mostly waits. By default each
 * value is a function, and is called. It fails once all have ended, naming each variant that failed.
 */
export async function concurrently(variants, check = (variant) => variant()) {
  const entries = Object.entries(variants);
  const results = await Promise.allSettled(entries.map(async ([name, value]) => check(value, name)));
  const failures = results.flatMap(({ status, reason }, index) =>
    status === 'rejected' ? [`[${entries[index][0]}] ${reason.stack}`] : [],
  );
  if (failures.length > 0) throw new AssertionError({ message: failures.join('\n\n') });
}
