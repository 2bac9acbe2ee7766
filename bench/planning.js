import { randomBytes } from 'node:crypto';
import { ConfigMap, customType, Pod, runProgram, Secret } from '../test/support/index.js';
import { difference, duration, inParallel, middleRound, observe, timed } from './measure.js';

export const CRDS = Array.from({ length: 200 }, (_, n) =>
  customType(`group${n % 20}.example.com`, `Kind${n}x`),
);

/** Bystanders with 2 KiB of data each, and a tree of 10 objects among them. Gives the arguments that plan it. */
async function crowd(cluster, count) {
  const { api } = cluster;
  const namespace = await cluster.namespace();
  const data = () => ({ payload: randomBytes(1024).toString('hex') });
  await inParallel(
    [...Array(count).keys()],
    async (n) => void (await api.create(ConfigMap(`bystander-${n}`, { namespace, data: data() }))),
  );
  const controller = await api.create(ConfigMap('root', { namespace }));
  await inParallel([...Array(9).keys()], (n) => api.create(ConfigMap(`child-${n}`, { controller })));
  return { namespace, args: `configmap root -n ${namespace} --dry-run -o name` };
}

const planning =
  (cluster, { args }) =>
  () =>
    timed(async () => {
      const { stdout } = await cluster.run(args, { exit: 0 });
      if (stdout.trim().split('\n').length !== 10)
        throw new Error(`Not the plan that was expected:\n${stdout}`);
    });

export const plan = {
  controlPlane: { crds: CRDS },
  async measure(cluster) {
    const tree = await crowd(cluster, 10_000);
    const { stdout, home } = await cluster.kubectl('api-resources --verbs=list --namespaced -o name', {
      exit: 0,
    });
    // kubectl at its best: one process for all types, with its discovery cache warm.
    const types = stdout.trim().split('\n').join(',');
    const listAll = (format) => () =>
      timed(() => cluster.kubectl(`get ${types} -n ${tree.namespace} -o ${format}`, { exit: 0, home }));
    const [ms, json, names] = await middleRound(5, [
      planning(cluster, tree),
      listAll('json'),
      listAll('name'),
    ]);
    return {
      work: 'Plan a small tree among 10,000 objects of 2 KiB, with 200 CRDs',
      measured: duration(ms),
      beside: `one \`kubectl get\` of every namespaced type: ${duration(json)} with \`-o json\`, ${duration(names)} with \`-o name\``,
      result: `${(json / ms).toFixed(1)}× and ${(names / ms).toFixed(1)}× faster`,
      goal: 'at least 5×',
      met: Math.min(json, names) / ms >= 5,
      requests: (await observe(cluster, tree.args)).requests,
    };
  },
};

export const impacts = {
  controlPlane: { crds: CRDS },
  async measure(cluster) {
    const tree = await crowd(cluster, 10_000);
    // --explain makes the same plan, and looks for no impact.
    const explain = () =>
      timed(() => cluster.run(`configmap root -n ${tree.namespace} --explain`, { exit: 0 }));
    const [ms, without] = await middleRound(11, [planning(cluster, tree), explain]);
    return {
      work: 'Look for the impacts of that plan',
      measured: duration(ms),
      beside: `\`--explain\`, which does not: ${duration(without)}`,
      result: `${Math.round((ms / without - 1) * 100)}% more`,
      goal: 'at most 30%',
      met: ms / without <= 1.3,
    };
  },
};

/** A CRD with a schema of about 60 KiB. One in four has a reference that can cross namespaces. */
function describedType(n) {
  const type = customType(`group${n % 20}.example.com`, `Described${n}x`);
  const text = { type: 'string', description: 'What this field is for, at the usual length. '.repeat(6) };
  const struct = (properties) => ({ type: 'object', properties });
  const section = struct(Object.fromEntries(Array.from({ length: 20 }, (_, key) => [`field${key}`, text])));
  const sections = Object.fromEntries(Array.from({ length: 10 }, (_, key) => [`section${key}`, section]));
  const secretRef = struct({ name: text, ...(n % 4 === 0 && { namespace: text }) });
  type.crd.spec.versions[0].schema.openAPIV3Schema = struct({ spec: struct({ ...sections, secretRef }) });
  return type;
}
const DESCRIBED = Array.from({ length: 200 }, (_, n) => describedType(n));

