// Everything that a run knows. Every key is a UID unless it says otherwise, and every time is on the driver's clock.
import type { Diagnosis } from '../../model/diagnosis.js';
import type { Ending, Strip } from '../../model/event.js';
import { nameKey, type KubeObject } from '../../model/object.js';
import type { RunOptions } from '../../model/options.js';
import type { Acceptance, Kept, Member, Reason, Step } from '../../model/plan.js';
import type { RuleSet } from '../../model/rules.js';
import type { JudgedBody } from '../../model/snapshot.js';
import type { Progress } from '../../plan/request.js';
import type { ReviewedSurvey, Survey } from '../survey.js';
import { Deadlines } from './deadlines.js';
import { Gates } from './gates.js';
import type { StripCopy, Effect, FullRead, Write } from './messages.js';
import { RecreationTracker } from './recreations.js';

export interface RunSettings {
  /** The plan that the user accepted. */
  readonly shown: ReviewedSurvey;
  readonly rules: RuleSet;
  readonly acceptance: Acceptance;
  readonly options: RunOptions;
  readonly concurrency: number;
  readonly canAsk: boolean;
  /** The command that lifts an object's hold. */
  readonly releaseCommand: (object: KubeObject) => string;
}

/** All that is known of one object: a member, a kept object, or one that may bear on the plan. */
export interface Tracked {
  /** As it was last seen. */
  object: KubeObject;
  gone: boolean;
  /** Its entry in the latest plan. A member keeps its entry once it has gone. */
  member?: Member;
  kept?: Kept;
  /** Its entry as the user first saw it. */
  shown?: Member | Kept;
  /** The last step that was reported, and the finalizers at that time. */
  reported?: { readonly step: Step; readonly finalizers: string };
  /** The lowest that `stepsLeft` has been. */
  leastStepsLeft?: number;

  /** What the plan read from its body. */
  judged?: JudgedBody;
  /** By the name of a label, annotation or field: under how many plans it has changed, and the last of those. */
  changes?: Map<string, { readonly count: number; readonly plan: number }>;
  /**
   * Its next write needs a full read (`scanAfter`) or a read of changed bodies (`bodiesAfter`) with a higher number
   * than this. See `ReadCounter`.
   */
  scanAfter?: number;
  bodiesAfter?: number;
  /** How often such a read has become too old before the write got through. */
  outdatedReads?: number;
  /** For a Namespace: the number of the last full read that listed its contents without being a scan. */
  lastListed?: number;

  /** `plan` is the value of `State.plans` when it was sent. */
  writing?: { readonly write: Write; readonly since: number; readonly plan: number; cause?: string };
  /** No write is sent before this time, which a failure or a conflict sets. */
  retryAt?: number;
  /** For a re-created object: its delete is not sent before this time. */
  markAt?: number;
  /** Its dependents are not deleted before this time, so that its controller can see the mark first. */
  markNoticedAt?: number;
  /** How many conflicts in a row its writes have met, while nothing that the plan read changed. */
  conflicts?: number;
  /**
   * The value of `State.dispatches` when a conflict made it be read again. While the two are equal, that read is fresh.
   */
  rereadFor?: number;
  failure?: WriteFailure;

  holdsPlaced?: number;
  /** The labels that were last sent, as text. */
  labelled?: string;
  /** The server has accepted the delete, or the release. A watch will show the effect. */
  deleted?: boolean;
  released?: boolean;
  /**
   * `detachments` counts the times that kept objects had to be detached from it. `detachedFor` is the value of
   * `State.dispatches` when a read last found none attached.
   */
  detachments?: number;
  detachedFor?: number;
  /** The UIDs of the kept objects that were detached ahead of its mark. */
  detachedFirst?: Set<string>;
  /** The write that a kept object needs: `detach` it from owners that have gone, or `release` its hold and labels. */
  cleanup?: 'detach' | 'release';
  /** For a kept object that was a member: whether its hold and labels are `left` on it, or have been `removed`. */
  marks?: 'left' | 'removed';
  /** How many times a read has found it after it was thought gone. */
  timesFoundAgain?: number;

  /**
   * Set while it is marked. `since` is never earlier than the real mark, so that `--strip-after` cannot pass too soon.
   */
  wait?: { readonly since: number; movedAt: number };
  nextDiagnosis?: { readonly at: number; readonly interval: number };
  diagnosis?: Diagnosis;
  /** The stalls that were reported, by finalizer and cause. */
  causes?: Set<string>;
  /**
   * A strip that has consent and is not done yet. It may go out while `plan` is the value of `State.plans`: a later
   * plan may have a dependent that needs the object.
   */
  strip?: { readonly finalizers: readonly string[]; copy?: StripCopy; plan?: number };
  stripAgainAt?: number;
}

