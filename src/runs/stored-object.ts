// An object of a backup. Its body stays on disk, so that memory does not follow the size of the backup.
import { groupKindOf, metadataText } from '../model/body.js';
import { parseExact } from '../model/exact-json.js';
import { textField, type JsonObject } from '../model/object.js';
import { outlineOf } from './outline.js';

export interface StoredObject {
  /** Empty where the line has none, as is `resourceVersion`. */
  readonly uid: string;
  readonly resourceVersion: string;
  readonly outline: JsonObject;
  /** The size of its line. */
  readonly bytes: number;
  /** Reads its line as it was written, without the line break. */
  readonly line: () => Promise<string>;
}

export function storedObject(body: JsonObject, bytes: number, line: StoredObject['line']): StoredObject {
  const resourceVersion = textField(body, 'metadata', 'resourceVersion') ?? '';
  return { uid: metadataText(body, 'uid'), resourceVersion, outline: outlineOf(body), bytes, line };
}

/** As the server had it. */
export async function readBody({ line }: StoredObject): Promise<JsonObject> {
  return parseExact(await line()) as JsonObject;
}

/** The same for every version of one object. A UID alone is not, since a part of an object has that one's. */
export function keyOf(body: JsonObject): string {
  const names = (['namespace', 'name', 'uid'] as const).map((key) => metadataText(body, key));
  return JSON.stringify([groupKindOf(body), ...names]);
}

/** Of the lines of one object the last counts, in the place of the first. Without a UID, no two are known to be one. */
export function latestOfEach(lines: readonly StoredObject[]): StoredObject[] {
  return [...new Map(lines.map((one, index) => [one.uid ? keyOf(one.outline) : index, one])).values()];
}
