// The program under test: the real operations, bundled so that each worker loads it fast.
import { fileURLToPath, pathToFileURL } from 'node:url';
import { PACK } from './pack.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const EXPORTS = `
  export { toRequest } from './src/cli/options.ts';
  export { parseFlags } from './src/cli/parse-flags.ts';
  export { openCluster } from './src/cluster/open.ts';
  export { DEFAULT_LIMITS } from './src/model/options.ts';
  export { perform } from './src/operations/perform.ts';
  export { ApiError } from './src/kube/api-error.ts';
  export { toObject } from './src/kube/metadata.ts';
  export { Aborted } from './src/kube/requester.ts';
  export { backoffMs, mayRetry } from './src/kube/retry.ts';
  export { SafeDeleteError } from './src/model/error.ts';
  export { latestOfEach, storedObject } from './src/runs/stored-object.ts';
  export { readPacks } from './src/rules/read.ts';
  export { createRuleSet } from './src/rules/rule-set.ts';
`;

/** `settings` are esbuild's, for a build of other sources. */
export async function buildProgram(outfile, settings = {}) {
  const { build } = await import('esbuild');
  await build({
    stdin: { contents: EXPORTS, resolveDir: settings.absWorkingDir ?? ROOT },
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['typescript'],
    // The CommonJS dependencies expect these.
    banner: {
      js: `import { createRequire as __createRequire } from 'node:module';
        const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;`,
    },
    ...settings,
  });
}

export async function loadProgram(file) {
  const program = await import(pathToFileURL(file));
  const packs = [...(await program.readPacks(`${ROOT}plugins`)), PACK];
  const rules = program.createRuleSet(packs);
  const made = new Map();
  const rulesWith = (pack) =>
    made.get(pack) ?? made.set(pack, program.createRuleSet([...packs, pack])).get(pack);
  return { ...program, rules, rulesWith, defaultFlags: await program.parseFlags([]) };
}
