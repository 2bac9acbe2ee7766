import { groupBy } from '../model/collections.js';
import type { Relations, Removal, RemovalTrial } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { ClusterInfo, Plan } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { Evidence } from '../cluster/evidence.js';
import { linksOf, type MemberLinks, type LiveLinks } from './member-links.js';

/** What comes from the plan and the rules. It stays the same when an evaluation is repeated. */
export interface PlanFacts {
  readonly links: MemberLinks;
  readonly rules: Pick<RuleSet, 'finalizer' | 'scan'>;
  /** Suggested commands name this cluster's context. */
  readonly cluster: ClusterInfo;
  /** By UID: the `block` rules that keep the object's finalizer from finishing. */
  readonly pauses: ReadonlyMap<string, readonly RuleBlock[]>;
  /** The messages of the plan's blind spots. */
  readonly blindSpots: readonly string[];
}

/** Lookups that cost more than a read. Each gives `undefined` until `gather` has fetched its result. */
export interface Probes {
  readonly tryRemoval: (removal: Removal) => RemovalTrial | undefined;
  readonly relationsOf: (object: KubeObject) => Relations | undefined;
}

/** Everything that a check for a cause may look at. */
export interface DiagnosisContext extends Omit<PlanFacts, 'links'>, Probes {
  readonly evidence: Evidence;
  readonly tree: LiveLinks;
}

export function planFactsOf(plan: Plan, blocks: readonly RuleBlock[], rules: PlanFacts['rules']): PlanFacts {
  const hanging = blocks.filter((block) => block.hangs);
  return {
    links: linksOf(plan),
    rules,
    cluster: plan.cluster,
    pauses: groupBy(hanging, (block) => block.object.uid),
    blindSpots: plan.hazards.filter(({ type }) => type === 'blind-spots').map(({ message }) => message),
  };
}

export function contextOf(
  { links, ...rest }: PlanFacts,
  evidence: Evidence,
  objects: Iterable<KubeObject>,
  probes: Probes,
): DiagnosisContext {
  const live = new Map([...objects].map((object) => [object.uid, object]));
  return { ...rest, ...probes, evidence, tree: { ...links, live } };
}
