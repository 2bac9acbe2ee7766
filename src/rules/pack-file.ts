// Reads the documents of a file of packs, and refuses what the pack's schema cannot see.
import { parseDocuments } from '../files/documents.js';
import { LIMITS, SAVE_AS_UTF8, UNDECODED, type Source, type SourceDocument } from '../files/source.js';
import { readSource } from '../files/text.js';
import { SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';

/** Keys whose text is only shown to people. */
const PROSE = new Set([
  'because',
  'cleansUp',
  'clearedBy',
  'description',
  'effect',
  'fix',
  'leaks',
  'source',
]);
/** Keys below which the pack's author chooses the keys. */
const FREE_MAPS = new Set(['annotations', 'fields', 'labels', 'unescape', 'workloadLabels']);

/** Each starts a part of a template or of a path. Parsing takes time by these, and hardly any by the length. */
const PART_STARTS = ['{', '*', '.', '['];

export async function readPackFile(path: string): Promise<SourceDocument[]> {
  const source = await readSource(path);
  const documents = parseDocuments(source.text, source.name, { uniqueKeys: true, path: source.path });
  checkAliasedParts(source, documents);
  documents.forEach(checkDecoded);
  return documents;
}

/** A text is parsed again for each alias of it. */
function checkAliasedParts({ name, text }: Source, documents: readonly SourceDocument[]): void {
  if (!text.includes('&')) return;
  let added = -countParts(text);
  for (const { value } of documents) {
    forEachText(value, [], (one) => {
      if ((added += countParts(one)) <= LIMITS.aliasedPackParts) return;
      throw new SafeDeleteError(
        `In ${name}, aliases add more than ${number(LIMITS.aliasedPackParts)} placeholders, stars and steps of paths, which is the limit`,
        ['Split the file into several packs, each in its own file.'],
      );
    });
  }
}

function countParts(text: string): number {
  let count = 0;
  for (const start of PART_STARTS)
    for (let at = text.indexOf(start); at !== -1; at = text.indexOf(start, at + 1)) count++;
  return count;
}

/** A rule with text that could not be decoded would match nothing, and so keep nothing. */
function checkDecoded(document: SourceDocument): void {
  forEachText(document.value, [], (text, path) => {
    if (!text.includes(UNDECODED)) return;
    if (path.some((key) => PROSE.has(key)) && !path.some((key) => FREE_MAPS.has(key))) return;
    throw new SafeDeleteError(`${document.locate(path)}: this is not valid UTF-8 text`, [SAVE_AS_UTF8]);
  });
}

/** Visits the keys too. */
function forEachText(
  value: Json | undefined,
  path: string[],
  visit: (text: string, path: readonly string[]) => void,
): void {
  if (typeof value === 'string') visit(value, path);
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(String(key));
    if (typeof key === 'string') visit(key, path);
    forEachText(child, path, visit);
    path.pop();
  }
}
