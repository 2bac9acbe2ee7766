// Builds the self-contained archives that krew installs, and krew-manifest.yaml. docs/install.md has the options.
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { installAndBuild, root } from './install-and-build.js';
import { requireSupportedNode } from './package/support.js';

/** A name that can never resolve, so that the manifest claims no address until it is given one. */
const NO_ADDRESS = 'https://releases.invalid/kubectl-safe-delete';

async function main() {
  const { values: options } = parseArgs({
    options: {
      download: { type: 'boolean', default: false },
      platform: { type: 'string', multiple: true },
      'node-dist': { type: 'string', default: 'https://nodejs.org/dist' },
      url: { type: 'string', default: NO_ADDRESS },
      homepage: { type: 'string' },
      'allow-unsupported-node': { type: 'boolean', default: false },
    },
  });
  if (!URL.canParse(options.url)) throw new Error(`--url is not a URL: "${options.url}"`);
  if (!options['allow-unsupported-node']) requireSupportedNode(process.versions.node, Date.now());

  installAndBuild();
  // Imported only now, since in a fresh clone it is the build that installs what they need.
  const { writeArchive } = await import('./package/archive.js');
  const { krewManifest } = await import('./package/manifest.js');
  const { choosePlatforms } = await import('./package/platforms.js');
  const { officialRuntimes, runningRuntime } = await import('./package/runtime.js');

  const pjson = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  const platforms = choosePlatforms(options.platform, options.download);
  const scratch = await mkdtemp(join(tmpdir(), 'safe-delete-package-'));
  try {
    const runtimeFor = options.download
      ? await officialRuntimes(options['node-dist'], scratch)
      : runningRuntime;
    await rm(join(root, 'release'), { recursive: true, force: true });
    await mkdir(join(root, 'release'));
    const archives = [];
    for (const platform of platforms) {
      const name = `${pjson.name}-v${pjson.version}-${platform.name}.tar.gz`;
      const file = join(root, 'release', name);
      const sha256 = await writeArchive({
        root,
        pjson,
        platform,
        runtime: await runtimeFor(platform),
        scratch,
        file,
      });
      archives.push({ platform, sha256, uri: `${options.url.replace(/\/+$/, '')}/${name}` });
      console.log(`${sha256}  release/${name}`);
    }
    await writeFile(join(root, 'krew-manifest.yaml'), krewManifest(pjson, archives, options.homepage));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  if (!options.download)
    console.error('That is this platform alone. For all of them: npm run package -- --download');
}

await main().catch((error) => {
  console.error(`Packaging failed: ${error.message}`);
  process.exitCode = 1;
});
