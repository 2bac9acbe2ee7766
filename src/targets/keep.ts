import type { Discovery } from '../kube/client.js';
import type { KeepPattern } from '../model/target.js';
import { expandType } from './types.js';
import { splitTypeAndName } from './words.js';

/**
 * If several groups have a type of this name, the objects of all of them are kept. Keeping too much can be
 * corrected, and deleting too much cannot.
 */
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
