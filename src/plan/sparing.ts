// Some clean-ups destroy only while another object lives: a backup is erased under a live owner, and left under one that
// is terminating. kubectl marks the owner first, and leaf-first would not. So such a member waits for that other object,
// and where the order cannot make sure of that, the plan has the loss as a hazard.
import { reachable } from '../model/collections.js';
import { isContainer, isHeld, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { hasForeignFinalizer, type RuleLoss } from '../model/rules.js';
import { some } from '../model/words.js';
import type { Facts } from './facts.js';
import { Strength, type Edge } from './graph.js';
import type { LeftToCluster } from './left-to-cluster.js';
import type { Link } from './links.js';
import { isHandedOver } from './request.js';
import type { Ruled } from './rule-edges.js';
import type { Steps } from './steps.js';

export interface Loss extends RuleLoss {
  /** Another order of the same members would have spared it. */
  readonly byOrder?: true;
}

/** Sets and maps go by UID. */
export interface Sparing {
  /** Whether a member waits, or was shown to wait, for a step that spares it or one below. It is then no early child. */
  waits(object: KubeObject): boolean;
  readonly reasons: ReadonlyMap<string, Reason>;
  /** What is destroyed all the same. It is known only once the order is complete. */
  losses(): Loss[];
}

interface Context {
  readonly steps: Steps;
  readonly facts: Facts;
  readonly ruled: Ruled;
  readonly left: LeftToCluster;
}

type SparedBy = NonNullable<RuleLoss['sparedBy']>;

/** What has to wait for the step of `first`. */
interface Wait {
  readonly first: KubeObject;
  /** The member, and each ancestor whose deletion could take it and not `first`. */
  readonly line: readonly KubeObject[];
  /** What that line goes with, and `first` does too. An owner among these may have to be marked before `first` can be. */
  readonly shared: readonly KubeObject[];
  /** Something other than this tool may delete the member too soon. */
  readonly isExposed: boolean;
}

export function addSparingEdges(context: Context): Sparing {
  const { steps, facts } = context;
  const { waived } = steps.graph;
  const isWaived = (name: string): boolean =>
    waived.has(name) || facts.request.progress?.shownOrder.waived.has(name) === true;
  const reasons = new Map<string, Reason>();
  const edgesOf = new Map<RuleLoss, Edge[] | 'exposed'>();
  for (const loss of facts.losses) {
    const { object, sparedBy, pack, rule } = loss;
    if (!sparedBy || isMarked(object)) continue;
    // kubectl too deletes an object before what is below it.
    const canGoFirst = (other: KubeObject): boolean =>
      facts.membership.members.has(other.uid) && !atOrAbove(context, other).has(object.uid);
    if (!sparedBy.objects.every(canGoFirst)) continue;

    // A controller that may delete the member may also wait for it to go, so then nothing is held back.
    const waits = sparedBy.objects.map((first) => waitFor(context, object, first, sparedBy.step));
    const name = `${object.uid} is spared by ${pack}/${rule}`;
    if (waits.some(({ isExposed }) => isExposed) || isWaived(name)) {
      waived.add(name);
      edgesOf.set(loss, 'exposed');
      continue;
    }
    const reason = { text: `its clean-up destroys nothing once ${stepText(sparedBy)}`, pack, rule };
    reasons.set(object.uid, reason);
    const edges: Edge[] = [];
    edgesOf.set(loss, edges);
    for (const { first, line, shared } of waits) {
      const spared = steps.at(first, sparedBy.step);
      for (const member of line) waived.add(earlyTurn(member));
      for (const member of line) {
        const edge = steps.beforeMark(spared, member, Strength.Spares, reason);
        if (edge) edges.push(edge);
      }
      // The collector takes what an owner has as soon as its hold is lifted.
      for (const owner of [...line.slice(1), ...shared].filter((one) => steps.canHold(one)))
        edges.push(steps.graph.connect(spared, steps.at(owner, 'gone'), Strength.Spares, { reason }));
    }
  }

  function losses(): Loss[] {
    steps.graph.breakCycles();
    return facts.losses.flatMap((loss): Loss | [] => {
      const edges = edgesOf.get(loss);
      if (!edges || !loss.sparedBy) return loss;
      if (edges !== 'exposed' && !edges.some(({ droppedFor }) => droppedFor)) return [];
      const because = `${loss.because}, as this run cannot make it wait until ${stepText(loss.sparedBy)}`;
      return { ...loss, because, byOrder: true };
    });
  }
  return { waits: (object) => isWaived(earlyTurn(object)), reasons, losses };
}

function earlyTurn({ uid }: KubeObject): string {
  return `${uid} is early`;
}

function stepText({ objects, step }: SparedBy): string {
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

function waitFor(context: Context, object: KubeObject, first: KubeObject, step: SparedBy['step']): Wait {
  const aboveFirst = atOrAbove(context, first);
  const line = new Set([object]);
  const shared: KubeObject[] = [];
  let isExposed = false;
  for (const { uid } of line) {
    for (const link of linksTo(context, uid)) {
      const { from } = link;
      if (from.uid === first.uid && step === 'marked') continue;
      if (!aboveFirst.has(from.uid)) line.add(from);
      else if (from.uid !== first.uid) shared.push(from);
      if (aboveFirst.has(from.uid) || isMarked(from)) isExposed ||= mayTake(context, link, first);
    }
  }
  // Handing over is also the way past a `first` that only the cluster may delete, so nothing above that can wait.
  const isLetGo = (owner: KubeObject): boolean => !isMarked(owner) || isHeld(owner);
  if (isHandedOver(context.facts.request)) isExposed ||= shared.some(isLetGo);
  return { first, line: [...line], shared, isExposed };
}

/** Whether the mark of a link's source may cost its target before `first` has taken its step. */
function mayTake(
  { steps, facts, ruled, left }: Context,
  { from, to, managed }: Link,
  first: KubeObject,
): boolean {
  // The mark was either in the plan that was accepted, or somebody else's, and stopping the run would not undo it.
  if (facts.request.progress && isMarked(from)) return false;
  if (ruled.leads(from, to)) return true;
  if (isContainer(from)) return isMarked(from) || ruled.delegated.has(from.uid) || left.reasons.has(to.uid);
  if (managed && hasForeignFinalizer(facts.rules, from)) return true;
  return from.uid !== first.uid && !steps.canHold(from);
}
