import { isRecord } from '../helm/revisions.js';
import { SECRET } from '../model/kinds.js';
import { field, isKind, typeName, type Json, type JsonObject, type KubeObject } from '../model/object.js';
import type { BodyPart, Snapshot } from '../model/snapshot.js';
import { glob } from './glob.js';

export type ReadBody = (object: KubeObject, part: BodyPart) => JsonObject | undefined;

/** A Secret has no field `release`, so on a Helm record that path is free to name what the release installed. */
export function bodiesIn(snapshot: Snapshot): ReadBody {
  return (object, part) =>
    isRecord(object) && isKind(object, SECRET) && /^release\b/.test(part.name)
      ? snapshot.releaseSummary(object)
      : snapshot.body(object, part);
}

/** A place in an object. It has a value for each entry of every list on the way. */
export interface Path {
  /** Without a `metadata` that could have been left out. */
  readonly segments: readonly string[];
  /** It lies outside the metadata, so reading it costs a request. */
  readonly needsBody: boolean;
  read(object: KubeObject, body: ReadBody): readonly Json[];
}

const METADATA = new Map<string, (object: KubeObject) => Json | undefined>([
  ['name', (object) => object.name],
  ['namespace', (object) => object.namespace],
  ['uid', (object) => object.uid],
  ['kind', (object) => object.type.kind],
  ['group', (object) => object.type.group],
  ['resource', (object) => typeName(object.type)],
  ['categories', (object) => object.type.categories as string[]],
  ['labels', (object) => object.labels],
  ['annotations', (object) => object.annotations],
  ['finalizers', (object) => object.finalizers as string[]],
  ['ownerReferences', (object) => object.owners as unknown as Json],
  ['deletionTimestamp', (object) => object.deletionTimestamp],
]);

const PATH = /^[\w-]+(\.[\w-]+|\[[^[\]]+\])*$/;

/** `spec.volumes.name`, `labels[example.com/app]`, `status.conditions[type=Ready].status`. */
export function parsePath(text: string): Path {
  if (!PATH.test(text)) {
    throw new Error(`"${text}" is not a path: write it like spec.secretRef.name or labels[example.com/app]`);
  }
  const segments = (text.match(/\[[^\]]+\]|[\w-]+/g) ?? []).map((step) =>
    step.startsWith('[') ? step.slice(1, -1) : step,
  );
  if (segments[0] === 'metadata' && METADATA.has(segments[1] ?? '')) segments.shift();
  const fromMetadata = METADATA.get(segments[0] ?? '');
  let steps: ReturnType<typeof parseStep>[] | undefined;
  const walk = (start: Json | undefined): readonly Json[] => {
    steps ??= segments.slice(fromMetadata ? 1 : 0).map(parseStep);
    let values = entries(start);
    for (const step of steps) values = values.length === 1 ? step(values[0]) : values.flatMap(step);
    return values;
  };
  const part = { name: text, read: walk };
  return {
    segments,
    needsBody: !fromMetadata,
    read: (object, body) => walk(fromMetadata ? fromMetadata(object) : body(object, part)),
  };
}

/** The text of a path with these segments. */
export function pathOf(segments: readonly string[]): string {
  return segments
    .map((segment, index) => (/^[\w-]+$/.test(segment) ? `${index ? '.' : ''}${segment}` : `[${segment}]`))
    .join('');
}

/** What a segment like `type=Ready` asks of an entry. */
export function filterIn(segment: string): { key: string; value: string } | undefined {
  const equals = segment.indexOf('=');
  return equals > 0 ? { key: segment.slice(0, equals), value: segment.slice(equals + 1) } : undefined;
}

function parseStep(segment: string): (value: Json | undefined) => readonly Json[] {
  const filter = filterIn(segment);
  if (filter) return (value) => (textOf(field(value, filter.key)) === filter.value ? entries(value) : []);
  if (!segment.includes('*')) return (value) => entries(field(value, segment));
  const fits = glob(segment);
  return (value) =>
    Object.keys(value ?? {})
      .filter(fits)
      .flatMap((key) => entries(field(value, key)));
}

function entries(value: Json | undefined): readonly Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

function textOf(value: Json | undefined): string {
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

/** The values as text. Empty ones are left out, so that they match nothing. */
export function readTexts(path: Path, object: KubeObject, body: ReadBody): string[] {
  return path
    .read(object, body)
    .map(textOf)
    .filter((text) => text !== '');
}
