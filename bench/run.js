// `npm run bench [-- CASE...]`: measures the built program beside its peers, and prints a Markdown table.
import { cpus, totalmem } from 'node:os';
import { setUp } from '../scripts/set-up.js';

await setUp();
const { chain, deep, teardown1k, teardown10k, waiting, wide } = await import('./teardown.js');
const { help, impacts, overview, plan, scale, users } = await import('./planning.js');
const { farObject, farOwners, gatewayObject, nearObject } = await import('./far.js');
const { batch } = await import('./batch.js');
const { copy, largeCopy, restore } = await import('./undo.js');
const { history } = await import('./history.js');
const { packs } = await import('./packs.js');
const { inputs } = await import('./inputs.js');
const { helm, undo, unused } = await import('./apps.js');
const { explain } = await import('./explain.js');
const { library } = await import('./library.js');
const { protect, resume } = await import('./team.js');
const { CACHED } = await import('./measure.js');
const { startCluster } = await import('../test/support/index.js');

const CASES = {
  help,
  packs,
  inputs,
  teardown1k,
  teardown10k,
  nearObject,
  farObject,
  gatewayObject,
  farOwners,
  batch,
  helm,
  unused,
  undo,
  explain,
  library,
  resume,
  protect,
  copy,
  largeCopy,
  restore,
  history,
  chain,
  waiting,
  plan,
  impacts,
  users,
  scale,
  overview,
};
/** These take minutes, and have no goal but to stay in proportion. */
const ON_REQUEST = { wide, deep };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const known = { ...CASES, ...ON_REQUEST };
const unknown = names.filter((name) => !Object.hasOwn(known, name));
if (unknown.length > 0) {
  console.error(`No such case: ${unknown.join(', ')}. There are: ${Object.keys(known).join(', ')}.`);
  process.exit(2);
}

function withCache(cluster) {
  for (const method of ['start', 'terminal']) {
    const start = cluster[method];
    cluster[method] = (args, options) => start(args, { ...options, env: { ...CACHED, ...options?.env } });
  }
  return cluster;
}

const rows = [];
for (const name of names) {
  console.error(`${name}...`);
  // Each case has a control plane of its own, so that none pays for what another left in etcd.
  const { controlPlane, measure } = known[name];
  const cluster = controlPlane && withCache(await startCluster(controlPlane));
  try {
    for (const row of [await measure(cluster)].flat()) {
      rows.push(row);
      console.error(`  ${row.result}`);
    }
  } finally {
    await cluster?.stop();
  }
}

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Work | Measured | Beside | Result | Goal | Requests |\n|---|---|---|---|---|---|');
for (const { work, measured, beside, result, goal, met, requests = '' } of rows) {
  const verdict = goal ? `${goal}: ${met ? 'met' : '**missed**'}` : 'none';
  console.log(`| ${[work, measured, beside, result, verdict, requests].join(' | ')} |`);
}