export const users = {
  controlPlane: { crds: DESCRIBED },
  async measure(cluster) {
    const { api } = cluster;
    const namespace = await cluster.namespace();
    await api.create(Secret('password', { namespace }));
    const owners = await inParallel([...Array(100).keys()], (n) =>
      api.create(DESCRIBED[n](`owner-${n}`, { namespace })),
    );
    const env = [
      ...Array.from({ length: 20 }, (_, n) => ({
        name: `SETTING_${n}`,
        value: randomBytes(40).toString('hex'),
      })),
      { name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'password', key: 'value' } } },
    ];
    const spec = { containers: [{ name: 'main', image: 'example.invalid/app', env }] };
    await inParallel(
      [...Array(10_000).keys()],
      async (n) => void (await api.create(Pod(`pod-${n}`, { controller: owners[n % 100], spec }))),
    );
    const args = `secret password -n ${namespace} --dry-run -o json`;
    const planIt = () =>
      timed(async () => {
        const { impacts } = (await cluster.run(args, { exit: 0 })).json;
        if (impacts.length !== 100) throw new Error(`Expected 100 impacts, and found ${impacts.length}`);
      });
    const [ms] = await middleRound(5, [planIt]);
    const { requests, peakMiB } = await observe(cluster, args);
    return {
      work: 'Plan a Secret that 10,000 Pods use, with 200 CRDs of 60 KiB',
      measured: duration(ms),
      result: `${peakMiB} MiB`,
      goal: 'under 400 MiB',
      met: peakMiB < 400,
      requests,
    };
  },
};

export const scale = {
  controlPlane: {},
  async measure(cluster) {
    const [tenth, tree] = [await crowd(cluster, 10_000), await crowd(cluster, 100_000)];
    const [large, small] = await middleRound(5, [planning(cluster, tree), planning(cluster, tenth)]);
    const { requests, peakMiB } = await observe(cluster, tree.args);
    return {
      work: 'Plan among 100,000 objects of 2 KiB',
      measured: `${duration(large)}, ${peakMiB} MiB`,
      beside: `among 10,000: ${duration(small)}`,
      result: `${(large / small).toFixed(1)}× the time`,
      goal: 'at most 12×, under 400 MiB',
      met: large / small <= 12 && peakMiB < 400,
      requests,
    };
  },
};

export const overview = {
  controlPlane: {},
  async measure(cluster) {
    const { api } = cluster;
    const tree = await crowd(cluster, 100_000);
    const { namespace } = tree;
    // The time includes a diagnosis.
    await inParallel([...Array(1000).keys()], async (n) => {
      const finalizers = ['example.com/cleanup'];
      await api.delete(await api.create(ConfigMap(`stuck-${n}`, { namespace, finalizers })));
    });
    const args = '--explain -A --stall-after 0s';
    const lookingOver = () =>
      timed(async () => {
        const { stdout } = await cluster.run(args, { exit: 0 });
        if (!stdout.includes('1 finding: 1,000 stuck objects.'))
          throw new Error(`Not the overview that was expected:\n${stdout}`);
      });
    const [ms, planMs] = await middleRound(5, [lookingOver, planning(cluster, tree)]);
    const { requests, peakMiB } = await observe(cluster, args);
    return {
      work: 'Look over 100,000 objects of 2 KiB, and 1,000 that are stuck',
      measured: `${duration(ms)}, ${peakMiB} MiB`,
      beside: `planning among them: ${duration(planMs)}`,
      result: `${(ms / planMs).toFixed(2)}× the time`,
      goal: 'at most 2×, under 400 MiB',
      met: ms / planMs <= 2 && peakMiB < 400,
      requests,
    };
  },
};

export const help = {
  async measure() {
    const [ms, node] = await middleRound(
      21,
      [
        () => timed(() => runProgram('--help', { exit: 0 })),
        () => timed(() => runProgram('-e 0', { exit: 0, command: [process.execPath] })),
      ],
      difference,
    );
    return {
      work: '`--help`',
      measured: duration(ms),
      beside: `\`node -e 0\`: ${duration(node)}`,
      result: `${Math.round(ms - node)} ms more`,
      goal: 'at most 150 ms',
      met: ms - node <= 150,
    };
  },
};
