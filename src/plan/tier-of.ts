// Which tier each member is in among its siblings.
import { groupBy, reachable } from '../model/collections.js';
import { POD } from '../model/kinds.js';
import { CRD, isContainer, isKind, typeName, type KubeObject } from '../model/object.js';
import { grantsAccess } from './left-to-cluster.js';
import type { OrderContext } from './order-context.js';
import { atOrAbove } from './tree.js';

/** Among siblings, each tier is gone before the next is marked. */
export enum Tier {
  /** A foreign finalizer at or below it may need any sibling. */
  Finalizing,
  /**
   * A passive kind with such a finalizer. Also a custom resource whose CRD is a member, since its operator
   * probably is one too.
   */
  FinalizingPassive,
  Workload,
  /** It is overdue, and so may be waiting for a workload to go; or it was re-created, perhaps by a workload. */
  AfterWorkloads,
  /** Serves a webhook, or may be the controller that an overdue sibling needs. */
  Backend,
  Passive,
  RootDefinition,
  RootNamespace,
}

export function tiering(context: OrderContext): (object: KubeObject, under: KubeObject) => Tier {
  const own = ownTiers(context);
  const moved = movedByUses(context, own);
  return (object, under) =>
    context.isOverdue(object, under) ? Tier.AfterWorkloads : (moved.get(object.uid) ?? own(object));
}

function ownTiers({ facts, tree, busy }: OrderContext): (object: KubeObject) => Tier {
  const { rules, backends, request } = facts;
  const { progress } = request;
  const definitions = new Set(tree.objects.filter((object) => isKind(object, CRD)).map(({ name }) => name));
  const operators = atOrAbove(tree, progress?.operators ?? []);
  return (object) => {
    const { uid } = object;
    const passive = rules.isPassive(object);
    if (busy.has(uid)) return passive ? Tier.FinalizingPassive : Tier.Finalizing;
    if (definitions.has(typeName(object.type))) return Tier.FinalizingPassive;
    if (passive) return Tier.Passive;
    if (backends.has(uid) || operators.has(uid)) return Tier.Backend;
    return progress?.recreatedUntil.has(uid) ? Tier.AfterWorkloads : Tier.Workload;
  };
}

/**
 * An object must go before what it uses, so it cannot be in a later tier. The used object moves to the later tier
 * if it has no finalizer. Otherwise the user moves to the earlier one. Nothing moves that could be an operator,
 * or that an operator could need.
 */
function movedByUses(
  { facts, tree, uses }: OrderContext,
  own: (object: KubeObject) => Tier,
): Map<string, Tier> {
  const moved = new Map<string, Tier>();
  if (uses.length === 0) return moved;
  const { members } = facts.membership;
  const tierOf = (object: KubeObject): Tier => moved.get(object.uid) ?? own(object);
  const uidsOf = (objects: readonly KubeObject[]): string[] => objects.map(({ uid }) => uid);
  const byUser = groupBy(uses, ({ user }) => user.uid);
  const running = uidsOf(tree.objects.filter(runsPods));
  const needed = reachable([...running, ...uidsOf(tree.objects.filter(grantsAccess))], (uid) =>
    (byUser.get(uid) ?? []).map(({ used }) => used.uid),
  );
  const [holdsRunning, holdsNeeded] = [atOrAbove(tree, running), atOrAbove(tree, needed)];

  // Tiers order only siblings, so find the ancestors of the user and of the used object that are siblings.
  const siblingIn = (line: ReadonlySet<string>, other: ReadonlySet<string>): KubeObject | undefined =>
    [...line]
      .flatMap((uid) => members.get(uid) ?? [])
      .findLast((object) => !other.has(object.uid) && !object.gone && !isContainer(object));
  const pairs = uses.flatMap(({ user, used }) => {
    const [above, aboveUsed] = [atOrAbove(tree, [user.uid]), atOrAbove(tree, [used.uid])];
    const [first, then] = [siblingIn(above, aboveUsed), siblingIn(aboveUsed, above)];
    return first && then ? { user: first, used: then } : [];
  });

  const settle = (move: (user: KubeObject, used: KubeObject) => [KubeObject, Tier] | undefined): void => {
    for (let changed = true; changed;) {
      changed = false;
      for (const { user, used } of pairs) {
        const step = tierOf(user) > tierOf(used) ? move(user, used) : undefined;
        if (step) moved.set(step[0].uid, step[1]);
        changed ||= step !== undefined;
      }
    }
  };
  settle((user, used) =>
    tierOf(used) >= Tier.Workload && !holdsRunning.has(used.uid) ? [used, tierOf(user)] : undefined,
  );
  settle((user, used) => (holdsNeeded.has(user.uid) ? undefined : [user, tierOf(used)]));

  // A finalizer that has waited this long may be waiting for what still uses its object.
  const { overdue } = facts.request.progress ?? {};
  for (const { user, used } of uses)
    if (overdue?.has(used.uid) && tierOf(user) === Tier.Passive && !grantsAccess(user))
      moved.set(user.uid, Tier.Workload);
  return moved;
}

function runsPods(object: KubeObject): boolean {
  return isKind(object, POD) || ['apps', 'batch'].includes(object.type.group);
}