export interface WriteFailure {
  /** `poll`: the object may not be read, so the effect of a write cannot be seen. */
  readonly type: Write['type'] | 'poll';
  readonly since: number;
  /** Since when the server has been refusing it, which may follow on an outage. */
  readonly refusedSince?: number;
  readonly tries: number;
  /** When the latest try began. */
  readonly triedAt?: number;
  readonly message: string;
  readonly reported: boolean;
}

/** What the planner is told. */
interface RunHistory extends Progress {
  readonly planned: Map<string, Member>;
  readonly kept: Map<string, readonly Reason[]>;
  readonly recreatedUntil: Map<string, 'marked' | 'gone'>;
  readonly stalled: Set<string>;
  readonly overdue: Set<string>;
  readonly aboveOverdue: Set<string>;
  readonly awaiting: Set<string>;
  readonly operators: Set<string>;
  readonly unholdable: Map<string, string>;
  readonly finalizers: Map<string, readonly string[]>;
  readonly busy: Set<string>;
  readonly markedEarly: Map<string, readonly string[]>;
  handedOver: boolean;
}

/**
 * Reads of one sort are numbered as they begin. A write that needs a fresh read waits for a higher number, so no clocks
 * are compared.
 */
export interface ReadCounter {
  begun: number;
  /** The number of the last one that read all that it had to. */
  completed: number;
  /** The objects whose next write waits for such a read. */
  readonly waiters: Set<Tracked>;
  /** Since when they have been failing, and when the next may begin. */
  failing?: { readonly since: number; readonly retryAt: number };
}

export interface State {
  readonly settings: RunSettings;
  phase: 'ready' | 'running' | 'stopping' | 'done';
  now: number;
  startedAt: number;
  /** When a member last took a step, or a write last succeeded. */
  movedAt: number;
  /** When a member of the plan that was shown last came closer to going than it had been. */
  progressAt: number;
  /** The server's time less this clock's. */
  serverOffset: number;
  /** What this step has decided so far, and the earliest time for which a timer is wanted. */
  effects: Effect[];
  wakeAt: number;

  readonly tracked: Map<string, Tracked>;
  readonly history: RunHistory;
  /** By `nameKey`: the last member that had the name. */
  readonly names: Map<string, string>;
  readonly recreations: RecreationTracker;
  readonly warnings: Set<string>;
  readonly strips: Strip[];

  /** The latest plan, how many there have been, and indexes of it. */
  survey: Survey;
  plans: number;
  gates: Gates;
  dependents: Map<string, string[]>;
  keptUnder: Map<string, Kept[]>;
  /** By member: the kept objects that a finalizer at or below it may delete, once that member is marked. */
  exposedBy: Map<string, Kept[]>;
  /** The member Namespaces and CRDs, by `Kind/name`. */
  containers: Map<string, string>;
  /** The members that still exist. */
  readonly members: Set<Tracked>;

  /**
   * The queue of objects that may have a write due. `head` is the index of the next one, and `urgent` goes before it.
   */
  dirty: Tracked[];
  head: number;
  urgent: Tracked[];
  readonly deadlines: Deadlines<Tracked>;
  dispatches: number;
  readonly writing: Set<Tracked>;
  /**
   * While a member in `beforeAll` exists, no other is written to. While any object is in `preparing`, nothing is
   * deleted.
   */
  readonly beforeAll: Set<Tracked>;
  readonly preparing: Set<Tracked>;
  readonly cleanups: Set<Tracked>;
  readonly failing: Set<Tracked>;
  /**
   * By `scopeKey`: the object whose hold is being probed, or `passed`. `probeWaiters` has the objects that wait for
   * each probe.
   */
  readonly probes: Map<string, Tracked | 'passed'>;
  readonly probeWaiters: Map<string, Tracked[]>;
  /** Objects that get no write until the next plan, because they, a dependent or an ancestor changed. */
  readonly blocked: { all: boolean; readonly above: Set<string>; readonly below: Set<string> };

  readonly planning: {
    /** The time at which to plan again, even without a new read. */
    wantedAt: number;
    /**
     * Asks for a full read although no write waits for one. It is `scan` where the watches may have missed something.
     */
    readWanted?: 'any' | 'scan';
    running?: {
      readonly read?: FullRead;
      /** The Namespaces whose contents are listed, although the read is not a scan. */
      readonly namespaces: readonly Tracked[];
      readonly closing: boolean;
      readonly since: number;
    };
    notBefore: number;
    /** The ancestors of the objects that wait for a full read. */
    readonly aboveWaiters: Set<string>;
  };
  /** Full reads of either kind are numbered together. */
  readonly scans: ReadCounter & {
    /** How many scans the command has begun, those before the run included. */
    made: number;
    /** The number of the last completed read that was a scan. */
    lastScan: number;
  };
  /** How recently every type was seen. */
  readonly freshness: ReadCounter & {
    /** Every scope has an open watch. If not, what is known dates from `readAt`. */
    isWatched: boolean;
    readAt: number;
    /** The latest plan has a blind spot that the user has not accepted. */
    isBlind: boolean;
    /** A catch-up is `running`, or is `wanted` by a write. */
    running: boolean;
    wanted: boolean;
    /** Since when the `waiters` have waited. */
    waitingSince: number;
    /** Whether the watches have been opened since the run began, or since one of them ended. */
    hasTriedWatches: boolean;
  };
  /** The plan is this object's delete, and nothing unforeseen has happened. Its scan is fresh `until` that time. */
  lone?: { readonly object: KubeObject; readonly until: number };
  readonly bodies: ReadCounter & {
    running: boolean;
    /** The time up to which the latest read has the newcomers, and the same for the latest that has completed. */
    begunAt: number;
    readAt: number;
    readonly stale: Set<Tracked>;
    /** What is new or edited, and has yet to be checked for hazards. */
    readonly newcomers: Map<string, KubeObject>;
  };
  /** `scopes` can be neither watched nor listed, by `scopeKey`. */
  readonly polls: { readonly scopes: Set<string>; at: number };

