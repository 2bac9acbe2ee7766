// Reads a whole namespace, or the whole cluster, for an operation that has no roots.
import type { Cluster } from '../../cluster/cluster.js';
import { hasStatus } from '../../kube/api-error.js';
import { SafeDeleteError } from '../../model/error.js';
import { groupOf, NAMESPACE, typeByKind, typeName, type KubeObject } from '../../model/object.js';
import type { BlindSpot } from '../../model/snapshot.js';
import { notFoundError } from '../../targets/not-found.js';
import type { scanScope, ScopeScan } from './scan.js';

interface Scope<Scan> {
  readonly scanned: Scan;
  /** The Namespace itself. */
  readonly own?: KubeObject | 'forbidden';
  /** That, and all that was listed. */
  readonly objects: readonly KubeObject[];
  readonly unlisted: readonly BlindSpot[];
}

/** Throws if nothing could be listed. */
export async function lookOver<Scan extends ScopeScan>(
  cluster: Cluster,
  namespace: string | undefined,
  scan: (...given: Parameters<typeof scanScope>) => Scan,
): Promise<Scope<Scan>> {
  const own = namespace === undefined ? undefined : await readNamespace(cluster, namespace);
  const scanned = await cluster.look((snapshot) => scan(snapshot, cluster.rules, namespace));
  const unlisted = unlistedIn(cluster, scanned, namespace);
  if (scanned.listed.length === 0) throw nothingRead(unlisted[0], namespace);
  return {
    scanned,
    own,
    objects: typeof own === 'object' ? [own, ...scanned.objects] : scanned.objects,
    unlisted,
  };
}

/** Checks that the namespace exists. Every list in a mistyped one is empty, which would look healthy. */
async function readNamespace(
  { client, discovery, inventory }: Cluster,
  name: string,
): Promise<KubeObject | 'forbidden' | undefined> {
  const type = typeByKind(discovery.types, NAMESPACE);
  if (!type) return undefined;
  const found = await client.get({ type, name }).catch((error: unknown) => {
    if (hasStatus(error, 403)) return 'forbidden' as const;
    throw error;
  });
  if (!found) throw await notFoundError([{ type, name, given: name }], client);
  if (found !== 'forbidden') inventory.observe(found);
  return found;
}

function unlistedIn(
  { discovery, inventory, rules }: Cluster,
  { unlisted }: ScopeScan,
  namespace: string | undefined,
): BlindSpot[] {
  const undiscovered = discovery.failed.filter(
    ({ subject }) => rules.scan({ group: groupOf(subject), kind: '' }) !== 'never',
  );
  const failed = unlisted.flatMap((type) => {
    const scan = inventory.scanOf({ type, namespace });
    if (!scan || !('failure' in scan)) return [];
    const { forbidden, failure } = scan;
    return { subject: typeName(type), namespace, cause: forbidden ? 'forbidden' : failure, forbidden };
  });
  return [...failed, ...undiscovered];
}

function nothingRead(first: BlindSpot | undefined, namespace: string | undefined): SafeDeleteError {
  const where = namespace === undefined ? 'across the cluster' : `in namespace ${namespace}`;
  return new SafeDeleteError(`Nothing could be listed ${where}: ${first?.cause ?? 'no type is served'}`, [
    namespace === undefined
      ? 'To look over one namespace, give -n in place of -A.'
      : 'Check the namespace and the context. To see your rights: kubectl auth can-i --list',
  ]);
}
