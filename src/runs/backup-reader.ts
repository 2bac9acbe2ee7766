// Reads a backup, and checks that it is whole. No error quotes a file, since that may hold a Secret's data.
import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { BACKUP_FILES, type Backup, type BackupManifest, type ListedBackup } from './manifest.js';
import { digestOf } from './outline.js';
import { latestOfEach, storedObject, type StoredObject } from './stored-object.js';
import { compareText } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { API_VERSION } from '../model/documents.js';
import { field, textField, type Json, type JsonObject } from '../model/object.js';
import { TEARDOWN_ID } from '../model/run.js';
import { readDocuments } from '../files/documents.js';
import { readLineAt, readLines, type LinePlace } from '../files/lines.js';
import { readSource, unreadable } from '../files/text.js';

const text = z.string().min(1);
const identity = { apiVersion: text, kind: text, name: text };
const ownerReference = z.looseObject({ ...identity, uid: text });

const manifestSchema = z.object({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('Backup'),
  context: z.string(),
  server: text,
  clusterUid: text.optional(),
  savedAt: z.iso.datetime({ offset: true }),
  teardown: z.string().regex(TEARDOWN_ID).optional(),
  run: z
    .object({
      number: z.int().min(1),
      beganAt: z.iso.datetime(),
      lease: z.object({ namespace: text, name: text }).optional(),
    })
    .optional(),
  title: z.string(),
  tag: z.string(),
  unfinished: z.boolean(),
  missing: z.array(z.string()),
  detached: z.array(
    z.object({
      ...identity,
      namespace: text.optional(),
      uid: text,
      ownerReferences: z.array(ownerReference),
    }),
  ),
  keptVolumes: z.array(text),
  madeByFinalizers: z.array(text),
  protections: z
    .array(
      z.object({
        object: text,
        type: text,
        namespace: text.optional(),
        name: text,
        uid: text,
        reason: z.string().optional(),
        places: z.array(text),
      }),
    )
    .optional(),
  checksum: z.object({ lines: z.int().min(0), sha256: text }).optional(),
});

const bodySchema = z.object({
  apiVersion: text,
  kind: text,
  metadata: z.object({
    name: text,
    namespace: z.string().optional(),
    uid: z.string().optional(),
    labels: z.record(z.string(), z.string()).nullish(),
    annotations: z.record(z.string(), z.string()).nullish(),
    finalizers: z.array(z.string()).nullish(),
    ownerReferences: z.array(ownerReference).nullish(),
  }),
});

type StoredManifest = BackupManifest & Pick<z.infer<typeof manifestSchema>, 'checksum'>;

export async function readBackup(directory: string): Promise<Backup> {
  const names = await namesIn(directory);
  if (!names.includes(BACKUP_FILES.readme) || !names.includes(BACKUP_FILES.originals))
    throw await notABackup(directory, names);
  const manifest = names.includes(BACKUP_FILES.manifest) ? await readManifest(directory) : undefined;
  if (
    !manifest &&
    (await readSource(join(directory, BACKUP_FILES.readme))).text.includes(BACKUP_FILES.manifest)
  )
    throw damaged(directory, `${BACKUP_FILES.manifest} is missing`);

  const promised = manifest ? manifest.checksum?.lines : await countManifests(directory, names);
  // What follows the counted lines is an addition that a kill cut short, before any delete that depended on it.
  const { lines, sha256 } = await readOriginals(directory, manifest?.checksum?.lines ?? Infinity);
  const edited = `If you edited it on purpose, remove "checksum" from ${BACKUP_FILES.manifest}.`;
  if (lines.length < (promised ?? 0)) {
    const problem = `${BACKUP_FILES.originals} has ${lines.length} of its ${promised} objects`;
    throw damaged(directory, problem, ...(manifest ? [edited] : []));
  }
  if (manifest?.checksum && sha256 !== manifest.checksum.sha256)
    throw damaged(directory, `${BACKUP_FILES.originals} has changed since it was saved`, edited);
  return { directory, manifest, objects: latestOfEach(lines) };
}

async function readOriginals(
  directory: string,
  most: number,
): Promise<{ lines: StoredObject[]; sha256: string }> {
  const lines: StoredObject[] = [];
  const hash = createHash('sha256');
  for await (const { text, place } of readLines(join(directory, BACKUP_FILES.originals))) {
    if (lines.length === most) break;
    const body = parseBody(text);
    if (typeof body === 'string')
      throw damaged(directory, `line ${place.number} of ${BACKUP_FILES.originals} ${body}`);
    hash.update(text).update('\n');
    lines.push(storedObject(body, place.bytes, readerOf(place, digestOf(text))));
  }
  return { lines, sha256: hash.digest('hex') };
}

