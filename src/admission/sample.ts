import { groupBy } from '../model/collections.js';
import { scopeKey } from '../model/object.js';
import type { TrialOutcome, Trial } from './dry-run.js';
import type { TrialWrite } from './writes.js';

/** How many writes of each kind are tried, besides the required ones. */
export const SAMPLE_SIZE = 200;

/**
 * Tries every write of a small plan, and a sample of a large one. A denial can depend on an object's name or
 * labels, so where the sample meets one, the rest of that type in that namespace are tried too.
 */
export async function trySample(
  writes: readonly TrialWrite[],
  dryRun: (write: TrialWrite) => Promise<TrialOutcome>,
): Promise<Trial[]> {
  const tryAll = (some: readonly TrialWrite[]): Promise<Trial[]> =>
    Promise.all(some.map(async (write) => ({ write, outcome: await dryRun(write) })));
  const optional = writes.filter(({ required }) => !required);
  const sample = new Set([...groupBy(optional, ({ kind }) => kind).values()].flatMap(sampleOf));
  const trials = await tryAll(writes.filter((write) => write.required || sample.has(write)));

  const tried = groupBy(trials, ({ write }) => sampleKey(write));
  const untried = groupBy(
    optional.filter((write) => !sample.has(write)),
    sampleKey,
  );
  const rest = [...untried].map(async ([group, others]) => {
    const outcomes = (tried.get(group) ?? []).map(({ outcome }) => outcome);
    const [outcome] = outcomes;
    // Each call to a dead webhook can take its whole timeout, and would tell nothing new.
    if (outcome && outcomes.every(({ is }) => is === 'unreachable'))
      return others.map((write) => ({ write, outcome }));
    return outcomes.some(({ is }) => is === 'denied' || is === 'unreachable') ? tryAll(others) : [];
  });
  return [...trials, ...(await Promise.all(rest)).flat()];
}

function sampleKey({ kind, object }: TrialWrite): string {
  return `${kind} ${scopeKey(object)}`;
}

/** At least one of each type and namespace, and within those, objects with different labels first. */
function sampleOf(writes: readonly TrialWrite[]): TrialWrite[] {
  const groups = [...groupBy(writes, sampleKey).values()].map((group) =>
    interleave([...groupBy(group, ({ object }) => JSON.stringify(object.labels)).values()]),
  );
  return interleave(groups).slice(0, Math.max(SAMPLE_SIZE, groups.length));
}

/** The first of each list, then the second of each, and so on. */
function interleave<T>(lists: readonly (readonly T[])[]): T[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}
