// Takes a teardown's Lease. Two runs may have drawn different IDs for the same objects, so a name cannot keep them
// apart. Each writes its Lease and then lists them all: at least one sees the other, and the earlier write wins.
import type { Cluster } from '../cluster/cluster.js';
import type { PatchOperation } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { field, isKind, NAMESPACE, type JsonObject } from '../model/object.js';
import { refuseIfChanged } from '../verdict/consent.js';
import { stillRunning } from '../verdict/rivals.js';
import { leaseBody, type Lease, type LeaseContent } from './lease.js';
import { isRenewed } from './liveness.js';
import { COMMON_NAMESPACE, type LeaseReader } from './reader.js';
import { findUnfinished, namespacesOf, topsOf, type Extent, type Unfinished } from './unfinished.js';

/**
 * The namespace for the Lease, if the user has the rights in one. It is never a member, which would take the Lease with
 * it. `current` is where the Lease is, if there is one.
 */
export async function homeOf(
  { client, inventory }: Cluster,
  reader: LeaseReader,
  { plan, records }: Extent,
  current: string | undefined,
): Promise<string | undefined> {
  const { type } = reader;
  const going = new Set(plan.members.flatMap(({ object }) => (isKind(object, NAMESPACE) ? object.name : [])));
  const own = [...new Set([...topsOf(plan), ...records].flatMap(({ namespace }) => namespace ?? []))];
  // A run that has only one of several namespaces would not look in the others.
  const wanted = [current, own.length > 1 ? COMMON_NAMESPACE : undefined, own[0], ...reader.placesWith([])];
  const candidates = [...new Set(wanted)].filter((one) => one !== undefined && !going.has(one)) as string[];
  const mayDoAnything = await inventory.answer((snapshot) => snapshot.mayDoAnything());
  const isUsable = async (namespace: string): Promise<boolean> => {
    if (!type || !(await reader.canRead(namespace))) return false;
    const asked = mayDoAnything ? [] : ['create', 'patch', 'delete'];
    const answers = asked.map((verb) => client.may(verb, { type, namespace }).catch(() => false));
    return (await Promise.all(answers)).every(Boolean);
  };
  const usable = await Promise.all(candidates.map(isUsable));
  return candidates.find((_, index) => usable[index]);
}

interface Taking {
  readonly id: string;
  readonly extent: Extent;
  /** Those that the plan met. */
  readonly shown: readonly Unfinished[];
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
  { id, extent, shown, wanted }: Taking,
): Promise<Lease | undefined> {
  const { client } = cluster;
  const known = shown.flatMap(({ leases }) => leases);
  const former = known.find((lease) => lease.id === id && lease.object.namespace === wanted?.namespace);
  if (wanted) {
    const body = leaseBody(id, wanted.content);
    // Only the list tells how it went, since the answer to an earlier try may have been lost.
    const writing = former
      ? replace(cluster, former, body)
      : client.create({ type: reader.type!, namespace: wanted.namespace }, body);
    await writing.catch(ignoreRefusal);
  }

  reader.forget();
  const namespaces = [...namespacesOf(extent), ...known.map(({ object }) => object.namespace!)];
  const leases = await reader.read(wanted ? [...namespaces, wanted.namespace] : namespaces);
  const own = wanted && leases.find(({ holder }) => holder === wanted.content.holder);
  try {
    await refuseIfOvertaken(cluster, await findUnfinished(cluster, reader, extent), { id, shown, own });
    const uids = new Set(leases.map(({ object }) => object.uid));
    for (const { id, object } of known)
      if (!uids.has(object.uid) && (await reader.canRead(object.namespace!)))
        refuseIfChanged([`Teardown ${id} has ended`]);
  } catch (error) {
    if (own)
      await (former ? replace(cluster, own, former.body) : client.delete(own.object)).catch(ignoreRefusal);
    throw error;
  }
  await Promise.allSettled(
    known
      .filter(({ object }) => object.uid !== own?.object.uid)
      .map((lease) => (own && lease.id === id ? client.delete(lease.object) : countRun(cluster, lease))),
  );
  return own;
}

async function refuseIfOvertaken(
  cluster: Cluster,
  met: readonly Unfinished[],
  { id, shown, own }: Pick<Taking, 'id' | 'shown'> & { readonly own?: Lease },
): Promise<void> {
  const versionOf = ({ object }: Lease): number => Number(object.resourceVersion);
  const versions = new Set([own ?? [], ...shown.map(({ leases }) => leases)].flat().map(versionOf));
  const expected = new Set([id, ...shown.map((one) => one.id)]);
  const changes: string[] = [];
  for (const lease of met.flatMap(({ leases }) => leases).filter((one) => !versions.has(versionOf(one)))) {
    // No run renews its Lease before it has won. One that wrote later gives way, unless it cannot read this run's.
    const isLater = own && lease.renewedAt === lease.since && versionOf(lease) > versionOf(own);
    if (lease.isAlive && (!isLater || (await isRenewed(cluster, lease))))
      throw stillRunning(lease, cluster.client.now());
    const before = shown
      .flatMap(({ leases }) => leases)
      .find(({ object }) => object.uid === lease.object.uid);
    if (!lease.isAlive && lease.number !== before?.number)
      changes.push(`Another run has worked on teardown ${lease.id}`);
    expected.add(lease.id);
  }
  const begun = met.filter((one) => !expected.has(one.id));
  refuseIfChanged([...changes, ...begun.map((one) => `Another run has begun teardown ${one.id}`)]);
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
