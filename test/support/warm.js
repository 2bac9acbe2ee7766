// Most of a short run's CPU time goes on starting Node and compiling. So runs take turns in processes that have done both.
import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { scratchDirectory, spawnReaped } from './scratch.js';

const HOST = fileURLToPath(new URL('warm-process.js', import.meta.url));
const STREAMS = ['stdout', 'stderr'];
/** Follows a run's output on both streams. It is one character, so it never comes in two chunks. */
const END_OF_RUN = '\u{10FFFF}';
/** Each takes about 160 MB. */
const MOST_IDLE = 6;

/** Makes the program one function. Each call evaluates its modules anew, so none remembers an earlier run. */
function bundleAsFunction(main) {
  const outfile = join(scratchDirectory('warm'), 'program.mjs');
  const url = JSON.stringify(main);
  buildSync({
    entryPoints: [fileURLToPath(main)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    minifyWhitespace: true,
    logLevel: 'error',
    define: {
      'import.meta.url': url,
      'import.meta.dirname': JSON.stringify(fileURLToPath(new URL('.', main))),
    },
    banner: {
      js: `import { createRequire } from 'node:module';
        const require = createRequire(${url});
        export default function () {`,
    },
    footer: { js: '}' },
  });
  return pathToFileURL(outfile).href;
}

function startHost(bundle, nodeFlags, env) {
  const host = spawnReaped(process.execPath, [...nodeFlags, HOST, bundle, END_OF_RUN], {
    env,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  for (const name of STREAMS) host[name].setEncoding('utf8');
  return host;
}

/**
 * Gives `spawn(argv, { env, cwd })` for the module at the URL `main`. That gives what looks like the run's own child
 * process, without a stdin. A signal or `process.exit()` has its real effect, and that process is not used again.
 */
export function warmProcesses(main, nodeFlags) {
  const idle = [];
  let bundle;
  const giveBack = (host) =>
    host.killed || idle.length === MOST_IDLE ? host.kill('SIGKILL') : idle.push(host);
  return (argv, { env, cwd }) => {
    bundle ??= bundleAsFunction(main);
    return runIn(idle.pop() ?? startHost(bundle, nodeFlags, env), { argv, env, cwd }, giveBack);
  };
}

function runIn(host, job, giveBack) {
  const run = new EventEmitter();
  const awaited = new Set([...STREAMS, 'code']);
  let exitCode;
  let isOver = false;

  function close(code, signal) {
    isOver = true;
    host.off('message', onCode).off('close', close).off('error', fail);
    for (const name of STREAMS) host[name].removeAllListeners('data');
    // The streams deliver on the next tick.
    setImmediate(() => run.emit('close', code, signal));
  }

  function arrived(part) {
    awaited.delete(part);
    if (awaited.size > 0) return;
    close(exitCode, null);
    giveBack(host);
  }

  function onCode(code) {
    exitCode = code;
    arrived('code');
  }

  const fail = (error) => run.emit('error', error);

  for (const name of STREAMS) {
    run[name] = new PassThrough();
    host[name].on('data', (chunk) => {
      const isLast = chunk.endsWith(END_OF_RUN);
      run[name].write(isLast ? chunk.slice(0, -END_OF_RUN.length) : chunk);
      if (isLast) arrived(name);
    });
  }
  run.kill = (signal) => !isOver && host.kill(signal);
  host.on('message', onCode).on('close', close).on('error', fail).send(job);
  return run;
}
