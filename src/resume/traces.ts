// Finds the unfinished teardowns, by their holds and their Leases, and tells which of them no run looks after.
import type { Cluster } from '../cluster/cluster.js';
import { scanScope } from '../diagnose/overview/scan.js';
import { lookOver } from '../diagnose/overview/scope.js';
import { isForgotten } from '../diagnose/overview/stuck.js';
import { readHolds } from '../leases/holds.js';
import type { Lease } from '../leases/lease.js';
import { isRenewed, waitingText } from '../leases/liveness.js';
import { LeaseReader } from '../leases/reader.js';
import { idsOn } from '../leases/signs.js';
import type { Caller } from '../model/caller.js';
import { compareText, groupBy } from '../model/collections.js';
import { isHeld, isKind, isMarked, NAMESPACE, type KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import type { BlindSpot } from '../model/snapshot.js';
import { controllersOf } from '../plan/root-label.js';
import { fingerprint } from '../runs/tags.js';
import type { Trace } from './model.js';

export interface Search {
  /** Absent for the whole cluster. */
  readonly namespace?: string;
  /** Only a teardown that has shown no life for this long is abandoned. */
  readonly idleMs?: number;
}

/** Waits to find out whether a Lease that seems to be alive is. `unread` may hide a hold. */
export async function findTraces(
  cluster: Cluster,
  caller: Caller,
  search: Search,
): Promise<{ traces: Trace[]; unread: readonly BlindSpot[] }> {
  const lapsed = new Set<string>();
  const first = await readTraces(cluster, search, lapsed);
  const doubtful = first.traces.flatMap(({ leases }) => leases).filter(({ isAlive }) => isAlive);
  await Promise.all(
    doubtful.map(async (lease) => {
      caller.note(waitingText(lease, cluster.client.now()));
      if (!(await isRenewed(cluster, lease))) lapsed.add(lease.object.resourceVersion);
    }),
  );
  if (lapsed.size === 0) return first;
  await cluster.inventory.refresh();
  return readTraces(cluster, search, lapsed);
}

/** `lapsed` has the versions of the Leases that were not renewed. */
async function readTraces(
  cluster: Cluster,
  { namespace, idleMs }: Search,
  lapsed: ReadonlySet<string>,
): ReturnType<typeof findTraces> {
  const { objects, unlisted } = await lookOver(cluster, namespace, scanScope);
  const { inventory, client } = cluster;
  const reader = new LeaseReader(cluster);
  const read = await reader.read(namespace === undefined ? [] : [namespace]);
  const allHolds = await readHolds(cluster, reader, objects.filter(isHeld));
  // The holds of an earlier version have no ID.
  const topOf = (object: KubeObject): KubeObject =>
    controllersOf(object, (uid) => inventory.get(uid)).at(-1) ?? object;
  const holdsOf = groupBy(allHolds, ({ teardown, object }) => teardown ?? topOf(object).uid);

  const namespaces = objects.filter((object) => isKind(object, NAMESPACE));
  const signed = new Set(objects.flatMap(idsOn));
  const isNear = ({ id, roots }: Lease): boolean =>
    namespace === undefined ||
    holdsOf.has(id) ||
    signed.has(id) ||
    [...roots].some(
      ([scope, named]) =>
        scope.endsWith(`/${namespace}`) || namespaces.some(({ uid }) => named.includes(fingerprint(uid))),
    );
  const leasesOf = groupBy(
    read.filter(isNear).sort((a, b) => b.number - a.number),
    ({ id }) => id,
  );

  const emptied = new Set(namespaces.filter(isMarked).map(({ name }) => name));
  const isOld = (time = 0): boolean => Math.abs(client.now() - time) >= (idleMs ?? 0);
  // A Namespace that somebody deletes takes the Lease with it. Should the run be alive, helping it does no harm.
  const isStale = (hold: Hold): boolean =>
    idleMs === undefined
      ? isForgotten(hold, client.now()) || emptied.has(hold.object.namespace ?? '')
      : isOld(hold.since);

  function runOf(leases: readonly Lease[], holds: readonly Hold[]): Trace['run'] {
    if (leases.length === 0) return holds.every(isStale) ? 'abandoned' : 'unknown';
    if (leases.some(({ isAlive, object }) => isAlive && !lapsed.has(object.resourceVersion))) return 'alive';
    return leases.every(({ renewedAt }) => isOld(renewedAt)) ? 'abandoned' : 'recent';
  }

  const traces = [...new Set([...holdsOf.keys(), ...leasesOf.keys()])].sort(compareText).map((key) => {
    const [leases, holds] = [leasesOf.get(key) ?? [], holdsOf.get(key) ?? []];
    return { id: leases[0]?.id ?? holds[0]?.teardown, leases, holds, run: runOf(leases, holds) };
  });
  return { traces, unread: unlisted };
}
