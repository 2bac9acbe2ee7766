// A protection, as its records, a plan and a backup have it.
import type { KubeObject } from '../model/object.js';

/** A protected object, as a record names it. It may have gone since, and so may its type. */
export interface Protected {
  /** Such as `Secret/password`. */
  readonly object: string;
  /** Such as `deployments.apps`. */
  readonly type: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
}

export interface RecordContent {
  readonly protects: Protected;
  readonly reason?: string;
  /** The UIDs of what is guarded in this record's place. The protected object is among them, where that is its place. */
  readonly guards: readonly string[];
  /** Those of `guards` that take it along only as owners, and so may be deleted with `--cascade=orphan`. */
  readonly owners: readonly string[];
  /** The namespaces of all the records of this protection, for a user who may not search the cluster. */
  readonly places: readonly string[];
}

export interface ProtectionRecord extends RecordContent {
  /** The same for all the records of one protection. */
  readonly tag: string;
  /** The object that holds it. */
  readonly account: KubeObject;
}

export interface Protection {
  readonly tag: string;
  readonly protects: Protected;
  readonly reason?: string;
}

export interface PlannedProtection extends Protection {
  /** What becomes of the protected object. One that cannot be read `stays`. */
  readonly fate: 'goes' | 'stays' | 'gone';
  /** The protected object, where a list has it. */
  readonly object?: KubeObject;
  /** The unmarked members that it guards. The protected object is one if it goes. */
  readonly guarded: readonly KubeObject[];
  /** Those of its records that name a member, or are members. */
  readonly records: readonly ProtectionRecord[];
}

/** What a backup has of a protection. `places` is empty for one that had no record. */
export interface SavedProtection extends Protected {
  readonly reason?: string;
  readonly places: readonly string[];
}
