import { groupBy } from '../model/collections.js';
import { CRD, isContainer, isKind, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import { Strength } from './graph.js';
import type { Link } from './links.js';
import type { Placement } from './owner-edges.js';
import type { Setting } from './setting.js';
import type { Steps } from './steps.js';
import { atOrAbove, goTogether } from './tree.js';

/** Among siblings, each tier is gone before the next is marked. */
enum Tier {
  /** A foreign finalizer at or below it may need any sibling. */
  Finalizing,
  /** The same for passive kinds; and custom resources whose CRD goes, and so most likely their operator. */
  FinalizingPassive,
  Workload,
  /** It has waited so long that it may be waiting for a workload; or it comes back while one runs. */
  AfterWorkloads,
  /** Serves a webhook, or may be the controller that an overdue sibling needs. */
  Backend,
  Passive,
  RootDefinition,
  RootNamespace,
}

/** When a sibling can go, relative to its owner. It never waits for one that can only go later. */
enum Phase {
  BeforeOwnerIsMarked,
  WhileOwnerIsHeld,
  AfterOwnerIsGone,
}

interface Sibling {
  readonly object: KubeObject;
  readonly tier: Tier;
  readonly phase: Phase;
}

const TOP_LEVEL = '';

export function addTierEdges(setting: Setting, placement: Placement): void {
  const { steps, findings, tree, left } = setting;
  const tierOf = tiering(setting);
  const isTop = ({ uid }: KubeObject): boolean => findings.census.roots.has(uid) && !tree.entry.has(uid);
  // The contents of a root Namespace or CRD may need another root, as custom resources need their operator.
  const isDissolved = (object: KubeObject): boolean =>
    isTop(object) && (isContainer(object) || object.gone === true);
  const phaseOf = (link: Link): Phase => {
    if (link.from.gone) return Phase.WhileOwnerIsHeld;
    if (placement.late.has(link)) return Phase.AfterOwnerIsGone;
    return placement.early.has(link) ? Phase.BeforeOwnerIsMarked : Phase.WhileOwnerIsHeld;
  };

  const places: (Sibling & { group: string })[] = [];
  for (const object of tree.objects) {
    if (left.reasons.has(object.uid)) continue;
    if (isTop(object) && !object.gone) {
      const last = isKind(object, NAMESPACE) ? Tier.RootNamespace : Tier.RootDefinition;
      const tier = isContainer(object) ? last : tierOf(object);
      places.push({ group: TOP_LEVEL, object, tier, phase: Phase.WhileOwnerIsHeld });
    }
    for (const link of tree.up.get(object.uid) ?? []) {
      if (goTogether(tree, link)) continue;
      const group = isDissolved(link.from) ? TOP_LEVEL : link.from.uid;
      places.push({ group, object, tier: tierOf(object), phase: phaseOf(link) });
    }
  }
  for (const siblings of groupBy(places, ({ group }) => group).values()) {
    for (const phase of new Set(siblings.map((sibling) => sibling.phase)))
      addBarriers(steps, siblings, phase);
  }
}

/** Makes the siblings of one phase wait for the earlier tiers. */
function addBarriers(steps: Steps, siblings: readonly Sibling[], phase: Phase): void {
  const candidates = siblings.filter((sibling) => sibling.phase <= phase);
  const tiers = [...groupBy(candidates, ({ tier }) => tier)].sort(([a], [b]) => a - b);
  let barrier: number | undefined;
  for (const [index, [tier, members]] of tiers.entries()) {
    const previous = barrier;
    if (previous !== undefined) {
      for (const { object } of members.filter((sibling) => sibling.phase === phase)) {
        if (tier >= Tier.RootDefinition) steps.beforeMark(previous, object, Strength.TierExit);
        else steps.beforeStart(previous, object, Strength.TierExit);
      }
    }
    if (index === tiers.length - 1) break;
    barrier = steps.graph.add();
    if (previous !== undefined) steps.graph.connect(previous, barrier, Strength.TierEntry);
    for (const { object } of members) steps.graph.connect(steps.finish(object), barrier, Strength.TierEntry);
  }
}

function tiering({ findings, tree, busy }: Setting): (object: KubeObject) => Tier {
  const { rules, backends, request } = findings;
  const { progress } = request;
  const definitions = new Set(tree.objects.filter((object) => isKind(object, CRD)).map(({ name }) => name));
  const overdue = atOrAbove(tree, progress?.overdue ?? []);
  const operators = atOrAbove(tree, progress?.operators ?? []);
  return (object) => {
    const { uid } = object;
    const passive = rules.isPassive(object);
    if (overdue.has(uid)) return Tier.AfterWorkloads;
    if (busy.has(uid)) return passive ? Tier.FinalizingPassive : Tier.Finalizing;
    if (definitions.has(typeName(object.type))) return Tier.FinalizingPassive;
    if (passive) return Tier.Passive;
    if (backends.has(uid) || operators.has(uid)) return Tier.Backend;
    return progress?.comebacks.has(uid) ? Tier.AfterWorkloads : Tier.Workload;
  };
}
