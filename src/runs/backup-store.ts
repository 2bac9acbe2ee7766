// Backups on disk. Copies are in the state directory, as copies/CLUSTER/TIME-TITLE.
import { createHash } from 'node:crypto';
import { constants, readFileSync } from 'node:fs';
import { access, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import {
  BACKUP_FILES,
  isExpired,
  isSameCluster,
  type BackupManifest,
  type BackupStore,
  type ClusterIdentity,
  type OpenBackup,
} from './manifest.js';
import { messageOf } from '../model/error.js';
import type { JsonObject } from '../model/object.js';
import { removeExpiredStripCopies, saveCopy } from './strip-copy.js';
import { writeBackup, writeManifest, writeOriginals } from './backup.js';
import {
  createUnique,
  makePrivateDirectory,
  safeName,
  stateDirectory,
  timeInName,
  timestamp,
} from '../files/private-file.js';

/** A copy gets its name only once it is whole. */
const PARTIAL = '.partial';
const COPY_NAME = /^\d{8}T\d{6}Z-/;

/** The reader brings a validator, which a run that only writes can do without. */
const reader = (): Promise<typeof import('./backup-reader.js')> => import('./backup-reader.js');

export const backupStore: BackupStore = {
  async whyNoCopy() {
    try {
      await makePrivateDirectory(copiesDirectory());
      await access(copiesDirectory(), constants.W_OK);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  },
  write: (manifest, bodies, directory) =>
    directory === undefined ? writeCopy(manifest, bodies) : writeBackup(directory, manifest, bodies),
  read: async (directory) => (await reader()).readBackup(directory),
  async list(where) {
    if (typeof where === 'string')
      return (await reader()).listBackups(await (await reader()).backupsAround(where));
    const copies = (await allCopies()).filter((path) => !path.endsWith(PARTIAL));
    if (copies.length === 0) return [];
    // A copy whose manifest is damaged must not let an older one pass for the latest.
    return (await (await reader()).listBackups(copies)).filter(({ directory, manifest }) =>
      manifest ? isSameCluster(manifest, where) : directory.startsWith(clusterDirectory(where)),
    );
  },
  async listCopies(except) {
    const copies = (await allCopies()).filter((path) => !path.endsWith(PARTIAL) && !except.has(path));
    return copies.length === 0 ? [] : (await reader()).listBackups(copies);
  },
  whyAbsent: (directory) =>
    access(join(directory, BACKUP_FILES.originals)).then(
      () => undefined,
      () =>
        directory.startsWith(copiesDirectory()) && isExpired(timeInName(basename(directory)))
          ? 'expired'
          : 'gone',
    ),
  async markFinished(directory) {
    await writeManifest(directory, {
      ...(await (await reader()).readManifest(directory)),
      unfinished: false,
    });
  },
  removeCopy: (directory) => rm(directory, { recursive: true, force: true }),
  saveStripped: saveCopy,
  removeExpired: async () =>
    void (await Promise.allSettled([removeExpiredCopies(), removeExpiredStripCopies()])),
};

async function removeExpiredCopies(): Promise<void> {
  for (const path of await allCopies()) if (hasExpired(path)) await backupStore.removeCopy(path);
}

function copiesDirectory(): string {
  // No context's name is written with an @, so this meets none of the directories that strips save to.
  return join(stateDirectory(), '@copies');
}

function clusterDirectory({ clusterUid, server }: ClusterIdentity): string {
  const digest = createHash('sha256').update(clusterUid ?? server);
  return join(copiesDirectory(), digest.digest('hex').slice(0, 8));
}

async function writeCopy(manifest: BackupManifest, bodies: readonly JsonObject[]): Promise<OpenBackup> {
  const parent = clusterDirectory(manifest);
  await makePrivateDirectory(parent);
  const stem = join(parent, `${timestamp()}-${safeName(manifest.title.toLowerCase()).slice(0, 40)}`);
  const partial = await createUnique(stem, PARTIAL, (path) => mkdir(path, { mode: 0o700 }));
  try {
    const add = await writeOriginals(partial, manifest, bodies);
    const directory = await createUnique(stem, '', (path) => rename(partial, path));
    return { directory, add: (...more) => add(directory, ...more) };
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

async function allCopies(): Promise<string[]> {
  const below = async (directory: string, pattern: RegExp): Promise<string[]> =>
    (await readdir(directory, { withFileTypes: true }).catch(() => []))
      .filter((entry) => entry.isDirectory() && pattern.test(entry.name))
      .map(({ name }) => join(directory, name));
  const clusters = await below(copiesDirectory(), /^[\da-f]{8}$/);
  return (await Promise.all(clusters.map((cluster) => below(cluster, COPY_NAME)))).flat();
}

/** By its manifest, or by its name where that cannot be read. Every command waits for this, and it is quickest synchronously. */
function hasExpired(directory: string): boolean {
  try {
    const { savedAt } = JSON.parse(
      readFileSync(join(directory, BACKUP_FILES.manifest), 'utf8'),
    ) as BackupManifest;
    return isExpired(Date.parse(savedAt));
  } catch {
    return isExpired(timeInName(basename(directory)));
  }
}
