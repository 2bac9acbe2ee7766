import { existsSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { field, isObject, type Json, type JsonObject } from '../model/object.js';
import { parseMappings } from './yaml.js';

const OWNER_MAY_WRITE = 0o200;

/** A cluster, a user or a context. Its paths are relative to `directory`. */
export interface KubeconfigEntry {
  readonly values: JsonObject;
  readonly directory: string;
}

export interface Kubeconfig {
  /** Where it was looked for, whether or not each file exists. */
  readonly paths: readonly string[];
  readonly currentContext?: string;
  readonly clusters: ReadonlyMap<string, KubeconfigEntry>;
  readonly users: ReadonlyMap<string, KubeconfigEntry>;
  readonly contexts: ReadonlyMap<string, KubeconfigEntry>;
}

/** Merges as kubectl does: the first file to give a name, or a current context, wins, with its whole entry. */
export function loadKubeconfig(explicit?: string): Kubeconfig {
  const paths = explicit ? [explicit] : defaultPaths();
  const merged = {
    cluster: new Map<string, KubeconfigEntry>(),
    user: new Map<string, KubeconfigEntry>(),
    context: new Map<string, KubeconfigEntry>(),
  };
  let currentContext: string | undefined;
  for (const path of paths) {
    const document = readDocument(path, Boolean(explicit));
    currentContext ??= configText(document, 'current-context');
    for (const [section, entries] of Object.entries(merged)) {
      for (const [name, entry] of sectionEntries(document, section, path)) {
        if (!entries.has(name)) entries.set(name, entry);
      }
    }
  }
  return { paths, currentContext, clusters: merged.cluster, users: merged.user, contexts: merged.context };
}

export function namesInKubeconfig(kubeconfig?: string): {
  contexts: string[];
  clusters: string[];
  users: string[];
} {
  const { contexts, clusters, users } = loadKubeconfig(kubeconfig);
  return { contexts: [...contexts.keys()], clusters: [...clusters.keys()], users: [...users.keys()] };
}

/** An empty string is the same as no value, as it is to kubectl. */
export function configText(values: Json | undefined, ...path: string[]): string | undefined {
  const value = field(values, ...path);
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value === 'string') return value;
  throw new SafeDeleteError(`In the kubeconfig, "${path.join('.')}" must be a string`, [
    'Put its value in quotes.',
  ]);
}

/** kubectl reads YAML 1.1, which has more ways to say true. */
export function configFlag(values: Json | undefined, key: string): boolean {
  const value = field(values, key);
  return value === true || (typeof value === 'string' && /^(y|yes|on)$/i.test(value));
}

function defaultPaths(): string[] {
  const listed = process.env.KUBECONFIG;
  if (!listed) return [join(kubeDirectory(), 'config')];
  return [...new Set(listed.split(delimiter).filter(Boolean))];
}

function readDocument(path: string, required: boolean): JsonObject {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    if (!required && (error as NodeJS.ErrnoException).code === 'ENOENT') return {};
    throw malformed(path, messageOf(error));
  }
  const [document] = parseMappings(bytes);
  if (document?.flaw !== undefined) throw malformed(path, document.flaw);
  return document?.values ?? {};
}

export function sectionEntries(
  document: JsonObject,
  section: string,
  path: string,
): Map<string, KubeconfigEntry> {
  const items = document[`${section}s`] ?? [];
  if (!Array.isArray(items)) throw malformed(path, `"${section}s" is not a list`);
  const entries = new Map<string, KubeconfigEntry>();
  for (const item of items) {
    const name = configText(item, 'name') ?? '';
    const values = field(item, section) ?? {};
    if (!isObject(values)) throw malformed(path, `${section} "${name}" is not a mapping`);
    if (entries.has(name)) throw malformed(path, `it has two ${section}s named "${name}"`);
    entries.set(name, { values, directory: dirname(resolve(path)) });
  }
  return entries;
}

function malformed(path: string, cause: string): SafeDeleteError {
  return new SafeDeleteError(`Cannot read kubeconfig ${path}: ${cause}`, [
    'Correct that file, or name another with --kubeconfig or KUBECONFIG.',
  ]);
}

/** kubectl's `.kube`. `os.homedir()` can name another directory, with another cluster in it. */
export function kubeDirectory(env = process.env, platform = process.platform): string {
  return join((platform === 'win32' ? windowsHome(env) : env.HOME) ?? '', '.kube');
}

/** As in kubectl: the first candidate that has a kubeconfig, or else, in another order, the first that is writable. */
function windowsHome({ HOME, HOMEDRIVE, HOMEPATH, USERPROFILE }: NodeJS.ProcessEnv): string | undefined {
  const onDrive = HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH;
  const existing = [HOME, USERPROFILE, onDrive].filter((home): home is string => !!home && existsSync(home));
  return (
    [HOME, onDrive, USERPROFILE].find((home) => home && existsSync(join(home, '.kube', 'config'))) ??
    existing.find(isWritableDirectory) ??
    existing[0] ??
    (HOME || USERPROFILE || onDrive)
  );
}

function isWritableDirectory(path: string): boolean {
  const stats = statSync(path);
  return stats.isDirectory() && (stats.mode & OWNER_MAY_WRITE) !== 0;
}
