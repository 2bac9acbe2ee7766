// Runs the built program as a user would, in a home of its own and with no terminal.
import { AssertionError } from 'node:assert';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchDirectory, spawnReaped } from './scratch.js';
import { waitFor } from './wait.js';
import { warmProcesses } from './warm.js';

export const PROGRAM = fileURLToPath(new URL('../../bin/kubectl-safe_delete', import.meta.url));

/**
 * They save CPU time in a run that is short and has its own authority: Node would parse all its bundled root
 * certificates, optimise code that is about to end, and collect garbage often and on several threads.
 */
export const SHORT_RUN_FLAGS = [
  '--use-openssl-ca',
  '--no-opt',
  '--single-threaded-gc',
  '--min-semi-space-size=16',
];

const spawnWarm = warmProcesses(new URL('../../dist/main.js', import.meta.url), SHORT_RUN_FLAGS);

/** Whether a warm process can stand in: Node reads its flags and some variables only once, and there is one stdin. */
export function canBeWarm({ command, kubectl, env, input, nodeFlags }) {
  return !command && !kubectl && !env && input === undefined && nodeFlags === SHORT_RUN_FLAGS;
}

/**
 * Nothing of the user's environment gets through. Options: `kubeconfig`, `home`, `cwd`, `env` (undefined
 * removes a variable), `kubectl` (its path, to go through it), `command` (another program to run instead),
 * `nodeFlags`.
 */
export function invocation(args, options = {}) {
  const { kubeconfig, kubectl, nodeFlags = [], home = scratchDirectory('home'), cwd = home } = options;
  const path = [dirname(PROGRAM), kubectl && dirname(kubectl), dirname(process.execPath), '/usr/bin', '/bin'];
  const variables = {
    PATH: path.filter(Boolean).join(delimiter),
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_CACHE_HOME: join(home, '.cache'),
    XDG_DATA_HOME: join(home, '.local/share'),
    XDG_STATE_HOME: join(home, '.local/state'),
    LANG: 'C.UTF-8',
    KUBECONFIG: kubeconfig,
    // The machine's own authorities are left out.
    SSL_CERT_FILE: '/dev/null',
    SSL_CERT_DIR: '/dev/null',
    ...options.env,
  };
  const env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined));
  const [file, ...first] =
    options.command ?? (kubectl ? [kubectl, 'safe-delete'] : [process.execPath, ...nodeFlags, PROGRAM]);
  const words = typeof args === 'string' ? args.split(' ').filter(Boolean) : args;
  return { file, args: [...first, ...words], env, cwd, home };
}

/**
 * `args` is an array, or a string that is split at spaces. More options: `input`, for stdin; `exit`, the
 * code that `done` insists on; `warm`, to run in a process that is used again; `afterKill`, which `done` waits for after a SIGKILL. `done` gives
 * `{ code, signal, stdout, stderr, output, home, json }`.
 */
export function startProgram(args, options = {}) {
  const { file, env, cwd, home, args: argv } = invocation(args, options);
  const { warm, nodeFlags } = options;
  const child = warm
    ? spawnWarm([file, ...argv.slice(nodeFlags.length)], { env, cwd })
    : spawnReaped(file, argv, { env, cwd, stdio: 'pipe' });
  const seen = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (chunk) => {
      seen[stream] += chunk;
      seen.output += chunk;
    });
  }
  child.stdin?.on('error', () => {}).end(options.input);

  let ended = false;
  let afterKill;
  const kill = (signal = 'SIGTERM') => {
    if (signal === 'SIGKILL') ({ afterKill } = options);
    return child.kill(signal);
  };
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', async (code, signal) => {
      ended = true;
      if (afterKill) await afterKill().catch(reject);
      if (options.exit !== undefined && code !== options.exit) {
        const message = `Expected exit ${options.exit}, got ${code ?? signal}, from ${args}:\n${seen.output}`;
        return reject(new AssertionError({ message }));
      }
      resolve({
        code,
        signal,
        home,
        ...seen,
        get json() {
          return JSON.parse(seen.stdout);
        },
      });
    });
  });
  // A test awaits `done` later, or has failed already.
  done.catch(() => {});

  /** Waits for `check`, and fails at once, with the output, if the program ends first. */
  const until = (check, what = check) =>
    waitFor(
      async () => {
        const wasOver = ended;
        const value = await check();
        if (!value && wasOver) throw new Error(`The program ended before ${what}:\n${seen.output}`);
        return value;
      },
      () => `${what}. The output so far:\n${seen.output}`,
      { everyMs: 20 },
    );

  return {
    /** Only with `ownProcess`: the pipes of a warm process are not the run's to close. */
    child: warm ? undefined : child,
    home,
    seen,
    done,
    until,
    untilOutput: (pattern) => until(() => matches(seen.output, pattern), `printing ${pattern}`),

    /** For a run that would wait for good: sends the signal once `check` holds, and gives `done`. */
    async stopWhen(check, signal = 'SIGTERM') {
      await until(check);
      kill(signal);
      return done;
    },

    kill,
    stop: () => void child.kill('SIGKILL'),
  };
}

export function runProgram(args, options) {
  return startProgram(args, options).done;
}

export function matches(text, pattern) {
  return typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
}
