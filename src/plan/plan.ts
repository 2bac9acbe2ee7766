import { append } from '../model/collections.js';
import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Kept, Member, Plan, Reason } from '../model/plan.js';
import { addDeadWebhookEdges, DEAD_WEBHOOK } from './dead-webhooks.js';
import { hasForeignFinalizer } from '../model/rules.js';
import { combine } from '../verdict/verdict.js';
import type { Facts } from './facts.js';
import { addHandOverEdges } from './hand-over.js';
import { blockHazard, judgeLosses } from './hazards.js';
import { labeller, withLateLabels } from './labels.js';
import { leaveToCluster } from './left-to-cluster.js';
import { withoutWaiting } from './no-wait.js';
import { cannotOrphan } from './orphan.js';
import { addOwnerEdges, type Placement } from './owner-edges.js';
import { findRefusals, findWarnings } from './refusals.js';
import { isHandedOver } from './request.js';
import { addRuleEdges } from './rule-edges.js';
import type { OrderContext } from './order-context.js';
import { addShownEdges } from './shown-edges.js';
import { addSparingEdges } from './sparing.js';
import { Steps } from './steps.js';
import { addSubtreeEdges } from './subtree-edges.js';
import { addTierEdges } from './tiers.js';
import { atOrAbove, buildTree, heldUpBy } from './tree.js';
import { addUseEdges, orderingUses, prepareUseEdges } from './use-edges.js';

/**
 * Orders the members. Edges are added from the strongest to the weakest, and the weakest edge of a cycle is
 * dropped.
 */
export function makePlan(facts: Facts): Plan {
  const { request, rules, membership } = facts;
  const tree = buildTree(membership);
  const steps = new Steps(facts, tree);
  const finalizing = tree.objects
    .filter((object) => hasForeignFinalizer(rules, object) || request.progress?.busy.has(object.uid))
    .map(({ uid }) => uid);

  addDeadWebhookEdges(steps, facts, tree);
  const ruled = addRuleEdges(steps, facts, tree);
  const left = leaveToCluster(steps, facts, tree, ruled);
  const sparing = addSparingEdges({ steps, facts, ruled, left });
  const isOverdue = heldUpBy(tree, request.progress?.overdue);
  const uses = orderingUses(facts, tree, left);
  const busy = atOrAbove(tree, finalizing);
  const context = { steps, facts, tree, ruled, left, sparing, uses, busy, isOverdue };
  const placement = isHandedOver(request) ? addHandOverEdges(context) : addOwnEdges(context);

  const members = withLateLabels(describeMembers(context, placement), context);
  const shown = new Set([...members, ...facts.kept].map(({ object }) => object.uid));
  const place = <T extends Member | Kept>(item: T): T =>
    item.parent === undefined || shown.has(item.parent) ? item : { ...item, parent: undefined };
  const plan: Plan = {
    cluster: request.cluster,
    roots: request.roots
      .filter(({ origin }) => origin === 'named' || origin === 'selected')
      .map(({ object }) => membership.members.get(object.uid) ?? object),
    members: members.map(place),
    kept: facts.kept.map(place),
    order: steps.graph.toOrder(),
    hazards: [
      ...facts.hazards,
      ...facts.effects.blocks.flatMap((block) => blockHazard(block, request.cluster) ?? []),
    ],
    gaps: facts.gaps,
    refusals: [...findRefusals(facts, steps.graph), ...left.refusals, ...cannotOrphan(facts)],
    warnings: findWarnings(facts),
    ...(facts.protections.length > 0 && { protections: facts.protections }),
    ...(request.options.keepData && { keptVolumes: facts.volumes.kept }),
  };
  const judged = combine(plan, judgeLosses(sparing.losses(), members, request), facts.forced);
  if (!request.options.noWait) return judged;
  const waiting = { ...request, options: { ...request.options, noWait: false } };
  return withoutWaiting(judged, context, () => makePlan({ ...facts, request: waiting }));
}

function addOwnEdges(context: OrderContext): Placement {
  const placement = addOwnerEdges(context);
  addTierEdges(context, placement);
  prepareUseEdges(context);
  addSubtreeEdges(context, placement);
  addShownEdges(context, placement);
  addUseEdges(context);
  return placement;
}

