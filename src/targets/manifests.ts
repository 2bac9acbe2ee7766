import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readDocuments, type SourceDocument } from '../files/documents.js';
import { unreadable } from '../files/text.js';
import { compareText } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { field, textField, type Json } from '../model/object.js';
import type { TargetOptions } from '../model/options.js';
import { isName } from './words.js';

/** What identifies the object that a manifest describes. Nothing else of it is kept. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** `file:line:column`. */
  readonly locate: () => string;
}

export async function readManifests({
  files: paths,
  recursive,
}: Pick<TargetOptions, 'files' | 'recursive'>): Promise<Manifest[]> {
  const perDocument: Manifest[][] = [];
  for (const path of paths) {
    for (const file of await filesAt(path, recursive)) {
      for (const document of await readDocuments(file)) perDocument.push(manifestsIn(document));
    }
  }
  // An empty List is an answer. No document at all is more often a command that failed before the pipe.
  if (perDocument.length > 0) return perDocument.flat();
  throw new SafeDeleteError(
    `There are no manifests in ${paths.map((path) => (path === '-' ? 'stdin' : path)).join(', ')}`,
    [
      paths.includes('-')
        ? 'Check that the command before the pipe worked.'
        : 'In a directory, only .yaml, .yml and .json files are read, and subdirectories only with -R.',
    ],
  );
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (path === '-') return [path];
  if (/^https?:\/\//.test(path)) {
    throw new SafeDeleteError('-f does not fetch URLs', ['Download the manifest, or pipe it to -f -.']);
  }
  try {
    return (await stat(path)).isDirectory() ? await filesIn(path, recursive) : [path];
  } catch (error) {
    throw unreadable((error as NodeJS.ErrnoException).path ?? path, error);
  }
}

/** Like kubectl, this reads a link to a file and does not follow a link to a directory. */
async function filesIn(directory: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true });
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) found.push(recursive ? await filesIn(path, true) : []);
    else if (/\.(ya?ml|json)$/.test(entry.name)) found.push([path]);
  }
  return found.flat();
}

export function manifestsIn(document: SourceDocument): Manifest[] {
  type Path = readonly (string | number)[];
  const fail = (path: Path, problem: string, suggestion: string): never => {
    throw new SafeDeleteError(`${document.locate(path)}: ${problem}`, [suggestion]);
  };

  function text(object: Json, path: Path, keys: string[], fallback?: string): string {
    const value = field(object, ...keys) ?? fallback ?? '';
    const where = [...path, ...keys];
    if (typeof value !== 'string') return fail(where, `${keys.join('.')} is not text`, 'Put it in quotes.');
    if (value !== '' || fallback === '') return value;
    return fail(
      where,
      `${keys.join('.')} is missing`,
      'Every manifest needs apiVersion, kind and metadata.name.',
    );
  }

  function visit(object: Json, path: Path, list?: Json): Manifest[] {
    if (typeof object !== 'object' || object === null || Array.isArray(object)) {
      return fail(
        path,
        'this is not a Kubernetes object',
        'Several objects go in a List, or in documents of their own.',
      );
    }
    // The items of a list such as PodList, as the server sends it, have no type of their own.
    const itemKind = textField(list, 'kind')?.replace(/List$/, '') || undefined;
    const kind = text(object, path, ['kind'], itemKind);
    if (!/^[A-Za-z][A-Za-z\d-]*$/.test(kind)) {
      fail([...path, 'kind'], 'kind is malformed', 'It is one word, such as Deployment.');
    }
    if (
      kind === 'List' ||
      (kind.endsWith('List') && 'items' in object && !field(object, 'metadata', 'name'))
    ) {
      if (!('items' in object)) fail(path, 'items is missing', 'A List has its objects under items.');
      const items = object.items ?? [];
      if (!Array.isArray(items))
        return fail([...path, 'items'], 'items is not a list', 'Start each item with "- ".');
      return items.flatMap((item, index) => visit(item, [...path, 'items', index], object));
    }
    const apiVersion = text(object, path, ['apiVersion'], itemKind && textField(list, 'apiVersion'));
    if (!/^([a-z\d.-]+\/)?[a-z\d-]+$/.test(apiVersion)) {
      fail([...path, 'apiVersion'], 'apiVersion is malformed', 'It is GROUP/VERSION, or v1.');
    }
    const name = text(object, path, ['metadata', 'name']);
    const namespace = text(object, path, ['metadata', 'namespace'], '') || undefined;
    for (const [key, value] of Object.entries({ name, namespace })) {
      if (value === undefined || isName(value)) continue;
      fail(
        [...path, 'metadata', key],
        `metadata.${key} cannot be a name`,
        'A name is not "." or "..", and has no "/" or "%".',
      );
    }
    return [{ apiVersion, kind, name, namespace, locate: () => document.locate(path) }];
  }

  return visit(document.value, []);
}
