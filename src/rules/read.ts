import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { parseDocuments } from '../files/documents.js';
import { LIMITS, SAVE_AS_UTF8, UNDECODED, type Source, type SourceDocument } from '../files/source.js';
import { readSource } from '../files/text.js';
import { compareText } from '../model/collections.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';
import type { RulePack } from './pack.js';
import { validatePack } from './validate.js';

/** The packs in a file, or in the YAML and JSON files of a directory, in the order of their names. */
export async function readPacks(path: string): Promise<RulePack[]> {
  const packs: RulePack[] = [];
  const places = new Map<string, string>();
  for (const file of await filesAt(path)) {
    for (const document of await readPackFile(file)) {
      const pack = validatePack(document);
      const [here, earlier] = [document.locate(['name']), places.get(pack.name)];
      if (earlier) {
        throw new SafeDeleteError(`${here}: the pack at ${earlier} is named "${pack.name}" too`, [
          'Rename one of them.',
        ]);
      }
      places.set(pack.name, here);
      packs.push(pack);
    }
  }
  return packs;
}

/** Going on without the rules that were asked for could delete what they keep. */
export async function readSomePacks(path: string): Promise<RulePack[]> {
  const packs = await readPacks(path);
  if (packs.length > 0) return packs;
  throw new SafeDeleteError(`${path} holds no rule pack`, [
    'In a directory, packs end in .yaml, .yml or .json.',
  ]);
}

async function filesAt(path: string): Promise<string[]> {
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
    return names.sort(compareText).map((name) => join(path, name));
  } catch (error) {
    throw new SafeDeleteError(`Cannot read rules from ${path}: ${messageOf(error)}`, [
      'Give a rule pack, or a directory of them.',
    ]);
  }
}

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

async function readPackFile(path: string): Promise<SourceDocument[]> {
  const source = await readSource(path);
  const documents = parseDocuments(source.text, source.name, { uniqueKeys: true });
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
