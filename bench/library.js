import { middleRound, paired } from './measure.js';
import { timeTeardown } from './teardown.js';

const PROGRAM = `
  const { plan, teardown } = await import(${JSON.stringify(new URL('../dist/index.js', import.meta.url))});
  const roots = [{ type: 'configmap', namespace: process.argv[1], name: 'root' }];
  const { ending } = await teardown(await plan({ roots }));
  process.exitCode = ending === 'verified' ? 0 : 1;
`;

export const library = {
  controlPlane: {},
  async measure(cluster) {
    const command = [process.execPath, '--input-type=module', '-e', PROGRAM];
    const tree = async (size, shape) => {
      const times = await middleRound(5, [
        () => timeTeardown(cluster, shape, ({ namespace }) => cluster.run([namespace], { exit: 0, command })),
        () => timeTeardown(cluster, shape, ({ args }) => cluster.run(`${args} --yes`, { exit: 0 })),
      ]);
      return paired(
        `A program that plans and tears down ${size} objects with the library`,
        'the command',
        times,
      );
    };
    return [await tree('10', [3, 2]), await tree('1,000', [27, 36])];
  },
};
