import { LIMITS, type SourceDocument } from '../files/source.js';
import { SAVE_AS_UTF8, UNDECODED } from '../files/text.js';
import { SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';

/**
 * Refuses a file of packs that is too large to check quickly, or that has text which could not be decoded.
 * Every value of a pack is checked and compiled, and again for each alias of it, so aliases count in full.
 */
export function checkPackFile(name: string, documents: readonly SourceDocument[]): void {
  let values = 0;
  let characters = 0;
  const path: string[] = [];

  function refuse(limit: number, what: string): never {
    throw new SafeDeleteError(
      `${name} has more than ${number(limit)} ${what}, which is the limit for rule packs`,
      ['An alias counts as all that it stands for. Split the file into several packs, each in its own file.'],
    );
  }

  function checkText(document: SourceDocument, text: string): void {
    characters += text.length;
    if (characters > LIMITS.packCharacters) refuse(LIMITS.packCharacters, 'characters in keys and values');
    // A rule with such text would match nothing, and so keep nothing.
    if (text.includes(UNDECODED))
      throw new SafeDeleteError(`${document.locate(path)}: this is not valid UTF-8 text`, [SAVE_AS_UTF8]);
  }

  function check(document: SourceDocument, value: Json | undefined): void {
    if (++values > LIMITS.packValues) refuse(LIMITS.packValues, 'values');
    if (typeof value === 'string') checkText(document, value);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(String(key));
      if (typeof key === 'string') checkText(document, key);
      check(document, child);
      path.pop();
    }
  }

  for (const document of documents) check(document, document.value);
}
