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

/** Plain data, without any object's contents. */
export interface RestorePlan extends Findings {
  readonly cluster: ClusterInfo;
  readonly backup: ListedBackup;
  readonly otherBackups: readonly ListedBackup[];
  readonly entries: readonly RestoreEntry[];
  /** What cannot come back, a sentence each. */
  readonly losses: readonly string[];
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
  /** Only `verified` means that a fresh read found every object there, with its owners and its volume. */
  readonly ending: Exclude<Ending, 'released' | 'stopped'>;
  /** What it was still waiting for. */
  readonly terminating: readonly ObjectRef[];
  readonly elapsedMs: number;
  /** Absent where the run had nothing to do. */
  readonly record?: RunRecord;
}

export function isToDo({ action }: RestoreEntry): boolean {
  return action === 'create' || action === 'mend';
}
