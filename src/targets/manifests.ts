import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseDocuments, readDocuments, type SourceDocument } from '../files/documents.js';
import { SAVE_AS_UTF8, UNDECODED, type Source } from '../files/source.js';
import { unreadable } from '../files/text.js';
import { compareText } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { field, isObject, textField, type Json } from '../model/object.js';
import type { TargetOptions } from '../model/options.js';
import { matchesSelector } from '../model/selector.js';
import { isWebUrl, redactUrl } from '../model/url.js';
import {
  findKustomization,
  hasKustomizationName,
  isKustomizeConfig,
  useKustomize,
} from './kustomization-file.js';
import { parseLabelSelector } from './label-selector.js';
import { isName } from './words.js';

/** What identifies or selects the object that a manifest describes. Nothing else of it is kept. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Json;
  /** `file:line:column`. */
  readonly locate: () => string;
}

export interface ManifestInput {
  readonly manifests: readonly Manifest[];
  readonly notes: readonly string[];
}

/** What one value of -f or -k gave. */
interface Reading {
  readonly perDocument: readonly Manifest[][];
  readonly note?: string;
}

const MANIFEST_FILE = /\.(ya?ml|json)$/;

export async function readManifests({
  files,
  recursive,
  kustomization,
  labelSelector,
}: Pick<TargetOptions, 'files' | 'recursive' | 'kustomization' | 'labelSelector'>): Promise<ManifestInput> {
  const selector = labelSelector === undefined ? undefined : parseLabelSelector(labelSelector);
  const isSelected = ({ labels }: Manifest): boolean =>
    matchesSelector(selector, (isObject(labels) ? labels : {}) as Record<string, string>);
  const readings: Reading[] = [];
  if (kustomization !== undefined) {
    const { kustomize } = await import('./kustomize.js');
    readings.push(fromSource(await kustomize(kustomization)));
  }
  for (const path of files) {
    if (isWebUrl(path)) readings.push(fromSource(await (await import('./download.js')).download(path)));
    else readings.push(await fromPath(path, recursive));
  }
  const perDocument = readings.flatMap((reading) => reading.perDocument);
  const notes = readings.flatMap(({ note }) => note ?? []);
  // An empty List is valid input. No document at all is an error, since it usually means that the command before
  // the pipe failed.
  if (perDocument.length > 0) return { manifests: perDocument.flat().filter(isSelected), notes };
  throw noManifests(files, kustomization, notes);
}

function noManifests(files: readonly string[], kustomization: string | undefined, notes: string[]): Error {
  if (kustomization !== undefined) {
    return new SafeDeleteError(`The kustomization in ${redactUrl(kustomization)} builds no manifests`, [
      'Check its resources.',
    ]);
  }
  const names = files.map((path) => (path === '-' ? 'stdin' : redactUrl(path)));
  let advice = 'In a directory, only .yaml, .yml and .json files are read, and subdirectories only with -R.';
  if (files.includes('-')) advice = 'Check that the command before the pipe worked.';
  else if (files.every(isWebUrl)) advice = 'Check that the URL is that of the file itself.';
  else if (files.every((path) => MANIFEST_FILE.test(path)))
    advice = 'Check that the command that wrote the file worked.';
  return new SafeDeleteError(`There are no manifests in ${names.join(', ')}`, [...notes, advice]);
}

function fromSource({ text, name }: Source): Reading {
  return { perDocument: parseDocuments(text, name).map(manifestsIn) };
}

/** Reads the files even if there is a kustomization among them, which only adds a note. */
async function fromPath(path: string, recursive: boolean): Promise<Reading> {
  const files = await filesAt(path, recursive);
  const kustomization = await findKustomization(files);
  const note = kustomization && `${kustomization} is a kustomization, which -f does not build`;
  const perDocument: Manifest[][] = [];
  try {
    for (const file of files.filter((file) => file === path || MANIFEST_FILE.test(file))) {
      for (const document of await readDocuments(file)) perDocument.push(manifestsIn(document));
    }
  } catch (error) {
    if (!note || !(error instanceof SafeDeleteError)) throw error;
    throw new SafeDeleteError(note, [useKustomize(kustomization), `With -f: ${error.message}`]);
  }
  return { perDocument, note: note && `${note}. ${useKustomize(kustomization)}` };
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (path === '-') return [path];
  try {
    return (await stat(path)).isDirectory() ? await filesIn(path, recursive) : [path];
  } catch (error) {
    if (/^[a-z][a-z\d+.-]+:\/\//i.test(path)) {
      throw new SafeDeleteError(`Cannot download ${redactUrl(path)}: -f takes only http and https URLs`, [
        'Give the path of a file, or pipe the manifests to -f -.',
      ]);
    }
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
    else if (MANIFEST_FILE.test(path) || hasKustomizationName(path)) found.push([path]);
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
    if (value.includes(UNDECODED)) fail(where, `${keys.join('.')} is not valid UTF-8 text`, SAVE_AS_UTF8);
    if (value !== '' || fallback === '') return value;
    return fail(
      where,
      `${keys.join('.')} is missing`,
      'Every manifest needs apiVersion, kind and metadata.name.',
    );
  }

  function visit(object: Json, path: Path, list?: Json): Manifest[] {
    if (!isObject(object)) {
      return fail(
        path,
        'this is not a Kubernetes object',
        'Several objects go in a List, or in documents of their own.',
      );
    }
    if (isKustomizeConfig(object) && !field(object, 'metadata', 'name')) {
      fail(
        path,
        'this is a kustomization, not an object',
        'To delete what it builds, give its directory to -k.',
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
    const labels = field(object, 'metadata', 'labels');
    return [{ apiVersion, kind, name, namespace, labels, locate: () => document.locate(path) }];
  }

  return visit(document.value, []);
}
