/** Gives a function whose callers share one call of `work`: the next that `inTurn` lets begin. */
export function batched<Item, Result>(
  inTurn: (start: () => Promise<Result>) => Promise<Result>,
  work: (items: readonly Item[]) => Promise<Result>,
): (item: Item) => Promise<Result> {
  let next: { readonly items: Set<Item>; readonly done: Promise<Result> } | undefined;
  return (item) => {
    const items = next?.items ?? new Set<Item>();
    items.add(item);
    next ??= { items, done: inTurn(() => ((next = undefined), work([...items]))) };
    return next.done;
  };
}
