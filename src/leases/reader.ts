// Reads the teardowns' Leases. One that cannot be read is no error: a user needs no rights on Leases.
import type { Connection } from '../cluster/cluster.js';
import { hasStatus, unlessCutOff } from '../kube/api-error.js';
import { LEASE } from '../model/kinds.js';
import { TEARDOWN_LABEL, typeByKind, type ResourceType } from '../model/object.js';
import type { LeaseName } from '../model/run.js';
import { parseLease, type Lease } from './lease.js';

/** It always exists, so a teardown that has no namespace of its own keeps its Lease there. */
export const COMMON_NAMESPACE = 'default';

type Read = Promise<readonly Lease[] | undefined>;

export class LeaseReader {
  readonly type?: ResourceType;
  /** By namespace, or for all of them. */
  private readonly lists = new Map<string | undefined, Read>();
  private readonly forbidden = new Set<string | undefined>();

  constructor(private readonly cluster: Connection) {
    this.type = typeByKind(cluster.discovery.types, LEASE);
  }

  /** Those of these namespaces, the context's and the common one. With the right to list them everywhere: all. */
  async read(namespaces: Iterable<string> = []): Promise<readonly Lease[]> {
    const everywhere = await this.list(undefined);
    if (everywhere) return everywhere;
    const lists = await Promise.all([...this.placesWith(namespaces)].map((one) => this.list(one)));
    return lists.flatMap((list) => list ?? []);
  }

  async canRead(namespace: string): Promise<boolean> {
    return ((await this.list(undefined)) ?? (await this.list(namespace))) !== undefined;
  }

  /** Where a teardown that reaches into these namespaces may have its Lease. */
  placesWith(namespaces: Iterable<string>): Set<string> {
    return new Set([COMMON_NAMESPACE, ...namespaces, this.cluster.client.cluster.namespace]);
  }

  /** The next read asks the server again. */
  forget(): void {
    this.lists.clear();
  }

  private list(namespace: string | undefined): Read {
    const { type, cluster, lists, forbidden } = this;
    if (!type || forbidden.has(namespace)) return Promise.resolve(undefined);
    const read = (): Read =>
      cluster.client.listWhole({ type, namespace, labelSelector: TEARDOWN_LABEL }).then(
        (wholes) => wholes.flatMap((whole) => parseLease(whole, cluster.client.now()) ?? []),
        (error: unknown) => void (hasStatus(unlessCutOff(error), 403) && forbidden.add(namespace)),
      );
    if (!lists.has(namespace)) lists.set(namespace, read());
    return lists.get(namespace)!;
  }
}

/** Reads one again. It takes a list, since the least rights for a teardown include no other read of Leases. */
export async function rereadLease({ client }: Connection, { id, object }: Lease): Promise<Lease | undefined> {
  const { type, namespace, name } = object;
  const wholes = await client.listWhole({ type, namespace, labelSelector: `${TEARDOWN_LABEL}=${id}` });
  const whole = wholes.find((one) => one.object.name === name);
  return whole && parseLease(whole, client.now());
}

/**
 * Gives `undefined` once the teardown has ended or was released. A Lease moves if its Namespace becomes a member, so
 * other places are searched too.
 */
export async function readLease(
  cluster: Connection,
  { namespace, name }: LeaseName,
): Promise<Lease | 'unreadable' | undefined> {
  const reader = new LeaseReader(cluster);
  const leases = (await reader.read([namespace])).filter(({ object }) => object.name === name);
  const [latest] = leases.sort((a, b) => b.number - a.number);
  return latest ?? ((await reader.canRead(namespace)) ? undefined : 'unreadable');
}
