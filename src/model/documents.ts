// The documents that `-o json` prints and the library returns. schemas/ describes each field. They only ever gain fields.
import type { RefusalCode } from './codes.js';
import type { RunRecord } from './run.js';

/** Of every document and file that this program writes. */
export const API_VERSION = 'safe-delete.dev/v1';

export interface ObjectReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid?: string;
}

export interface SparedVolumeEntry {
  readonly name: string;
  readonly policy: string;
  readonly exists: boolean;
  readonly claim?: { readonly namespace?: string; readonly name: string };
}

export interface ObservedObject extends ObjectReference {
  readonly finalizers: readonly string[];
  readonly deletionTimestamp?: string;
}

export interface PlannedObject extends ObservedObject {
  readonly action: 'delete' | 'keep';
  readonly reasons: readonly string[];
  readonly parent?: string;
  readonly wave?: number;
  readonly root?: boolean;
  readonly hold?: boolean;
  readonly deletedBy?: 'tool' | 'cluster' | 'nobody';
  readonly exceptions?: readonly string[];
  readonly detach?: boolean;
}

export interface DiagnosisEntry {
  readonly cause: string;
  readonly finalizer?: string;
  readonly summary: string;
  readonly controller: {
    readonly name: string;
    readonly confidence: 'certain' | 'likely' | 'possible' | 'unknown';
    readonly health: 'healthy' | 'down' | 'unknown';
  };
  readonly evidence: readonly string[];
  readonly fixes: readonly string[];
  readonly ifForced?: string;
  readonly objects?: readonly ObjectReference[];
}

export type HazardName = 'blind-spots' | 'comes-back' | 'data-loss' | 'disruption' | 'in-use' | 'protected';

export interface RefusalEntry {
  readonly code: RefusalCode;
  readonly message: string;
  readonly fix?: string;
}

export interface RootEntry extends ObjectReference {
  readonly outcome?: 'gone' | 'stuck' | 'refused' | 'kept' | 'pending';
  readonly reason?: string;
}

export interface ImpactEntry {
  readonly type: string;
  readonly object: ObjectReference;
  readonly user?: ObjectReference;
  readonly holder?: ObjectReference;
  readonly through?: ObjectReference;
  readonly fields?: readonly string[];
  readonly finalizers?: readonly string[];
  readonly counts?: readonly { readonly namespace?: string; readonly count: number }[];
  readonly objects?: readonly ObjectReference[];
  readonly optional?: boolean;
  readonly companion?: boolean;
  readonly likely?: boolean;
  readonly effect?: string;
  readonly fix?: string;
}

export interface HelmEntry {
  readonly name: string;
  readonly namespace: string;
  readonly revision: number;
  readonly status: string;
  readonly chart: string;
  /** The names of Helm's environment variables that chose it. */
  readonly variables: readonly string[];
  readonly keepHistory: boolean;
  readonly uninstalled: boolean;
  readonly records: readonly ObjectReference[];
  readonly hooks: readonly {
    readonly object: ObjectReference;
    readonly event: 'pre-delete' | 'post-delete';
    readonly weight: number;
    readonly deletePolicies: readonly string[];
    readonly state: 'pending' | 'running' | 'succeeded' | 'failed' | 'skipped';
    readonly replaces: boolean;
  }[];
  readonly staying: readonly {
    readonly object: ObjectReference;
    readonly reason: string;
    readonly command: string;
  }[];
  readonly failure?: { readonly message: string; readonly details: readonly string[] };
}

export interface StripEntry {
  readonly object: ObjectReference;
  readonly finalizer: string;
  readonly savedTo: string;
}

interface ClusterDocument<Kind> {
  readonly apiVersion: 'safe-delete.dev/v1';
  readonly kind: Kind;
  readonly context: string;
  readonly server: string;
  readonly refusals: readonly RefusalEntry[];
  readonly warnings: readonly string[];
}

