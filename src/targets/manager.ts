import type { Diagnosis } from '../model/diagnosis.js';
import type { Result } from '../model/event.js';
import type { KubeObject } from '../model/object.js';
import type { RunOptions } from '../model/options.js';
import type { Acceptance, ReviewedPlan } from '../model/plan.js';
import type { KeepPattern } from '../model/target.js';

/** Something that lists the roots and has steps of its own around their teardown, as a release does. */
export interface Manager {
  /** The objects that list the roots. They are not members, and outlast those. */
  readonly records: readonly KubeObject[];
  /** Adds its steps to the plan, with their findings. Its steps spare what `keep` covers. */
  review(plan: ReviewedPlan, keep: readonly KeepPattern[]): Promise<ReviewedPlan>;
  diagnose(): Promise<Diagnosis[]>;
  /** Throws if it is no longer as it was `shown`, and writes nothing. Gives its part of the plan as it is now. */
  recheck(shown: ReviewedPlan, acceptance: Acceptance): Promise<Partial<ReviewedPlan>>;
  /** Takes its steps before and after `deleteMembers`, which it does not call if the first of them fail. */
  surround(deleteMembers: () => Promise<Result>, teardown: ManagedTeardown): Promise<Result>;
}

export interface ManagedTeardown {
  readonly plan: ReviewedPlan;
  readonly acceptance: Acceptance;
  readonly run: RunOptions;
  /** Its reason is the `Ending`. */
  readonly stop: AbortSignal;
  /** Throws once the consent no longer covers the plan. */
  recheck(): Promise<unknown>;
  /** Adds what a plan deletes to the backup, if there is one. */
  protect(plan: ReviewedPlan): Promise<void> | undefined;
}
