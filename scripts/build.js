// Bundles src/ into dist/: as modules, whose chunks are loaded on demand, and as the one script that src/start.ts runs.
import { createHash } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { thirdPartyLicences } from './licences.js';
import { packDefinitions } from './packs.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const define = await packDefinitions();
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
  external: [
    // oclif asks for it only to run plugins from their source, which is turned off.
    'typescript',
    // system-ca asks for these only on macOS and Windows, where it is not called.
    '@mongodb-js/macos-export-certificate-and-key',
    'win-export-certificate-and-key',
  ],
};

async function buildModules() {
  const { metafile } = await build({
    ...common,
    entryPoints: ['src/main.ts', 'src/index.ts'],
    outdir: 'dist',
    splitting: true,
    format: 'esm',
    metafile: true,
    define,
    // The CommonJS dependencies expect these.
    banner: {
      js: [
        "import { createRequire as __createRequire } from 'node:module';",
        'const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;',
      ].join(' '),
    },
  });
  await writeFile(`${root}dist/THIRD-PARTY-LICENSES.txt`, await thirdPartyLicences(root, metafile));
}

async function buildScript() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ['src/main.ts'],
    format: 'cjs',
    write: false,
    define: { ...define, 'import.meta.url': '__moduleUrl' },
    banner: { js: '(function (require, __dirname, __moduleUrl, __importModule) {' },
    footer: { js: '})' },
  });
  const script = outputFiles[0].text
    // oclif imports the hooks of plugins.
    .replaceAll('await import(', 'await __importModule(')
    // ASCII is read and held in half the time and space. esbuild escapes all but regular expressions.
    .replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  await writeFile(`${root}dist/script.js`, script);
  await build({
    ...common,
    entryPoints: ['src/start.ts'],
    outfile: 'dist/start.cjs',
    format: 'cjs',
    define: { SCRIPT_HASH: JSON.stringify(createHash('sha256').update(script).digest('hex')) },
  });
}

await rm(`${root}dist`, { recursive: true, force: true });
await buildModules();
await buildScript();