/** The file may be edited while a plan is on show, and only what was checked and shown may be restored. */
function readerOf(place: LinePlace, digest: string): StoredObject['line'] {
  return async () => {
    const text = await readLineAt(place);
    if (digestOf(text) === digest) return text;
    throw new SafeDeleteError(
      `Line ${place.number} of ${place.path} has changed since this command read it`,
      ['Run the command again.'],
      'invalid-backup',
    );
  };
}

export async function readManifest(directory: string): Promise<StoredManifest> {
  const [document] = await readDocuments(join(directory, BACKUP_FILES.manifest)).catch((error: Error) => {
    throw damaged(directory, error.message);
  });
  const version = textField(document?.value, 'apiVersion');
  if (version !== undefined && version !== API_VERSION) {
    throw new SafeDeleteError(
      `The backup in ${directory} is of format ${version}, and this program reads ${API_VERSION}`,
      ['Restore it with the version that saved it.'],
    );
  }
  const parsed = manifestSchema.safeParse(document?.value);
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0]!;
  throw damaged(
    directory,
    `${BACKUP_FILES.manifest}: ${path.join('.') || 'it is empty, or no object'}: ${message}`,
  );
}

/** The newest first. Where a manifest cannot be read, the time in the directory's name stands in. */
export async function listBackups(directories: readonly string[]): Promise<ListedBackup[]> {
  const listed = await Promise.all(
    directories.map(async (directory) => {
      const manifest = await readManifest(directory).catch(() => undefined);
      const time =
        manifest?.savedAt.replace(/[-:]/g, '') ??
        /\d{8}T\d{6}(?=Z[^/\\]*$)/.exec(directory)?.[0].concat('.999');
      return { directory, manifest, time: time ?? '' };
    }),
  );
  return listed
    .sort((a, b) => compareText(b.time, a.time))
    .map(({ directory, manifest }) => ({ directory, manifest }));
}

/** The directory itself, and those directly below it, where they hold a backup. */
export async function backupsAround(directory: string): Promise<string[]> {
  const namesOrNone = (path: string): Promise<string[]> => readdir(path).catch(() => []);
  const below = (await namesOrNone(directory)).filter((name) => /^\d{8}T\d{6}Z/.test(name));
  const found: string[] = [];
  for (const path of [directory, ...below.map((name) => join(directory, name))])
    if ((await namesOrNone(path)).includes(BACKUP_FILES.originals)) found.push(path);
  return found;
}

/** Gives the object, or what is wrong with it. Large integers are rounded, which does not matter to an outline. */
function parseBody(line: string): JsonObject | string {
  let body;
  try {
    body = JSON.parse(line) as Json;
  } catch {
    return 'is cut short, or is not JSON';
  }
  const issue = bodySchema.safeParse(body).error?.issues[0];
  if (!issue) return body as JsonObject;
  const path = issue.path.slice(0, 2).map(String);
  return `is no Kubernetes object: ${path.join('.') || 'it'} is ${field(body, ...path) === undefined ? 'missing' : 'not valid'}`;
}

/** Release 0.1.0 wrote no count, but one numbered YAML file for each line. */
async function countManifests(directory: string, names: readonly string[]): Promise<number> {
  const remade = names.includes(BACKUP_FILES.remade)
    ? await namesIn(join(directory, BACKUP_FILES.remade))
    : [];
  return [...names, ...remade].reduce(
    (most, name) => Math.max(most, Number(/^(\d+)-.*\.yaml$/.exec(name)?.[1] ?? 0)),
    0,
  );
}

async function namesIn(directory: string): Promise<string[]> {
  return readdir(directory).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOTDIR') throw unreadable(directory, error);
    throw new SafeDeleteError(`${directory} is a file, and a backup is a directory`, [
      `Give --restore the directory that holds ${BACKUP_FILES.originals}.`,
    ]);
  });
}

async function notABackup(directory: string, names: readonly string[]): Promise<SafeDeleteError> {
  if (names.includes(BACKUP_FILES.originals))
    return damaged(
      directory,
      `${BACKUP_FILES.readme}, which is written last, is missing`,
      'A teardown whose backup was cut short has deleted nothing.',
    );
  if (names.includes(BACKUP_FILES.manifest) || names.some((name) => /^\d{3,}-.*\.yaml$/.test(name)))
    return damaged(directory, `${BACKUP_FILES.originals} is missing`);
  const below = await backupsAround(directory);
  return new SafeDeleteError(
    `${directory} holds no backup: it has no ${BACKUP_FILES.originals}`,
    below.length > 0
      ? ['These do:', ...below]
      : ['Give --restore a directory that --backup wrote, or use --undo.'],
  );
}

function damaged(directory: string, problem: string, ...advice: string[]): SafeDeleteError {
  return new SafeDeleteError(`The backup in ${directory} is damaged or incomplete: ${problem}`, [
    'Nothing was changed. Use another copy of it, or see what else there is with --undo --dry-run.',
    ...advice,
  ]);
}
