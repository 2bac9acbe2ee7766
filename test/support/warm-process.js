// Runs the program once for each message, and in between puts the process back as it was. See warm.js.
import { Socket } from 'node:net';

const [bundle, endOfRun] = process.argv.slice(2);
const { default: program } = await import(bundle);

/** Only what has been unreferenced can outlive a run. */
const timers = noteUnreferenced(Object.getPrototypeOf(setTimeout(() => {})));
const sockets = noteUnreferenced(Socket.prototype);

function noteUnreferenced(prototype) {
  const noted = [];
  const { unref } = prototype;
  prototype.unref = function () {
    noted.push(this);
    return unref.call(this);
  };
  return noted;
}

function listeners() {
  return [process, process.stdout, process.stderr].flatMap((emitter) =>
    emitter.eventNames().flatMap((name) => emitter.listeners(name).map((call) => ({ emitter, name, call }))),
  );
}

process.on('message', ({ argv, env, cwd }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = argv;
  const globals = new Set(Reflect.ownKeys(globalThis));
  const own = new Set(listeners().map(({ call }) => call));

  // This comes just when a process would end, so a handle that is left open makes the run hang here too.
  process.once('beforeExit', () => {
    const added = listeners().filter(({ call }) => !own.has(call));
    const hasLeftovers =
      added.some(({ name }) => name === 'exit') || sockets.splice(0).some(({ destroyed }) => !destroyed);
    // The process then ends, as the program's own would.
    if (hasLeftovers) return;

    for (const { emitter, name, call } of added) emitter.off(name, call);
    for (const timer of timers.splice(0)) clearTimeout(timer);
    for (const key of Reflect.ownKeys(globalThis))
      if (!globals.has(key)) Reflect.deleteProperty(globalThis, key);
    process.stdout.write(endOfRun);
    process.stderr.write(endOfRun);
    process.send(process.exitCode ?? 0);
    process.exitCode = undefined;
    process.channel.ref();
  });
  process.channel.unref();
  program();
});