function describeMembers(context: OrderContext, placement: Placement): Member[] {
  const { steps, facts, tree, ruled, left } = context;
  const { membership, request } = facts;
  const waves = steps.graph.waves();
  const labelsOf = labeller(context, placement);
  const detaching = new Map<string, Kept[]>();
  for (const kept of facts.kept) for (const uid of kept.detachFrom) append(detaching, uid, kept);
  const named = new Set(
    request.roots.filter(({ origin }) => origin === 'named').map(({ object }) => object.uid),
  );

  const rootReason = (object: KubeObject): string => {
    if (request.onlyGoing) return isMarked(object) ? 'from an earlier run' : 'goes with what was deleted';
    return named.has(object.uid) ? 'named' : 'selected';
  };
  const unusedOnes = new Map(request.roots.map(({ object, unused }) => [object.uid, unused]));

  return tree.objects
    .filter(({ gone }) => !gone)
    .map((object) => {
      const { uid } = object;
      const unused = unusedOnes.get(uid);
      const root = membership.roots.has(uid) && !unused;
      const entry = tree.entry.get(uid);
      const links = membership.linksTo.get(uid) ?? [];
      const waits = !isHandedOver(request) && steps.graph.edgesInto(steps.at(object, 'gone')).length > 1;
      const reasons = [
        root ? { text: request.manager?.reason ?? rootReason(object) } : undefined,
        unused?.reason,
        entry?.reason,
        ...links.filter(({ via }) => via === 'rule').map(({ reason }) => reason),
        ...(ruled.reasons.get(uid) ?? []),
        context.sparing.reasons.get(uid),
        left.reasons.get(uid),
        facts.deadWebhooks.has(uid) ? DEAD_WEBHOOK : undefined,
      ];
      const hold = steps.canHold(object) && (waits || detaching.has(uid));
      return {
        object,
        root,
        parent: entry?.from.uid ?? unused?.root,
        ...(unused && { unusedWith: unused.root }),
        reasons: distinct(reasons),
        wave: waves[steps.at(object, 'gone')] ?? 1,
        hold,
        goesWith: (tree.up.get(uid) ?? []).map(({ from }) => from.uid),
        ...(ruled.leadersOf.has(uid) && { leaders: ruled.leadersOf.get(uid) }),
        deletedBy: left.reasons.has(uid) ? 'cluster' : 'tool',
        ...(request.options.orphan && { orphans: true }),
        ...(facts.forced.uids.has(uid) && { forced: true }),
        ...(facts.deadWebhooks.has(uid) && { beforeAll: true }),
        exceptions: exceptionsOf(object, context, placement),
        labels: labelsOf(object, hold),
        ...(facts.unlabelled.has(uid) && { takesNoLabel: true }),
        ...(facts.undisturbed.has(uid) && { undisturbed: facts.undisturbed.get(uid) }),
      };
    });
}

function distinct(reasons: readonly (Reason | undefined)[]): Reason[] {
  const given = reasons.filter((reason) => reason !== undefined);
  if (given.length === 1) return given;
  return [
    ...new Map(given.map((reason) => [`${reason.pack} ${reason.rule} ${reason.text}`, reason])).values(),
  ];
}

function exceptionsOf(object: KubeObject, { facts, tree }: OrderContext, { late }: Placement): Reason[] {
  const exceptions: Reason[] = [];
  const whyNoHold = facts.unholdable.get(object.uid);
  const spared = facts.spared.has(object.uid) ? facts.undisturbed.get(object.uid)?.reason : undefined;
  const isOwner = tree.down.has(object.uid) && !isContainer(object);
  if (spared && isOwner) {
    exceptions.push({ ...spared, text: `no hold: ${spared.text}` });
  } else if (whyNoHold && isOwner) {
    exceptions.push({
      text: `no hold, so its dependents are swept after it: ${whyNoHold}`,
      kind: 'no-hold',
      brief: `goes before its dependents: ${whyNoHold}`,
    });
  }
  if (tree.cycles.has(object.uid))
    exceptions.push({ text: 'goes together with the others in a cycle of owners' });
  for (const link of tree.up.get(object.uid) ?? []) {
    const reason = late.get(link);
    if (reason && !link.from.gone)
      exceptions.push({ ...reason, text: `goes after its ${link.from.type.kind}: ${reason.text}` });
  }
  return exceptions;
}
