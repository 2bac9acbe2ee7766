import type { Evidence } from '../cluster/evidence.js';
import { append, groupBy, reachable } from '../model/collections.js';
import type { Diagnosis, Relations, Removal, RemovalTrial } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { ClusterInfo, Plan } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';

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
interface Probes {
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

/** One reason why one object does not go. */
export interface FoundCause extends Omit<Diagnosis, 'objects' | 'finalizer'> {
  /** The summary to use for a group of objects whose own summaries differ. */
  readonly shared?: string;
  /**
   * This cause only says that the object is waiting. If something below the object is stuck, that is reported
   * instead.
   */
  readonly defers?: boolean;
  /**
   * Set when no fault was found. If a controller has reported an error, the summary becomes this text followed by
   * that error.
   */
  readonly beforeComplaint?: string;
  /** Nothing else may help, so the command that strips the finalizer is the last of the fixes. */
  readonly lastResort?: boolean;
}

export interface Blocker {
  readonly object: KubeObject;
  readonly finalizer?: string;
  readonly finding: FoundCause;
}

/** What several causes have in common. */
export type CauseDetails = Omit<FoundCause, 'cause' | 'summary'>;

/** Finds something out about one finalizer of one object. */
export type Inquiry<T> = (context: DiagnosisContext, object: KubeObject, finalizer: string) => T;

/** Checks for one cause, and gives `undefined` if it does not apply. */
export type CauseCheck = Inquiry<FoundCause | undefined>;

export function clearedByControlPlane({ rules }: DiagnosisContext, finalizer: string): boolean {
  return rules.finalizer(finalizer)?.controlPlane === true;
}

/** Which members go with which. It may have cycles, since objects can own each other. */
export interface MemberLinks {
  readonly members: ReadonlyMap<string, KubeObject>;
  above(uid: string): readonly string[];
  below(uid: string): readonly string[];
  /** The kept objects that name this owner. */
  keptUnder(uid: string): readonly KubeObject[];
  readonly goneRoots: ReadonlyMap<string, KubeObject>;
}

export interface LiveLinks extends MemberLinks {
  /** By UID: the objects in question and the members below them, as they are now. */
  readonly live: ReadonlyMap<string, KubeObject>;
}

function linksOf(plan: Plan): MemberLinks {
  const above = new Map(plan.members.map((member) => [member.object.uid, member.goesWith]));
  const below = new Map<string, string[]>();
  for (const [uid, sources] of above) for (const source of sources) append(below, source, uid);
  const kept = new Map<string, KubeObject[]>();
  for (const { object } of plan.kept) for (const owner of object.owners) append(kept, owner.uid, object);
  return {
    members: new Map(plan.members.map(({ object }) => [object.uid, object])),
    above: (uid) => above.get(uid) ?? [],
    below: (uid) => below.get(uid) ?? [],
    keptUnder: (uid) => kept.get(uid) ?? [],
    goneRoots: new Map(plan.roots.filter((root) => root.gone).map((root) => [root.uid, root])),
  };
}

/** The objects, and then every member below them. */
export function withDescendants(links: MemberLinks, objects: readonly KubeObject[]): KubeObject[] {
  const given = new Map(objects.map((object) => [object.uid, object]));
  const uids = reachable(given.keys(), (uid) => links.below(uid));
  return [...uids].flatMap((uid) => given.get(uid) ?? links.members.get(uid) ?? []);
}

export function ancestorsOf(links: MemberLinks, objects: readonly KubeObject[]): Set<string> {
  const parents = objects.flatMap((object) => links.above(object.uid));
  return reachable(parents, (uid) => links.above(uid));
}

export function childrenOf(tree: LiveLinks, object: KubeObject): KubeObject[] {
  return tree.below(object.uid).flatMap((uid) => tree.live.get(uid) ?? []);
}
