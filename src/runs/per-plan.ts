/**
 * Gives a function that does some work once for each plan, and gives a promise only while that is unfinished. It is
 * cheap enough to call before every write. A failure is thrown, and the next call tries again. Without a plan, it
 * gives the work that is under way.
 */
export function oncePerPlan<P>(
  isDue: (plan: P) => boolean,
  work: (plan: P) => Promise<unknown>,
): (plan?: P) => Promise<void> | undefined {
  let latest: { readonly plan: P; working?: Promise<void> } | undefined;
  return (plan) => {
    const earlier = latest;
    if (plan === undefined || earlier?.plan === plan) return earlier?.working;
    const own: NonNullable<typeof latest> = (latest = { plan });
    if (!isDue(plan) && !earlier?.working) return undefined;
    const inTurn = async (): Promise<void> => {
      // If that fails, so does this. Otherwise each plan would queue up its own series of retries.
      await earlier?.working;
      await work(plan);
    };
    return (own.working = inTurn().then(
      () => (own.working = undefined),
      (error: unknown) => {
        if (latest === own) latest = undefined;
        throw error;
      },
    ));
  };
}