export interface TeardownDocument<Kind, Extra> extends ClusterDocument<Kind> {
  readonly roots: readonly RootEntry[];
  readonly objects: readonly (PlannedObject & Extra)[];
  readonly hazards: readonly {
    readonly type: HazardName;
    readonly message: string;
    readonly uid?: string;
    readonly likely?: true;
    /** What goes with the member on another cluster. */
    readonly elsewhere?: readonly {
      readonly group: string;
      readonly kind: string;
      readonly namespace?: string;
      readonly name: string;
    }[];
  }[];
  readonly impacts: readonly ImpactEntry[];
  /** Without `withUnused`: what that would take too. */
  readonly unused?: readonly { readonly object: ObjectReference; readonly reason: string }[];
  readonly unchecked: readonly {
    readonly subject: string;
    readonly namespace?: string;
    readonly cause: string;
    readonly forbidden: boolean;
  }[];
  /** Only where one release is uninstalled. */
  readonly helm?: HelmEntry;
  readonly releases?: readonly HelmEntry[];
  /** What stays, and only loses an earlier run's hold or label. It is given under `--resume`, or if nothing is deleted. */
  readonly lifts?: readonly ObjectReference[];
  /** The releases whose records go with a Namespace, each with its objects that stay. */
  readonly orphans?: readonly {
    readonly release: string;
    readonly namespace: string;
    readonly objects: readonly ObjectReference[];
    readonly uninstall: string;
  }[];
  readonly keptVolumes?: readonly {
    readonly object: ObjectReference;
    readonly name: string;
    readonly policy: string;
  }[];
}

export type PlanDocument = TeardownDocument<'Plan', unknown>;

export interface ExplanationDocument extends TeardownDocument<
  'Explanation',
  { readonly diagnosis?: DiagnosisEntry }
> {
  readonly diagnoses: readonly DiagnosisEntry[];
}

export interface ObjectOutcome {
  readonly outcome: 'gone' | 'kept' | 'stuck' | 'pending' | 'failed';
  readonly state: 'gone' | 'kept' | 'terminating' | 'not-started';
  readonly diagnosis?: DiagnosisEntry;
  readonly error?: string;
}

/** `stopped` is an answer at a prompt, or a library call's `signal`. */
export type EndingName = 'verified' | 'timeout' | 'stopped' | 'failed' | 'SIGHUP' | 'SIGINT' | 'SIGTERM';

export interface ResultDocument extends TeardownDocument<'Result', ObjectOutcome> {
  /** Only `verified` means that a fresh read found every member gone. `accepted` takes its place under `--wait=false`. */
  readonly ending: EndingName | 'accepted' | 'released';
  readonly handedOver: boolean;
  readonly elapsedMs: number;
  readonly record?: RunRecord;
  readonly diagnoses: readonly DiagnosisEntry[];
  readonly strips: readonly StripEntry[];
  readonly held: readonly ObjectReference[];
  readonly released: readonly ObjectReference[];
  readonly volumes: readonly {
    readonly object: ObjectReference;
    readonly name: string;
    readonly outcome: 'gone' | 'remains' | 'unknown';
    readonly detail?: string;
    readonly fix?: string;
  }[];
  readonly spared?: {
    readonly volumes: readonly SparedVolumeEntry[];
    readonly freeCommands: readonly string[];
    readonly earlier?: readonly SparedVolumeEntry[];
  };
  readonly backup?: { readonly directory: string; readonly command: string };
  /** Where the ending is `verified` or `accepted`: the commands that delete what is in `unused`. */
  readonly unusedCommands?: readonly string[];
  readonly commands?: { readonly carryOn: string; readonly release: string; readonly handOver: string };
}

export interface BackupEntry {
  readonly directory: string;
  readonly title?: string;
  readonly savedAt?: string;
  readonly context?: string;
  readonly server?: string;
}

export interface RestoreObject extends ObjectReference {
  readonly formerUid: string;
  readonly action: 'create' | 'mend' | 'exists' | 'remade' | 'skip' | 'refused';
  readonly reason?: string;
  /** These two, and `uid`, are in a result. */
  readonly outcome?: 'restored' | 'existed' | 'remade' | 'skipped' | 'pending' | 'failed';
  readonly problem?: string;
}

export interface RestorePlanDocument<Kind = 'RestorePlan'> extends ClusterDocument<Kind> {
  readonly backup: BackupEntry;
  readonly otherBackups: readonly BackupEntry[];
  readonly objects: readonly RestoreObject[];
  readonly hazards: readonly { readonly type: HazardName; readonly message: string }[];
  readonly losses: readonly string[];
  /** What the teardown deleted and the backup lacks. */
  readonly missing: readonly string[];
  /** The objects whose protection is put back, each as `Kind/name`. */
  readonly protections: readonly string[];
  /** The objects that are there and are not what was saved, with the paths of their fields. */
  readonly differences: readonly (ObjectReference & {
    readonly fields: readonly string[];
    readonly reason: string;
  })[];
}

