// Some clean-ups destroy only while another object lives: a backup is erased under a live owner, and left under one that
// is terminating. kubectl marks the owner first, and leaf-first would not. So such a member waits for that other object,
// and where the order cannot make sure of that, the plan has the loss as a hazard.
import { reachable } from '../model/collections.js';
import { isContainer, isHeld, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { hasForeignFinalizer, type RuleLoss } from '../model/rules.js';
import { some } from '../model/words.js';
import { Strength, type Edge } from './graph.js';
import type { Link } from './links.js';
import type { OrderContext } from './order-context.js';

export interface Loss extends RuleLoss {
  /** Another order of the same members would have spared it. */
  readonly byOrder?: true;
}

/** Sets and maps go by UID. */
export interface Sparing {
  /** The members that wait for a step that spares something, for their own sake or for that of one below. */
  readonly waiting: ReadonlySet<string>;
  readonly reasons: ReadonlyMap<string, Reason>;
  /** What is destroyed all the same. It is known only once the order is complete. */
  losses(): Loss[];
}

type Context = Pick<OrderContext, 'steps' | 'facts' | 'ruled' | 'left'>;

interface Wait {
  readonly edges: readonly (Edge | undefined)[];
  /** Something other than this tool may delete the member first. */
  readonly isExposed: boolean;
}

export function addSparingEdges(context: Context): Sparing {
  const { steps, facts } = context;
  const waiting = new Set<string>();
  const reasons = new Map<string, Reason>();
  const waitsOf = new Map<RuleLoss, Wait[]>();
  for (const loss of facts.losses) {
    const { object, sparedBy, pack, rule } = loss;
    if (!sparedBy || isMarked(object)) continue;
    const { objects, step } = sparedBy;
    // kubectl too deletes an object before what is below it.
    const canGoFirst = (other: KubeObject): boolean =>
      facts.membership.members.has(other.uid) && !atOrAbove(context, other).has(object.uid);
    if (!objects.every(canGoFirst)) continue;
    const reason = { text: `its clean-up destroys nothing once ${stepText(sparedBy)}`, pack, rule };
    reasons.set(object.uid, reason);
    waitsOf.set(
      loss,
      objects.map((first) => addWait(context, { object, first, step, reason }, waiting)),
    );
  }

  const isSure = ({ edges, isExposed }: Wait): boolean =>
    !isExposed && !edges.some((edge) => edge?.droppedFor);
  return {
    waiting,
    reasons,
    losses() {
      steps.graph.breakCycles();
      return facts.losses.flatMap((loss): Loss | [] => {
        const waits = waitsOf.get(loss);
        if (!waits || !loss.sparedBy) return loss;
        if (waits.every(isSure)) return [];
        const because = `${loss.because}, as this run cannot make it wait until ${stepText(loss.sparedBy)}`;
        return { ...loss, because, byOrder: true };
      });
    },
  };
}

function stepText({ objects, step }: NonNullable<RuleLoss['sparedBy']>): string {
  const verb = objects.length > 1 ? 'are' : 'is';
  return `${some(objects.map(objectName))} ${verb} ${step === 'marked' ? 'terminating' : 'gone'}`;
}

/** The tree leaves some links out of the order, but a controller or the collector may follow any. */
function linksTo({ facts }: Context, uid: string): Link[] {
  return (facts.membership.linksTo.get(uid) ?? []).filter(({ from }) => !from.gone);
}

function atOrAbove(context: Context, { uid }: KubeObject): Set<string> {
  return reachable([uid], (each) => linksTo(context, each).map(({ from }) => from.uid));
}

/** Makes `object` wait for the step of `first`, with each ancestor whose deletion could take it before that. */
function addWait(
  context: Context,
  wait: { object: KubeObject; first: KubeObject; step: 'marked' | 'gone'; reason: Reason },
  waiting: Set<string>,
): Wait {
  const { steps } = context;
  const { object, first, step, reason } = wait;
  const spared = steps.at(first, step);
  const aboveFirst = atOrAbove(context, first);
  const edges: (Edge | undefined)[] = [];
  let isExposed = false;

  const line = new Set([object]);
  for (const member of line) {
    waiting.add(member.uid);
    edges.push(steps.beforeMark(spared, member, Strength.Spares, reason));
    for (const link of linksTo(context, member.uid)) {
      const { from } = link;
      if (from.uid === first.uid && step === 'marked') continue;
      const isShared = aboveFirst.has(from.uid);
      if (isShared || isMarked(from)) isExposed ||= mayTake(context, link, from.uid === first.uid);
      if (!isShared) line.add(from);
      // The collector takes what it owns as soon as its hold is lifted.
      if (from.uid !== first.uid && steps.canHold(from) && !context.facts.request.progress?.handedOver)
        edges.push(steps.graph.connect(spared, steps.at(from, 'gone'), Strength.Spares, { reason }));
    }
  }
  return { edges, isExposed };
}

/**
 * Whether the mark of a link's source may cost its target, whatever this tool waits for. `mayGo`: it is enough that the
 * target outlives the source.
 */
function mayTake(
  { steps, facts, ruled, left }: Context,
  { from, to, managed }: Link,
  mayGo: boolean,
): boolean {
  const { progress } = facts.request;
  const isLetGo = progress?.handedOver === true && (isHeld(from) || !isMarked(from));
  // The mark was either in the plan that was accepted, or somebody else's, and stopping the run would not undo it.
  if (progress && isMarked(from) && !isLetGo) return false;
  if (ruled.leads(from, to)) return true;
  if (isContainer(from))
    return isLetGo || isMarked(from) || ruled.delegated.has(from.uid) || left.reasons.has(to.uid);
  if (managed && hasForeignFinalizer(facts.rules, from)) return true;
  return !mayGo && (isLetGo || !steps.canHold(from));
}
