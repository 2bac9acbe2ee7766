// What `--resume` finds, and what becomes of it.
import type { Lease } from '../leases/lease.js';
import type { Result } from '../model/event.js';
import type { KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import type { ClusterInfo, ReviewedPlan } from '../model/plan.js';
import type { BlindSpot } from '../model/snapshot.js';
import type { Commands } from '../ui/summary.js';

/** What the cluster has of one teardown. */
export interface Trace {
  /** The holds of an earlier version have none. */
  readonly id?: string;
  /** The latest first. */
  readonly leases: readonly Lease[];
  readonly holds: readonly Hold[];
  /** `unknown`: no Lease tells, and its holds are new. `recent`: it has stopped, but not for `--older-than` yet. */
  readonly run: 'alive' | 'unknown' | 'recent' | 'abandoned';
}

/**
 * `running`, `unknown` and `recent` are left alone. `idle` has no hold, and nothing that is going. `planned` is to be
 * resumed, and then `finished` or `unfinished`. `refused` could not begin.
 */
export type ResumeState =
  'running' | 'unknown' | 'recent' | 'idle' | 'planned' | 'refused' | 'finished' | 'unfinished';

/** One teardown, or several that share members. */
export interface Resumable {
  readonly traces: readonly Trace[];
  readonly state: ResumeState;
  /** What nothing above is taking along, so that only the original command can delete it. */
  readonly left: readonly KubeObject[];
  /** Absent where only a Lease is left to remove. */
  readonly plan?: ReviewedPlan;
  readonly result?: { readonly value: Result; readonly commands: Commands };
  /** Why it could not begin, and what to do. */
  readonly why?: readonly string[];
}

export interface Resumption {
  readonly cluster: ClusterInfo;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
  readonly teardowns: readonly Resumable[];
  /** Where a hold may have been missed. */
  readonly unread: readonly BlindSpot[];
}

export function idsOf(traces: readonly Trace[]): string[] {
  return traces.flatMap(({ id }) => id ?? []);
}
