// Scripted operators: level-triggered, and one call at a time for each object, as real ones are.
import { finalizersOf, isMarked } from './objects.js';

const RETRY_MS = 100;

/**
 * Calls `reconcile(object, api)` for each object of the type, and again when it changes. Returning `false`,
 * or an error from the API, asks for another call soon. Any other error is thrown by `stop()`.
 * Options: `namespace`; `watches`, more types whose every change reconciles all objects.
 */
export async function startOperator(api, type, reconcile, { namespace, watches = [] } = {}) {
  const objects = new Map();
  const busy = new Map();
  const due = new Set();
  let stopped = false;
  let bug;

  async function work(uid) {
    while (!stopped && due.delete(uid) && objects.has(uid)) {
      try {
        if ((await reconcile(objects.get(uid), api)) !== false) continue;
      } catch (error) {
        if (error.status === undefined && !/^E[A-Z]+$/.test(error.code ?? '')) bug ??= error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      due.add(uid);
    }
    busy.delete(uid);
  }

  function enqueue(uid) {
    due.add(uid);
    if (!busy.has(uid)) busy.set(uid, Promise.resolve(uid).then(work));
  }

  function observe(change, object) {
    if (change === 'DELETED') return void objects.delete(object.metadata.uid);
    objects.set(object.metadata.uid, object);
    enqueue(object.metadata.uid);
  }

  const all = await Promise.all([
    api.watch(type, observe, { namespace }),
    ...watches.map((other) => api.watch(other, () => [...objects.keys()].forEach(enqueue), { namespace })),
  ]);
  return {
    async stop() {
      stopped = true;
      for (const watch of all) watch.stop();
      if (bug) throw bug;
    },
  };
}

/** Clears the finalizer of each marked object once `cleanUp(object, api)` gives anything but `false`. */
export function startFinalizer(api, type, name, cleanUp = () => true, options = undefined) {
  const reconcile = async (object) => {
    if (!isMarked(object) || !finalizersOf(object).includes(name)) return true;
    if ((await cleanUp(object, api)) === false) return false;
    await api.removeFinalizer(object, name);
    return true;
  };
  return startOperator(api, type, reconcile, options);
}

/** Creates the object unless its name is taken. Gives it if it was created. */
export async function ensure(api, object) {
  try {
    return await api.create(object);
  } catch (error) {
    if (error.status !== 409) throw error;
    return undefined;
  }
}
