// One revision of a release, as Helm stores it: JSON, gzipped, in base64. It holds values, so no error quotes it.
import { gunzipSync, gzipSync } from 'node:zlib';
import { MIB } from '../files/source.js';
import type { WholeObject } from '../kube/client.js';
import { parseJson } from '../kube/failure.js';
import { SafeDeleteError } from '../model/error.js';
import {
  field,
  listField,
  objectName,
  textField,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';

/** The server takes 1 MiB, and manifests pack to about a tenth. */
export const MOST_UNPACKED_BYTES = 32 * MIB;

export interface ReleaseRecord {
  readonly object: KubeObject;
  /** The value of `data.release`. */
  readonly stored: string;
  readonly text: string;
  readonly release: JsonObject;
}

/** The parts of a record that an uninstall changes. */
export interface RecordChange {
  readonly info: JsonObject;
  readonly hooks?: JsonObject[];
}

export function decodeRecord({ object, body }: WholeObject): ReleaseRecord {
  const stored = textField(body, 'data', 'release') ?? '';
  const text = unpack(object, stored);
  const release = parseJson(text);
  const isRelease =
    textField(release, 'info', 'status') !== undefined &&
    textField(release, 'name') === object.labels.name &&
    typeof (field(release, 'manifest') ?? '') === 'string' &&
    Array.isArray(field(release, 'hooks') ?? []) &&
    listField(release, 'hooks').every((hook) => textField(hook, 'manifest') !== undefined);
  if (!isRelease) throw unreadable(object, 'it is not a Helm release');
  return { object, stored, text, release: release as JsonObject };
}

function unpack(object: KubeObject, stored: string): string {
  // A Secret adds a layer of base64 to Helm's own.
  const packed = Buffer.from(isSecret(object) ? Buffer.from(stored, 'base64').toString() : stored, 'base64');
  if (packed[0] !== 0x1f || packed[1] !== 0x8b) return packed.toString();
  try {
    return gunzipSync(packed, { maxOutputLength: MOST_UNPACKED_BYTES }).toString();
  } catch (error) {
    const tooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    const limit = `it unpacks to more than ${MOST_UNPACKED_BYTES / MIB} MiB, which is the limit`;
    throw unreadable(object, tooLarge ? limit : 'its compressed data is damaged');
  }
}

export function unreadable(object: KubeObject, why: string): SafeDeleteError {
  return new SafeDeleteError(`The record ${objectName(object)} cannot be used: ${why}`, [
    'See whether Helm can read it, with helm status. If not, name the objects, or give their manifests to -f.',
  ]);
}

/** The rest keeps its very text: JavaScript would round the large integers in values. */
export function changeRecord(record: ReleaseRecord, change: RecordChange): ReleaseRecord {
  const changed = { ...change, info: { ...(record.release.info as JsonObject), ...change.info } };
  const given = new Map(Object.entries(changed).map(([key, value]) => [`"${key}"`, JSON.stringify(value)]));
  const members = topMembers(record.text).map((member) => {
    const key = /"[^"]*"/.exec(member)?.[0] ?? '';
    return given.get(key) ? `${key}:${given.get(key)}` : member;
  });
  const text = `{${members.join(',')}}`;
  const packed = gzipSync(text, { level: 9 }).toString('base64');
  const stored = isSecret(record.object) ? Buffer.from(packed).toString('base64') : packed;
  return { ...record, stored, text, release: { ...record.release, ...changed } };
}

/** The `"key":value` pairs of a valid JSON object. */
function topMembers(json: string): string[] {
  const members: string[] = [];
  let start = json.indexOf('{') + 1;
  let depth = 0;
  let inString = false;
  for (let index = start; depth >= 0; index++) {
    const char = json[index];
    if (char === '\\') index++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
    if (depth < 0 || (depth === 0 && char === ',')) {
      members.push(json.slice(start, index));
      start = index + 1;
    }
  }
  return members;
}

function isSecret({ type }: KubeObject): boolean {
  return type.kind === 'Secret';
}

export function statusOf({ release }: ReleaseRecord): string {
  return textField(release, 'info', 'status') ?? '';
}

export function revisionOf({ labels }: KubeObject): number {
  return Number(labels.version) || 0;
}
