// `--wait=false`: the run sends only the deletes that nobody else would, and ends once the server has accepted them.
import { append, groupBy, reachable } from '../model/collections.js';
import {
  CRD,
  isHeld,
  isKind,
  isMarked,
  objectName,
  ownFinalizers,
  type KubeObject,
} from '../model/object.js';
import type { Member, Order, Plan } from '../model/plan.js';
import { foreignFinalizers, hasForeignFinalizer } from '../model/rules.js';
import { some } from '../model/words.js';
import { isCollectedWith, type Link } from './links.js';
import type { OrderContext } from './order-context.js';
import { atOrAbove, atOrBelow } from './tree.js';

/** `plan` has the order of a hand-over. `planWaiting` makes the plan that a run without the flag would have. */
export function withoutWaiting(plan: Plan, context: OrderContext, planWaiting: () => Plan): Plan {
  const { facts, tree } = context;
  const unowned = plan.members.filter(
    (member) => !member.root && !isMarked(member.object) && !isTaken(context, member.object),
  );
  const mayBeNeeded = neededByFinalizers(context, unowned);
  const steps = stepsAwaited(context, plan, [
    ...plan.members.filter(({ root, hold }) => root || hold),
    ...unowned.filter(({ object }) => !mayBeNeeded.has(object.uid)),
  ]);
  const sent = new Set(steps.map(({ uid }) => uid));
  const stranded = unowned
    .map(({ object }) => object)
    .filter((object) => !sent.has(object.uid) && !isTakenByController(context, object));
  const later = atOrBelow(tree, uidsOf(stranded));
  const isInside = ({ uid }: KubeObject): boolean =>
    linksTo(context, uid).some(({ via, from }) => via === 'container' && !later.has(from.uid));

  const members = plan.members.map((member): Member => {
    const { object } = member;
    if (sent.has(object.uid)) return member;
    const isLeft = later.has(object.uid) && !isMarked(object) && !isInside(object);
    return { ...member, deletedBy: isLeft ? 'nobody' : 'cluster', labels: {}, labelsAfter: undefined };
  });
  // A later plan has fewer members, and would repeat the notes in other words.
  if (facts.request.progress) return { ...plan, members, noWait: true };

  const awaited = steps
    .flatMap(({ uid, step }) => (step === 'cleared' && facts.membership.members.get(uid)) || [])
    .filter((object) => hasForeignFinalizer(facts.rules, object));
  const left = members.filter(({ deletedBy }) => deletedBy === 'nobody').map(({ object }) => object);
  const warnings = [
    ...plan.warnings,
    ...ordersGivenUp(context, members, planWaiting),
    ...note(
      left,
      (names) =>
        `--wait=false leaves ${names} in place: a finalizer may need that, and nothing deletes it afterwards`,
    ),
    ...note(
      awaited,
      (names) =>
        `Despite --wait=false, the run waits for the finalizers of ${names}: something can be kept, or safely deleted, only after them`,
    ),
  ];
  return { ...plan, members, warnings, noWait: true };
}

function note(objects: readonly KubeObject[], text: (names: string) => string): string[] {
  return objects.length > 0 ? [text(some(objects.map(objectName)))] : [];
}

function uidsOf(objects: readonly KubeObject[]): string[] {
  return objects.map(({ uid }) => uid);
}

function linksTo({ facts }: OrderContext, uid: string): readonly Link[] {
  return facts.membership.linksTo.get(uid) ?? [];
}

/** Whether Kubernetes deletes it unasked. */
function isTaken(context: OrderContext, object: KubeObject): boolean {
  const links = linksTo(context, object.uid);
  const owners = links.filter(({ via }) => via === 'owner').map(({ from }) => from);
  // What has outlived its owner since before the run is a leftover, which the collector is evidently not taking.
  const isRecent = (owner: KubeObject): boolean =>
    !owner.gone || context.facts.request.progress?.planned.has(owner.uid) === true;
  const isCollected = owners.some(isRecent) && owners.every((owner) => isCollectedWith(object, owner));
  return isCollected || links.some(({ via }) => via === 'container');
}

