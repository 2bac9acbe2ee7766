// What the executable runs. Compiling is a large part of a short run, so this loads main.ts as one script, with the code
// that V8 compiled in earlier runs. It is built as CommonJS, which Node starts sooner.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { readCached, writeCached } from './files/cache.js';
import { cacheDirectory } from './files/private-file.js';

/** The build puts a hash of the script here. V8 itself compares only the length. */
declare const SCRIPT_HASH: string;

/** These need so little of the program that its modules load sooner than the script. */
const BRIEF = ['--help', '-h', '--version', '__complete'];
const FLAG = /^(--[a-z-]+|-[a-zA-Z])/;

/** A cached script cannot import anything itself. */
const importModule = (url: string): Promise<unknown> => import(url);
const urlOf = (file: string): string => pathToFileURL(join(__dirname, file)).href;

function runScript(): void {
  const filename = join(__dirname, 'script.js');
  const path = join(cacheDirectory(), 'code');
  // The file has a line with the hash and the flags that have been used, and then the code.
  const file = readCached(path) ?? Buffer.of();
  const end = file.indexOf('\n');
  const [hash, ...flags] = file.toString('latin1', 0, end).split(' ');
  const cachedData = hash === SCRIPT_HASH ? file.subarray(end + 1) : undefined;
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  const known = cachedData && !script.cachedDataRejected ? flags : [];
  // V8 compiles a function when it is first called, so a run with a new flag has code to add.
  const used = new Set([...known, ...process.argv.slice(2).map((word) => FLAG.exec(word)?.[0] ?? 'word')]);
  process.once('exit', (code) => {
    if (code !== 0 || used.size === known.length) return;
    const heading = Buffer.from(`${[SCRIPT_HASH, ...used].join(' ')}\n`);
    writeCached(path, Buffer.concat([heading, script.createCachedData()]));
  });
  (script.runInThisContext() as (...args: unknown[]) => void)(
    require,
    __dirname,
    urlOf('script.js'),
    importModule,
  );
}

if (BRIEF.includes(process.argv[2] ?? '')) void importModule(urlOf('main.js'));
else runScript();
