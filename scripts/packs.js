// The built-in rule packs, checked and ready for esbuild's `define`.
import { fileURLToPath } from 'node:url';
import { tsImport } from 'tsx/esm/api';

export async function packDefinitions() {
  const { readPacks } = await tsImport('../src/rules/read.ts', import.meta.url);
  const packs = await readPacks(fileURLToPath(new URL('../plugins', import.meta.url)));
  return { BUILT_IN_PACKS: JSON.stringify(JSON.stringify(packs)) };
}
