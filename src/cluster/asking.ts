// How pure code reads the cluster. It never waits: it gets nothing for what has not been read, and its question is
// noted. The answers are then read, and it is run again.

/** By kind, and then by a key that is the same for equal questions: what one evaluation lacked. */
export type Missing<Q> = { readonly [Kind in keyof Q]: Map<string, Q[Kind]> };

export type Readers<Q> = {
  readonly [Kind in keyof Q]: {
    /** It must store an answer or a failure for some question, or the evaluation would be repeated for ever. */
    read(questions: Q[Kind][]): Promise<unknown>;
    /** While a question of these kinds is open, this kind is not read: their answers may make it needless. */
    readonly after?: readonly (keyof Q)[];
  };
};

export function nothingMissing<Q>(kinds: readonly string[]): Missing<Q> {
  return Object.fromEntries(kinds.map((kind) => [kind, new Map()])) as Missing<Q>;
}

/**
 * Repeats an evaluation until it lacks nothing. Only then is the function that it returns called, and at once, so that
 * no watch event can come between.
 */
export async function askUntilAnswered<Q, T>(
  readers: Readers<Q>,
  evaluate: (missing: Missing<Q>) => () => T,
): Promise<T> {
  const kinds = Object.keys(readers) as (keyof Q & string)[];
  for (;;) {
    const missing = nothingMissing<Q>(kinds);
    const finish = evaluate(missing);
    const isOpen = (kind: keyof Q): boolean => missing[kind].size > 0;
    const due = kinds.filter((kind) => isOpen(kind) && !readers[kind].after?.some(isOpen));
    if (due.length === 0) return finish();
    await Promise.all(due.map((kind) => readers[kind].read([...missing[kind].values()])));
  }
}
