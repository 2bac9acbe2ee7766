import { join } from 'node:path';
import { ConfigMap, KEYS, scratchDirectory } from '../test/support/index.js';
import { duration, medians, timed } from './measure.js';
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
    const [ms, without] = await medians(
      5,
      () => confirmedTeardown(cluster, ''),
      () => confirmedTeardown(cluster, '--no-backup'),
    );
    return {
      work: 'Tear down 1,000 objects of 1 KiB at a terminal, with the default copy',
      measured: duration(ms),
      beside: `with \`--no-backup\`: ${duration(without)}`,
      result: `${Math.round((ms / without - 1) * 100)}% more`,
      goal: 'at most 25%',
      met: ms / without <= 1.25,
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
    const [ms, kubectl] = await medians(
      3,
      timeRestore((directory) => cluster.run(`--restore ${directory} --yes`, { exit: 0 })),
      timeRestore((directory) => cluster.kubectl(`create -f ${directory}`, { exit: 0 })),
    );
    return {
      work: 'Restore those 1,000 objects, with their owners',
      measured: duration(ms),
      beside: `\`kubectl create -f\`, without owners: ${duration(kubectl)}`,
      result: `${(ms / kubectl).toFixed(2)}× the time`,
      goal: 'at most 1×',
      met: ms <= kubectl,
    };
  },
};
