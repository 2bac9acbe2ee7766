import type { KubeObject } from '../model/object.js';
import type { Reason, Refusal } from '../model/plan.js';
import type { RuleEffects } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { placeDeniedDeletes } from './denied-deletes.js';
import type { ResolvedMembers } from './members.js';
import { findLockouts, lockoutWarnings, type Lockout } from './lockouts.js';
import type { PlanRequest } from './request.js';
import { atOrAbove, buildTree } from './tree.js';

/** The members that cannot go in their turn, because of admission or the user's own rights. Keys are UIDs. */
export interface Deferred {
  readonly withNamespace: ReadonlyMap<string, Reason>;
  readonly toCollector: ReadonlyMap<string, Reason>;
  readonly lockouts: readonly Lockout[];
  readonly warnings: readonly string[];
  readonly refusals: readonly Refusal[];
}

interface FactsSoFar {
  readonly membership: ResolvedMembers;
  readonly effects: RuleEffects;
  readonly isFinalizing: (object: KubeObject) => boolean;
  readonly canHold: (object: KubeObject) => boolean;
}

export function findDeferred(
  snapshot: Snapshot,
  request: PlanRequest,
  { membership, effects, isFinalizing, canHold }: FactsSoFar,
): Deferred {
  const { foreseen = {}, progress } = request;
  if (!foreseen.ownRights?.size && !foreseen.denied?.delete?.size)
    return { withNamespace: new Map(), toCollector: new Map(), lockouts: [], warnings: [], refusals: [] };

  const tree = buildTree(membership);
  const finalizing = tree.objects.filter(isFinalizing).map(({ uid }) => uid);
  const relations = { membership, tree, busy: atOrAbove(tree, finalizing) };
  const denied = placeDeniedDeletes(snapshot, request, relations);
  const lockouts = findLockouts(foreseen, {
    ...relations,
    canHold,
    ruledFirst: new Set(effects.orders.flatMap(({ first }) => first.map(({ uid }) => uid))),
    running: progress !== undefined,
  });
  return {
    withNamespace: new Map([...lockouts.flatMap((one) => [...one.withNamespace]), ...denied.withNamespace]),
    toCollector: new Map(lockouts.flatMap((one) => [...one.toCollector])),
    lockouts,
    // The warnings were shown with the first plan. A later plan has fewer members, and would repeat them in other
    // words.
    warnings: progress ? [] : [...denied.warnings, ...lockoutWarnings(lockouts)],
    refusals: denied.refusals,
  };
}
