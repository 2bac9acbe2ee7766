// What `--explain` with no root finds.
import type { Cause, Controller, Diagnosis } from './diagnosis.js';
import type { KubeObject } from './object.js';
import type { ClusterInfo } from './plan.js';
import type { BlindSpot } from './snapshot.js';

/** Without a Lease, a hold counts as forgotten once it is this old, which is longer than a stuck run waits. */
export const FORGOTTEN_AFTER_MS = 35 * 60_000;

/** A held object, and what is known of the run behind it. */
export interface Hold {
  readonly object: KubeObject;
  /** The ID. A hold of an earlier version has none. */
  readonly teardown?: string;
  /** `unknown`: there is no Lease, or it cannot be read. */
  readonly run: 'alive' | 'stopped' | 'unknown';
  readonly user?: string;
  readonly command?: string;
  /** On the server's clock: when the run began, or else when the hold was placed. */
  readonly since?: number;
  /** The run's `--keep` flags, as far as they are known. */
  readonly keeps: readonly string[];
  readonly keepsAny: boolean;
}

export const PROBLEM_TYPES = [
  'stuck',
  'forgotten-hold',
  'unresolvable-owner',
  'dead-webhook',
  'dead-apiservice',
  'incomplete-protection',
] as const;

export type OwnerFault = 'owner-kind-unserved' | 'owner-version-unserved' | 'owner-namespaced';

export type ProtectionFault = `protection-${'unrecorded' | 'outgrown' | 'lifted' | 'stale'}`;

export interface Explained extends Pick<
  Diagnosis,
  'finalizer' | 'summary' | 'evidence' | 'fixes' | 'ifForced'
> {
  readonly controller?: Controller;
}

/** One finding of an overview: all the objects that share a cause. */
export interface Problem extends Explained {
  readonly type: (typeof PROBLEM_TYPES)[number];
  readonly cause: Cause | OwnerFault | ProtectionFault;
  readonly objects: readonly KubeObject[];
  /** What is terminating too, and only waits for these. */
  readonly waiting: readonly KubeObject[];
  /**
   * When the problem began, for its oldest object. Where the cluster does not record that, the creation time is
   * used.
   */
  readonly since: { readonly event: 'deleted' | 'held' | 'unavailable' | 'created'; readonly at?: number };
}

export interface Overview {
  readonly cluster: ClusterInfo;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
  /** The server's time. */
  readonly now: number;
  readonly stallAfterMs: number;
  readonly problems: readonly Problem[];
  /** Holds whose runs are alive, or may be. */
  readonly recentHolds: readonly Hold[];
  /** How many objects are terminating, but not for long enough to be reported as stuck. */
  readonly recentDeletes: number;
  /** `webhooks` and `apiServices` are absent where they could not be read. */
  readonly lookedAt: {
    readonly objects: number;
    readonly types: number;
    readonly webhooks?: number;
    readonly apiServices?: number;
  };
  readonly unread: readonly BlindSpot[];
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  const first = times.reduce<number>((least, time) => (time && time < least ? time : least), Infinity);
  return first === Infinity ? undefined : first;
}

export function sinceCreation(objects: readonly KubeObject[]): Problem['since'] {
  return { event: 'created', at: earliest(objects.map((one) => Date.parse(one.creationTimestamp ?? ''))) };
}
