import { append } from '../model/collections.js';
import { isBuiltIn, STATEFUL_SET } from '../model/kinds.js';
import {
  isContainer,
  isHeld,
  isKind,
  isMarked,
  ROOT_LABEL,
  RUN_LABEL,
  type KubeObject,
} from '../model/object.js';
import type { Member } from '../model/plan.js';
import { hasForeignFinalizer } from '../model/rules.js';
import type { Link } from './links.js';
import type { Placement } from './owner-edges.js';
import { controllersOf, rootLabel } from './root-label.js';
import type { OrderContext } from './order-context.js';
import { goTogether } from './tree.js';

const WORKLOADS = [STATEFUL_SET, { group: 'apps', kind: 'Deployment' }, { group: 'apps', kind: 'DaemonSet' }];

/**
 * Gives a function that chooses a member's labels. A later run finds members by following links from the roots.
 * Where a member's parent may go before it, the member is labelled with its root instead.
 */
export function labeller(
  { steps, facts, tree }: OrderContext,
  { late }: Placement,
): (object: KubeObject, hold: boolean) => Member['labels'] {
  const { request, membership, unpatchable } = facts;
  const roots = new Map(request.roots.map((root) => [root.object.uid, root]));
  const tags = new Map<string, string>();
  for (const { uid } of tree.objects) {
    tags.set(uid, roots.get(uid)?.tag ?? tags.get(tree.entry.get(uid)?.from.uid ?? '') ?? '');
  }
  const outlives = (link: Link, hold: boolean): boolean => {
    const { from } = link;
    if (from.gone) return request.options.leftovers && membership.roots.has(from.uid);
    if (isContainer(from)) return link.via === 'container' || !isMarked(from);
    // Always label a held member. Someone else may remove its owner at any time, and a later run must still find
    // the hold.
    if (hold) return false;
    // An operator may take the hold off along with its own finalizer, and no collector takes what only a rule ties to it.
    if (link.via === 'rule' && hasForeignFinalizer(facts.rules, from)) return false;
    return steps.canHold(from) && !late.has(link) && !goTogether(tree, link);
  };

  return ({ uid, labels }, hold) => {
    if (unpatchable.has(uid) || request.foreseen?.denied?.label?.has(uid)) return {};
    // The collector finishes what a resumed run leaves, and its holds have the teardown's ID.
    if (facts.unlabelled.has(uid) || request.onlyGoing) return {};
    const tag = tags.get(uid) ?? '';
    const run: Member['labels'] = request.runTag ? { [RUN_LABEL]: request.runTag } : {};
    const origin = roots.get(uid)?.origin;
    // Label a held root that a selector chose: once it is marked, its operator may change the labels or fields
    // that were selected on.
    if (origin === 'selected') return hold ? { [ROOT_LABEL]: rootLabel(tag, 'selected') } : {};
    // Nothing else leads to it once its user has gone.
    if (origin === 'unused') return { ...run, [ROOT_LABEL]: rootLabel(tag, 'unused') };
    if (origin) return run;

    const links = membership.linksTo.get(uid) ?? [];
    const inside = links.some(({ via, from }) => via === 'container' && membership.roots.has(from.uid));
    if (
      inside ||
      tree.up.get(uid)?.some((link) => outlives(link, hold)) ||
      labels[ROOT_LABEL]?.startsWith(tag)
    )
      return {};
    const owned = links.every(({ via }) => via === 'owner');
    return { ...run, [ROOT_LABEL]: rootLabel(tag, owned ? 'owned' : 'ruled') };
  };
}

/**
 * Many operators copy their object's labels into a Pod template, which restarts the Pods. So a custom resource is labelled
 * only once the workloads that it controls are marked, or are kept and detached. Until then those that go are held and
 * labelled themselves, and lead a later run to its hold. Without a hold it needs the label, unless it is a root. But the
 * Pods of a kept workload count for more. Then the collector takes the object anyway, or it is held in place of the label.
 */
export function withLateLabels(
  members: readonly Member[],
  { facts: { kept }, steps }: OrderContext,
): Member[] {
  const objects = new Map([...members, ...kept].map(({ object }) => [object.uid, object]));
  const leading = members.filter(
    ({ object, hold, labels }) => hold && (ROOT_LABEL in labels || ROOT_LABEL in object.labels),
  );
  const keptUids = new Set(kept.map(({ object }) => object.uid));
  const workloads = new Map<string, string[]>();
  for (const { object } of [...leading, ...kept]) {
    if (!WORKLOADS.some((kind) => isKind(object, kind))) continue;
    for (const { uid, type } of controllersOf(object, (owner) => objects.get(owner)))
      if (!isBuiltIn(type)) append(workloads, uid, object.uid);
  }
  return members.map((member) => {
    const { object, hold, root, labels } = member;
    const labelsAfter = workloads.get(object.uid);
    if (!labelsAfter) return member;
    if (hold || root || isHeld(object)) return { ...member, labelsAfter };
    if (!labelsAfter.some((uid) => keptUids.has(uid))) return member;
    if (object.owners.length > 0) return { ...member, labelsAfter };
    return ROOT_LABEL in labels && steps.canHold(object) ? { ...member, labelsAfter, hold: true } : member;
  });
}
