import type { Diagnosis } from './diagnosis.js';
import type { SparedVolumes } from '../volumes/model.js';
import type { KubeObject } from './object.js';
import type { Kept, Member, ReviewedPlan } from './plan.js';
import type { RunRecord } from './run.js';

export interface Strip {
  readonly object: KubeObject;
  readonly finalizer: string;
  /** The path of the copy that was saved first. */
  readonly savedTo: string;
}

/** What a run reports. `object` is always the latest that was seen. */
export type RunEvent =
  /** A step was observed, whoever caused it. Each comes at most once for a member, and `gone` may come alone. */
  | { readonly type: 'marked' | 'cleared' | 'gone'; readonly object: KubeObject }
  /** A hold went on, a hold came off, a kept object lost a reference. */
  | { readonly type: 'held' | 'released' | 'detached'; readonly object: KubeObject }
  /** The finalizers of a marked member changed. */
  | { readonly type: 'changed'; readonly object: KubeObject }
  /** A late arrival became a member. */
  | { readonly type: 'joined'; readonly member: Member }
  /** A member turned out to stay. */
  | { readonly type: 'kept'; readonly kept: Kept }
  | { readonly type: 'stalled'; readonly diagnosis: Diagnosis; readonly waitedMs: number }
  | { readonly type: 'stripped'; readonly strip: Strip }
  | { readonly type: 'failed'; readonly object: KubeObject; readonly message: string }
  | { readonly type: 'warning'; readonly message: string }
  /** From here on the order is that of `kubectl delete`. */
  | { readonly type: 'handed-over' }
  /** The closing read has begun. */
  | { readonly type: 'verifying' };

/** A stall that the user is asked about. One answer covers all of the diagnosis's objects. */
export interface StallQuestion {
  readonly diagnosis: Diagnosis;
  readonly waitedMs: number;
  /** In the order to offer them. `lift` takes the hold off, for a controller that waits to be last. */
  readonly choices: readonly StallAnswer[];
}
export type StallAnswer = 'wait' | 'strip' | 'lift' | 'hand-over' | 'stop';

/** Resolves to `withdrawn` once the signal aborts, and to `interrupted` on Ctrl-C. */
export type Ask = (
  question: StallQuestion,
  signal: AbortSignal,
) => Promise<StallAnswer | 'withdrawn' | 'interrupted'>;

export type Outcome = 'gone' | 'kept' | 'stuck' | 'pending' | 'failed';

/** Why a run ended. Only `verified` means that a fresh read found every member gone. */
export type Ending = Finish | 'released' | 'timeout' | 'stopped' | 'failed' | StopSignal;

/** How a teardown ends that did all it was to do. Under `--wait=false` the server has only `accepted` its deletes. */
export type Finish = 'verified' | 'accepted';

export function isFinish(ending: Ending): ending is Finish {
  return ending === 'verified' || ending === 'accepted';
}

export function finishOf({ noWait }: Pick<ReviewedPlan, 'noWait'>): Finish {
  return noWait ? 'accepted' : 'verified';
}

export const STOP_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;
export type StopSignal = (typeof STOP_SIGNALS)[number];

/** What became of a volume that the plan said would go with a member. */
export interface VolumeOutcome {
  /** The member: a claim, or the volume itself. */
  readonly object: KubeObject;
  readonly name: string;
  /** `unknown`: it could not be read. */
  readonly outcome: 'gone' | 'remains' | 'unknown';
  /** Why it remains, or could not be read. */
  readonly detail?: string;
  /** A command that shows more. */
  readonly fix?: string;
}

export interface Result {
  /** The plan as it was shown, with late arrivals, changes to what is kept, and the run's warnings. */
  readonly plan: ReviewedPlan;
  readonly ending: Ending;
  /** By UID, for every member and kept object. */
  readonly outcomes: ReadonlyMap<string, Outcome>;
  /** By UID: why a write failed. */
  readonly failures: ReadonlyMap<string, string>;
  readonly diagnoses: readonly Diagnosis[];
  readonly strips: readonly Strip[];
  /** What still has a hold. */
  readonly held: readonly KubeObject[];
  /** What `--release` took a hold from. */
  readonly released: readonly KubeObject[];
  readonly volumes: readonly VolumeOutcome[];
  /** What `--keep-data` has spared, in this run and in those that it carries on from. */
  readonly spared?: SparedVolumes;
  /** Where the members were saved, and the command that restores them. */
  readonly backup?: { readonly directory: string; readonly command: string };
  readonly handedOver: boolean;
  readonly elapsedMs: number;
  /** Absent where the run had nothing to do. */
  readonly record?: RunRecord;
}
