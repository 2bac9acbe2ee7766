// A run that carries on has only the members that are left, and an undo has to bring back all of them.
import type { Cluster } from '../cluster/cluster.js';
import { identifyCluster } from '../cluster/identity.js';
import type { Plan } from '../model/plan.js';
import type { Stores } from './history.js';
import { beginnings } from './journal.js';
import { isSameCluster, type Backup } from './manifest.js';

export interface EarlierQuery {
  readonly plan: Plan;
  /** The ID, where an earlier run is known to have begun the teardown. */
  readonly id?: string;
  readonly tag: string;
  /** That of `--backup`. */
  readonly directory?: string;
}

/**
 * The teardown's latest backup that can be read. Where nothing in the cluster names the teardown, it is an unfinished
 * one of the same roots that has one of these very members.
 */
export async function findEarlierBackup(
  cluster: Cluster,
  { backups, journals }: Stores,
  { plan, id, tag, directory }: EarlierQuery,
): Promise<Backup | undefined> {
  const read = (path: string): Promise<Backup | undefined> => backups.read(path).catch(() => undefined);
  const journal = id === undefined ? undefined : await journals.read(id);
  const last = beginnings(journal).findLast(({ backup }) => backup !== undefined);
  const recorded = last && (await read(last.backup!));
  // A directory may have been emptied, and used again.
  if (recorded && hasBegun(recorded) && (recorded.manifest?.teardown ?? id) === id) return recorded;

  const here = await identifyCluster(cluster);
  const uids = new Set(plan.members.map(({ object }) => object.uid));
  const areRootsGone = plan.roots.length > 0 && plan.roots.every(({ gone }) => gone);
  const listed = [
    ...(directory === undefined ? [] : await backups.list(directory)),
    ...(await backups.list(here)),
  ];
  for (const { directory: path, manifest } of listed) {
    if (!manifest || !isSameCluster(manifest, here) || !hasBegun({ manifest })) continue;
    const isNamed = id !== undefined && manifest.teardown === id;
    if (!isNamed && !(manifest.unfinished && manifest.tag === tag)) continue;
    const backup = await read(path);
    const isRelated =
      backup?.objects.some(({ uid }) => uids.has(uid)) || (areRootsGone && !manifest.teardown);
    if (backup && (isNamed || isRelated)) return backup;
  }
  return undefined;
}

/** Until its run begins, a backup does not say what it lacks of earlier runs. Release 0.1.0 recorded neither. */
function hasBegun({ manifest }: Pick<Backup, 'manifest'>): boolean {
  return manifest?.teardown === undefined || manifest.run !== undefined;
}
