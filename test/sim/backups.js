// The state directory, in memory. It outlives a run, and a write takes time.
const DISK_MS = 5;

/** `copies` is the world's list, the oldest first. Each notes in `savedAt` when each UID went in. */
export function backupsOf({ copies, cluster }, run, program) {
  const later = (work) => new Promise((resolve) => run.after(DISK_MS, () => resolve(work())));
  const find = (directory) => copies.find((copy) => copy.directory === directory);
  const add = (copy, manifest, bodies) => {
    Object.assign(copy, { manifest, bodies: [...copy.bodies, ...JSON.parse(JSON.stringify(bodies))] });
    for (const { metadata } of bodies) copy.savedAt.set(metadata.uid, cluster.version);
  };
  return {
    whyNoCopy: async () => undefined,
    write: (manifest, bodies) =>
      later(() => {
        const copy = { directory: `copy-${copies.length}`, bodies: [], savedAt: new Map() };
        add(copy, manifest, bodies);
        copies.push(copy);
        return { directory: copy.directory, add: (...more) => later(() => add(copy, ...more)) };
      }),
    async read(directory) {
      const { manifest, bodies } = find(directory);
      const lines = bodies.map((body) => JSON.stringify(body));
      const objects = lines.map((line) =>
        program.storedObject(JSON.parse(line), line.length, async () => line),
      );
      return { directory, manifest, objects: program.latestOfEach(objects) };
    },
    list: async () => copies.filter(({ removed }) => !removed).toReversed(),
    listCopies: async (except) =>
      copies.filter(({ removed, directory }) => !removed && !except.has(directory)),
    whyAbsent: async (directory) => (find(directory).removed ? 'gone' : undefined),
    markFinished: async (directory) =>
      void (find(directory).manifest = { ...find(directory).manifest, unfinished: false }),
    removeCopy: async (directory) => void (find(directory).removed = true),
    saveStripped: (_, { uid }) => later(() => `copy-${run.copies.push({ ...run.now(), uid })}.yaml`),
    removeExpired: async () => {},
  };
}
