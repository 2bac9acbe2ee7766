// On Windows krew can only link an .exe, so node.exe is made a single-executable application that loads the
// program beside it. Elsewhere the runtime is left as it is, which keeps its signature valid on macOS.
import { execFileSync } from 'node:child_process';
import { chmod, copyFile, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import postject from 'postject';

/** Embedded code can load nothing but built-in modules, unless it makes a `require` of its own. */
const EMBEDDED = `const executable = require('node:fs').realpathSync(process.execPath);
require('node:module').createRequire(executable)('./start.cjs');
`;

export async function writeExecutable(runtime, file, scratch) {
  const config = { main: 'embedded.cjs', output: 'embedded.blob', disableExperimentalSEAWarning: true };
  await writeFile(join(scratch, config.main), EMBEDDED);
  await writeFile(join(scratch, 'sea.json'), JSON.stringify(config));
  execFileSync(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: scratch, stdio: 'pipe' });

  await copyFile(runtime, file);
  await chmod(file, 0o755);
  await postject.inject(file, 'NODE_SEA_BLOB', await readFile(join(scratch, config.output)), {
    sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
  });
  await writeFile(join(dirname(file), 'start.cjs'), "require('./dist/start.cjs');\n");
}
