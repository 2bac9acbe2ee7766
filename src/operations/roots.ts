// The first step of every operation that has roots.
import type { Cluster } from '../cluster/cluster.js';
import { meetUnfinished, type Surveyed } from '../leases/carry-on.js';
import { LeaseReader } from '../leases/reader.js';
import type { JournalledCaller } from '../runs/journal.js';
import type { Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { chooseRoots, type RootChoice, type RootsRequest } from '../targets/roots.js';

/** Finds the roots, what goes with them, and the unfinished teardowns that they meet. */
export async function surveyRoots(
  cluster: Cluster,
  caller: JournalledCaller,
  asked: RootsRequest,
): Promise<Surveyed> {
  const leases = new LeaseReader(cluster);
  // They arrive while the roots are read. Whoever needs them reports a failure.
  leases.read().catch(() => {});
  const choice = await findRoots(cluster, caller, asked);
  return meetUnfinished(cluster, caller, { choice, leases }, asked.purpose);
}

export async function findRoots(
  cluster: Cluster,
  caller: JournalledCaller,
  asked: RootsRequest,
): Promise<RootChoice> {
  const { helm } = asked.targets;
  return helm
    ? (await import('../helm/choose.js')).chooseReleases(cluster, caller, asked, helm)
    : chooseRoots(cluster, caller, asked);
}

export async function traceRules(cluster: Cluster, request: PlanRequest, plan: Plan): Promise<void> {
  await (await import('../rules/trace/show.js')).showTrace(cluster, request, plan);
}
