import { groupBy, once, reachable } from '../model/collections.js';
import { isContainer, isKind, isMarked, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import { Strength } from './graph.js';
import type { Link } from './links.js';
import { liveAmong } from './members.js';
import type { Placement } from './owner-edges.js';
import type { OrderContext } from './order-context.js';
import type { Steps } from './steps.js';
import { Tier, tiering } from './tier-of.js';
import { atOrAbove, goTogether } from './tree.js';

/** When a sibling can go, relative to its owner. It never waits for one that can only go later. */
enum Phase {
  BeforeOwnerIsMarked,
  WhileOwnerIsHeld,
  AfterOwnerIsGone,
}

interface Sibling {
  /** Its owner; at the top, its root. */
  readonly under: KubeObject;
  readonly object: KubeObject;
  readonly tier: Tier;
  readonly phase: Phase;
}

/** Each of `waiters` waits for those of `awaited` that are in an earlier tier. */
interface Group {
  readonly waiters: readonly Sibling[];
  readonly awaited: readonly Sibling[];
}

export function addTierEdges(context: OrderContext, placement: Placement): void {
  const { facts, tree, left } = context;
  const tierOf = tiering(context);
  const isTop = ({ uid }: KubeObject): boolean => facts.membership.roots.has(uid) && !tree.entry.has(uid);
  // The contents of a root Namespace or CRD may need another root, as custom resources need their operator.
  const hasContentsAtTop = (object: KubeObject): boolean =>
    isTop(object) && (isContainer(object) || object.gone === true);
  const phaseOf = (link: Link): Phase => {
    if (placement.late.has(link) && !link.from.gone) return Phase.AfterOwnerIsGone;
    return placement.early.has(link) ? Phase.BeforeOwnerIsMarked : Phase.WhileOwnerIsHeld;
  };

  const top: Sibling[] = [];
  const below: Sibling[] = [];
  for (const object of tree.objects) {
    if (left.reasons.has(object.uid)) continue;
    if (isTop(object) && !object.gone) {
      const last = isKind(object, NAMESPACE) ? Tier.RootNamespace : Tier.RootDefinition;
      const tier = isContainer(object) ? last : tierOf(object, object);
      top.push({ under: object, object, tier, phase: Phase.WhileOwnerIsHeld });
    }
    for (const link of tree.up.get(object.uid) ?? []) {
      if (goTogether(tree, link)) continue;
      const sibling = { under: link.from, object, tier: tierOf(object, link.from), phase: phaseOf(link) };
      (hasContentsAtTop(link.from) ? top : below).push(sibling);
    }
  }
  // An overdue sibling moves to a later tier to let others pass. What is below it must not wait for them in turn.
  const letsOthersPass = ({ object, under, tier }: Sibling): boolean =>
    tier === Tier.AfterWorkloads && context.isOverdue(object, under);
  // A member that is also below one of its siblings cannot wait for that sibling. While it is unmarked this forms
  // a cycle, which is broken. Once it is marked, it has to be left out here.
  const isBelowSibling = ({ object, under }: Sibling): boolean => {
    const others = (tree.up.get(object.uid) ?? [])
      .map(({ from }) => from.uid)
      .filter((uid) => uid !== under.uid);
    return others.length > 0 && atOrAbove(tree, others).has(under.uid);
  };
  const isMarkedBelowSibling = (sibling: Sibling): boolean =>
    (sibling.object.gone ?? isMarked(sibling.object)) && isBelowSibling(sibling);
  const strengthOf = (sibling: Sibling): Strength =>
    isBelowSibling(sibling) ? Strength.NestedTierExit : Strength.TierExit;
  for (const group of [...topGroups(top, context), ...families(below)]) {
    const waiters = group.waiters.filter(
      (sibling) => !letsOthersPass(sibling) && !isMarkedBelowSibling(sibling),
    );
    for (const phase of new Set(waiters.map((sibling) => sibling.phase)))
      addBarriers(context.steps, { ...group, waiters }, phase, strengthOf);
  }
  addOperatorEdges(context);
}

function families(siblings: readonly Sibling[]): Group[] {
  const groups = groupBy(siblings, ({ under }) => under.uid);
  return [...groups.values()].map((family) => ({ waiters: family, awaited: family }));
}

/**
 * Roots of different kinds, and those of one manifest, may well need each other. Roots of one kind, such as a batch of
 * Namespaces, wait for each other only where one has a workload that the others may need.
 */
function topGroups(top: readonly Sibling[], { facts, tree, left }: OrderContext): Group[] {
  const { request, operators, backends } = facts;
  const kinds = [...groupBy(top, ({ under }) => typeName(under.type)).values()];
  const own = families(top);
  if (request.fromManifests || own.length === kinds.length) return [{ waiters: top, awaited: top }];

  const under = (uids: Iterable<string>): Sibling[] => {
    const above = atOrAbove(tree, uids);
    return top.filter((sibling) => above.has(sibling.under.uid));
  };
  return [
    ...own,
    ...kinds.map((waiters) => ({ waiters, awaited: kinds.filter((other) => other !== waiters).flat() })),
    { waiters: under(backends), awaited: top },
    ...operators.map(({ pods, served }) => {
      // A Namespace has nothing more to spare once the operator in it has gone.
      const goesWithNamespace = pods.some((uid) => left.reasons.has(uid));
      const waiters = under(pods).filter(({ tier }) => tier !== Tier.RootNamespace || goesWithNamespace);
      return { waiters, awaited: under(served) };
    }),
  ];
}

/** An operator may be in the same tier as what it serves, under a sibling that has a finalizer of its own. */
function addOperatorEdges({ steps, facts, tree }: OrderContext): void {
  const overdue = facts.request.progress?.overdue;
  // An overdue member may be waiting for its owners to go, which costs the operator below it nothing.
  const ownersOf = (uid: string): string[] =>
    overdue?.has(uid) ? [] : (tree.up.get(uid) ?? []).map(({ from }) => from.uid);
  for (const { key, pods, served } of facts.operators) {
    const gateAfter = (objects: readonly KubeObject[]): number => {
      const gate = steps.graph.add();
      for (const object of objects)
        steps.graph.connect(steps.at(object, 'cleared'), gate, Strength.TierEntry);
      return gate;
    };
    const awaited = liveAmong(facts.membership, served).filter(({ uid }) => !overdue?.has(uid));
    const line = reachable(pods, ownersOf);
    const gate = gateAfter(awaited);
    // An owner that the operator serves too cannot wait for its own work, but it can for that outside its line.
    const outside = once(() => gateAfter(awaited.filter(({ uid }) => !line.has(uid))));
    const isServed = new Set(served);
    for (const object of liveAmong(facts.membership, line)) {
      const isWorkload = pods.includes(object.uid) || object.type.group === 'apps';
      // The collector would take the operator as soon as an owner without a hold had gone.
      if (!isWorkload && (steps.canHold(object) || isContainer(object))) continue;
      steps.unlessWaived(`${object.uid} waits for the operator's work on ${key}`, () =>
        isWorkload
          ? steps.beforeStart(gate, object, Strength.TierExit)
          : steps.beforeMark(isServed.has(object.uid) ? outside() : gate, object, Strength.TierExit),
      );
    }
  }
}

/** Makes the waiters of one phase wait for the earlier tiers. */
function addBarriers(
  steps: Steps,
  group: Group,
  phase: Phase,
  strengthOf: (waiter: Sibling) => Strength,
): void {
  const byTier = (siblings: readonly Sibling[]): Map<Tier, Sibling[]> =>
    groupBy(siblings, ({ tier }) => tier);
  const waiters = byTier(group.waiters.filter((sibling) => sibling.phase === phase));
  const awaited = byTier(group.awaited.filter((sibling) => sibling.phase <= phase));
  const last = [...waiters.keys()].reduce((a, b) => (a > b ? a : b));
  let barrier: number | undefined;
  for (const tier of [...new Set([...waiters.keys(), ...awaited.keys()])].sort((a, b) => a - b)) {
    const previous = barrier;
    for (const waiter of waiters.get(tier) ?? []) {
      if (previous === undefined) break;
      const { object, under } = waiter;
      const wait = tier >= Tier.RootDefinition ? 'beforeMark' : 'beforeStart';
      const name = `${object.uid} waits for the earlier tiers under ${under.uid}`;
      steps.unlessWaived(name, () => steps[wait](previous, object, strengthOf(waiter)));
    }
    const members = awaited.get(tier);
    if (tier >= last || !members) continue;
    barrier = steps.graph.add();
    if (previous !== undefined) steps.graph.connect(previous, barrier, Strength.TierEntry);
    for (const { object } of members) steps.graph.connect(steps.finish(object), barrier, Strength.TierEntry);
  }
}
