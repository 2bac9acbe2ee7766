// The Node runtime that goes into an archive, as `{ executable, licence }`: two paths.
// It always has the version of the Node that runs this, which has to make the Windows executable's payload.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { extract } from 'tar';

/** Where the Node project's archives, its Windows installer and the Linux packages put the licence. */
const LICENCES = ['../LICENSE', 'LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE'];

export function runningRuntime() {
  const shared = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith('node_shared') && String(value) === 'true',
  );
  if (shared)
    throw new Error(`${process.execPath} needs libraries that other machines lack. Add --download.`);
  const licence = LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  if (!licence) throw new Error(`the licence of ${process.execPath} was not found. Add --download.`);
  return { executable: process.execPath, licence };
}

/** Gives a function from a platform to the Node project's own build for it. */
export async function officialRuntimes(dist, directory) {
  const base = `${dist.replace(/\/+$/, '')}/${process.version}`;
  const lines = String(await download(`${base}/SHASUMS256.txt`)).split('\n');
  const checksums = new Map(lines.map((line) => line.trim().split(/\s+/).reverse()));

  async function save(name) {
    const file = join(directory, name.replace('/', '-'));
    if (existsSync(file)) return file;
    const expected = checksums.get(name);
    if (!expected) throw new Error(`${base}/SHASUMS256.txt does not list ${name}`);
    const bytes = await download(`${base}/${name}`);
    const actual = createHash('sha256').update(bytes).digest('hex');
    if (actual !== expected) throw new Error(`${base}/${name} has the checksum ${actual}, not ${expected}`);
    await writeFile(file, bytes);
    return file;
  }

  async function unpack(platform) {
    const folder = `node-${process.version}-${platform}`;
    const [executable, licence] = [`${folder}/bin/node`, `${folder}/LICENSE`];
    await extract({ file: await save(`${folder}.tar.gz`), cwd: directory, strict: true }, [
      executable,
      licence,
    ]);
    return { executable: join(directory, executable), licence: join(directory, licence) };
  }

  // node.exe is published bare. The licence is the same for every platform.
  return async ({ os, node }) =>
    os === 'windows'
      ? { ...(await unpack('linux-x64')), executable: await save(`${node}/node.exe`) }
      : unpack(node);
}

async function download(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`${url}: ${error.cause?.message ?? error.message}`);
  });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
