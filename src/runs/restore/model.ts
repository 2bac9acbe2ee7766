import type { ListedBackup } from '../manifest.js';
import type { Ending } from '../../model/event.js';
import type { ObjectRef } from '../../model/object.js';
import type { ClusterInfo, Findings } from '../../model/plan.js';
import type { RunRecord } from '../../model/run.js';

/**
 * The label on a restored object that still needs a patch. It holds the object's former UID, and tells a run that carries
 * on which objects are its own to finish. An annotation would not do: a Deployment copies those to its ReplicaSets.
 */
export const RESTORING = 'safe-delete.dev/restoring';

/**
 * `mend` is for an object that exists and bears a trace of the teardown, or of a restore that was stopped.
 * `remade` is left to the control plane.
 */
export type RestoreAction = 'create' | 'mend' | 'exists' | 'remade' | 'skip' | 'refused';

export interface RestoreEntry {
  readonly object: ObjectRef;
  /** The UID that it had. */
  readonly formerUid: string;
  readonly action: RestoreAction;
  /** A few words, the same for like objects. */
  readonly reason?: string;
}

/** An object that is there, and is not what was saved. */
export interface Difference {
  readonly object: ObjectRef;
  /** Paths, and never values. Empty where the object could not be compared. */
  readonly fields: readonly string[];
  /** A few words, the same for like objects. */
  readonly reason: string;
}

/** The reason of a difference that another restore would meet too. */
export const CHANGED_BY_SERVER = 'the server changed it';

/** Plain data, without any object's contents. */
export interface RestorePlan extends Findings {
  readonly cluster: ClusterInfo;
  readonly backup: ListedBackup;
  readonly otherBackups: readonly ListedBackup[];
  readonly entries: readonly RestoreEntry[];
  /** The names of the objects whose protection is put back, once the rest is restored. */
  readonly protections: readonly string[];
  /** What cannot come back, a sentence each. */
  readonly losses: readonly string[];
  /** What the teardown deleted and the backup lacks, a sentence each. `losses` begins with these. */
  readonly missing: readonly string[];
  /** In a plan, of the objects that exist already. In a result, of all. */
  readonly differences: readonly Difference[];
}

export type RestoreEvent =
  | { readonly type: 'created' | 'mended'; readonly object: ObjectRef }
  | { readonly type: 'failed'; readonly object: ObjectRef; readonly message: string }
  /** Nothing more can be done until this ends. */
  | { readonly type: 'waiting'; readonly message: string }
  | { readonly type: 'warning'; readonly message: string }
  | { readonly type: 'verifying' };

export type RestoreOutcome = 'restored' | 'existed' | 'remade' | 'skipped' | 'pending' | 'failed';

export interface RestoredEntry extends RestoreEntry {
  readonly outcome: RestoreOutcome;
  /** The UID that its name has now. */
  readonly uid?: string;
  /** Why it is pending, or has failed. */
  readonly problem?: string;
}

export interface RestoreResult extends RestorePlan {
  readonly entries: readonly RestoredEntry[];
  /** `verified` means that a fresh read left nothing to do but what was refused. See `isFinished` and `isExact`. */
  readonly ending: Exclude<Ending, 'accepted' | 'released' | 'stopped'>;
  /** What it was still waiting for. */
  readonly terminating: readonly ObjectRef[];
  readonly elapsedMs: number;
  /** Absent where the run had nothing to do. */
  readonly record?: RunRecord;
}

/** The same command would do no more, although there may be differences. */
export function isFinished({ ending, refusals }: RestoreResult): boolean {
  return ending === 'verified' && refusals.length === 0;
}

/** Nothing is known that keeps the cluster from being as it was before the teardown. */
export function isExact({ refusals, missing, differences }: RestorePlan): boolean {
  return refusals.length + missing.length + differences.length === 0;
}

export function hasWork({ entries, protections }: RestorePlan): boolean {
  return entries.some(isToDo) || protections.length > 0;
}

export function isToDo({ action }: RestoreEntry): boolean {
  return action === 'create' || action === 'mend';
}
