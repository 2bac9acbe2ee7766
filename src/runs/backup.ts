// Writes a backup. Its layout is described in docs/undo.md.
import { createHash } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { mkdir, open, readdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BACKUP_FILES, type BackupManifest, type BackupPlace, type OpenBackup } from './manifest.js';
import { groupKindOf, metadataText } from '../model/body.js';
import { exactText, parseExact } from '../model/exact-json.js';
import { API_VERSION } from '../model/documents.js';
import type { JsonObject } from '../model/object.js';
import {
  createUnique,
  makePrivateDirectory,
  replacePrivateFile,
  safeName,
  timestamp,
  writePrivateFile,
} from '../files/private-file.js';
import { outlineOf } from './outline.js';
import { keyOf } from './stored-object.js';
import { remadeTest, restorable, restoreRank } from './restorable.js';
import { yamlText } from '../files/yaml-text.js';

const README = `This is a backup by kubectl safe-delete. It holds Secrets, unencrypted. To restore it, run here:

  kubectl safe-delete --restore .

The data in volumes, and cloud resources, are not in the backup.

${BACKUP_FILES.originals}  every object exactly as the server had it, one on each line. The last line for it counts
${BACKUP_FILES.manifest}      the cluster, a checksum, and what else the teardown changed
`;

// kubectl reads neither subdirectories nor these extensions.
const YAML_README = `*.yaml           the objects without owner references, for: kubectl create -f .
${BACKUP_FILES.remade}/          objects that the control plane makes again by itself
`;

/** Where a line is in the originals. */
interface Extent {
  readonly start: number;
  readonly length: number;
}

/** The manifest counts the lines that are whole. So a failed addition, or a kill, leaves a backup that opens. */
export class BackupFiles implements OpenBackup {
  protected readonly readme: string = README;
  private isWhole = false;
  private readonly hash = createHash('sha256');
  private lines = 0;
  private bytes = 0;

  constructor(public directory: string) {}

  protected get originals(): string {
    return join(this.directory, BACKUP_FILES.originals);
  }

  add(body: JsonObject): Extent {
    const line = Buffer.from(`${exactText(body)}\n`);
    const file = openSync(this.originals, 'a', 0o600);
    try {
      writeFileSync(file, line);
    } catch (error) {
      ftruncateSync(file, this.bytes);
      throw error;
    } finally {
      closeSync(file);
    }
    this.hash.update(line);
    this.lines++;
    this.bytes += line.length;
    return { start: this.bytes - line.length, length: line.length };
  }

  async commit(manifest: BackupManifest): Promise<void> {
    const checksum = { lines: this.lines, sha256: this.hash.copy().digest('hex') };
    const file = await open(this.originals, 'a', 0o600);
    await file.sync().finally(() => file.close());
    await writeManifest(this.directory, { ...manifest, checksum });
    // It is written last, so a backup without it was cut short.
    if (!this.isWhole) await writePrivateFile(join(this.directory, BACKUP_FILES.readme), this.readme);
    this.isWhole = true;
  }

  discard(): Promise<void> {
    return rm(this.directory, { recursive: true, force: true });
  }
}

export function writeManifest(directory: string, fields: object): Promise<void> {
  const text = JSON.stringify({ apiVersion: API_VERSION, kind: 'Backup', ...fields }, undefined, 2);
  return replacePrivateFile(join(directory, BACKUP_FILES.manifest), `${text}\n`);
}

/** No backup replaces an earlier one. */
export async function openBackup({ directory, waves }: BackupPlace): Promise<OpenBackup> {
  await makePrivateDirectory(directory);
  // Two commands may find it empty at once, and only one can make this file.
  const isFirst =
    (await readdir(directory)).length === 0 &&
    (await writePrivateFile(join(directory, BACKUP_FILES.originals), '').then(
      () => true,
      (error: NodeJS.ErrnoException) => (error.code === 'EEXIST' ? false : Promise.reject(error)),
    ));
  const make = (path: string): Promise<unknown> => mkdir(path, { mode: 0o700 });
  const own = isFirst ? directory : await createUnique(join(directory, timestamp()), '', make);
  return new FilesWithYaml(own, waves, isFirst);
}

/** What `--backup DIR` writes. The members of its first commit have a YAML file each, which follows their edits. */
class FilesWithYaml extends BackupFiles {
  protected override readonly readme = README + YAML_README;
  /** By `keyOf`: the lines that no YAML file has yet. */
  private readonly added = new Map<string, Extent & { readonly outline: JsonObject }>();
  private paths?: Map<string, string>;

  constructor(
    directory: string,
    private readonly waves: BackupPlace['waves'],
    private readonly isUsersDirectory: boolean,
  ) {
    super(directory);
  }

  override add(body: JsonObject): Extent {
    const extent = super.add(body);
    this.added.set(keyOf(body), { ...extent, outline: outlineOf(body) });
    return extent;
  }

  override async commit(manifest: BackupManifest): Promise<void> {
    const paths = (this.paths ??= this.choosePaths(manifest));
    const file = await open(this.originals, 'a+', 0o600);
    try {
      for (const [key, line] of [...this.added]) {
        const path = paths.get(key);
        if (path) {
          const { buffer } = await file.read(Buffer.alloc(line.length), 0, line.length, line.start);
          if (dirname(path) !== this.directory) await makePrivateDirectory(dirname(path));
          const body = parseExact(buffer.toString()) as JsonObject;
          await writeFile(path, yamlText(restorable(body)), { mode: 0o600 });
        }
        if (this.added.get(key) === line) this.added.delete(key);
      }
    } finally {
      await file.close();
    }
    await super.commit(manifest);
  }

  /** The user's own directory stays, with any backup that another command has put in it. */
  override async discard(): Promise<void> {
    const own = [...Object.values(BACKUP_FILES), `${BACKUP_FILES.manifest}.new`];
    const paths = [...(this.paths?.values() ?? []), ...own.map((name) => join(this.directory, name))];
    for (const path of paths) await rm(path, { recursive: true, force: true });
    if (!this.isUsersDirectory) await rmdir(this.directory);
  }

  /** Within a rank the order of deletion stays, so that an owner's controller finds its dependents and makes no others. */
  private choosePaths({ detached }: BackupManifest): Map<string, string> {
    const kept = new Set(detached.map(({ uid }) => uid));
    const uidOf = (body: JsonObject): string => metadataText(body, 'uid');
    const waveOf = (body: JsonObject): number => this.waves.get(uidOf(body)) ?? 0;
    const outlines = [...this.added.values()]
      .map(({ outline }) => outline)
      .filter((one) => !kept.has(uidOf(one)))
      .sort((a, b) => restoreRank(groupKindOf(a)) - restoreRank(groupKindOf(b)) || waveOf(a) - waveOf(b));
    const isRemade = remadeTest(outlines);
    const digits = Math.max(3, String(outlines.length).length);
    return new Map(
      outlines.map((one, index) => {
        const kind = safeName((one.kind as string).toLowerCase());
        const name = `${String(index + 1).padStart(digits, '0')}-${kind}-${safeName(metadataText(one, 'name'))}.yaml`;
        return [keyOf(one), join(this.directory, isRemade(one) ? BACKUP_FILES.remade : '', name)];
      }),
    );
  }
}
