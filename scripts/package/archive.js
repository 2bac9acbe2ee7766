import { createHash } from 'node:crypto';
import { chmod, cp, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { create } from 'tar';

const SHIPPED = ['deploy', 'dist', 'plugins', 'schemas', 'LICENSE'];

/** The same inputs give the same bytes, whoever builds them and whenever. Gives the archive's SHA-256. */
export async function writeArchive({ root, pjson, platform, runtime, scratch, file }) {
  const stage = await mkdtemp(join(scratch, 'stage-'));
  const copy = (from, to) => cp(from, join(stage, to), { recursive: true, dereference: true });

  for (const path of SHIPPED) await copy(join(root, path), path);
  await copy(runtime.licence, 'runtime/LICENSE');
  const { name, version, license, type, oclif } = pjson;
  await writeFile(
    join(stage, 'package.json'),
    `${JSON.stringify({ name, version, license, type, oclif }, null, 2)}\n`,
  );
  if (platform.os === 'windows') {
    const { writeExecutable } = await import('./windows.js');
    await writeExecutable(runtime.executable, join(stage, platform.bin), scratch);
  } else {
    await copy(runtime.executable, 'runtime/node');
    await copy(new URL('launcher.sh', import.meta.url), platform.bin);
  }

  const files = [];
  for (const entry of await readdir(stage, { recursive: true })) {
    const path = entry.replaceAll(sep, '/');
    if (!(await stat(join(stage, path))).isFile()) continue;
    await chmod(join(stage, path), [platform.bin, 'runtime/node'].includes(path) ? 0o755 : 0o644);
    files.push(path);
  }
  await create(
    { file, cwd: stage, gzip: true, portable: true, mtime: new Date('2000-01-01T00:00:00Z') },
    files.sort(),
  );
  await rm(stage, { recursive: true });
  return createHash('sha256')
    .update(await readFile(file))
    .digest('hex');
}
