// Takes a teardown's Lease. Two runs may have drawn different IDs for the same objects, so a name cannot keep them
// apart. Each writes its Lease and then lists them all: at least one sees the other, and the earlier write wins.
import type { Cluster } from '../cluster/cluster.js';
import type { PatchOperation } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { field, type JsonObject } from '../model/object.js';
import { refuseIfChanged } from '../verdict/consent.js';
import { stillRunning } from '../verdict/rivals.js';
import { isInTheWay, leaseBody, type Lease, type LeaseContent } from './lease.js';
import { isRenewed } from './liveness.js';
import type { LeaseReader } from './reader.js';
import { findUnfinished, namespacesOf, type Extent, type Unfinished } from './unfinished.js';

const MOST_TRIES = 3;

interface Taking {
  readonly id: string;
  readonly extent: Extent;
  /** Those that the plan met. */
  readonly shown: readonly Unfinished[];
  readonly isResumed: boolean;
  /** Absent where the run takes no Lease, and only looks for other runs. */
  readonly wanted?: {
    readonly namespace: string;
    readonly content: LeaseContent & { readonly since: number };
  };
}

/** Throws, and leaves the Leases as they were, unless this run is the one to go on. Gives its Lease, if it got one. */
export async function takeLease(
  cluster: Cluster,
  reader: LeaseReader,
  taking: Taking,
): Promise<Lease | undefined> {
  const { client } = cluster;
  const { id, extent, shown, wanted } = taking;
  const known = shown.flatMap(({ leases }) => leases);
  const isWanted = (lease: Lease): boolean => lease.id === id && lease.object.namespace === wanted?.namespace;
  const namespaces = [
    ...namespacesOf(extent),
    ...known.map(({ object }) => object.namespace!),
    ...(wanted ? [wanted.namespace] : []),
  ];
  let former = known.find(isWanted);
  let own: Lease | undefined;
  for (let tries = 0; !own && tries < MOST_TRIES; tries++) {
    const body = wanted && leaseBody(id, wanted.content);
    const writing =
      body &&
      (former
        ? replace(cluster, former, body)
        : client.create({ type: reader.type!, namespace: wanted.namespace }, body));
    const answer = await writing?.catch(ignoreRefusal);
    // Only the list tells whether it is this run's, since the answer to an earlier try may have been lost.
    reader.forget();
    const leases = await reader.read(namespaces);
    own = wanted && leases.find(({ holder }) => holder === wanted.content.holder);
    try {
      await refuseIfEnded(reader, known, leases);
      await refuseIfOvertaken(cluster, await findUnfinished(cluster, reader, extent, own), taking, own);
    } catch (error) {
      if (own)
        await (former ? replace(cluster, own, former.body) : client.delete(own.object)).catch(ignoreRefusal);
      throw error;
    }
    // A run that took the Lease and gave it back has changed nothing but its version.
    if (answer !== 'conflict') break;
    former = leases.find(isWanted);
  }
  await Promise.allSettled(
    known
      .filter(({ object }) => object.uid !== own?.object.uid)
      .map((lease) => (own && lease.id === id ? client.delete(lease.object) : countRun(cluster, lease))),
  );
  return own;
}

async function refuseIfEnded(
  reader: LeaseReader,
  known: readonly Lease[],
  latest: readonly Lease[],
): Promise<void> {
  const uids = new Set(latest.map(({ object }) => object.uid));
  for (const { id, object } of known)
    if (!uids.has(object.uid) && (await reader.canRead(object.namespace!)))
      refuseIfChanged([`Teardown ${id} has ended`]);
}

async function refuseIfOvertaken(
  cluster: Cluster,
  met: readonly Unfinished[],
  { id, shown, isResumed }: Taking,
  own: Lease | undefined,
): Promise<void> {
  const versionOf = ({ object }: Lease): number => Number(object.resourceVersion);
  const known = new Map(shown.flatMap(({ leases }) => leases).map((lease) => [lease.object.uid, lease]));
  const expected = new Set([id, ...shown.map((one) => one.id)]);
  for (const lease of met.flatMap(({ leases }) => leases)) {
    const before = known.get(lease.object.uid);
    if (lease === own || (before && versionOf(before) === versionOf(lease))) continue;
    // No run renews its Lease before it has won. One that wrote later gives way, unless it cannot read this run's.
    const isLater = own && lease.renewedAt === lease.since && versionOf(lease) > versionOf(own);
    const isRival = isInTheWay(lease, isResumed);
    if (isRival && (!isLater || (await isRenewed(cluster, lease))))
      throw stillRunning(lease, cluster.client.now());
    if (!isRival && lease.number !== before?.number)
      refuseIfChanged([`Another run has worked on teardown ${lease.id}`]);
    expected.add(lease.id);
  }
  refuseIfChanged(
    met.filter((one) => !expected.has(one.id)).map((one) => `Another run has begun teardown ${one.id}`),
  );
}

/** Records that a run which does not hold this Lease has acted on its teardown. A holder that is still alive stops. */
export function countRun({ client }: Cluster, { object, number }: Lease): Promise<unknown> {
  return client.patch(object, [
    { op: 'add', path: '/spec/holderIdentity', value: '' },
    { op: 'add', path: '/spec/leaseTransitions', value: number },
  ]);
}

function replace({ client }: Cluster, { object }: Lease, body: JsonObject): Promise<unknown> {
  const patch: PatchOperation[] = [
    { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
    { op: 'add', path: '/metadata/annotations', value: field(body, 'metadata', 'annotations') ?? {} },
    { op: 'add', path: '/spec', value: body.spec ?? {} },
  ];
  return client.patch(object, patch);
}

/** A quota or a webhook may refuse a Lease, and a run can do without. */
function ignoreRefusal(error: unknown): void {
  if (!(error instanceof SafeDeleteError)) throw error;
}
