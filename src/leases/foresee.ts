// What a run will be able to record in the cluster. It is worked out beside the review, and so takes no time.
import type { Cluster } from '../cluster/cluster.js';
import type { KubeObject } from '../model/object.js';
import { detachedOwners, keptByFlag } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import type { Reviewed } from '../verdict/skip-refused.js';
import { combine } from '../verdict/verdict.js';
import type { Resumed, Surveyed } from './carry-on.js';
import { unlabellable, unrecordedKeepsText } from './keeps.js';
import type { LeaseReader } from './reader.js';
import { homeOf } from './home.js';
import { findUnfinished, type Extent, type Unfinished } from './unfinished.js';

export interface Recordable extends Extent {
  readonly request: PlanRequest;
  readonly leases: LeaseReader;
  readonly unfinished: readonly Unfinished[];
  readonly resumed?: Resumed;
  /** Where the Lease goes. Absent where the run needs none, or can have none. */
  readonly home?: string;
  readonly unlabellable: readonly KubeObject[];
}

/** The plan gets a warning if its keeps can be recorded nowhere. */
export async function foreseeRecord(
  cluster: Cluster,
  { choice, survey, leases, unfinished: met, resumed }: Surveyed,
  reviewing: Promise<Reviewed>,
): Promise<Reviewed & { readonly recordable: Recordable }> {
  const records = choice.manager?.records ?? [];
  const first = { plan: survey.plan, records };
  const current = met.find(({ isSame }) => isSame)?.leases[0]?.object.namespace;
  // A Lease that `--resume` made would know neither the roots nor the command, and could outlive the run.
  const [{ request, shown }, home] = await Promise.all([
    reviewing,
    current === undefined && (resumed || isOneWrite(first))
      ? undefined
      : homeOf(cluster, leases, first, current),
  ]);
  const extent = { plan: shown.plan, records };
  const unfinished = shown.plan.skipped?.length ? await findUnfinished(cluster, leases, extent) : met;
  const unlabelled = await unlabellable(cluster, request, shown.plan);
  const warnings =
    home === undefined && !resumed && unlabelled.length > 0 ? [unrecordedKeepsText(unlabelled)] : [];
  return {
    request,
    shown: { ...shown, plan: combine(shown.plan, { warnings }) },
    recordable: { ...extent, request, leases, unfinished, resumed, home, unlabellable: unlabelled },
  };
}

/** One delete cannot be left half done, so it needs no Lease. */
function isOneWrite({ plan, records }: Extent): boolean {
  const [first, second] = plan.members;
  const hasKeeps = keptByFlag(plan).length > 0 || plan.kept.some((one) => detachedOwners(one).length > 0);
  return !second && !first?.hold && !hasKeeps && !plan.keptVolumes?.length && records.length === 0;
}
