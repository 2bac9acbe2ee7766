// One revision of a release, as Helm stores it: JSON, gzipped, in base64. It holds values, so no error quotes it.
import { gunzipSync, gzipSync } from 'node:zlib';
import { MIB } from '../files/source.js';
import type { WholeObject } from '../kube/client.js';
import { tryParseJson } from '../kube/failure.js';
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
  readonly release: JsonObject;
}

/** The parts of a record that an uninstall changes. */
export interface RecordChange {
  readonly info: JsonObject;
  readonly hooks?: JsonObject[];
}

export function decodeRecord({ object, body }: WholeObject): ReleaseRecord {
  const stored = textField(body, 'data', 'release') ?? '';
  const release = tryParseJson(unpack(object, stored));
  const isRelease =
    textField(release, 'info', 'status') !== undefined &&
    textField(release, 'name') === object.labels.name &&
    typeof (field(release, 'manifest') ?? '') === 'string' &&
    Array.isArray(field(release, 'hooks') ?? []) &&
    listField(release, 'hooks').every((hook) => textField(hook, 'manifest') !== undefined);
  if (!isRelease) throw unusableRecord(object, 'it is not a Helm release');
  return { object, stored, release: release as JsonObject };
}

function unpack(object: KubeObject, stored: string): string {
  // A Secret adds a layer of base64 to Helm's own.
  const packed = Buffer.from(isSecret(object) ? Buffer.from(stored, 'base64').toString() : stored, 'base64');
  try {
    return gunzipSync(packed, { maxOutputLength: MOST_UNPACKED_BYTES }).toString();
  } catch (error) {
    const tooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    const limit = `it unpacks to more than ${MOST_UNPACKED_BYTES / MIB} MiB, which is the limit`;
    throw unusableRecord(object, tooLarge ? limit : 'its compressed data is damaged');
  }
}

export function unusableRecord(object: KubeObject, why: string): SafeDeleteError {
  return new SafeDeleteError(`The record ${objectName(object)} cannot be used: ${why}`, [
    'See whether Helm can read it, with helm status. If not, name the objects, or give their manifests to -f.',
  ]);
}

/** A very large integer in the values is rounded, as it is whenever Helm reads the record. */
export function changeRecord(record: ReleaseRecord, change: RecordChange): ReleaseRecord {
  const info = { ...(record.release.info as JsonObject), ...change.info };
  const release = { ...record.release, ...change, info };
  const packed = gzipSync(JSON.stringify(release), { level: 9 }).toString('base64');
  const stored = isSecret(record.object) ? Buffer.from(packed).toString('base64') : packed;
  return { ...record, stored, release };
}

function isSecret({ type }: KubeObject): boolean {
  return type.kind === 'Secret';
}

export function statusOf({ release }: ReleaseRecord): string {
  return textField(release, 'info', 'status') ?? '';
}

/** Where the objects and hooks are, unless they name a namespace. Flux stores the record in another. */
export function namespaceOf({ release, object }: ReleaseRecord): string {
  return textField(release, 'namespace') || object.namespace!;
}
