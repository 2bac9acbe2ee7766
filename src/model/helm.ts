import type { KubeObject, ObjectRef } from './object.js';

export type HookEvent = 'pre-delete' | 'post-delete';

export interface PlannedHook {
  readonly event: HookEvent;
  /** Where the server generates the name, this has the prefix. */
  readonly ref: ObjectRef;
  readonly weight: number;
  readonly deletePolicies: readonly string[];
  /** `running` and `succeeded`, in a plan, are an earlier run's doing. `skipped` is `--no-hooks`. */
  readonly state: 'pending' | 'running' | 'succeeded' | 'failed' | 'skipped';
  /** An object of its name exists, and is deleted first. */
  readonly replaces: boolean;
}

/** Something of the release that outlives it. */
export interface Staying {
  readonly object: KubeObject;
  readonly reason: string;
  /** What removes it. */
  readonly command: string;
}

export interface HelmPlan {
  readonly name: string;
  readonly namespace: string;
  readonly revision: number;
  /** As it was before this run. */
  readonly status: string;
  readonly chart: string;
  readonly records: readonly KubeObject[];
  readonly keepHistory: boolean;
  /** In the order in which they run. */
  readonly hooks: readonly PlannedHook[];
  readonly staying: readonly Staying[];
  /** Nothing is left to do: the records are gone, or kept and marked. */
  readonly uninstalled: boolean;
  /** In a result: what stopped the uninstall, where that was no member. */
  readonly failure?: { readonly message: string; readonly details: readonly string[] };
}
