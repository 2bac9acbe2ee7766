// npm test [-- FILE... MOCHA-FLAG...]
import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ROOT, setUp } from './set-up.js';

/** These start first, or one of them would run alone at the end. */
const LONGEST = ['packs', 'undo', 'interference', 'faults', 'busy', 'connecting', 'install', 'helm'];

await setUp();

const args = process.argv.slice(2);
const namesFiles = args.some((arg) => /(^|\/)test\//.test(arg) && (arg.includes('*') || existsSync(arg)));
// A test file mostly waits for its control plane, so there are more jobs than cores.
const jobs = Math.min(availableParallelism() + 3, 8);
const everything = [...testFiles(), '--parallel'];
if (!args.some((arg) => /^(-j|--jobs)/.test(arg))) everything.push(`--jobs=${jobs}`);

const mocha = ['node_modules/mocha/bin/mocha.js', '--recursive', '--extension=.test.js'];
const child = spawn(process.execPath, [...mocha, ...(namesFiles ? [] : everything), ...args], {
  cwd: ROOT,
  stdio: 'inherit',
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill('SIGINT'));
child.on('exit', (code) => process.exit(code === 0 ? 0 : 1));

/** The unit tests come last: they are short, and fill the time in which the last control planes only wait. */
function testFiles() {
  const all = readdirSync(join(ROOT, 'test'), { recursive: true })
    .filter((path) => path.endsWith('.test.js'))
    .map((path) => join('test', path));
  const longest = LONGEST.map((name) => join('test/e2e', `${name}.test.js`));
  const isUnit = (path) => path.startsWith(join('test/unit/'));
  return [...new Set([...longest, ...all.filter((path) => !isUnit(path)), ...all])];
}
