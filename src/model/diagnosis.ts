import type { ReferenceImpact } from './impact.js';
import type { KubeObject, ObjectRef } from './object.js';

export const CAUSES = [
  'operator-down',
  'operator-gone',
  'operator-working',
  'parent-gone',
  'reference-gone',
  'still-referenced',
  'admission-denied',
  'paused',
  'claim-in-use',
  'dead-node',
  'grace-period',
  'job-tracking',
  'waits-for-dependents',
  'dead-apiservice',
  'dead-webhook',
  'dead-conversion-webhook',
  'namespace-contents',
  'crd-instances',
  'hold',
  'write-failed',
  'helm-hook',
  'unknown',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Who should clear a finalizer. */
export interface Controller {
  /** For people: `Deployment ops/db-operator`, or `unknown`. */
  readonly name: string;
  readonly confidence: 'certain' | 'likely' | 'possible' | 'unknown';
  readonly health: 'healthy' | 'down' | 'unknown';
  /** The UIDs of every workload that may be this controller. */
  readonly workloads: readonly string[];
}

/** Why some objects, which share a finalizer and a cause, do not go. */
export interface Diagnosis {
  readonly cause: Cause;
  readonly objects: readonly KubeObject[];
  /** Absent where no finalizer is to blame, as for a Pod on a dead node. */
  readonly finalizer?: string;
  /** The cause, in one sentence. */
  readonly summary: string;
  readonly controller: Controller;
  readonly evidence: readonly string[];
  /** Commands to paste, the best first. */
  readonly fixes: readonly string[];
  /** What stripping, or forcing, would leak or risk. */
  readonly ifForced?: string;
  /** Whether a prompt offers to strip the finalizer. */
  readonly offerStrip: boolean;
}

/** Taking one entry off an object's `metadata.finalizers`. */
export interface Removal {
  readonly object: KubeObject;
  readonly finalizer: string;
}

/** The result of a dry run of a `Removal`. `undone`: the request succeeded, but admission put the finalizer back. */
export type RemovalTrial =
  { readonly is: 'admitted' | 'undone' | 'untried' } | { readonly is: 'failed'; readonly error: unknown };

/** A reference that is not optional, to something that has gone or is going. */
export interface BrokenReference {
  readonly target: ObjectRef;
  /** The target, where it still exists. */
  readonly terminating?: KubeObject;
  readonly field: string;
  /** The reference was guessed from the field's name, and no pack confirms it. */
  readonly likely: boolean;
}

/** The references from and to a stuck object. */
export interface Relations {
  readonly broken: readonly BrokenReference[];
  /** The objects that refer to it, each given as its topmost controller. */
  readonly users: readonly ReferenceImpact[];
  /** The types that could not be searched. */
  readonly unread: readonly string[];
}

/** The answer to `--explain`. */
export interface Explanation {
  readonly diagnoses: readonly Diagnosis[];
  /** The server's time, for saying how long each object has waited. */
  readonly now: number;
}
