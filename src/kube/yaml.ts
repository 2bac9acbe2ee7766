import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { LineCounter, parseAllDocuments } from 'yaml';
import { isObject, type Json, type JsonObject } from '../model/object.js';

/** A document that is a mapping, or why it is none. The cause never quotes the text, which may hold a token. */
export type YamlMapping =
  { readonly values: JsonObject; readonly flaw?: undefined } | { readonly flaw: string };

/** Reads each YAML or JSON document as leniently as kubectl does. An empty one is an empty mapping. */
export function parseMappings(bytes: Buffer): YamlMapping[] {
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, logLevel: 'silent' } as const;
  return parseAllDocuments(legacyHookDecode(bytes), options).map((document) => {
    const [error] = document.errors;
    if (error) return { flaw: `line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML` };
    let values: Json;
    try {
      values = (document.toJS() as Json) ?? {};
    } catch {
      return { flaw: 'its YAML aliases cannot be expanded' };
    }
    return isObject(values) ? { values } : { flaw: 'it is not a YAML mapping' };
  });
}
