// Read once for all the test files of a process.
import { fileURLToPath } from 'node:url';
import { readPacks } from '../../src/rules/read.ts';
import { createRuleSet } from '../../src/rules/rule-set.ts';

export const BUILT_IN = await readPacks(fileURLToPath(new URL('../../plugins', import.meta.url)));

/** The rules of these packs, or of all. */
export function builtInRules(...names) {
  return createRuleSet(BUILT_IN.filter(({ name }) => names.length === 0 || names.includes(name)));
}
