// Bundles src/ into dist/. Chunks that only some runs need are loaded on demand.
import { rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { thirdPartyLicences } from './licences.js';
import { packDefinitions } from './packs.js';

const root = fileURLToPath(new URL('..', import.meta.url));

await rm(`${root}dist`, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['src/main.ts', 'src/index.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  metafile: true,
  define: await packDefinitions(),
  external: [
    // oclif asks for it only to run plugins from their source, which is turned off.
    'typescript',
    // system-ca asks for these only on macOS and Windows, where it is not called.
    '@mongodb-js/macos-export-certificate-and-key',
    'win-export-certificate-and-key',
  ],
  // The CommonJS dependencies expect these.
  banner: {
    js: [
      "import { createRequire as __createRequire } from 'node:module';",
      'const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;',
    ].join(' '),
  },
});
await writeFile(`${root}dist/THIRD-PARTY-LICENSES.txt`, await thirdPartyLicences(root, metafile));
