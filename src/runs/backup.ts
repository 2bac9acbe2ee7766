// Writes a backup. Its layout is described in docs/undo.md.
import { createHash, type Hash } from 'node:crypto';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BACKUP_FILES, type BackupManifest, type OpenBackup } from './manifest.js';
import { groupKindOf, metadataText } from '../model/body.js';
import { exactText } from '../model/exact-json.js';
import { API_VERSION } from '../model/documents.js';
import type { JsonObject } from '../model/object.js';
import {
  appendPrivateFile,
  createUnique,
  makePrivateDirectory,
  replacePrivateFile,
  safeName,
  timestamp,
  writePrivateFile,
} from '../files/private-file.js';
import { remadeTest, restorable, restoreRank } from './restorable.js';
import { yamlText } from '../files/yaml-text.js';

const README = `This is a backup by kubectl safe-delete. It holds Secrets, unencrypted. To restore it, run here:

  kubectl safe-delete --restore .

The data in volumes, and cloud resources, are not in the backup.

${BACKUP_FILES.originals}  every object exactly as the server had it, one on each line
${BACKUP_FILES.manifest}      the cluster, a checksum, and what else the teardown changed
`;

// kubectl reads neither subdirectories nor these extensions.
const YAML_README = `*.yaml           the objects without owner references, for: kubectl create -f .
${BACKUP_FILES.remade}/          objects that the control plane makes again by itself
`;

/** What `--backup DIR` writes: it has the objects as YAML too. */
export async function writeBackup(
  parent: string,
  manifest: BackupManifest,
  bodies: readonly JsonObject[],
): Promise<OpenBackup> {
  const directory = await emptyDirectory(parent);
  const kept = new Set(manifest.detached.map(({ uid }) => uid));
  await writeManifests(
    directory,
    bodies.filter((body) => !kept.has(metadataText(body, 'uid'))),
  );
  const add = await writeOriginals(directory, manifest, bodies, README + YAML_README);
  return { directory, add: (...more) => add(directory, ...more) };
}

/** Gives the function that adds to them, which takes the directory since that may be renamed. */
export async function writeOriginals(
  directory: string,
  manifest: BackupManifest,
  bodies: readonly JsonObject[],
  readme = README,
): Promise<(directory: string, ...more: Parameters<OpenBackup['add']>) => Promise<void>> {
  let written = { lines: 0, bytes: 0, hash: createHash('sha256') };

  // The manifest counts the lines that are whole. So a failed addition, or a kill, leaves a backup that opens.
  async function add(into: string, latest: BackupManifest, added: readonly JsonObject[]): Promise<void> {
    const lines = added.map((body) => Buffer.from(`${exactText(body)}\n`));
    const hash = lines.reduce<Hash>((sum, line) => sum.update(line), written.hash.copy());
    const bytes = await appendPrivateFile(join(into, BACKUP_FILES.originals), written.bytes, lines);
    const checksum = { lines: written.lines + lines.length, sha256: hash.copy().digest('hex') };
    await writeManifest(into, { ...latest, checksum });
    written = { lines: checksum.lines, bytes, hash };
  }

  await add(directory, manifest, bodies);
  // It is written last, so a backup without it was cut short.
  await writePrivateFile(join(directory, BACKUP_FILES.readme), readme);
  return add;
}

export function writeManifest(directory: string, fields: object): Promise<void> {
  const text = JSON.stringify({ apiVersion: API_VERSION, kind: 'Backup', ...fields }, undefined, 2);
  return replacePrivateFile(join(directory, BACKUP_FILES.manifest), `${text}\n`);
}

/** No backup replaces an earlier one. */
async function emptyDirectory(directory: string): Promise<string> {
  await makePrivateDirectory(directory);
  if ((await readdir(directory)).length === 0) return directory;
  return createUnique(join(directory, timestamp()), '', (path) => mkdir(path, { mode: 0o700 }));
}

/** Within a rank the order of deletion stays, so that an owner's controller finds its dependents and makes no others. */
async function writeManifests(directory: string, bodies: readonly JsonObject[]): Promise<void> {
  const isRemade = remadeTest(bodies);
  const digits = Math.max(3, String(bodies.length).length);
  const ranked = bodies.toSorted((a, b) => restoreRank(groupKindOf(a)) - restoreRank(groupKindOf(b)));
  for (const [index, body] of ranked.entries()) {
    const folder = isRemade(body) ? join(directory, BACKUP_FILES.remade) : directory;
    if (folder !== directory) await makePrivateDirectory(folder);
    const kind = safeName((body.kind as string).toLowerCase());
    const name = `${String(index + 1).padStart(digits, '0')}-${kind}-${safeName(metadataText(body, 'name'))}.yaml`;
    await writeFile(join(folder, name), yamlText(restorable(body)), { flag: 'wx', mode: 0o600 });
  }
}
