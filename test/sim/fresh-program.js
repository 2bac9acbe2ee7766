import { join } from 'node:path';
import { scratchDirectory } from '../support/scratch.js';
import { buildProgram, loadProgram } from './program.js';

/** Builds the program for a test file, and loads it. `settings` are esbuild's. */
export async function freshProgram(settings) {
  const file = join(scratchDirectory('simulate'), 'program.mjs');
  await buildProgram(file, settings);
  return { ...(await loadProgram(file)), file };
}
