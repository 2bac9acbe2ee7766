// npm test [-- FILE...] [MOCHA-FLAG...]
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { ROOT, setUp } from './set-up.js';
import { testFiles } from './test-files.js';

await setUp();

const args = process.argv.slice(2);
const namesFiles = args.some((arg) => /(^|\/)test\//.test(arg) && (arg.includes('*') || existsSync(arg)));
// A test file mostly waits for its control plane, so there are more jobs than cores.
const jobs = Math.min(availableParallelism() + 5, 10);
const everything = [...testFiles(), '--parallel'];
if (!args.some((arg) => /^(-j|--jobs)/.test(arg))) everything.push(`--jobs=${jobs}`);

const mocha = ['node_modules/mocha/bin/mocha.js', '--recursive', '--extension=.test.js'];
const child = spawn(process.execPath, [...mocha, ...(namesFiles ? [] : everything), ...args], {
  cwd: ROOT,
  stdio: 'inherit',
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill('SIGINT'));
child.on('exit', (code) => process.exit(code === 0 ? 0 : 1));
