// Records where each pack came from. That is kept outside the pack, so that a pack stays the plain data that its
// author wrote.
import type { SourceDocument } from '../files/documents.js';
import type { Position } from '../model/rule-check.js';
import type { RuleSet } from '../model/rules.js';
import { placeText, type Place, type RulePack } from './pack.js';

export interface Packs {
  readonly builtIn: readonly RulePack[];
  /** The user's, in the order of loading. */
  readonly own: readonly RulePack[];
}

export const documentOf = new WeakMap<RulePack, SourceDocument>();
export const packsOf = new WeakMap<RuleSet, Packs>();

export function positionIn(pack: RulePack, place: Place): Position {
  const text = documentOf.get(pack)?.locate(place) ?? pack.name;
  const [, file, line, column] = /^(.*):(\d+):(\d+)$/s.exec(text) ?? [];
  const key = placeText(place);
  return file === undefined ? { file: text, key } : { file, line: Number(line), column: Number(column), key };
}
