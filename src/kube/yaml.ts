import { SourceError } from '../files/source.js';
import { toSource } from '../files/text.js';
import { parseYaml } from '../files/yaml-documents.js';
import { messageOf } from '../model/error.js';
import { isObject, type JsonObject } from '../model/object.js';

/** A document that is a mapping, or why it is none. The cause never quotes the text, which may hold a token. */
export type YamlMapping =
  { readonly values: JsonObject; readonly flaw?: undefined } | { readonly flaw: string };

/** Reads each YAML or JSON document by itself, as kubectl does. An empty one is an empty mapping. */
export function parseMappings(bytes: Buffer): YamlMapping[] {
  let nextLine = 0;
  const texts = toSource(bytes, '').text.split(/^(?=---(?:\s|$))/m);
  return texts.flatMap((text): YamlMapping | [] => {
    const linesBefore = nextLine;
    nextLine += text.split('\n').length - 1;
    // Comments and directives before the first `---` are no document.
    if (!/^[ \t]*[^\s#%]/m.test(text)) return [];
    try {
      const values = parseYaml({ name: 'it', text }, { uniqueKeys: 'nowhere' })[0]?.value ?? {};
      return isObject(values) ? { values } : { flaw: 'it is not a YAML mapping' };
    } catch (error) {
      if (error instanceof SourceError) return { flaw: `line ${linesBefore + error.line} is not valid YAML` };
      return { flaw: messageOf(error) };
    }
  });
}
