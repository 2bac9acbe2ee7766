// The journals, in memory. They outlive a run, and a write takes time.
import { EPOCH } from './cluster.js';

const DISK_MS = 1;

/** `journals` is the world's. Its `byId` has the `entries` and the `names` of each teardown. */
export function journalsOf({ journals, clock }, run) {
  const adding = (part) => (id, entry) => {
    const stored = JSON.parse(JSON.stringify(entry));
    return new Promise((resolve) =>
      run.after(DISK_MS, () => {
        if (!journals.byId.has(id)) journals.byId.set(id, { entries: [], names: [] });
        journals.byId.get(id)[part].push(stored);
        resolve();
      }),
    );
  };
  const read = (id) => {
    const { entries = [] } = journals.byId.get(id) ?? {};
    return entries.length > 0 ? { id, entries: [...entries] } : undefined;
  };
  return {
    newId: () => (++journals.idCount).toString().padStart(12, 'a'),
    now: () => new Date(EPOCH + clock.time).toISOString(),
    add: adding('entries'),
    addNames: adding('names'),
    remove: (id) => new Promise((resolve) => run.after(DISK_MS, () => resolve(journals.byId.delete(id)))),
    read: async (id) => read(id),
    readNames: async (id) => ({ entries: [...(journals.byId.get(id)?.names ?? [])] }),
    list: async () => [...journals.byId.keys()].flatMap((id) => read(id) ?? []),
  };
}
