// What the dry runs mean: a refusal, or a fact for the planner.
import { hasStatus } from '../kube/api-error.js';
import { isKind, NAMESPACE, scopeKey, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Denial, Foreseen } from './foreseen.js';
import type { Trial } from './dry-run.js';

export interface Verdicts {
  readonly denied: NonNullable<Foreseen['denied']>;
  /** The deletes that a run is refused for. */
  readonly rejected: readonly { readonly object: KubeObject; readonly error: unknown }[];
}

/**
 * A webhook may rightly deny a dependent's delete until its turn comes, or any delete until the Namespace is
 * terminating. One that cannot be called will fail then too, and is reported once for each type.
 */
export function verdictsOf(plan: Plan, trials: readonly Trial[]): Verdicts {
  const namespaces = new Set(
    plan.members.flatMap(({ object }) => (isKind(object, NAMESPACE) ? object.name : [])),
  );
  const denied: Partial<Record<keyof Verdicts['denied'], Map<string, Denial>>> = {};
  const rejected = new Map<string, Verdicts['rejected'][number]>();

  for (const { write, outcome } of trials) {
    const { kind, object, required } = write;
    if (outcome.is === 'admitted' || kind === 'update') continue;
    const { error } = outcome;
    const fails =
      outcome.is === 'denied'
        ? required && !namespaces.has(object.namespace ?? '')
        : required || hasStatus(error, 500);
    if (kind === 'delete' && fails) rejected.set(required ? object.uid : scopeKey(object), { object, error });
    else if (outcome.is !== 'unknown') (denied[kind] ??= new Map()).set(object.uid, outcome.denial);
  }
  return { denied, rejected: [...rejected.values()] };
}
