// One of the simulator's scenarios, with the built program on a control plane of its own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Faults } from '../sim/faults.js';
import { GROUP, HOLD, TYPES } from '../sim/kinds.js';
import { startOperators } from '../sim/operators.js';
import { PACK } from '../sim/pack.js';
import { SIGNAL_CODES } from '../sim/run-command.js';
import { statesOf } from '../sim/run-seed.js';
import { createApi } from '../support/api.js';
import { keepBusy } from '../support/busy.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { distant, refuse, reset } from '../support/faults.js';
import { customType, scratchDirectory, sleep, startCluster, waitFor } from '../support/index.js';
import { Mirror } from './mirror.js';

/** The namespace controller looks again about every 8 s while a finalizer remains. */
const QUIET_MS = { terminating: 12_000, otherwise: 2000 };
const WRITES = ['delete', 'patch', 'update'];

/** `runs` are the simulated ones, which say how a user goes on after a failure. Gives the `ending` and the `output`. */
export function runForReal(scenario, runs) {
  return onRealCluster(scenario, async ({ mirror, run }) => {
    const results = await runAll(run, mirror, scenario, runs);
    return {
      ending: { code: results.at(-1).code, objects: statesOf(scenario, mirror) },
      output: results.map(({ code, output }) => `A run that ended with ${code}:\n${output}`).join('\n'),
    };
  });
}

/** Sets the scenario up, and calls `use` with the `cluster`, its `mirror`, and `run`, which runs the command once. */
export async function onRealCluster(scenario, use) {
  const hasWidgets = scenario.objects.some(({ kind }) => kind === 'Widget');
  const kinds = ['App', 'Part', 'Disk', 'Backup', ...(hasWidgets ? ['Widget'] : [])];
  const cluster = await startCluster({
    crds: kinds.map((kind) => customType(GROUP, kind)),
    // A scenario makes no ServiceAccounts for its Pods.
    apiServerFlags: ['--disable-admission-plugins=ServiceAccount'],
  });
  try {
    const mirror = cluster.track(new Mirror(cluster.api));
    await mirror.watch(kinds);
    await populate(cluster, mirror, scenario);
    return await use({ cluster, mirror, run: await commandOf(cluster, mirror, scenario) });
  } finally {
    await cluster.stop();
  }
}

async function populate(cluster, mirror, { objects, timing, admission }) {
  await cluster.kubelet({ stopMs: timing.podStopMs });
  for (const template of objects) await mirror.setUp(template);
  for (const { template, body } of mirror.live) {
    if (template.kind === 'Deployment') await cluster.api.until(body, ({ status }) => status.readyReplicas);
    if (template.churns) keepBusy(cluster, [body], template.churns);
  }
  await untilEnforced(cluster, mirror, admission);
  startOperators(mirror, timing.controllerLagMs);
}

/** A new policy takes a moment to reach admission. */
async function untilEnforced(cluster, mirror, { denyDelete, denyHold }) {
  const guarded = [...mirror.live].find(({ name, kind }) => name === denyDelete || kind === denyHold);
  if (!guarded) return;
  const admin = createApi({ ...cluster, token: cluster.tokens.admin });
  const hold = { body: { metadata: { finalizers: [HOLD] } }, contentType: 'application/merge-patch+json' };
  const attempt = async () =>
    denyDelete
      ? admin.delete(guarded.body, { dryRun: ['All'] })
      : admin.request('PATCH', `${await admin.pathOf(guarded.body)}?dryRun=All`, hold);
  const isDenied = () =>
    attempt().then(
      () => false,
      ({ status }) => status === 403,
    );
  await waitFor(isDenied, 'the policy to take effect').finally(admin.close);
}

/** Gives a function that runs the command once, through a proxy that has the scenario's latency and troubles. */
async function commandOf(cluster, mirror, scenario) {
  const faults = new Faults(mirror, scenario);
  const proxy = await startFaultProxy(cluster, { http2: false });
  let onWrite;
  async function serve(exchange) {
    const { verb, resource, dryRun } = exchange.request;
    const kind = Object.values(TYPES).find(({ plural }) => plural === resource)?.kind;
    const trouble = faults.failing(WRITES.includes(verb) ? 'write' : 'read', kind);
    if (trouble) return (trouble.status ? refuse(trouble.status, 'Trouble') : reset)(exchange);
    if (verb === 'watch') faults.watches.add(exchange.reset);
    await distant(scenario.timing.latencyMs)(exchange);
    if (WRITES.includes(verb) && !dryRun && exchange.request.status < 300) onWrite();
  }
  proxy.inject({}, serve, Infinity);

  const pack = join(scratchDirectory('rules'), 'sim.json');
  writeFileSync(pack, JSON.stringify(PACK));

  return async ({ stop, handOverAfterMs, command: { words, flags } = scenario.command }) => {
    const args = [...words, '-n', 'home', '--rules', pack, '-o', 'jsonl'];
    for (const [name, value] of Object.entries(flags))
      args.push(...[value ?? []].flat().map((one) => (one === true ? `--${name}` : `--${name}=${one}`)));
    const handOver = handOverAfterMs === undefined ? [] : [`--hand-over-after=${handOverAfterMs}ms`];
    const run = cluster.start([...args, ...handOver], { kubeconfig: proxy.kubeconfig });
    let [writes, signalled] = [0, false];
    onWrite = () =>
      ++writes === stop?.afterWrite && setTimeout(() => (signalled = run.kill(stop.signal)), stop.afterMs);
    run.child.stdout.once('data', () => faults.start());
    const { code, signal, stdout, stderr } = await run.done;
    return { code: code ?? SIGNAL_CODES[signal], signalled, output: stderr + stdout.slice(-4000) };
  };
}

async function runAll(run, mirror, { stops, handOverAfterMs }, simulated) {
  const results = [];
  do results.push(await run({ stop: stops[results.length], handOverAfterMs }));
  while (results.at(-1).signalled && results.at(-1).code !== 0);
  await untilQuiet(mirror);
  for (const again of simulated.slice(simulated.findIndex(({ signalled }) => !signalled) + 1)) {
    if (results.at(-1).code === 0) break;
    results.push(await run({ handOverAfterMs: again.handOverAfterMs, command: again.command }));
    await untilQuiet(mirror);
  }
  return results;
}

export async function untilQuiet(mirror) {
  const since = mirror.clock.time;
  const quietMs = () => QUIET_MS[[...mirror.live].some(({ marked }) => marked) ? 'terminating' : 'otherwise'];
  while (mirror.clock.time < Math.max(since, mirror.movedAt) + quietMs()) await sleep(100);
  await mirror.sync();
}
