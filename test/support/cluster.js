// A control plane, together with everything that a test starts on it.
import { startControlPlane } from './control-plane.js';
import { startKubelet } from './kubelet.js';
import { ageLeases } from './leases.js';
import { Namespace, ServiceAccount } from './objects.js';
import { startFinalizer, startOperator } from './operator.js';
import { canBeWarm, SHORT_RUN_FLAGS, startProgram } from './program.js';
import { startRecorder } from './recorder.js';
import { startTerminal } from './terminal.js';

const PLANE_METHODS = [
  'install',
  'kubeconfigOf',
  'writeKubeconfig',
  'requests',
  'stopApiServer',
  'startApiServer',
  'restartApiServer',
  'startServer',
  'until',
];

/**
 * Takes the options of `startControlPlane`; `finalizerMs`, the default for a finalizer's `takesMs`; and
 * `nodeFlags` and `ownProcess`, for each run of the program.
 */
export async function startCluster(options) {
  const plane = await startControlPlane(options);
  const { api, binaries } = plane;
  const started = [];
  let namespaces = 0;
  let hasRunInOwnProcess = false;

  const track = (thing) => {
    started.push(thing);
    return thing;
  };
  const forProgram = ({ user = 'admin', viaKubectl, leavesLease, ...rest } = {}) => ({
    afterKill: leavesLease ? undefined : () => ageLeases(api),
    kubeconfig: plane.kubeconfigOf(user),
    kubectl: viaKubectl ? binaries.kubectl : undefined,
    nodeFlags: options?.nodeFlags,
    ...rest,
  });

  /** The first run that could be warm is not, so that every file also tests the program as a process. */
  function start(args, { ownProcess = options?.ownProcess, ...more } = {}) {
    const given = forProgram(more);
    const mayBeWarm = !ownProcess && !process.env.SAFE_DELETE_OWN_PROCESS && canBeWarm(given);
    const warm = mayBeWarm && hasRunInOwnProcess;
    hasRunInOwnProcess ||= mayBeWarm;
    return track(startProgram(args, { ...given, warm }));
  }

  const cluster = {
    ...plane,
    ...Object.fromEntries(PLANE_METHODS.map((name) => [name, plane[name].bind(plane)])),

    /** Creates a Namespace that can take Pods, and gives its name. */
    async namespace(name = `test-${++namespaces}`, fields = undefined) {
      await api.create(Namespace(name, fields));
      await api.until(ServiceAccount('default', { namespace: name }));
      return name;
    },

    operator: async (...args) => track(await startOperator(api, ...args)),
    kubelet: async (...args) => track(await startKubelet(api, ...args)),
    record: async (...args) => track(await startRecorder(api, ...args)),

    /** `finalizer(type, name, cleanUp, options)`, where either of the last two may be left out. */
    async finalizer(type, name, ...rest) {
      const [cleanUp, more] = typeof rest[0] === 'object' ? [undefined, ...rest] : rest;
      return track(
        await startFinalizer(api, type, name, cleanUp, { takesMs: options?.finalizerMs, ...more }),
      );
    },

    /** These take the options of `startProgram`, and `user`, `viaKubectl` and `ownProcess`. A test's SIGKILL ages the run's Lease, unless `leavesLease` is set. */
    start,
    run: (args, more) => cluster.start(args, more).done,
    terminal: (args, more) => track(startTerminal(args, forProgram(more))),
    kubectl: (args, more) => cluster.run(args, { command: [binaries.kubectl], ...more }),

    /** Takes anything with a `stop()`, and stops it with the rest. */
    track,

    /** Gives a function that stops whatever is started from now on. */
    scope: () => stopFrom.bind(undefined, started.length),

    stop: () => stopFrom(0).finally(() => plane.stop()),
  };

  async function stopFrom(index) {
    const results = await Promise.allSettled(started.splice(index).map(async (thing) => thing.stop()));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }

  return cluster;
}

/**
 * Call it inside a `describe`. The result is filled in before the first test, and `api` can be taken from it
 * at once. What a test starts is stopped after that test; what a `before` hook starts, after the last.
 */
export function useCluster(options) {
  const cluster = { api: {} };
  let endTest;
  before('start a control plane', async () => {
    const given = typeof options === 'function' ? await options() : options;
    const { api, ...rest } = await startCluster({ nodeFlags: SHORT_RUN_FLAGS, ...given });
    Object.assign(cluster.api, api);
    Object.assign(cluster, rest);
  });
  beforeEach(() => {
    endTest = cluster.scope();
  });
  afterEach(() => endTest());
  after(() => cluster.stop?.());
  return cluster;
}