  readonly stalls: {
    /** The members that are marked and wait for someone other than this tool. */
    readonly waiting: Set<Tracked>;
    /** Those that have moved since the last review. */
    readonly moved: Set<string>;
    reviewAt: number;
    reviewedAt: number;
    diagnosing?: readonly Tracked[];
    /** The value of `movedAt` when a lack of progress was last reported, so that it is reported once. */
    quietSince?: number;
  };
  readonly questions: { readonly pending: Map<string, Diagnosis>; open?: Diagnosis };
  stop?: Stop;
}

export interface Stop {
  readonly ending: Ending;
  readonly leavesHolds: boolean;
  stage: 'draining' | 'rereading' | 'catching-up' | 'lifting' | 'diagnosing';
  /** When whatever is under way is cut off. */
  abortAt: number;
  /** A read that this stage waits for is under way. */
  reading: boolean;
  /** Objects whose write was cancelled in flight, and may or may not have been applied. */
  readonly uncertain: Set<Tracked>;
  /** Objects whose hold has been lifted, or cannot be. */
  readonly settled: Set<Tracked>;
  rounds: number;
  diagnoses?: readonly Diagnosis[];
}

export function createState(settings: RunSettings): State {
  const { shown } = settings;
  const original = new Set(shown.plan.members.map(({ object }) => object.uid));
  const names = new Map<string, string>();
  return {
    settings,
    phase: 'ready',
    now: 0,
    startedAt: 0,
    movedAt: 0,
    progressAt: 0,
    serverOffset: 0,
    effects: [],
    wakeAt: Infinity,
    tracked: new Map(),
    history: {
      planned: new Map(),
      kept: new Map(),
      recreatedUntil: new Map(),
      stalled: new Set(),
      overdue: new Set(),
      aboveOverdue: new Set(),
      awaiting: new Set(),
      operators: new Set(),
      unholdable: new Map(),
      finalizers: new Map(),
      busy: new Set(),
      markedEarly: new Map(),
      handedOver: shown.plan.noWait === true,
      shownOrder: shown.plan.order,
      memberNamed: (object) => names.get(nameKey(object)),
      wasShown: (uid) => original.has(uid),
    },
    names,
    recreations: new RecreationTracker(),
    warnings: new Set(shown.plan.warnings),
    strips: [],
    survey: shown,
    plans: 0,
    gates: new Gates({ nodes: [], edges: [], shortcuts: [], waived: new Set() }, () => undefined),
    dependents: new Map(),
    keptUnder: new Map(),
    exposedBy: new Map(),
    containers: new Map(),
    members: new Set(),
    dirty: [],
    head: 0,
    urgent: [],
    deadlines: new Deadlines(),
    dispatches: 0,
    writing: new Set(),
    beforeAll: new Set(),
    preparing: new Set(),
    cleanups: new Set(),
    failing: new Set(),
    probes: new Map(),
    probeWaiters: new Map(),
    blocked: { all: false, above: new Set(), below: new Set() },
    planning: { wantedAt: Infinity, notBefore: 0, aboveWaiters: new Set() },
    scans: { begun: 0, completed: 0, waiters: new Set(), made: 0, lastScan: 0 },
    freshness: {
      begun: 0,
      completed: 0,
      waiters: new Set(),
      isWatched: false,
      readAt: -Infinity,
      isBlind: false,
      running: false,
      wanted: false,
      waitingSince: 0,
      hasTriedWatches: false,
    },
    bodies: {
      begunAt: 0,
      readAt: 0,
      begun: 0,
      completed: 0,
      waiters: new Set(),
      running: false,
      stale: new Set(),
      newcomers: new Map(),
    },
    polls: { scopes: new Set(), at: 0 },
    stalls: { waiting: new Set(), moved: new Set(), reviewAt: Infinity, reviewedAt: -Infinity },
    questions: { pending: new Map() },
  };
}
