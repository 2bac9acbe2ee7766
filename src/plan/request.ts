import type { KubeObject } from '../model/object.js';
import type { PlanOptions } from '../model/options.js';
import type { ClusterInfo, Member, Order, Reason } from '../model/plan.js';
import type { RuleBlock } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { KeepPattern } from '../model/target.js';
import type { Foreseen } from '../admission/foreseen.js';

export interface Root {
  /** If it is `gone` already, its members are whatever an object of that name left behind. */
  readonly object: KubeObject;
  /** The value of the root label on its members. */
  readonly tag: string;
  /**
   * A `selector` root is not a real object. It stands for a whole selection, and its members are the objects that
   * an earlier run labelled with its tag. The planner itself adds the `unused` ones, which have another root's tag.
   */
  readonly origin: 'named' | 'selected' | 'selector' | 'unused';
  /** Why it counts as unused, and the UID of the root that leaves it so. */
  readonly unused?: { readonly reason: Reason; readonly root: string };
  /** It came from a file or a selector, so a keep rule spares it. */
  readonly keepable?: boolean;
}

/** What the planner is told where the roots are the objects of something that manages them, such as a release. */
export interface ManagerRules {
  /** Why a root is in the plan. */
  readonly reason: string;
  /** No flag overrides this. */
  keeps(object: KubeObject): Reason | undefined;
  /** It has ended before the teardown, or starts after it, so what it uses is not in use. */
  isIdle(object: KubeObject): boolean;
  /** Gives a test for the manager's objects that are not among these roots. */
  ownsBesides(roots: readonly KubeObject[]): (object: KubeObject) => boolean;
  /** Leaves out what the rules say of the manager itself, since that goes too. */
  filterBlocks(blocks: readonly RuleBlock[]): readonly RuleBlock[];
  /** What it would leave behind. Each plan asks again. */
  offers?(snapshot: Snapshot): readonly Offer[];
}

/** An object for `--with-unused` to take, unless it is kept, protected, owned or used. */
export interface Offer {
  readonly object: KubeObject;
  readonly reason: string;
  /** The manager's own reason not to take it after all. */
  readonly stays?: string;
}

export interface PlanRequest {
  readonly cluster: ClusterInfo;
  readonly roots: readonly Root[];
  /** The value of the run label, where several roots were named. */
  readonly runTag?: string;
  /** The roots come from manifests, and so are likely to need each other, whatever their kinds. */
  readonly fromManifests?: boolean;
  readonly keep: readonly KeepPattern[];
  /** The IDs of the unfinished teardowns that the roots are part of, or lead to. */
  readonly meets?: readonly string[];
  /** The UIDs of the members that an earlier run left without a label. They go with the first root. */
  readonly strays?: readonly string[];
  /** Nothing is a member that Kubernetes would not delete by itself. See `going.ts`. */
  readonly onlyGoing?: boolean;
  readonly manager?: ManagerRules;
  readonly options: Omit<PlanOptions, 'keep'>;
  /** Somebody reads the plan before deciding, so its notes are worth a long search. */
  readonly hasReader?: boolean;
  /** Present when a run plans again. */
  readonly progress?: Progress;
  /** Present once admission and the user's rights have been looked into. */
  readonly foreseen?: Foreseen;
}

/** Without `--with-unused`, a workload that calls a Service is only a note. */
export function seeksCallersBriefly({ options, hasReader }: PlanRequest): boolean {
  return !options.withUnused && !hasReader;
}

/** Whether the order is that of `kubectl delete`. */
export function isHandedOver({ options, progress }: PlanRequest): boolean {
  return options.noWait === true || progress?.handedOver === true;
}

/** What a run has been shown and has learned. Every key is a UID. */
export interface Progress {
  /** Everything that has been a member and is not kept now, as it was last seen. */
  readonly planned: ReadonlyMap<string, Member>;
  /** The last member that had this object's name. */
  memberNamed(object: KubeObject): string | undefined;
  /** Whether an object was in the plan that was shown. */
  wasShown(uid: string): boolean;
  readonly shownOrder: Order;
  /** What has been shown as kept stays so. */
  readonly kept: ReadonlyMap<string, readonly Reason[]>;
  /** Members that came back after a delete, and the step of their owner that should put an end to that. */
  readonly recreatedUntil: ReadonlyMap<string, 'marked' | 'gone'>;
  /** Members that make no progress although their controller is not known to be down. */
  readonly stalled: ReadonlySet<string>;
  /** Stalled members that have been terminating for `--strip-after`. */
  readonly overdue: ReadonlySet<string>;
  /**
   * Their ancestors whose own finalizers have run for `--stall-after`. A finalizer is not reported as stalled while
   * something below it is, but it may be waiting for exactly that.
   */
  readonly aboveOverdue: ReadonlySet<string>;
  /** Owners whose finalizers are at work while nothing moves below them, and a marked child still has dependents. */
  readonly awaiting: ReadonlySet<string>;
  /** Workloads that may be the controller of a stalled member. */
  readonly operators: ReadonlySet<string>;
  /** Owners that take no hold after all, and why. */
  readonly unholdable: ReadonlyMap<string, string>;
  /**
   * The foreign finalizers that each member has ever had. `busy` has those members and their ancestors. Tiers use
   * these, so that they do not shift as finalizers finish.
   */
  readonly finalizers: ReadonlyMap<string, readonly string[]>;
  readonly busy: ReadonlySet<string>;
  /**
   * Members that someone else marked before their turn, each with the owners whose finalizers cannot have done
   * it.
   */
  readonly markedEarly: ReadonlyMap<string, readonly string[]>;
  /** The user has given up the order. */
  readonly handedOver: boolean;
}
