import { parseJson } from './json-documents.js';
import { checkSize, SourceError, type Source, type SourceDocument } from './source.js';
import { readSource } from './text.js';
import { parseYaml } from './yaml-documents.js';

export type { SourceDocument };

export interface ReadOptions {
  /** Refuse a repeated key at any depth. Otherwise, below the top, the last one wins, as in kubectl. */
  readonly uniqueKeys?: boolean;
}

/** The YAML or JSON documents of a file, or of stdin for `-`. Empty ones are left out. */
export async function readDocuments(path: string, options?: ReadOptions): Promise<SourceDocument[]> {
  const source = await readSource(path);
  return parseDocuments(source.text, source.name, options);
}

export function parseDocuments(text: string, name: string, options: ReadOptions = {}): SourceDocument[] {
  // Joining files with cat leaves byte-order marks in the middle.
  const source = { name, text: text.replace(/\r\n?/g, '\n').replace(/(?<=^|\n)\uFEFF/g, '') };
  const nul = source.text.indexOf('\0');
  if (nul !== -1)
    throw new SourceError(
      source,
      nul,
      'this is not text, or is UTF-16 without a byte-order mark',
      'Check that it is the right file, and save it as UTF-8.',
    );
  const asYaml = (): SourceDocument[] =>
    parseYaml(source, { uniqueKeys: options.uniqueKeys ? 'everywhere' : 'top' });
  if (!/^\s*[{[]/.test(source.text)) return asYaml();

  checkSize(source, 'JSON');
  try {
    return parseJson(source, options.uniqueKeys ?? false);
  } catch (jsonError) {
    // YAML can start with a bracket too. If it is neither, the reading that got further is the likelier one.
    try {
      return asYaml();
    } catch (yamlError) {
      const bothPlaced = jsonError instanceof SourceError && yamlError instanceof SourceError;
      throw bothPlaced && isYamlAt(source, jsonError.offset, yamlError.offset) ? yamlError : jsonError;
    }
  }
}

/** Whether the text between the two faults has something that only YAML has. */
function isYamlAt({ text }: Source, jsonFault: number, yamlFault: number): boolean {
  return yamlFault > jsonFault && /^(?:---|#|[A-Za-z][\w.-]*:)/.test(text.slice(jsonFault, yamlFault));
}
