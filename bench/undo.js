import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { ConfigMap, KEYS, scratchDirectory } from '../test/support/index.js';
import { duration, inParallel, middleRound, observe, paired, timed } from './measure.js';
import { plant } from './teardown.js';

const SHAPE = [27, 36];
const CONTENTS = { data: { settings: 'x'.repeat(1024) } };

/** From start to exit, at a terminal where the answer comes as soon as the question. */
async function confirmedTeardown(cluster, flags) {
  const { args, isGone } = await plant(cluster, SHAPE, CONTENTS);
  const ms = await timed(async () => {
    const run = cluster.terminal(`${args} ${flags}`);
    await run.untilOutput('(y/N)');
    run.type(`y${KEYS.enter}`);
    const { code, output } = await run.done;
    if (code !== 0 || output.includes('To undo') === (flags !== '')) throw new Error(output);
  });
  if (!(await isGone())) throw new Error('Objects are left');
  return ms;
}

export const copy = {
  controlPlane: { stock: true },
  async measure(cluster) {
    const [ms, without] = await middleRound(9, [
      () => confirmedTeardown(cluster, ''),
      () => confirmedTeardown(cluster, '--no-backup'),
    ]);
    return {
      work: 'Tear down 1,000 objects of 1 KiB at a terminal, with the default copy',
      measured: duration(ms),
      beside: `with \`--no-backup\`: ${duration(without)}`,
      result: `${Math.round((ms / without - 1) * 100)}% more`,
      goal: 'at most 15%',
      met: ms / without <= 1.15,
    };
  },
};

export const restore = {
  controlPlane: { stock: true },
  async measure(cluster) {
    const timeRestore = (work) => async () => {
      const { args, namespace } = await plant(cluster, SHAPE, CONTENTS);
      const directory = join(scratchDirectory('backup'), 'saved');
      await cluster.run(`${args} --yes --backup ${directory}`, { exit: 0 });
      const ms = await timed(() => work(directory));
      // kube-root-ca.crt is the one more.
      if ((await cluster.api.list(ConfigMap, { namespace })).length !== 1001)
        throw new Error('Objects are missing');
      return ms;
    };
    const times = await middleRound(3, [
      timeRestore((directory) => cluster.run(`--restore ${directory} --yes`, { exit: 0 })),
      timeRestore((directory) => cluster.kubectl(`create -f ${directory}`, { exit: 0 })),
    ]);
    return paired(
      'Restore those 1,000 objects, with their owners',
      '`kubectl create -f`, without owners',
      times,
      1,
    );
  },
};

export const largeCopy = {
  controlPlane: {},
  async measure(cluster) {
    const { api } = cluster;
    const namespace = await cluster.namespace();
    const textOf = (index) => `{"at":1700000000000000${index},"key":"${randomBytes(21).toString('hex')}"}\n`;
    const create = (_, index) => {
      const data = { lines: Array.from({ length: 13_000 }, () => textOf(100 + index)).join('') };
      return api
        .create(ConfigMap(`large-${index}`, { namespace, labels: { size: 'large' }, data }))
        .then(() => {});
    };
    await inParallel(Array.from({ length: 200 }), create, 4);
    const home = scratchDirectory('home');
    const directory = scratchDirectory('backup');
    const teardown = await observe(cluster, `cm -l size=large -n ${namespace} --yes --backup ${directory}`, {
      home,
    });
    const undo = await observe(cluster, '--undo --yes', { home });
    return {
      work: 'Back up and tear down 200 ConfigMaps of 1 MB',
      measured: `${duration(teardown.ms)}, ${teardown.peakMiB} MiB`,
      beside: `their undo: ${duration(undo.ms)}, ${undo.peakMiB} MiB`,
      result: '',
      goal: 'under 400 MiB each',
      met: Math.max(teardown.peakMiB, undo.peakMiB) < 400,
    };
  },
};
