import type { Discovery } from '../kube/client.js';
import type { KeepPattern } from '../model/target.js';
import { expandType } from './types.js';
import { splitTypeAndName } from './words.js';

/** A word that several groups serve keeps the objects of them all: keeping too much can be put right. */
export function resolveKeep(patterns: readonly string[], discovery: Discovery): KeepPattern[] {
  return patterns.map(splitKeep).flatMap(({ type: word, name }) =>
    expandType(word, discovery)
      .flat()
      .map((type) => ({ type, name })),
  );
}

export function splitKeep(pattern: string): { type: string; name?: string } {
  return pattern.includes('/') ? splitTypeAndName(pattern) : { type: pattern };
}
