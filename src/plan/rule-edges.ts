import { append, groupBy, reachable } from '../model/collections.js';
import { CRD, isContainer, isKind, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { hasForeignFinalizer, type RuleDelegation, type RuleOrder } from '../model/rules.js';
import type { Facts } from './facts.js';
import { Strength } from './graph.js';
import { reasonOf, type Link } from './links.js';
import { isHandedOver } from './request.js';
import type { Steps } from './steps.js';
import { atOrAbove, atOrBelow, type MemberTree } from './tree.js';

/**
 * What the rules decided, for the code that adds the weaker edges. A leader is the subject of a `delegate` rule.
 * Sets and maps go by UID.
 */
export interface Ruled {
  /** Deleted by a leader's controller. */
  readonly delegated: ReadonlySet<string>;
  readonly leadersOf: ReadonlyMap<string, readonly string[]>;
  /**
   * Delegated, or re-created by a controller. These never go before their owner is marked, and a controller may
   * remove them by itself.
   */
  readonly controlled: ReadonlySet<string>;
  /** Named by a `recreates` rule, and not delegated. */
  readonly recreated: ReadonlySet<string>;
  /** Has to be gone, by a rule, before something else. */
  readonly first: ReadonlySet<string>;
  /** Waits, by a rule, for something else to be gone. */
  readonly later: ReadonlySet<string>;
  readonly reasons: ReadonlyMap<string, readonly Reason[]>;
  /** Whether the object, or something that it goes with, is delegated to this leader. */
  leads(leader: KubeObject, object: KubeObject): boolean;
  /** What to wait for instead of the owner's clearing, where that owner is a leader. */
  sweepGate(leader: KubeObject, object: KubeObject): number | undefined;
}

type Sequence = Pick<RuleOrder, 'first' | 'then' | 'step' | 'yields'> & { readonly reason: Reason };

type Delegation = Pick<RuleDelegation, 'leader' | 'objects'> & { readonly reason: Reason };

const MAY_BE_DELETED: Reason = { text: "its owner's finalizer may delete it" };
const CAME_BACK: Reason = { text: 'its controller re-creates it' };

const live = (objects: readonly KubeObject[]): KubeObject[] => objects.filter(({ gone }) => !gone);

export function addRuleEdges(steps: Steps, facts: Facts, tree: MemberTree): Ruled {
  const { graph } = steps;
  const { effects, request } = facts;
  const reasons = new Map<string, Reason[]>();
  const delegations = [
    ...effects.delegations
      .filter(({ leader }) => !leader.gone)
      .map((one) => ({ ...one, reason: reasonOf(one) })),
    ...presumedDelegations(facts, tree),
  ];
  const leaders = new Set(delegations.map(({ leader }) => leader.uid));
  const delegated = new Set(delegations.flatMap(({ objects }) => objects.map(({ uid }) => uid)));
  const controlled = new Set(delegated);
  const earlier = new Set<string>();
  const later = new Set<string>();

  const leadersOf = new Map<string, string[]>();
  const sweepGates = new Map<string, number[]>();
  const sweepGate = (leader: KubeObject, { uid }: KubeObject): number =>
    steps.gate(`sweep ${leader.uid} ${uid}`, (gate) => {
      graph.connect(steps.at(leader, 'cleared'), gate, Strength.Fact);
      append(sweepGates, uid, gate);
    });
  for (const delegation of delegations) {
    const { leader, reason } = delegation;
    for (const object of live(delegation.objects).filter(({ uid }) => uid !== leader.uid)) {
      append(reasons, object.uid, reason);
      append(leadersOf, object.uid, leader.uid);
      steps.beforeOwnTurn(steps.at(leader, 'marked'), object, Strength.Rule, reason);
      const nested = tree.up.get(object.uid)?.some(({ from }) => delegated.has(from.uid) && !from.gone);
      if (!nested) steps.beforeOwnTurn(sweepGate(leader, object), object, Strength.Firm, reason);
    }
    for (const object of leftToLeader(facts, tree, delegation)) {
      controlled.add(object.uid);
      steps.beforeOwnTurn(sweepGate(leader, object), object, Strength.Firm, reason);
      // Without a hold, it is the leader's own finalizer that waits for the object.
      if (!steps.canHold(leader))
        graph.connect(steps.at(object, 'gone'), steps.at(leader, 'gone'), Strength.OwnerOutlives, {
          passive: true,
        });
    }
    if (isKind(leader, CRD)) holdBackOwners(steps, tree, delegation);
  }

  const recreated = (
    source: KubeObject,
    object: KubeObject,
    until: 'marked' | 'gone',
    reason: Reason,
  ): void => {
    controlled.add(object.uid);
    if (source.gone || object.gone || source.uid === object.uid) return;
    append(reasons, object.uid, reason);
    const strength = reason === CAME_BACK ? Strength.Firm : Strength.Rule;
    steps.beforeOwnTurn(steps.at(source, until), object, strength, reason);
  };
  for (const recreation of effects.recreations) {
    const reason = reasonOf(recreation);
    for (const object of recreation.objects) recreated(recreation.source, object, recreation.until, reason);
  }
  for (const [uid, until] of request.progress?.recreatedUntil ?? []) {
    for (const { from, to } of tree.up.get(uid) ?? [])
      if (!isContainer(from)) recreated(from, to, until, CAME_BACK);
  }

  // A leader's controller deletes in its own order, so whatever it may delete too early needs a hold.
  const exposed = atOrBelow(tree, delegated);
  const orders = [
    ...effects.orders.map((order) => ({ ...order, reason: reasonOf(order) })),
    ...usersOfDelegated(steps, facts, tree, delegations),
  ];
  for (const order of isHandedOver(request) ? [] : orders) {
    const { first, then } = addOrder(steps, order, exposed);
    const { reason } = order;
    for (const { uid } of [...first, ...then]) append(reasons, uid, reason);
    for (const { uid } of first) earlier.add(uid);
    for (const { uid } of then) later.add(uid);

    // Once the controller has marked a held object, it waits for that object. Whatever must go before the object
    // then cannot wait for the controller to finish, or the run would deadlock.
    const awaited = then.filter(({ uid }) => exposed.has(uid));
    if (!awaited[0]) continue;
    const anyMarked = graph.add();
    graph.connect(steps.at(awaited[0], 'marked'), anyMarked, Strength.Fact);
    for (const object of awaited) graph.shortcut(steps.at(object, 'marked'), anyMarked);
    for (const object of first) {
      for (const { from } of tree.up.get(object.uid) ?? [])
        if (leaders.has(from.uid)) sweepGate(from, object);
      for (const gate of sweepGates.get(object.uid) ?? []) graph.shortcut(anyMarked, gate);
    }
  }

  const led = new Map<string, Set<string>>();
  const ledBy = ({ uid }: KubeObject): Set<string> => {
    const objects = delegations.flatMap(({ leader, objects }) => (leader.uid === uid ? objects : []));
    return atOrBelow(
      tree,
      objects.map((object) => object.uid),
    );
  };
  return {
    leads(leader, { uid }) {
      if (!leaders.has(leader.uid)) return false;
      if (!led.has(leader.uid)) led.set(leader.uid, ledBy(leader));
      return led.get(leader.uid)?.has(uid) === true;
    },
    delegated,
    leadersOf,
    controlled,
    recreated: new Set(
      effects.recreations
        .flatMap(({ objects }) => objects.map(({ uid }) => uid))
        .filter((uid) => !delegated.has(uid)),
    ),
    first: earlier,
    later,
    reasons,
    sweepGate: (leader, object) => (leaders.has(leader.uid) ? sweepGate(leader, object) : undefined),
  };
}

/** What is delegated or owned by that, as far down as all of it is undisturbed. No delete of this tool's helps it along. */
function leftToLeader({ spared }: Facts, tree: MemberTree, { leader, objects }: Delegation): KubeObject[] {
  const isSpared = ({ uid }: KubeObject): boolean => spared.has(uid) && uid !== leader.uid;
  const below = ({ uid }: KubeObject): KubeObject[] =>
    (tree.down.get(uid) ?? []).flatMap(({ via, to }) => (via === 'owner' && isSpared(to) ? to : []));
  return [...reachable(objects.filter(isSpared), below)];
}

/**
 * Any finalizer may delete what its object controls. That matters where a rule ties a user of it to the same object,
 * since the finalizer knows nothing of that user, which waits for it.
 */
function presumedDelegations({ uses, rules }: Facts, tree: MemberTree): Delegation[] {
  const parentsOf = ({ uid }: KubeObject, via: Link['via']): KubeObject[] =>
    (tree.up.get(uid) ?? []).flatMap((link) => (link.via === via && link.managed ? link.from : []));
  return uses.flatMap(({ user, used, reference }) => {
    if (reference.optional || !hasForeignFinalizer(rules, user)) return [];
    const leader = parentsOf(user, 'rule').find((source) => parentsOf(used, 'owner').includes(source));
    if (!leader || leader.gone || !hasForeignFinalizer(rules, leader)) return [];
    return { leader, objects: [used], reason: MAY_BE_DELETED };
  });
}

/**
 * A leader's controller deletes what is delegated to it, and may leave what it does not control until later. The
 * finalizer of one of those may need what it uses at or below a delegated object, so that is held for it. A stall ends
 * the wait, since the controller may be waiting for the held object.
 */
function usersOfDelegated(
  steps: Steps,
  { uses, rules, request }: Facts,
  tree: MemberTree,
  delegations: readonly Delegation[],
): Sequence[] {
  const aboveStalled = atOrAbove(tree, request.progress?.stalled ?? []);
  const finalizingUses = uses.filter(
    ({ user, reference }) => !reference.optional && hasForeignFinalizer(rules, user),
  );
  return delegations.flatMap(({ leader, objects }) => {
    if (finalizingUses.length === 0 || aboveStalled.has(leader.uid)) return [];
    const delegated = new Set(objects.map(({ uid }) => uid));
    const others = new Set(
      (tree.down.get(leader.uid) ?? []).flatMap(({ to, managed }) =>
        managed && delegated.has(to.uid) ? [] : to.uid,
      ),
    );
    const exposed = atOrBelow(tree, delegated);
    const needs = finalizingUses
      .filter(({ user, used }) => others.has(user.uid) && exposed.has(used.uid) && steps.canHold(used))
      .filter(({ user, used }) => !atOrAbove(tree, [used.uid]).has(user.uid));
    const byUser = groupBy(needs, ({ user }) => user.uid);
    const usedBy = (uid: string): string[] => byUser.get(uid)?.map(({ used }) => used.uid) ?? [];
    // Of objects that need each other, none can go first.
    return needs
      .filter(({ user, used }) => !reachable([used.uid], usedBy).has(user.uid))
      .map(({ user, used }) => ({
        first: [user],
        then: [used],
        step: 'gone' as const,
        yields: true,
        reason: { text: `the finalizer of ${objectName(user)} may need ${objectName(used)}` },
      }));
  });
}

/** The mark of an instance's owner or Namespace could take the instance before its CRD is marked. */
function holdBackOwners(steps: Steps, tree: MemberTree, { leader, objects, reason }: Delegation): void {
  const above = atOrAbove(
    tree,
    objects.map(({ uid }) => uid),
  );
  const aboveLeader = atOrAbove(tree, [leader.uid]);
  for (const object of tree.objects) {
    if (above.has(object.uid) && !aboveLeader.has(object.uid) && !isKind(object, CRD))
      steps.beforeMark(steps.at(leader, 'marked'), object, Strength.Rule, reason);
  }
}

/** One gate stands between the two sides, so that the edges do not multiply. Gives the sides that it joined. */
function addOrder(
  steps: Steps,
  order: Sequence,
  exposed: ReadonlySet<string>,
): { first: KubeObject[]; then: KubeObject[] } {
  const { graph } = steps;
  const { reason } = order;
  const then = live(order.then);
  const waiting = new Set(then.map(({ uid }) => uid));
  const first = live(order.first).filter(({ uid }) => !waiting.has(uid));
  if (first.length === 0 || then.length === 0) return { first: [], then: [] };

  const ruleStrength = order.yields ? Strength.WeakRule : Strength.Rule;
  const gate = graph.add();
  for (const object of first) graph.connect(steps.at(object, 'gone'), gate, ruleStrength, { reason });
  for (const object of then) {
    const held = steps.canHold(object) && (order.step === 'gone' || exposed.has(object.uid));
    if (held) graph.connect(gate, steps.at(object, 'gone'), ruleStrength, { reason });
    // Someone has marked it early, so it can take no hold. Its finalizer may still wait for the `first` objects,
    // so this edge keeps them from waiting for it.
    else if (isMarked(object))
      graph.connect(gate, steps.at(object, 'gone'), Strength.Firm, { reason, passive: true });
    if (order.step === 'gone' && held) continue;
    const strength = order.step === 'marked' ? ruleStrength : Strength.Firm;
    // A rule may put some of a Namespace's contents first, so the rest of them do not wait with it.
    steps[isContainer(object) ? 'beforeMark' : 'beforeStart'](gate, object, strength, reason);
  }
  return { first, then };
}
