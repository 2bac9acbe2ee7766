import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import type { DryRun, RootOptions } from '../model/options.js';
import type { Acceptance } from '../model/plan.js';

export interface ReviewOptions extends RootOptions {
  readonly acceptance: Acceptance;
  readonly dryRun?: DryRun;
  readonly skipRefused: boolean;
  readonly checksWorkloadCluster: boolean;
}

/** What the checks of a review share. */
export interface Reviewer {
  readonly cluster: Cluster;
  readonly caller: Caller;
  readonly options: ReviewOptions;
  readonly sendsNoDryRun?: boolean;
}
