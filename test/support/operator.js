// Scripted operators: level-triggered, and one call at a time for each object, as real ones are.
import { nameOf } from './api.js';
import { finalizersOf, isMarked } from './objects.js';
import { sleep } from './wait.js';

const RETRY_MS = 100;
const FINALIZER_MS = 300;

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
      await sleep(RETRY_MS);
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

/**
 * Works off one finalizer of each marked object. `cleanUp(object, api)` is called until it gives anything but
 * `false`. The rest of the work takes time, since a finalizer that clears at once wins every race.
 * Options, besides those of `startOperator`:
 * - `takesMs`: how long that is.
 * - `needs`: objects, or a function of the object that gives them. If one has gone when the work ends, the
 *   finalizer stays for good, and the object is named in the result's `stranded`. A terminating Pod has gone,
 *   and a namesake does not count. One that is given without a UID is looked up when the work begins.
 * - `needsUnmarked`: the same, for objects that are of no use once they are marked.
 */
export async function startFinalizer(api, type, name, cleanUp = () => true, options = {}) {
  const { takesMs = FINALIZER_MS, needs = [], needsUnmarked = [], ...operatorOptions } = options;
  const jobs = new Map();
  const stranded = [];
  let stopped = false;

  async function lookUp(needed, object) {
    const objects = typeof needed === 'function' ? await needed(object) : needed;
    return Promise.all(objects.map((each) => (each.metadata.uid ? each : api.get(each))));
  }

  async function areUsable(objects, mayBeMarked) {
    const isUsable = async (object) => {
      const latest = object && (await api.get(object));
      if (!latest || latest.metadata.uid !== object.metadata.uid) return false;
      return !isMarked(latest) || (mayBeMarked && latest.kind !== 'Pod');
    };
    return (await Promise.all(objects.map(isUsable))).every(Boolean);
  }

  async function reconcile(object) {
    if (!isMarked(object) || !finalizersOf(object).includes(name)) return true;
    const { uid } = object.metadata;
    if (!jobs.has(uid)) {
      jobs.set(uid, { present: await lookUp(needs, object), unmarked: await lookUp(needsUnmarked, object) });
    }
    const job = jobs.get(uid);
    if (job.outcome === undefined) {
      if ((await cleanUp(object, api)) === false) return false;
      if (takesMs > 0) await sleep(takesMs);
      const hasAll = (await areUsable(job.present, true)) && (await areUsable(job.unmarked, false));
      job.outcome = hasAll ? 'done' : 'stranded';
      if (!hasAll) stranded.push(nameOf(object));
    }
    if (job.outcome === 'done' && !stopped) await api.removeFinalizer(object, name);
    return true;
  }

  const operator = await startOperator(api, type, reconcile, operatorOptions);
  return {
    stranded,
    stop() {
      stopped = true;
      return operator.stop();
    },
  };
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
