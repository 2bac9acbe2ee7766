// Whole applications, as a chart or `kubectl apply` makes them.
import { join } from 'node:path';
import { findHelms, writeChart } from '../test/support/helm.js';
import {
  builder,
  ConfigMap,
  Deployment,
  Pod,
  podTemplate,
  scratchDirectory,
  Secret,
  Service,
  ServiceAccount,
  waitFor,
} from '../test/support/index.js';
import { inParallel, middleRound, paired, timed } from './measure.js';

const Budget = builder('policy/v1', 'PodDisruptionBudget');
const KINDS = 'deployments,services,configmaps,secrets,serviceaccounts,poddisruptionbudgets';
const APP_SIZE = 6;

/** Its Deployment has two Pods. */
function app(name, namespace) {
  const fields = { namespace, labels: { bench: name } };
  const envFrom = [{ configMapRef: { name } }, { secretRef: { name } }];
  const containers = [{ name: 'main', image: 'example.invalid/app', envFrom }];
  const template = podTemplate(name, { serviceAccountName: name, containers });
  const matchLabels = template.metadata.labels;
  return [
    ServiceAccount(name, fields),
    ConfigMap(name, { ...fields, data: { settings: 'x'.repeat(1024) } }),
    Secret(name, { ...fields, data: { password: btoa(name) } }),
    Service(name, { ...fields, spec: { clusterIP: 'None', selector: matchLabels, ports: [{ port: 80 }] } }),
    Budget(name, { ...fields, spec: { maxUnavailable: 1, selector: { matchLabels } } }),
    Deployment(name, { ...fields, spec: { replicas: 2, selector: { matchLabels }, template } }),
  ];
}

const apps = (count, namespace) => Array.from({ length: count }, (_, n) => app(`app-${n}`, namespace)).flat();

/** No Pod is scheduled, so one that is deleted goes at once. */
const untilPods = ({ api }, namespace, count) =>
  waitFor(async () => (await api.list(Pod, { namespace })).length === count, `${count} Pods`, {
    everyMs: 200,
  });

async function deploy(cluster, count) {
  const namespace = await cluster.namespace();
  await inParallel(apps(count, namespace), (object) => cluster.api.create(object), APP_SIZE);
  await untilPods(cluster, namespace, 2 * count);
  return namespace;
}

async function expectLeft({ api }, namespace, count) {
  for (const type of [Deployment, Service, Secret, Budget]) {
    const { length } = await api.list(type, { namespace });
    if (length !== count) throw new Error(`${namespace} has ${length} of ${type.kind}, and not ${count}`);
  }
}

export const helm = {
  controlPlane: {},
  async measure(cluster) {
    const helms = await findHelms(cluster);
    const release = async (count, rounds) => {
      const chart = writeChart(apps(count));
      const uninstalling = (uninstall) => async () => {
        const namespace = await cluster.namespace();
        await helms[3](`install shop ${chart} -n ${namespace}`);
        await untilPods(cluster, namespace, 2 * count);
        const ms = await timed(() => uninstall(`shop -n ${namespace}`));
        await expectLeft(cluster, namespace, 0);
        // Helm leaves the Pods to the collector, which must not slow the next contestant.
        await untilPods(cluster, namespace, 0);
        return ms;
      };
      const times = await middleRound(rounds, [
        uninstalling((args) => cluster.run(`--helm ${args} --yes`, { exit: 0 })),
        uninstalling((args) => helms[3](`uninstall ${args} --wait`)),
      ]);
      return paired(`\`--helm\`, of ${count * APP_SIZE} objects`, "Helm 3's `uninstall --wait`", times);
    };
    return [await release(1, 7), await release(40, 3)];
  },
};

export const unused = {
  controlPlane: {},
  async measure(cluster) {
    const { home } = await cluster.kubectl('get configmaps', { exit: 0 });
    const among = async (others) => {
      const namespace = await deploy(cluster, others);
      const deleting = (remove) => async () => {
        for (const object of app('orders', namespace)) await cluster.api.create(object);
        await untilPods(cluster, namespace, 2 * others + 2);
        const ms = await timed(remove);
        await expectLeft(cluster, namespace, others);
        await untilPods(cluster, namespace, 2 * others);
        return ms;
      };
      const times = await middleRound(7, [
        deleting(() => cluster.run(`deployment orders -n ${namespace} --with-unused --yes`, { exit: 0 })),
        deleting(() => cluster.kubectl(`delete ${KINDS} orders -n ${namespace}`, { exit: 0, home })),
      ]);
      const work = `\`--with-unused\`, of an application ${others > 0 ? `among ${others} others` : 'alone'}`;
      return paired(work, '`kubectl delete` of its six objects by name', times);
    };
    return [await among(0), await among(200)];
  },
};

export const undo = {
  controlPlane: {},
  async measure(cluster) {
    const { home } = await cluster.kubectl('get configmaps', { exit: 0 });
    const bringBack = async (count, rounds) => {
      const namespace = await deploy(cluster, count);
      const restoring = (restore) => async () => {
        const directory = join(scratchDirectory('backup'), 'saved');
        await cluster.run(`${KINDS} -l bench -n ${namespace} --yes --backup ${directory}`, { exit: 0, home });
        const ms = await timed(() => restore(directory));
        await expectLeft(cluster, namespace, count);
        await untilPods(cluster, namespace, 2 * count);
        return ms;
      };
      const times = await middleRound(rounds, [
        restoring(() => cluster.run('--undo --yes', { exit: 0, home })),
        restoring((directory) => cluster.kubectl(`create -f ${directory}`, { exit: 0, home })),
      ]);
      return paired(`\`--undo\`, of ${count * APP_SIZE} objects of six kinds`, '`kubectl create -f`', times);
    };
    return [await bringBack(1, 7), await bringBack(40, 3)];
  },
};
