// One seed, from its objects to its verdict.
import { startFaultProxy } from '../support/fault-proxy.js';
import { runProgram, scratchDirectory, startProgram } from '../support/index.js';
import { breachesOf, PATIENCE_MS } from './promises.js';
import { describeScenario, scenarioOf } from './scenario.js';
import { buildWorld, STUCK } from './world.js';

const isWrite = ({ verb, dryRun }) => ['delete', 'patch', 'update'].includes(verb) && !dryRun;

/** Gives `{ breaches, summary, details }`. Many seeds can share a cluster at once. */
export async function runSeed(cluster, seed) {
  const scenario = scenarioOf(seed);
  const world = await buildWorld(cluster, scenario);
  const proxy = await startFaultProxy({ ...cluster, track: undefined }, { http2: false });
  try {
    const outcome = await tearDown(scenario, world, proxy);
    const faults = proxy.requests.filter(({ fault }) => fault && fault !== 'interrupt').length;
    const signals = outcome.runs.map(({ sent }) => sent).filter(Boolean);
    const outputs = outcome.runs.map(
      ({ code, signal, output }) => `A run that ended with ${code ?? signal}:\n${output}`,
    );
    return {
      breaches: breachesOf(scenario, world, outcome),
      summary: [`${scenario.nodes.length} objects`, `${faults} faults`, ...signals].join(', '),
      details: [describeScenario(scenario), `The order:\n${world.order}`, ...outputs].join('\n'),
    };
  } finally {
    await Promise.all([world, proxy].map(async (thing) => thing.stop()));
  }
}

async function tearDown(scenario, world, proxy) {
  const home = scratchDirectory('home');
  const options = { home, kubeconfig: proxy.kubeconfig };
  const keeps = scenario.nodes
    .filter(({ keep }) => keep === 'flag')
    .map(({ kind, name }) => `--keep ${kind}/${name}`);
  const target = `parent root -n ${world.namespace} ${keeps.join(' ')}`;
  const patience = `--stall-after ${PATIENCE_MS}ms --strip-after ${PATIENCE_MS}ms --strip-finalizer ${STUCK}`;
  const command = `${target} --yes --ignore-not-found --timeout 150s ${patience}`;

  const { json: plan } = await runProgram(`${target} --dry-run=server -o json`, { ...options, exit: 0 });
  const dryRunWrites = proxy.matching(isWrite);

  const runs = [];
  let live;
  for (const stop of [...scenario.stops, undefined]) {
    const run = startProgram(command, options);
    let writes = 0;
    let sent;
    async function interrupt(exchange) {
      const upstream = stop.delivered && (await exchange.forward());
      if (run.kill(stop.signal)) sent = stop.signal;
      if (!upstream) return exchange.reset();
      exchange.begin(upstream);
      upstream.pipe(exchange.response);
    }
    const rules = [
      proxy.inject((request) => isWrite(request) && ++writes === stop?.atWrite, interrupt),
      proxy.injectRandom({ seed: scenario.seed * 10 + runs.length, ...scenario.faults }),
    ];
    const { code, signal, output } = await run.done;
    for (const rule of rules) rule.remove();
    live = await world.live();
    runs.push({ code, signal, output, sent, remaining: new Set(live.map(({ metadata }) => metadata.uid)) });
    if (code === 0) break;
  }
  await world.order.sync();
  return { plan, dryRunWrites, runs, live, home };
}
