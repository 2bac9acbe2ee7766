import { groupBy } from '../model/collections.js';
import type { Relations, Removal, RemovalTrial } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { ClusterInfo, Plan } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { Evidence } from './evidence.js';
import { linksOf, type Links, type Tree } from './tree.js';

/** What the plan and the rules give, which is the same however often a judgement is repeated. */
export interface Setting {
  readonly links: Links;
  readonly rules: Pick<RuleSet, 'finalizer' | 'scan'>;
  /** What commands are pinned to. */
  readonly cluster: ClusterInfo;
  /** By UID: the blocks that hang a finalizer. */
  readonly pauses: ReadonlyMap<string, readonly RuleBlock[]>;
  /** What the plan could not see, in its words. */
  readonly blindSpots: readonly string[];
}

/** What takes more than a read to find out. Each gives `undefined` until it has been. */
export interface Probes {
  readonly tryRemoval: (removal: Removal) => RemovalTrial | undefined;
  readonly relationsOf: (object: KubeObject) => Relations | undefined;
}

/** All that a cause may look at. */
export interface Scene extends Omit<Setting, 'links'>, Probes {
  readonly evidence: Evidence;
  readonly tree: Tree;
}

export function settingOf(plan: Plan, blocks: readonly RuleBlock[], rules: Setting['rules']): Setting {
  const hanging = blocks.filter((block) => block.hangs);
  return {
    links: linksOf(plan),
    rules,
    cluster: plan.cluster,
    pauses: groupBy(hanging, (block) => block.object.uid),
    blindSpots: plan.hazards.filter(({ type }) => type === 'blind-spots').map(({ message }) => message),
  };
}

export function sceneOf(
  { links, ...rest }: Setting,
  evidence: Evidence,
  objects: Iterable<KubeObject>,
  probes: Probes,
): Scene {
  const live = new Map([...objects].map((object) => [object.uid, object]));
  return { ...rest, ...probes, evidence, tree: { ...links, live } };
}
