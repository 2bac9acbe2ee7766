// The built-in rule packs, checked and ready for esbuild's `define`.
import { fileURLToPath } from 'node:url';
import { tsImport } from 'tsx/esm/api';

export async function packDefinitions() {
  const { readPacks } = await tsImport('../src/rules/read.ts', import.meta.url);
  const packs = await readPacks(fileURLToPath(new URL('../plugins', import.meta.url)));
  // No run reads a rule's source, and every run would have to parse it.
  for (const { rules = [], finalizers = [], views = [] } of packs)
    for (const entry of [...rules, ...finalizers, ...views]) delete entry.source;
  return { BUILT_IN_PACKS: JSON.stringify(JSON.stringify(packs)) };
}
