// The state directory, in memory. It outlives a run, and a write takes time.
const DISK_MS = 5;

/**
 * `copies` is the world's list, the oldest first. Each has the `lines` that were committed, and notes in `savedAt` when
 * each UID first went in.
 */
export function backupsOf({ copies, cluster }, run, program) {
  const later = (work) => new Promise((resolve) => run.after(DISK_MS, () => resolve(work())));
  const find = (directory) => copies.find((copy) => copy.directory === directory);
  const present = () => copies.filter(({ removed, manifest }) => manifest && !removed);
  return {
    whyNoCopy: async () => undefined,
    async open() {
      const copy = { directory: `/copy-${copies.length}`, lines: [], savedAt: new Map() };
      const added = [];
      copies.push(copy);
      return {
        directory: copy.directory,
        add: (body) => void added.push({ uid: body.metadata.uid, line: JSON.stringify(body) }),
        commit(manifest) {
          const covered = [...added];
          return later(() => {
            Object.assign(copy, { manifest, lines: covered.map(({ line }) => line) });
            for (const { uid } of covered) if (!copy.savedAt.has(uid)) copy.savedAt.set(uid, cluster.version);
          });
        },
        discard: async () => void (copy.removed = true),
      };
    },
    async read(directory) {
      const { manifest, lines, removed } = find(directory);
      if (removed) throw new program.SafeDeleteError(`${directory} does not exist`);
      const objects = lines.map((line) =>
        program.storedObject(JSON.parse(line), line.length, async () => line),
      );
      return { directory, manifest, objects: program.latestOfEach(objects) };
    },
    locate: async () => undefined,
    list: async () => present().toReversed(),
    listCopies: async (except) => present().filter(({ directory }) => !except.has(directory)),
    whyAbsent: async (directory) => (find(directory).removed ? 'gone' : undefined),
    markFinished: async (directory, missing) =>
      void (find(directory).manifest = { ...find(directory).manifest, unfinished: false, missing }),
    removeCopy: async (directory) => void (find(directory).removed = true),
    saveStripped: (_, { uid }) => later(() => `copy-${run.copies.push({ ...run.now(), uid })}.yaml`),
    removeExpired: async () => {},
  };
}
