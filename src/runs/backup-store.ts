// Backups on disk. Copies are in the state directory, as copies/CLUSTER/TIME-TITLE.
import { createHash } from 'node:crypto';
import { constants, existsSync, readFileSync } from 'node:fs';
import { access, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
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
import { removeExpiredStripCopies, saveCopy } from './strip-copy.js';
import { BackupFiles, openBackup, writeManifest } from './backup.js';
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
  open: (of, place) => (place ? openBackup(place) : openCopy(of)),
  read: async (directory) => (await reader()).readBackup(directory),
  async locate(path) {
    if (!existsSync(path)) return undefined;
    if (basename(path) === BACKUP_FILES.manifest) return dirname(path);
    // One that was cut short belongs to a run that deleted nothing.
    const listed = await backupStore.list(path);
    return (
      listed.find(({ directory }) => existsSync(join(directory, BACKUP_FILES.readme)))?.directory ?? path
    );
  },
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
  async markFinished(directory, missing) {
    await writeManifest(directory, {
      ...(await (await reader()).readManifest(directory)),
      unfinished: false,
      missing,
    });
  },
  async removeCopy(directory) {
    if (dirname(dirname(resolve(directory))) === copiesDirectory())
      await rm(directory, { recursive: true, force: true });
  },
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

async function openCopy(of: ClusterIdentity & { readonly title: string }): Promise<OpenBackup> {
  const parent = clusterDirectory(of);
  await makePrivateDirectory(parent);
  const stem = join(parent, `${timestamp()}-${safeName(of.title.toLowerCase()).slice(0, 40)}`);
  return new CopyFiles(await createUnique(stem, PARTIAL, (path) => mkdir(path, { mode: 0o700 })), stem);
}

class CopyFiles extends BackupFiles {
  constructor(
    partial: string,
    private readonly stem: string,
  ) {
    super(partial);
  }

  override async commit(manifest: BackupManifest): Promise<void> {
    await super.commit(manifest);
    if (this.directory.endsWith(PARTIAL))
      this.directory = await createUnique(this.stem, '', (path) => rename(this.directory, path));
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
