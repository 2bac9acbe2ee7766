// `--explain` with no root.
import {
  countBackends,
  deadApis,
  deadConversions,
  deadWebhooks,
} from '../diagnose/overview/dead-backends.js';
import { ownerProblems, unresolvableIn } from '../diagnose/overview/owners.js';
import { protectionProblems } from '../diagnose/overview/protection.js';
import { isForgotten, stuckAndHeld } from '../diagnose/overview/stuck.js';
import { scanForOverview, terminatingIn, type OverviewScan } from '../diagnose/overview/scan.js';
import { lookOver } from '../diagnose/overview/scope.js';
import { readHolds } from '../leases/holds.js';
import { LeaseReader } from '../leases/reader.js';
import { uniqueBy } from '../model/collections.js';
import { EXIT } from '../model/error.js';
import { isHeld, type KubeObject } from '../model/object.js';
import { PROBLEM_TYPES, type Overview, type Problem } from '../model/overview.js';
import type { PlanOptions } from '../model/options.js';
import { overviewReport } from '../ui/overview.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Host, Inspection } from './operation.js';

export interface OverviewRequest {
  readonly operation: 'overview';
  readonly allNamespaces: boolean;
  readonly stallAfterMs: number;
  readonly planning: PlanOptions;
  /** Whether a problem gives exit 4. */
  readonly exitCode: boolean;
}

export async function prepareOverview(request: OverviewRequest, host: Host): Promise<Inspection> {
  const overview = await takeOverview(request, await host.connect());
  // An alert must not report health because the server failed. Its own narrow rights would set it off for good.
  const isSound = overview.problems.length === 0 && overview.unread.every(({ forbidden }) => forbidden);
  return {
    report: overviewReport(overview),
    finish: () => (request.exitCode && !isSound ? EXIT.incomplete : EXIT.ok),
  };
}

async function takeOverview(
  { allNamespaces, stallAfterMs, planning }: OverviewRequest,
  cluster: Cluster,
): Promise<Overview> {
  const { client, diagnoser } = cluster;
  const namespace = allNamespaces ? undefined : client.cluster.namespace;
  // A scan takes time, and an object must have been overdue already when it was listed.
  const startedAt = client.now();
  const { scanned, own, objects, unlisted } = await lookOver(cluster, namespace, scanForOverview);
  const { overdue, recent } = terminatingIn(objects, startedAt - stallAfterMs);
  const holds = await readHolds(cluster, new LeaseReader(cluster), objects.filter(isHeld));
  const forgotten = holds.filter((hold) => isForgotten(hold, startedAt));
  const owners = await findUnresolvable(cluster, scanned, startedAt);

  // The plan gives what goes with these few objects, and what the packs say of them.
  const roots = uniqueBy([...overdue, ...forgotten.map(({ object }) => object)], ({ uid }) => uid);
  const { plan, blocks } = await cluster.survey({
    cluster: client.cluster,
    roots: roots.map((object) => ({ object, tag: '', origin: 'selected' })),
    keep: [],
    options: planning,
  });
  const place = { namespace, labels: typeof own === 'object' ? own.labels : undefined };
  const evaluated = await diagnoser.evaluateByReading(plan, blocks, (context) => ({
    problems: [
      ...stuckAndHeld(context, overdue, forgotten),
      ...deadWebhooks(context, place),
      ...deadConversions(context, scanned.converted),
      ...deadApis(context),
    ],
    counts: countBackends(context, place),
    failures: context.evidence.failures,
  }));

  const protections = await protectionProblems(cluster, objects);
  const failures = new Map(evaluated.failures);
  if (own === 'forbidden') failures.set('namespaces', own);
  const unread = [...failures].map(([subject, cause]) => ({
    subject,
    cause,
    forbidden: cause === 'forbidden',
  }));
  return {
    cluster: client.cluster,
    namespace,
    now: client.now(),
    stallAfterMs,
    problems: [...evaluated.problems, ...owners, ...protections].sort(byTypeThenAge),
    recentHolds: holds.filter((hold) => !isForgotten(hold, startedAt)),
    recentDeletes: recent.length,
    lookedAt: { objects: objects.length, types: scanned.listed.length, ...evaluated.counts },
    unread: uniqueBy(
      [...unlisted, ...(scanned.unreadCrds ? [scanned.unreadCrds] : []), ...unread],
      ({ subject }) => subject,
    ),
  };
}

/** A kind may have been installed during the scan, so only a discovery after it shows that one is not served. */
async function findUnresolvable(
  { client, discovery, inventory }: Cluster,
  { objects, listed }: OverviewScan,
  startedAt: number,
): Promise<Problem[]> {
  const byUid = (uid: string): KubeObject | undefined => inventory.get(uid);
  const suspects = new Set(unresolvableIn(objects, discovery, byUid).map(({ object }) => object));
  if (suspects.size === 0) return [];
  const found = unresolvableIn([...suspects], await client.discover(), byUid);
  return ownerProblems(found, client.cluster, { byUid, listed, startedAt });
}

function byTypeThenAge(a: Problem, b: Problem): number {
  const rank = ({ type }: Problem): number => PROBLEM_TYPES.indexOf(type);
  return rank(a) - rank(b) || (a.since.at ?? 0) - (b.since.at ?? 0);
}
