import { ConfigMap, sleep, waitFor } from '../test/support/index.js';
import { cpuMs, duration, inParallel, middleRound, observe, paired, REPORTING, timed } from './measure.js';

const STOCK = { stock: true };
const FINALIZER = 'bench.example.com/clean';

/** A tree of ConfigMaps in a new namespace. Each fan-out is how many children an object of that level has. */
export async function plant(cluster, fanOuts, fields = {}) {
  const { api } = cluster;
  const namespace = await cluster.namespace();
  const levels = [[await api.create(ConfigMap('root', { namespace, ...fields }))]];
  for (const [depth, fanOut] of fanOuts.entries()) {
    const owners = levels.at(-1).flatMap((owner) => Array(fanOut).fill(owner));
    const create = (controller, index) =>
      api.create(ConfigMap(`n${depth}-${index}`, { controller, ...fields }));
    levels.push(await inParallel(owners, create));
  }
  // kube-root-ca.crt stays.
  const isGone = async () =>
    (await api.list(ConfigMap, { namespace, limit: 2 })).every(
      ({ metadata }) => metadata.name === 'kube-root-ca.crt',
    );
  return { namespace, levels, args: `configmap root -n ${namespace}`, isGone };
}

export async function timeTeardown(cluster, fanOuts, tearDown) {
  const tree = await plant(cluster, fanOuts);
  const ms = await timed(() => tearDown(tree));
  if (!(await tree.isGone())) throw new Error(`Objects are left in ${tree.namespace}`);
  return ms;
}

const ours = (cluster, fanOuts) => () =>
  timeTeardown(cluster, fanOuts, ({ args }) => cluster.run(`${args} --yes`, { exit: 0 }));

async function observed(cluster, fanOuts, fields) {
  return observe(cluster, `${(await plant(cluster, fanOuts, fields)).args} --yes`);
}

/** The floor: no discovery, no lists, no holds, no check. Leaves go first, so the collector has nothing to do. */
const bare = (cluster, fanOuts) => () =>
  timeTeardown(cluster, fanOuts, async ({ levels }) => {
    for (const level of levels.toReversed()) await inParallel(level, (object) => cluster.api.delete(object));
  });

export const teardown1k = {
  controlPlane: STOCK,
  async measure(cluster) {
    const shape = [27, 36];
    const [ms, floor] = await middleRound(5, [ours(cluster, shape), bare(cluster, shape)]);
    const { requests } = await observed(cluster, shape);
    const kubectl = await timeTeardown(cluster, shape, async ({ args, isGone }) => {
      await cluster.kubectl(`delete ${args} --cascade=foreground`, { exit: 0 });
      await waitFor(isGone, 'the collector to finish', { timeoutMs: 600_000 });
    });
    return {
      work: 'Tear down 1,000 objects in three levels',
      measured: duration(ms),
      beside: `\`kubectl delete --cascade=foreground\`: ${duration(kubectl)}; bare requests: ${duration(floor)}`,
      result: `${(kubectl / ms).toFixed(1)}× faster than kubectl`,
      goal: 'at least 30×',
      met: kubectl / ms >= 30,
      requests,
    };
  },
};

export const teardown10k = {
  controlPlane: STOCK,
  async measure(cluster) {
    const shape = [99, 100];
    const times = await middleRound(9, [ours(cluster, shape), bare(cluster, shape)]);
    return {
      ...paired('Tear down 10,000 objects in three levels', 'bare DELETE requests, 32 at a time', times, 1.3),
      requests: (await observed(cluster, shape)).requests,
    };
  },
};

export const chain = {
  controlPlane: STOCK,
  async measure(cluster) {
    const fields = { finalizers: [FINALIZER] };
    const links = (length) => Array(length - 1).fill(1);
    await cluster.finalizer(ConfigMap, FINALIZER, { takesMs: 0 });
    const ourChain = (length) => async () => {
      const { args } = await plant(cluster, links(length), fields);
      return timed(() => cluster.run(`${args} --yes`, { exit: 0 }));
    };
    // The operator's own time: from each delete, sent the moment that the last object went, to that object's end.
    const operatorAlone = async () => {
      const { namespace, levels } = await plant(cluster, links(10), fields);
      let onGone;
      const watch = await cluster.api.watch(ConfigMap, (change) => change === 'DELETED' && onGone(), {
        namespace,
      });
      const ms = await timed(async () => {
        for (const [object] of levels.toReversed()) {
          await Promise.all([new Promise((resolve) => (onGone = resolve)), cluster.api.delete(object)]);
        }
      });
      watch.stop();
      return ms;
    };
    const addedBy = ([ten, one, operator]) => (ten - one) / 9 - operator / 10;
    const [ten, one, operator] = await middleRound(9, [ourChain(10), ourChain(1), operatorAlone], addedBy);
    const added = addedBy([ten, one, operator]);
    return {
      work: 'A chain of 10 owners with finalizers',
      measured: `${duration(ten)}; one such object: ${duration(one)}`,
      beside: `the operator alone: ${duration(operator)}`,
      result: `${Math.round(added)} ms added for each level; ${Math.round((ten - operator) / 10)} ms with start-up and both scans shared out`,
      goal: 'at most 50 ms',
      met: added <= 50,
      requests: (await observed(cluster, links(10), fields)).requests,
    };
  },
};

export const waiting = {
  controlPlane: {},
  async measure(cluster) {
    const seconds = 300;
    const { args, levels } = await plant(cluster, []);
    const fields = { controller: levels[0][0], finalizers: [FINALIZER] };
    await inParallel(Array(10_000), (_, index) => cluster.api.create(ConfigMap(`stuck-${index}`, fields)));
    const run = cluster.start(`${args} --yes --timeout 20m -o jsonl`, { env: REPORTING });
    // The first report of the stall is followed by a scan and a new plan.
    await waitFor(() => run.seen.stdout.includes('"stalled"'), 'the stall', {
      timeoutMs: 600_000,
      everyMs: 1000,
    });
    await sleep(15_000);
    const before = await cpuMs(run);
    await sleep(seconds * 1000);
    const perSecond = ((await cpuMs(run)) - before) / seconds;
    return {
      work: 'Wait for 10,000 stuck objects',
      measured: `${seconds} s`,
      beside: '',
      result: `${perSecond.toFixed(1)} ms of CPU a second`,
      goal: 'under 10 ms',
      met: perSecond < 10,
    };
  },
};

function inProportion(work, small, large) {
  return {
    controlPlane: {},
    async measure(cluster) {
      const tenth = await observed(cluster, small);
      const { ms, peakMiB, requests } = await observed(cluster, large);
      return {
        work,
        measured: `${duration(ms)}, ${peakMiB} MiB`,
        beside: `a tenth of that: ${duration(tenth.ms)}`,
        result: `${(ms / tenth.ms).toFixed(1)}× the time`,
        requests,
      };
    },
  };
}

export const wide = inProportion('Tear down a root with 50,000 children', [5000], [50_000]);
export const deep = inProportion('Tear down a chain 5,000 deep', Array(499).fill(1), Array(4999).fill(1));
