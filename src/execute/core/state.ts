// Everything that a run knows. Every key is a UID unless it says otherwise, and every time is on the driver's clock.
import type { Diagnosis } from '../../model/diagnosis.js';
import type { Ending, Strip } from '../../model/event.js';
import { nameKey, type KubeObject } from '../../model/object.js';
import type { RunOptions } from '../../model/options.js';
import type { Acceptance, Kept, Member, Reason, Step } from '../../model/plan.js';
import type { RuleSet } from '../../model/rules.js';
import type { JudgedBody } from '../../model/snapshot.js';
import type { Progress } from '../../plan/request.js';
import type { Survey } from '../survey.js';
import { Deadlines } from './deadlines.js';
import { Gates } from './gates.js';
import type { StripCopy, Effect, FullRead, Write } from './messages.js';
import { RecreationTracker } from './recreations.js';

export interface RunSettings {
  /** The plan that the user accepted. */
  readonly shown: Survey;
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

  /** What the plan read from its body. */
  judged?: JudgedBody;
  /** By the name of a label, annotation or field: under how many plans it has changed, and the last of those. */
  changes?: Map<string, { readonly count: number; readonly plan: number }>;
  /** Its next write needs a scan, or a read of the changed bodies, with a higher number than this. */
  scanAfter?: number;
  bodiesAfter?: number;

  writing?: { readonly write: Write; readonly since: number; cause?: string };
  /** After a failure or a conflict. */
  retryAt?: number;
  /** After it came back from a delete. */
  markAt?: number;
  /** Its dependents wait until then, for its controller to see the mark. */
  markNoticedAt?: number;
  /** In a row, with no change to what was judged. */
  conflicts?: number;
  /** The number of the dispatch that follows its last conflict, while what was read then is still new. */
  rereadFor?: number;
  failure?: WriteFailure;

  holdsPlaced?: number;
  /** The labels that were last sent, as text. */
  labelled?: string;
  /** The server has accepted the delete, or the release. A watch will show the effect. */
  deleted?: boolean;
  released?: boolean;
  /** How many times kept objects were found attached to it, and the dispatch after the last read that found none. */
  detachments?: number;
  detachedFor?: number;
  /** For what is not a member: it is to lose its owners, which have gone; it is to lose the hold and labels. */
  cleanup?: 'detach' | 'release';
  /** It may bear a hold or labels although it is no member; and they have been taken off. */
  wasMember?: boolean;
  cleanedUp?: boolean;
  /** How many times a read has found it after it was thought gone. */
  timesFoundAgain?: number;

  /** While it is marked. `since` is never earlier than the truth: a strip must not come too soon. */
  wait?: { readonly since: number; movedAt: number };
  nextDiagnosis?: { readonly at: number; readonly interval: number };
  diagnosis?: Diagnosis;
  /** The stalls that were reported, by finalizer and cause. */
  causes?: Set<string>;
  /** A strip that has consent and is not done yet. */
  strip?: { readonly finalizers: readonly string[]; copy?: StripCopy };
  stripAgainAt?: number;
}

export interface WriteFailure {
  readonly type: Write['type'];
  readonly since: number;
  readonly tries: number;
  readonly message: string;
  readonly reported: boolean;
}

/** What the planner is told. */
interface RunHistory extends Progress {
  readonly planned: Map<string, Member>;
  readonly kept: Map<string, readonly Reason[]>;
  readonly comebacks: Map<string, 'marked' | 'gone'>;
  readonly stalled: Set<string>;
  readonly overdue: Set<string>;
  readonly operators: Set<string>;
  readonly unholdable: Map<string, string>;
  readonly finalizers: Map<string, readonly string[]>;
  readonly busy: Set<string>;
  readonly markedEarly: Map<string, readonly string[]>;
  handedOver: boolean;
}

/** Reads of one sort are numbered as they begin, so that "fresh" is a count and never a time. */
export interface ReadCounter {
  begun: number;
  /** The number of the last one that read all that it had to. */
  completed: number;
  /** Those whose next write waits for one. */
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
  /** The member Namespaces and CRDs, by `Kind/name`. */
  containers: Map<string, string>;
  /** The members that still exist. */
  readonly members: Set<Tracked>;

  /** Those that may have a write due. Work follows this queue, and the deadlines. */
  dirty: Tracked[];
  head: number;
  urgent: Tracked[];
  readonly deadlines: Deadlines<Tracked>;
  dispatches: number;
  readonly writing: Set<Tracked>;
  /** Nothing else is written while one of the first exists, and nothing is deleted while one of the second does. */
  readonly beforeAll: Set<Tracked>;
  readonly preparing: Set<Tracked>;
  readonly cleanups: Set<Tracked>;
  readonly failing: Set<Tracked>;
  /** By `scopeKey`: the object on which the lifting of holds is tried out, or that it worked; and who waits for that. */
  readonly probes: Map<string, Tracked | 'passed'>;
  readonly probeWaiters: Map<string, Tracked[]>;
  /** Held back until the next plan, since something at, below or above them has changed. */
  readonly blocked: { all: boolean; readonly above: Set<string>; readonly below: Set<string> };

  readonly planning: {
    /** When a plan from what is known is wanted. */
    wantedAt: number;
    /** A full read is wanted that no write waits for: of either kind, or a scan because the watches are in doubt. */
    readWanted?: 'any' | 'scan';
    running?: { readonly read?: FullRead; readonly closing: boolean; readonly since: number };
    notBefore: number;
    /** All that is above those who wait for a scan. */
    readonly aboveWaiters: Set<string>;
  };
  /** Full reads of either kind are numbered together. */
  readonly scans: ReadCounter & {
    /** How many scans the command has begun, those before the run included. */
    made: number;
    /** The number of the last completed read that was a scan. */
    lastScan: number;
  };
  readonly bodies: ReadCounter & { running: boolean; readonly stale: Set<Tracked> };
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
    /** The `movedAt` of the last quiet spell that was reported. */
    quietSince?: number;
  };
  readonly questions: { readonly pending: Map<string, Diagnosis>; open?: Diagnosis };
  stop?: Stop;
}

export interface Stop {
  readonly ending: Ending;
  stage: 'draining' | 'rereading' | 'lifting' | 'diagnosing';
  /** When whatever is under way is cut off. */
  abortAt: number;
  /** A read that this stage waits for is under way. */
  reading: boolean;
  /** Their writes were cut off, and may or may not have been made. */
  readonly uncertain: Set<Tracked>;
  /** Their holds are off, or cannot be taken off. */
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
    serverOffset: 0,
    effects: [],
    wakeAt: Infinity,
    tracked: new Map(),
    history: {
      planned: new Map(),
      kept: new Map(),
      comebacks: new Map(),
      stalled: new Set(),
      overdue: new Set(),
      operators: new Set(),
      unholdable: new Map(),
      finalizers: new Map(),
      busy: new Set(),
      markedEarly: new Map(),
      handedOver: false,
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
    gates: new Gates({ nodes: [], edges: [], shortcuts: [] }, () => undefined),
    dependents: new Map(),
    keptUnder: new Map(),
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
    bodies: { begun: 0, completed: 0, waiters: new Set(), running: false, stale: new Set() },
    polls: { scopes: new Set(), at: 0 },
    stalls: { waiting: new Set(), moved: new Set(), reviewAt: Infinity, reviewedAt: -Infinity },
    questions: { pending: new Map() },
  };
}