export interface RestoreResultDocument extends RestorePlanDocument<'RestoreResult'> {
  /** Only `verified` means that a fresh read found every object that was not refused, as it was saved. */
  readonly ending: EndingName | 'differs';
  readonly elapsedMs: number;
  readonly record?: RunRecord;
  readonly commands?: { readonly carryOn: string };
}

export interface ProtectionObject extends Partial<ObjectReference> {
  /** Only these two are known of an object whose type has gone. */
  readonly kind: string;
  readonly name: string;
  readonly action: 'protect' | 'complete' | 'unprotect' | 'clear' | 'none';
  readonly reason?: string;
  readonly takers: readonly (ObjectReference & {
    readonly via: 'owner' | 'rule' | 'container';
    readonly guarded: boolean;
  })[];
  /** These two are in a result. */
  readonly outcome?: 'done' | 'pending' | 'failed';
  readonly error?: string;
}

export interface ProtectionDocument extends ClusterDocument<'ProtectionPlan' | 'ProtectionResult'> {
  readonly operation: 'protect' | 'unprotect';
  /** Under `protect`: whether the cluster has the policy. Absent where that cannot be told. */
  readonly enforced?: boolean;
  readonly objects: readonly ProtectionObject[];
  readonly ending?: EndingName;
  readonly record?: RunRecord;
  readonly commands?: { readonly carryOn: string };
}

export interface EventFields {
  readonly object?: ObjectReference & Partial<PlannedObject>;
  readonly message?: string;
  readonly diagnosis?: DiagnosisEntry;
  readonly waitedMs?: number;
  readonly finalizer?: string;
  readonly savedTo?: string;
  readonly document?: object;
}

/** One line of `-o jsonl`. More types may be added. */
export interface EventDocument extends EventFields {
  readonly apiVersion: 'safe-delete.dev/v1';
  readonly kind: 'Event';
  readonly type: string;
  readonly time: string;
}

/** Why a teardown cannot be undone whole. docs/history.md explains each. */
export type UndoObstacle =
  | 'undone'
  | 'names-only'
  | 'partly-names-only'
  | 'expired'
  | 'gone'
  | 'elsewhere'
  | 'partly-elsewhere'
  | 'damaged'
  | 'protection';

export interface HistoryRun {
  readonly operation: 'teardown' | 'release' | 'restore' | 'protect' | 'unprotect';
  readonly startedAt: string;
  readonly context: string;
  readonly server: string;
  readonly clusterUid?: string;
  readonly backup?: string;
  /** No journal has this run. It is known from its copy, and lacks the fields below. */
  readonly fromCopy?: true;
  readonly number?: number;
  readonly user?: string;
  readonly reason?: string;
  readonly consent?: 'prompt' | 'yes';
  readonly roots?: readonly ObjectReference[];
  readonly rootCount?: number;
  readonly objectCount?: number;
  readonly hazards?: readonly { readonly type: HazardName; readonly message: string }[];
  readonly hazardCount?: number;
  readonly strips?: readonly {
    readonly time: string;
    readonly object: ObjectReference;
    readonly finalizer: string;
  }[];
  /** A run that was killed, or is still running, lacks this and the rest. */
  readonly endedAt?: string;
  readonly ending?: EndingName | 'accepted' | 'released';
  readonly exitCode?: number;
  readonly doneCount?: number;
}

export interface HistoryMember extends ObjectReference {
  /** A run on this machine saw it marked, or gone. */
  readonly deleted: boolean;
}

export interface HistoryEntry {
  readonly id: string;
  /** Only a damaged record lacks these three. */
  readonly title?: string;
  readonly context?: string;
  readonly server?: string;
  readonly clusterUid?: string;
  readonly backup?: string;
  readonly canUndo: boolean;
  readonly whyNoUndo?: UndoObstacle;
  readonly missingRuns: readonly number[];
  /** The oldest first. */
  readonly runs: readonly HistoryRun[];
  /** Only where it was asked for by its ID. */
  readonly members?: readonly HistoryMember[];
}

export interface HistoryDocument {
  readonly apiVersion: 'safe-delete.dev/v1';
  readonly kind: 'History';
  /** The one with the latest run comes first. */
  readonly teardowns: readonly HistoryEntry[];
  readonly warnings: readonly string[];
}
