import { LineCounter, parseAllDocuments } from 'yaml';
import type { Json, JsonObject } from '../model/object.js';

/** A document that is a mapping, or why it is none. The cause never quotes the text, which may hold a token. */
export type Mapping = { readonly values: JsonObject; readonly flaw?: undefined } | { readonly flaw: string };

/** Reads each YAML or JSON document as leniently as kubectl does. An empty one is an empty mapping. */
export function parseMappings(bytes: Buffer): Mapping[] {
  // PowerShell's `>` writes UTF-16.
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, logLevel: 'silent' } as const;
  return parseAllDocuments(text, options).map((document) => {
    const [error] = document.errors;
    if (error) return { flaw: `line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML` };
    let values: Json;
    try {
      values = (document.toJS() as Json) ?? {};
    } catch {
      return { flaw: 'its YAML aliases cannot be expanded' };
    }
    return isMapping(values) ? { values } : { flaw: 'it is not a YAML mapping' };
  });
}

export function isMapping(value: Json): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