/** A rule overrides other owners only where a controller deletes the object whoever owns it. */
function isTakenByController(context: OrderContext, { uid }: KubeObject): boolean {
  return (
    context.ruled.delegated.has(uid) ||
    linksTo(context, uid).some(({ via, despiteOwners }) => via === 'rule' && despiteOwners)
  );
}

/**
 * kubectl would leave the `unowned` in place, so to delete one at once could strand a finalizer that kubectl would not.
 * Gives all that is near such a finalizer.
 */
function neededByFinalizers({ facts, tree }: OrderContext, unowned: readonly Member[]): Set<string> {
  const { rules, uses, operators } = facts;
  const added = atOrBelow(tree, uidsOf(unowned.map(({ object }) => object)));
  const finalizing = tree.objects.filter(
    (object) => !object.gone && !added.has(object.uid) && ownFinalizers(object).length > 0,
  );
  const foreign = new Set(uidsOf(finalizing.filter((object) => hasForeignFinalizer(rules, object))));
  const pods = operators.flatMap(({ served, pods }) => (served.some((uid) => foreign.has(uid)) ? pods : []));
  const used = uses.filter(({ user }) => foreign.has(user.uid)).map(({ used }) => used.uid);
  return atOrBelow(tree, [...uidsOf(finalizing), ...atOrAbove(tree, [...foreign, ...pods, ...used])]);
}

/** The marks of these members, and every step that those, or the lifting of a hold, have to wait for. */
function stepsAwaited(
  { steps }: OrderContext,
  plan: Plan,
  members: readonly Member[],
): Extract<Order['nodes'][number], { uid: string }>[] {
  const { graph } = steps;
  const beforeLifting = plan.members
    .filter(({ object, hold }) => hold || isHeld(object))
    .flatMap(({ object }) => graph.edgesInto(steps.at(object, 'gone')))
    .flatMap(({ from, passive }) => (passive ? [] : from));
  const marks = members.map(({ object }) => steps.at(object, 'marked'));
  const before = (node: number): number[] => graph.edgesInto(node).map(({ from }) => from);
  return [...reachable([...marks, ...beforeLifting], before)]
    .map((index) => graph.nodes[index]!)
    .filter((node) => node.uid !== undefined);
}

/** For each operator's finalizer: what the usual order keeps in place until that has finished, and this run does not. */
function ordersGivenUp(
  { facts, tree, ruled }: OrderContext,
  members: readonly Member[],
  planWaiting: () => Plan,
): string[] {
  const going = new Map(
    members.filter(({ deletedBy }) => deletedBy !== 'nobody').map(({ object }) => [object.uid, object]),
  );
  // A leader's controller keeps an order of its own.
  const led = atOrBelow(tree, ruled.delegated);
  const finalizers = [...going.values()]
    .filter(({ uid }) => !led.has(uid))
    .flatMap((object) => foreignFinalizers(facts.rules, object).map((name) => ({ name, object })));
  if (finalizers.length === 0) return [];

  const { nodes, edges } = planWaiting().order;
  const after = new Map<number, number[]>();
  const afterClearing = new Map<string, number[]>();
  for (const [from, to] of edges) {
    const node = nodes[from]!;
    if (node.uid === undefined) append(after, from, to);
    else if (node.step !== 'marked' && nodes[to]!.uid !== node.uid) append(afterClearing, node.uid, to);
  }
  return [...groupBy(finalizers, ({ name }) => name)].flatMap(([name, alike]) => {
    const objects = alike.map(({ object }) => object);
    const below = atOrBelow(tree, uidsOf(objects));
    const starts = objects.flatMap(({ uid }) => afterClearing.get(uid) ?? []);
    const early = [...reachable(starts, (gate) => after.get(gate) ?? [])].flatMap((index) => {
      const node = nodes[index]!;
      if (node.uid === undefined) return [];
      // The collector too leaves a dependent alone until its owner has gone, and a CRD outlives its instances.
      const stillWaits =
        node.step === 'marked' && below.has(node.uid) && !facts.membership.roots.has(node.uid);
      const object = going.get(node.uid);
      return object && !stillWaits && !isKind(object, CRD) ? object : [];
    });
    return note(
      [...new Set(early)],
      (names) =>
        `--wait=false gives up an order that the finalizer ${name} may need: ${names} may be deleted before it has finished on ${some(objects.map(objectName))}`,
    );
  });
}
