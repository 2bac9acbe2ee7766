// npm run simulate [-- SEED|FIRST-LAST... --jobs N --verbose --undo --release --identity --flags --unused --protect --protected --program FILE --store FILE]
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { runSeeds } from '../test/sim/pool.js';
import { buildProgram } from '../test/sim/program.js';
import { scenarioWithAdditions } from '../test/sim/additions.js';
import { countOf, parseOrExit, seedsOf } from './arguments.js';

/** With no more seeds than this, each failure comes with its trace. */
const FEW_SEEDS = 10;
const MOST_LISTED = 30;

const {
  seeds,
  jobs,
  verbose,
  property,
  program: given,
  store,
} = parseOrExit(
  'npm run simulate -- [SEED|FIRST-LAST]... [--jobs N] [--verbose] [--undo | --record | --release | --resume | --identity | --lone | --flags | --unused | --protect | --protected] [--program FILE] [--store FILE]',
  {
    jobs: { type: 'string' },
    verbose: { type: 'boolean' },
    undo: { type: 'boolean' },
    record: { type: 'boolean' },
    resume: { type: 'boolean' },
    release: { type: 'boolean' },
    lone: { type: 'boolean' },
    identity: { type: 'boolean' },
    flags: { type: 'boolean' },
    unused: { type: 'boolean' },
    protect: { type: 'boolean' },
    protected: { type: 'boolean' },
    program: { type: 'string' },
    store: { type: 'string' },
  },
  (values, words) => ({
    ...values,
    property: [
      'undo',
      'record',
      'release',
      'resume',
      'identity',
      'lone',
      'flags',
      'unused',
      'protect',
      'protected',
    ].find((name) => values[name]),
    jobs: countOf(values.jobs ?? availableParallelism(), 'number of jobs'),
    seeds: (words.length > 0 ? words : ['1-100000']).flatMap(seedsOf),
  }),
);
if (store) await writeFile(store, JSON.stringify({ ...scenarioWithAdditions(seeds[0]), features: [] }));
const scratch = await mkdtemp(join(tmpdir(), 'simulate-'));
const failed = [];
const byPromise = new Map();
const byFeature = new Map();
const started = { time: performance.now(), cpu: process.cpuUsage() };
try {
  const program = given ? resolve(given) : join(scratch, 'program.mjs');
  if (!given) await buildProgram(program);
  await runSeeds({ program, seeds, jobs, property, traces: verbose || seeds.length <= FEW_SEEDS }, report);
} finally {
  await rm(scratch, { recursive: true, force: true });
}
summarise();
process.exitCode = failed.length > 0 ? 1 : 0;

function report({ seed, breaches, features, trace }) {
  for (const feature of features) byFeature.set(feature, (byFeature.get(feature) ?? 0) + 1);
  for (const promise of new Set(breaches.map((breach) => breach.promise))) {
    if (!byPromise.has(promise)) byPromise.set(promise, []);
    byPromise.get(promise).push(seed);
  }
  if (breaches.length > 0) failed.push(seed);
  if (!verbose && (breaches.length === 0 || failed.length > MOST_LISTED)) return;
  const lines = [
    ...breaches.map(({ promise, text }) => `${promise}: ${text}`),
    ...(trace ? ['', trace, ''] : []),
  ];
  console.log(
    `${breaches.length > 0 ? 'FAILED' : 'ok'} seed ${seed}\n${lines.join('\n').replace(/^(?=.)/gm, '    ')}`,
  );
}

function summarise() {
  const count = (number) => String(number).padStart(8);
  if (seeds.length > FEW_SEEDS) {
    console.log('\nSeeds with each feature');
    for (const feature of [...byFeature.keys()].sort())
      console.log(`${count(byFeature.get(feature))}  ${feature}`);
  }
  if (failed.length > 0)
    console.log(
      `\nSeeds that break each promise. For a trace: npm run simulate -- SEED${property ? ` --${property}` : ''}`,
    );
  for (const [promise, broken] of byPromise)
    console.log(
      `${count(broken.length)}  ${promise}: ${broken
        .sort((a, b) => a - b)
        .slice(0, 8)
        .join(' ')}`,
    );
  const { user, system } = process.cpuUsage(started.cpu);
  const seconds = (performance.now() - started.time) / 1000;
  console.log(
    `\n${seconds.toFixed(1)} s, ${((user + system) / 1000 / seeds.length).toFixed(1)} ms of CPU a seed`,
  );
  console.log(`${seeds.length - failed.length} passed, ${failed.length} failed`);
}
