// Runs the built program in a real pseudo-terminal.
import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';
import { invocation, matches } from './program.js';
import { killAtExit } from './scratch.js';
import { waitFor } from './wait.js';

export const KEYS = { enter: '\r', up: '\x1b[A', down: '\x1b[B', ctrlC: '\x03', ctrlD: '\x04' };

/** Takes the options of `invocation`, `columns` and `rows`, and `afterKill` as `startProgram` does. `done` gives `{ code, signal, output, raw, home }`. */
export function startTerminal(args, { columns = 80, rows = 24, afterKill, ...options } = {}) {
  const { spawn } = createRequire(import.meta.url)('@lydell/node-pty');
  const { file, env, cwd, home, args: argv } = invocation(args, options);
  const pty = spawn(file, argv, { name: env.TERM ?? 'xterm-256color', cols: columns, rows, env, cwd });
  const forget = killAtExit(pty.pid);
  const plain = (text) => stripVTControlCharacters(text).replaceAll('\r\n', '\n');
  let raw = '';
  let from = 0;
  let ended = false;
  let wasKilled = false;
  pty.onData((chunk) => (raw += chunk));

  return {
    pty,
    home,
    raw: () => raw,
    output: () => plain(raw),
    done: new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => {
        ended = true;
        forget();
        resolve({ code: signal ? null : exitCode, signal, output: plain(raw), raw, home });
      });
    }).finally(() => wasKilled && afterKill?.()),

    /** Looks only at what was printed since the last `type`. */
    untilOutput: (pattern) =>
      waitFor(
        () => {
          if (matches(plain(raw.slice(from)), pattern)) return true;
          if (ended) throw new Error(`The program ended before printing ${pattern}:\n${plain(raw)}`);
          return false;
        },
        () => `${pattern}. The output so far:\n${plain(raw).slice(-4000)}`,
      ),

    type(keys) {
      from = raw.length;
      pty.write(keys);
    },
    kill(signal = 'SIGTERM') {
      wasKilled ||= signal === 'SIGKILL';
      pty.kill(signal);
    },
    stop: () => void (ended || pty.kill('SIGKILL')),
  };
}
