// Records the order of steps from watches. One etcd numbers all writes, so versions compare across types.
import { AssertionError } from 'node:assert';
import { nameOf } from './api.js';
import { finalizersOf, HOLD, isHeld, isMarked } from './objects.js';
import { waitFor } from './wait.js';

/**
 * Steps: `created` (only after recording began), `held`, `marked`, `cleared`, `released`, `gone`.
 * An object that goes at once is marked, cleared and gone at one version. Call `await sync()` before asking.
 */
export async function startRecorder(api, types, { namespace } = {}) {
  /** `{ step, object, version }`, each step at most once for a UID. */
  const events = [];
  /** `{ change, object, version, time }` for every write, to show that an object was left untouched. */
  const changes = [];
  const steps = new Map();
  let started = false;

  function observe(change, object) {
    const { uid, resourceVersion } = object.metadata;
    const version = Number(resourceVersion);
    if (!steps.has(uid)) steps.set(uid, {});
    const seen = steps.get(uid);
    const note = (step) => {
      if (step in seen) return;
      seen[step] = version;
      events.push({ step, object, version });
    };
    const gone = change === 'DELETED';
    if (started) changes.push({ change, object, version, time: Date.now() });
    if (started && change === 'ADDED') note('created');
    if (isHeld(object)) note('held');
    if (gone || isMarked(object)) note('marked');
    if (gone || (isMarked(object) && finalizersOf(object).every((name) => name === HOLD))) note('cleared');
    if ('held' in seen && (gone || !isHeld(object))) note('released');
    if (gone) note('gone');
  }

  const watches = await Promise.all(types.map((type) => api.watch(type, observe, { namespace })));
  started = true;

  const at = (object, step) => steps.get(object.metadata.uid)?.[step];
  const toString = () =>
    events
      .toSorted((a, b) => a.version - b.version)
      .map(({ version, object, step }) => `  ${version} ${nameOf(object)} ${step}`)
      .join('\n');

  return {
    events,
    changes,
    at,
    toString,
    stop: () => watches.forEach((watch) => watch.stop()),

    /** Waits until the watches have delivered everything that has happened so far. */
    async sync() {
      const caughtUp = async (type, { known }) => {
        const live = await api.list(type, { namespace });
        const current = ({ metadata }) =>
          Number(known.get(metadata.uid)?.metadata.resourceVersion) >= Number(metadata.resourceVersion);
        return live.length === known.size && live.every(current);
      };
      await Promise.all(
        types.map((type, i) => waitFor(() => caughtUp(type, watches[i]), `the ${type.kind} watch`)),
      );
    },

    /** The objects that took this step, optionally of one type. */
    that: (step, type) =>
      events.filter((e) => e.step === step && (!type || e.object.kind === type.kind)).map((e) => e.object),

    /** How many times the object was written to since recording began. */
    writesTo: (object) => changes.filter((c) => c.object.metadata.uid === object.metadata.uid).length,

    /** `assertOrder([pods, 'gone'], [set, 'gone'], …)`: all happened, each strictly before the next. */
    assertOrder(...stages) {
      const fail = (message) => {
        throw new AssertionError({ message: `${message}. The order was:\n${toString()}` });
      };
      let previous = [];
      for (const [objects, step] of stages) {
        const stage = [objects]
          .flat()
          .map((object) => ({ text: `${nameOf(object)} ${step}`, version: at(object, step) }));
        if (stage.length === 0) fail(`No object was given for the step "${step}"`);
        for (const { text, version } of stage) {
          if (version === undefined) fail(`Never saw ${text}`);
          const late = previous.find((earlier) => earlier.version >= version);
          if (late) fail(`Expected ${late.text} before ${text}`);
        }
        previous = stage;
      }
    },
  };
}
