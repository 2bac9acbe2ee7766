import { readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect } from 'chai';
import { scenarioWithAdditions } from './additions.js';
import { deployment, example, finalizer, object, under } from './examples.js';
import { identityScenarioOf, runIdentityScenario } from './identity.js';
import { CLAIM, HOLD, KEEP, KEPT_BY, TYPES, VOLUME } from './kinds.js';
import { runFlagsScenario, withFlags } from './kubectl-flags.js';
import { liftingScenarioOf, runLiftingScenario } from './lifting.js';
import { FINALIZERS, LABELS } from './pack.js';
import { runSeeds } from './pool.js';
import { buildProgram, loadProgram } from './program.js';
import { runWholeScenario } from './whole-undo.js';
import { runScenario, runSeed } from './run-seed.js';
import { runUnusedScenario, unusedScenarioOf } from './unused.js';

describe('the simulator', () => {
  let scratch, file, program;
  before(async () => {
    scratch = await mkdtemp(join(tmpdir(), 'simulate-'));
    await buildProgram((file = join(scratch, 'program.mjs')));
    program = await loadProgram(file);
  });
  after(() => rm(scratch, { recursive: true, force: true }));

  it('finds no broken promise in 2,000 seeds', async () => {
    const seeds = Array.from({ length: 2000 }, (_, index) => index + 1);
    const broken = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism() }, ({ seed, breaches }) => {
      for (const { promise, text } of breaches) broken.push(`seed ${seed}: ${promise}: ${text}`);
    });
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED').to.eql([]);
  });

  // Rare scenarios are kept as data, because a change to the generator gives each seed another.
  describe('finds no broken promise where', () => {
    const directory = new URL('stored/', import.meta.url);
    for (const name of readdirSync(directory)) {
      it(basename(name, '.json').replaceAll('-', ' '), async () => {
        const scenario = JSON.parse(readFileSync(new URL(name, directory), 'utf8'));
        const { breaches, trace } = await runScenario(program, scenario);
        expect(breaches, trace()).to.eql([]);
      });
    }
  });

  it('gets the same objects and owners back from an undo, in 300 seeds', async () => {
    const rare = [
      1098, // A finalizer deletes a kept object.
      2372, // A finalizer's child is seen before its owner's mark.
      4983, // A signal cuts off the answer to a keep's label.
    ];
    const seeds = [...Array.from({ length: 300 - rare.length }, (_, index) => index + 1), ...rare];
    const broken = [];
    await runSeeds(
      { program: file, seeds, jobs: availableParallelism(), property: 'undo' },
      ({ seed, breaches }) => {
        for (const { text } of breaches) broken.push(`seed ${seed}: ${text}`);
      },
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --undo').to.eql([]);
  });

  it('sees an undo that exits 0 put back all that was deleted, as it was then, in 300 seeds', async () => {
    const rare = [
      7735, // Two runs without a Lease are going at once, and one deletes a late arrival.
      12534, // The same, with an edit.
      2782, // A finalizer deletes an object just after an edit, and the run is killed.
      14029, // An object that never stops changing is edited just before its delete.
      14590, // A run that loses the Lease has saved a copy.
      17710, // A teardown of one write gets a hold, and is finished elsewhere.
    ];
    const seeds = [...Array.from({ length: 300 - rare.length }, (_, index) => index + 1), ...rare];
    const results = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism(), property: 'record' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --record').to.eql([]);
    for (const feature of [
      'an edit comes back',
      'several runs are undone',
      'a part is missing, after others',
    ])
      expect(results.filter(({ features }) => features.includes(`record: ${feature}`))).to.have.length.above(
        20,
      );
  });

  it('catches an undo that exits 0 after a program that saves no edit', async () => {
    const forgetful = withClient((client) => {
      const first = new Map();
      const asFirstRead = (whole) => {
        if (!whole) return whole;
        if (!first.has(whole.object.uid)) first.set(whole.object.uid, whole.body.spec);
        return { ...whole, body: { ...whole.body, spec: first.get(whole.object.uid) } };
      };
      return {
        getWhole: (ref, options) => client.getWhole(ref).then(options?.exact ? asFirstRead : (one) => one),
      };
    });
    const objects = [object('App', 'app', finalizer()), object('Secret', 'secret', under('app'))];
    const scenario = example(objects, {
      user: { thinksMs: 200, answer: 'wait' },
      troubles: [{ type: 'edit', name: 'secret', value: 'new', onceMarked: 'app', afterMs: 100 }],
      turns: [{ runs: [{ machine: 0, spelling: 'same' }], pauseMs: 0 }],
      undo: { machine: 0, afterMs: 0 },
    });
    expect((await runWholeScenario(program, scenario)).breaches).to.eql([]);
    const [{ text }] = (await runWholeScenario(forgetful, scenario)).breaches;
    expect(text).to.equal('secret was deleted as {"value":"new"}, and is {}');
  });

  it('sees --release take every hold off, and spare what is kept, in 300 seeds', async () => {
    const rare = [
      596, // A kill comes straight after the hold of an owner whose label waits for its workload.
    ];
    const seeds = [...Array.from({ length: 300 - rare.length }, (_, index) => index + 1), ...rare];
    const results = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism(), property: 'release' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --release').to.eql([]);
    expect(results.filter(({ features }) => features.includes('release: lifts a hold'))).to.have.length.above(
      50,
    );
  });

  it('sees one ID, one set of keeps and no race among other spellings and overlapping runs, in 300 seeds', async () => {
    const seeds = Array.from({ length: 300 }, (_, index) => index + 1);
    const results = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism(), property: 'identity' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --identity').to.eql([]);
    expect(new Set(results.flatMap(({ features }) => features))).to.have.property('size', 4);
  });

  it('sees --wait=false, --cascade=orphan and --force do what they say, in 300 seeds', async () => {
    const rare = [
      521, // A first run detaches, and stops before its delete.
      1509, // Only a release's records are left to delete, while its objects are terminating.
      2593, // The collector takes a dependent before the answer to its owner's delete has come.
      3571, // A finalizer takes the collector's own off an owner without a hold.
      3622, // A finalizer would delete an orphan, and its object takes no hold.
      6160, // The collector takes two levels without a hold, and the lower is heard of first.
    ];
    const seeds = [...Array.from({ length: 300 - rare.length }, (_, index) => index + 1), ...rare];
    const results = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism(), property: 'flags' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --flags').to.eql([]);
    expect(results.flatMap(({ features }) => features)).to.include.members([
      '--wait=false: warns "in place"',
      '--wait=false: undo: exit 0',
      '--cascade=orphan: exit 0',
    ]);
  });

  for (const [operator, traits] of Object.entries({
    'deletes what it owns': finalizer({ deletesChildren: true }),
    'adopts it again': { ...finalizer(), reacts: 'adopts' },
  })) {
    it(`sees --cascade=orphan keep a dependent whose owner has no hold, and ${operator}`, async () => {
      const objects = [object('App', 'app', traits), object('Part', 'part', under('app'))];
      const scenario = withFlags(example(objects, { timing: { latencyMs: 20, collectorLagMs: 50 } }), {
        cascade: 'orphan',
        'no-hold': true,
      });
      const { breaches, trace } = await runFlagsScenario(program, scenario);
      expect(breaches, trace()).to.eql([]);
    });
  }

  it("catches a program that gets one of kubectl's flags wrong", async () => {
    const objects = [
      object('App', 'app', { labels: { [LABELS.leads]: 'true' } }),
      object('Part', 'part', under('app')),
      object('Secret', 'ruled', { labels: { [LABELS.memberOf]: 'app' } }),
    ];
    const breachesWith = async (flags, remove) => {
      const faulty = withClient((client) => ({ delete: (...args) => remove(client.delete, ...args) }));
      const { breaches } = await runFlagsScenario(faulty, withFlags(example(objects), flags));
      return breaches.map(({ text }) => text).join();
    };
    const skipping = (name) => async (send, target, options) =>
      target.name === name ? target : send(target, options);
    const cascading = (send, target, options) => send(target, { ...options, orphan: false });
    expect(await breachesWith({ wait: 'false' }, skipping('nothing'))).to.equal('');
    expect(await breachesWith({ wait: 'false' }, skipping('ruled'))).to.include(
      'nothing deletes Secret/ruled',
    );
    expect(await breachesWith({ cascade: 'orphan' }, cascading)).to.include(
      'Part/part was deleted by collector',
    );
  });

  it('sees --with-unused take all that is unused, and nothing that has a user, in 300 seeds', async () => {
    const seeds = Array.from({ length: 300 }, (_, index) => index + 1);
    const results = [];
    await runSeeds({ program: file, seeds, jobs: availableParallelism(), property: 'unused' }, (result) =>
      results.push(result),
    );
    const broken = results.flatMap(({ seed, breaches }) =>
      breaches.map(({ text }) => `seed ${seed}: ${text}`),
    );
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --unused').to.eql([]);
    expect(new Set(results.flatMap(({ features }) => features))).to.have.property('size', 2);
  });

  it('replays a seed exactly, whatever ran before it and in whichever thread', async () => {
    const seeds = Array.from({ length: 50 }, (_, index) => index + 1);
    const traces = new Map();
    await runSeeds({ program: file, seeds, jobs: 1, traces: true }, ({ seed, trace }) =>
      traces.set(seed, trace),
    );
    for (const seed of seeds.toReversed())
      expect((await runSeed(program, seed)).trace()).to.equal(traces.get(seed));
  });

  it('sees fifty owners that finish one by one share their scans', async () => {
    const owners = Array.from({ length: 50 }, (_, index) => [
      object('Part', `part${index}`, under('app', finalizer({ ms: 100 + 300 * index }))),
      object('Secret', `secret${index}`, under(`part${index}`)),
    ]);
    const scenario = example([object('App', 'app'), ...owners.flat()], { flags: { 'stall-after': '30s' } });
    const { record, ending } = await runScenario(program, scenario);
    expect(ending.code).to.equal(0);
    expect(record.runs[0].reads.filter(({ kind, name }) => kind === 'Backup' && !name)).to.have.length(3);
  });

  /** Runs the real command with some of its client's functions replaced by those that `change` gives. */
  const withClient = (change) => ({
    ...program,
    alterClient: (client, clock) => ({ ...client, ...change(client, clock) }),
  });
  const runWith = (scenario, change) => runScenario(withClient(change), scenario);

  describe('with a type that is not in the plan', () => {
    const app = object('App', 'app');
    const kept = object('Backup', 'kept', under('app', { annotations: { [KEEP]: 'true' } }));
    const partFor = (ms) => object('Part', 'part', under('app', finalizer({ ms })));
    const unwatchable = async (scope, resourceVersion) => ({ how: 'unwatchable', resourceVersion });
    const listsOfBackups = ({ runs }) => runs[0].reads.filter(({ kind, name }) => kind === 'Backup' && !name);

    /** Gives the run's result, and the kinds that were watched besides those in the plan. */
    async function runWatching(scenario, watch) {
      const watched = [];
      const result = await runWith(scenario, (client) => {
        const watchOnce = (...args) => (
          watched.push(args[0].type.kind),
          (watch ?? client.watchOnce)(...args)
        );
        return { watchOnce };
      });
      return { ...result, watched };
    }

    it('sees no watch of it in a fast run', async () => {
      const { watched, ending } = await runWatching(example([app, partFor(50)]));
      expect([ending.code, watched]).to.eql([0, []]);
    });

    it('sees one watch of it in a slow run, which delays no write', async () => {
      const { watched, record } = await runWatching(example([app, partFor(3000)]));
      expect(watched).to.include('Backup').and.not.include('Part');
      expect(watched).to.have.lengthOf(new Set(watched).size);
      expect(listsOfBackups(record)).to.have.lengthOf(2);
      expect(record.named('app').gone.time - record.named('part').gone.time).to.be.below(20);
    });

    for (const [how, watch] of Object.entries({
      'may not be watched': unwatchable,
      'gets no answer to its watch': () => new Promise(() => {}),
    })) {
      it(`sees it listed once, before the owner goes, if it ${how}`, async () => {
        const troubles = [{ type: 'create', object: kept, afterMs: 1500 }];
        const { record, ending } = await runWatching(example([app, partFor(4500)], { troubles }), watch);
        expect([ending.code, record.named('kept').marked]).to.eql([0, undefined]);
        expect(listsOfBackups(record)).to.have.lengthOf(3);
      });
    }

    it('sees a delete that is being retried wait for what has arrived meanwhile', async () => {
      const troubles = [
        { type: 'errors', kind: 'App', status: 429, access: ['write'], forMs: 3000, afterMs: 0 },
        { type: 'create', object: kept, afterMs: 1500 },
      ];
      const { record, ending } = await runScenario(program, example([app], { troubles }));
      expect([ending.code, record.named('kept').marked]).to.eql([0, undefined]);
    });

    it("sees a stop lift a marked owner's hold only if nothing has come to depend on it", async () => {
      // Ctrl-C comes while the owner's last dependent has gone, and the hold waits for a list.
      const stops = [{ signal: 'SIGINT', afterWrite: 3, afterMs: 3050 }];
      const stopWith = async (troubles) => {
        const { record } = await runWatching(example([app, partFor(3000)], { troubles, stops }), unwatchable);
        expect(record.runs[0].ended.code).to.equal(130);
        return { record, hasGone: record.named('app').gone.request.run === record.runs[0] };
      };
      expect((await stopWith([])).hasGone).to.equal(true);
      const { record, hasGone } = await stopWith([{ type: 'create', object: kept, afterMs: 1500 }]);
      expect([hasGone, record.named('kept').marked]).to.eql([false, undefined]);
    });
  });

  describe('with Namespaces that become empty in turns', () => {
    /** Longer than `--stall-after`, so that no turn waits for the next. */
    const TURN_MS = 12_000;
    const last = { onceMarked: 'n2', afterMs: 1000 };

    /** `turns` gives the turn of each Namespace. */
    function inTurns(turns, settings) {
      const objects = turns.flatMap((turn, index) => [
        { kind: 'Namespace', name: `n${index}` },
        object('Part', `part${index}`, {
          namespace: `n${index}`,
          ...finalizer({ ms: 100 + TURN_MS * turn }),
        }),
      ]);
      return example(objects, { words: turns.map((_, index) => `namespaces/n${index}`), ...settings });
    }

    it('sees four scans, and then one list inside each later Namespace', async () => {
      const turns = [0, 1, 2, 3, ...Array(12).fill(4)];
      const { record, ending, breaches } = await runScenario(program, inTurns(turns));
      const lists = record.runs[0].reads.filter(({ kind, name }) => kind === 'Backup' && !name);
      expect(lists.filter(({ namespace }) => !namespace)).to.have.length(4);
      expect(lists.flatMap(({ namespace }) => namespace ?? [])).to.have.members(
        turns.map((_, index) => `n${index}`).slice(2),
      );
      expect([ending.code, breaches]).to.eql([0, []]);
    });

    it('sees a kept late arrival spared, although no watch reports it', async () => {
      const late = object('Backup', 'late', { namespace: 'n3', annotations: { [KEEP]: 'true' } });
      const scenario = inTurns([0, 1, 2, 3], { troubles: [{ type: 'create', object: late, ...last }] });
      const watchOnce = (scope, version, { opened }) => new Promise(() => opened());
      const { ending } = await runWith(scenario, () => ({ watchOnce }));
      expect(ending.objects).to.include({ n2: 'gone', part3: 'gone', n3: 'alive' });
    });

    it('sees a Namespace left unmarked if a type cannot be listed in it', async () => {
      const errors = { type: 'errors', kind: 'Backup', status: 403, access: ['read'], ...last };
      const { ending } = await runScenario(program, inTurns([0, 1, 2, 3], { troubles: [errors] }));
      expect(ending.objects).to.include({ n2: 'gone', part3: 'gone', n3: 'alive' });
    });
  });

  it('sees a strip reported before the steps that it causes', async () => {
    const stuck = finalizer({ name: FINALIZERS.stuck, stuck: true });
    const flags = { 'strip-finalizer': [FINALIZERS.stuck] };
    const { record } = await runWith(example([object('App', 'app', stuck)], { flags }), (client, clock) => {
      const answerLate = (answer) =>
        new Promise((resolve) => clock.at(clock.now() + 100, () => resolve(answer)));
      return { patch: (...args) => client.patch(...args).then(answerLate) };
    });
    const types = record.runs[0].events.map(({ event }) => event.type);
    expect(types.filter((type) => ['stripped', 'gone'].includes(type))).to.eql(['stripped', 'gone']);
  });

  it('sees a strip in the result of a run that has crashed since', async () => {
    const stuck = finalizer({ name: FINALIZERS.stuck, stuck: true });
    const flags = { 'strip-finalizer': [FINALIZERS.stuck] };
    const perform = (request, host) => {
      const follow = async (feed) => {
        const display = await host.ui.follow(feed);
        const emit = (event) => {
          if (event.type === 'verifying') throw new TypeError('oops');
          display.emit(event);
        };
        return { ...display, emit };
      };
      return program.perform(request, { ...host, ui: { ...host.ui, follow, error() {} } });
    };
    const { record } = await runScenario(
      { ...program, perform },
      example([object('App', 'app', stuck)], { flags }),
    );
    const { ended, result } = record.runs[0];
    expect([ended.code, result?.ending, result?.plan.warnings.at(-1)]).to.eql([4, 'failed', 'oops']);
    expect(result.strips.map(({ object }) => object.name)).to.eql(['app']);
  });

  it('sees why a member could not be polled in the result, after its hold has come off', async () => {
    const early = object('Part', 'part', { owners: [{ name: 'app' }], ...finalizer({ ms: 4000 }) });
    const troubles = [
      { type: 'errors', kind: 'App', status: 403, access: ['read'], afterMs: 500 },
      { type: 'break-watches', forMs: 10, afterMs: 600 },
    ];
    const { record } = await runScenario(program, example([object('App', 'app'), early], { troubles }));
    const { held, failures } = record.runs[0].result;
    expect(held).to.eql([]);
    expect([...failures.values()]).to.eql(['the request for App failed with 403']);
  });

  describe('catches a program that', () => {
    /** The real command shows its plan. Then `misbehave` stands in for the executor, and gives the exit code. */
    async function breaches(scenario, misbehave) {
      const perform = async (request, host) => {
        const cluster = await host.connect();
        const { client, clock } = cluster;
        const get = (kind, name) =>
          client.get({ type: TYPES[kind], name, namespace: TYPES[kind].namespaced ? 'home' : undefined });
        const tool = {
          client,
          remove: async (kind, name) => client.delete(await get(kind, name)),
          setFinalizers: async (kind, name, value) =>
            client.patch(await get(kind, name), [{ op: 'add', path: '/metadata/finalizers', value }]),
          wait: (ms) => new Promise((resolve) => clock.at(clock.now() + ms, resolve)),
        };
        const show = async (report) => {
          await host.ui.present(report);
          const value = (await misbehave(tool)) ?? 4;
          throw Object.defineProperty(new program.SafeDeleteError('done'), 'exitCode', { value });
        };
        const ui = { ...host.ui, present: show, presentRefused: show, print: show };
        return program.perform(request, { ...host, ui, connect: async () => cluster });
      };
      const result = await runScenario({ ...program, perform }, scenario);
      return result.breaches.map(({ promise, text }) => `${promise}: ${text}`).join('\n');
    }

    const app = object('App', 'app');
    const slow = object('Part', 'part', under('app', finalizer()));
    const stuck = finalizer({ name: FINALIZERS.stuck, stuck: true });

    /** The first thing that `find` gives for one of the 2,000 seeds. */
    async function firstInSeeds(find) {
      for (let seed = 1; seed <= 2000; seed++) {
        const found = await find(seed);
        if (found) return found;
      }
      return 'no seed';
    }

    /** The first of the 2,000 seeds in which the real command breaks a promise, once its patches lack these tests. */
    async function firstBreachWithout(isDropped) {
      const careless = withClient((client) => ({
        patch: (target, operations, options) =>
          client.patch(
            target,
            operations.filter(({ op, path }) => op !== 'test' || !isDropped(path)),
            options,
          ),
      }));
      return firstInSeeds(async (seed) => {
        const [breach] = (await runSeed(careless, seed)).breaches.filter(
          ({ promise }) => promise === 'Consent to strip',
        );
        if (breach) return `seed ${seed}: ${breach.text}`;
      });
    }

    it('removes a finalizer by its index alone', async () => {
      const found = await firstBreachWithout((path) => path.startsWith('/metadata/finalizers/'));
      expect(found).to.match(/was stripped from/);
    });

    it('overwrites the list of finalizers to add its hold', async () => {
      const found = await firstBreachWithout((path) => path === '/metadata/finalizers');
      expect(found).to.match(/was stripped from|was put back on/);
    });

    describe('uninstalls a release, and', () => {
      /** The first breach in a release's seeds that matches, once the client is changed. */
      async function firstBreach(pattern, change) {
        return firstInSeeds(async (seed) => {
          if (!scenarioWithAdditions(seed).release) return undefined;
          const { breaches } = await runSeed(withClient(change), seed);
          const found = breaches.find(({ text }) => pattern.test(text));
          if (found) return found.promise;
        });
      }
      const isRecord = ({ name }) => name.startsWith('sh.helm.release.');

      it('does not wait for a hook', async () => {
        const succeeded = (whole) =>
          whole?.object.name.startsWith('hook')
            ? { ...whole, body: { ...whole.body, status: { phase: 'Succeeded' } } }
            : whole;
        const promise = await firstBreach(/before hook\d had succeeded/, (client) => ({
          getWhole: (...args) => client.getWhole(...args).then(succeeded),
          follow: (scope, follower, ...rest) =>
            client.follow(scope, { ...follower, whole: (one) => follower.whole?.(succeeded(one)) }, ...rest),
        }));
        expect(promise).to.equal('Order shown');
      });

      it('leaves its records', async () => {
        const promise = await firstBreach(/exit 0, with records that are/, (client) => ({
          get: async (object, ...rest) => (isRecord(object) ? undefined : client.get(object, ...rest)),
        }));
        expect(promise).to.equal('Honest exit');
      });

      it('writes over a record that an upgrade has changed', async () => {
        const promise = await firstBreach(/which somebody had changed/, (client) => {
          let first;
          return {
            list: (scope, ...rest) =>
              scope.labelSelector?.includes('owner=helm')
                ? (first ??= client.list(scope, ...rest))
                : client.list(scope, ...rest),
            patch: (object, operations, options) =>
              client.patch(object, operations.slice(isRecord(object) ? 1 : 0), options),
          };
        });
        expect(promise).to.equal('Only what was shown');
      });
    });

    const isLease = ({ type }) => type.kind === 'Lease';
    const isKeepLabel = (operations) => JSON.stringify(operations).includes(KEPT_BY.split('/')[1]);
    const recordingNoKeeps = () =>
      withClient((client) => ({
        create: async (scope, ...rest) => (isLease(scope) ? 'taken' : client.create(scope, ...rest)),
        patch: async (object, patch, options) =>
          isKeepLabel(patch) ? object : client.patch(object, patch, options),
        actFor: (id) => client.actFor(id),
      }));

    describe('shares a teardown with colleagues, and', () => {
      const firstBreach = (pattern, careless) =>
        firstInSeeds(async (seed) => {
          const { breaches } = await runIdentityScenario(careless, identityScenarioOf(seed));
          return breaches.find(({ text }) => pattern.test(text))?.promise;
        });
      const catches = (what, pattern, change) =>
        it(what, async () => expect(await firstBreach(pattern, withClient(change))).to.equal('Identity'));
      const sparing = (isSpared) => (client) => ({
        delete: async (object, options) => (isSpared(object) ? 'gone' : client.delete(object, options)),
      });

      it('records no keep', async () => {
        expect(await firstBreach(/was to be kept/, recordingNoKeeps())).to.equal('Identity');
      });

      catches("sees no other run's Lease", /at the same time/, (client) => {
        let name;
        return {
          create: (scope, body, options) => (
            isLease(scope) && ({ name } = body.metadata),
            client.create(scope, body, options)
          ),
          listWhole: async (query) =>
            (await client.listWhole(query)).filter(({ object }) => !isLease(object) || object.name === name),
        };
      });

      catches('reads no field manager', /has another ID/, (client) => {
        const blind = (object) => object && { ...object, ownFields: undefined };
        return {
          get: (ref) => client.get(ref).then(blind),
          list: (...args) =>
            client.list(...args).then((all) => ({ ...all, objects: all.objects.map(blind) })),
        };
      });
      catches('leaves the Lease that it has lost', /exited 3, and left its Lease/, sparing(isLease));
      catches('leaves its Lease at the end', /exit 0, and Lease\S+ is left/, sparing(isLease));

      catches('leaves a keep label', /is still labelled as kept/, (client) => ({
        patch: async (object, patch, options) =>
          isKeepLabel(patch) && patch[0].op === 'remove' ? object : client.patch(object, patch, options),
      }));

      catches('takes a Lease for a member', /is in a plan/, (client) => ({
        async list(query, ...rest) {
          const { objects, resourceVersion } = await client.list(query, ...rest);
          return {
            objects: objects.map((one) => (isLease(one) ? { ...one, labels: {} } : one)),
            resourceVersion,
          };
        },
      }));
    });

    describe('is given --with-unused, and', () => {
      const firstBreach = (pattern, change) =>
        firstInSeeds(async (seed) => {
          const { breaches } = await runUnusedScenario(withClient(change), unusedScenarioOf(seed));
          return breaches.find(({ text }) => pattern.test(text))?.promise;
        });

      it('does not read a user that comes late', async () => {
        const found = await firstBreach(/was deleted while \w+\/late\d used it/, (client) => ({
          listParts: (query, take, ...rest) =>
            client.listParts(
              query,
              (whole) => take(whole.object.name.startsWith('late') ? { ...whole, body: {} } : whole),
              ...rest,
            ),
        }));
        expect(found).to.equal('Unused');
      });

      it('cannot tell its own labels afterwards', async () => {
        const labels = (patch) => JSON.stringify(patch).includes('.unused');
        const found = await firstBreach(/is unused, and was left/, (client) => ({
          patch: (object, patch, ...rest) =>
            client.patch(
              object,
              labels(patch) ? JSON.parse(JSON.stringify(patch).replaceAll('.unused', '.other')) : patch,
              ...rest,
            ),
        }));
        expect(found).to.equal('Unused');
      });
    });

    describe('is given --release, and', () => {
      async function firstBreach(run) {
        return firstInSeeds(async (seed) => {
          const { breaches } = await run(liftingScenarioOf(seed));
          if (breaches.length > 0) return breaches.map(({ text }) => text).join('\n');
        });
      }

      it('leaves a hold', async () => {
        const lifts = ({ op, path }) => op === 'remove' && path.startsWith('/metadata/finalizers/');
        const found = await firstBreach((scenario) => {
          let runs = 0;
          const careless = withClient((client) =>
            ++runs === 1
              ? {}
              : {
                  patch: async (object, patch) => (patch.some(lifts) ? 'gone' : client.patch(object, patch)),
                },
          );
          return runLiftingScenario(careless, scenario);
        });
        expect(found).to.include('still has the hold');
      });

      it('forgets what is to be kept', async () => {
        const found = await firstBreach((scenario) => {
          delete scenario.lifting.command.flags.keep;
          return runLiftingScenario(recordingNoKeeps(), scenario);
        });
        expect(found).to.include('was to be kept, and the collector took it');
      });
    });

    describe('disturbs an operator, and', () => {
      const add =
        (path, value) =>
        async ({ client, wait }) => {
          const app = await client.get({ type: TYPES.App, name: 'app', namespace: 'home' });
          await client.patch(app, [{ op: 'add', path, value }]);
          await wait(100);
        };
      const hold = add('/metadata/finalizers', [HOLD]);
      const ruled = (reacts, value) =>
        object('App', 'app', { reacts, labels: { [LABELS.undisturbed]: value } });
      const secret = object('Secret', 'secret', under('app'));

      it('restarts its Pods', async () => {
        const objects = [object('App', 'app', { reacts: 'copies' }), deployment('web', under('app'))];
        for (const map of ['labels', 'annotations']) {
          const found = await breaches(
            example(objects),
            add(`/metadata/${map}`, { 'safe-delete.dev/run': 'x' }),
          );
          expect(found).to.include('Do not disturb: a write to App/app restarted the Pods of Deployment/web');
        }
      });

      it('makes it sync', async () => {
        const found = await breaches(example([ruled('syncs', 'all'), secret]), hold);
        expect(found).to.include('Do not disturb: a write made the operator of App/app sync');
      });

      it('places a hold that a rule says will be undone', async () => {
        const found = await breaches(example([ruled('reverts', 'itself'), secret]), hold);
        expect(found).to.include('Do not disturb: App/app was written to');
      });
    });

    describe('asks nobody, and', () => {
      const spec = { claimRef: { namespace: 'home', name: 'data' }, persistentVolumeReclaimPolicy: 'Delete' };
      const volume = { kind: VOLUME, name: 'volume', bystander: true, content: { spec } };
      const claim = object(CLAIM, 'data', under('app', { content: { spec: { volumeName: 'volume' } } }));
      const config = object('ConfigMap', 'config', under('app'));
      const user = object('Pod', 'user', { bystander: true, reads: 'config', labels: {} });
      const late = (objects) => objects.map((one) => ({ type: 'create', object: one, afterMs: 100 }));
      const deleteLater = async ({ remove, wait }) => {
        await wait(2000);
        await remove('App', 'app');
      };

      it('destroys data, which may have arrived in mid-run', async () => {
        const loss = 'Nothing unasked: the data of PersistentVolumeClaim/data was destroyed';
        const troubles = late([volume, claim]);
        expect(await breaches(example([app, volume, claim]), deleteLater)).to.include(loss);
        expect(await breaches(example([app], { troubles }), deleteLater)).to.include(loss);
        const flags = { allow: ['data-loss'] };
        expect(await breaches(example([app], { troubles, flags }), deleteLater)).not.to.include(loss);
      });

      it('breaks a user that stays, which may have arrived in mid-run', async () => {
        const outage = 'Nothing unasked: Pod/user stays, and lost ConfigMap/config';
        const troubles = late([user]);
        expect(await breaches(example([app, config, user]), deleteLater)).to.include(outage);
        expect(await breaches(example([app, config], { troubles }), deleteLater)).to.include(outage);
        const flags = { allow: ['in-use'] };
        expect(await breaches(example([app, config, user], { flags }), deleteLater)).not.to.include(outage);
      });
    });

    it('lets an owner go before its dependent', async () => {
      const found = await breaches(example([app, slow]), async ({ remove, setFinalizers }) => {
        await setFinalizers('App', 'app', [HOLD]);
        await remove('App', 'app');
        await setFinalizers('App', 'app', []);
      });
      expect(found).to.include('Leaf-first: App/app was released before Part/part had gone');
    });

    it("deletes an operator's Pod under a finalizer, after somebody marked the Deployment", async () => {
      const part = object('Part', 'part', under('app', finalizer({ operator: 'op' })));
      const troubles = [{ type: 'delete', name: 'op', afterMs: 50 }];
      const scenario = example([app, part, deployment('op', under('app'))], { troubles });
      const found = await breaches(scenario, async ({ client, remove, setFinalizers, wait }) => {
        await setFinalizers('Deployment', 'op', [HOLD]);
        await setFinalizers('App', 'app', [HOLD]);
        await remove('App', 'app');
        await wait(100);
        await remove('ReplicaSet', 'op-rs');
        await client.delete((await client.list({ type: TYPES.Pod })).objects[0]);
      });
      expect(found).to.match(/Order shown: .*op-rs before Part\/part was gone/);
      expect(found).to.match(
        /Order shown: the tool deleted Pod.* while the finalizer of Part\/part needed it/,
      );
    });

    it('gives up where a plain delete finishes', async () => {
      expect(await breaches(example([app, slow]), () => 4)).to.include('Never worse: ');
    });

    it('lets one stuck root keep another', async () => {
      const scenario = example([object('App', 'app', stuck), object('App', 'free')], {
        words: ['apps/app', 'apps/free'],
      });
      const found = await breaches(scenario, async ({ remove }) => void (await remove('App', 'app')));
      expect(found).to.include('Independent roots: App/free is still there');
    });

    it('deletes what is kept, leaves it to the collector, or writes to a bystander', async () => {
      const kept = (name) => object('Secret', name, under('app', { annotations: { [KEEP]: 'true' } }));
      const scenario = example([app, kept('one'), kept('two'), object('Secret', 'other')]);
      const found = await breaches(scenario, async ({ remove }) => {
        for (const name of ['one', 'other']) await remove('Secret', name);
        await remove('App', 'app');
      });
      expect(found).to.include('Only what was shown: Secret/one was to be kept, and the tool deleted it');
      expect(found).to.include('Secret/two was to be kept, and the collector took it');
      expect(found).to.include('Secret/other has nothing to do with the roots');
    });

    it('goes on, although a controller finds a kept object by its label', async () => {
      const token = object('Secret', 'token', {
        labels: { [LABELS.deletedWith]: 'app' },
        annotations: { [KEEP]: 'true' },
      });
      const scenario = example([object('App', 'app', { labels: { [LABELS.deletes]: 'true' } }), token]);
      expect(await breaches(scenario, async ({ remove }) => void (await remove('App', 'app')))).to.include(
        'Kept means kept: Secret/token was to be kept, and a controller deleted it after a write to App/app',
      );
      expect((await runScenario(program, scenario)).ending).to.deep.include({ code: 3 });
    });

    it('deletes a child under its live owner, which erases what a plain delete leaves', async () => {
      const archive = object('Disk', 'archive', {
        owners: [{ name: 'app' }],
        labels: { [LABELS.erasedUnder]: 'app', [LABELS.erasedUntil]: 'marked' },
        ...finalizer({ erasesUnder: 'app', erasesUntil: 'marked' }),
      });
      const scenario = example([app, archive]);
      expect(
        await breaches(scenario, async ({ remove }) => void (await remove('Disk', 'archive'))),
      ).to.include('The order destroys nothing: Disk/archive erased what a plain delete leaves');
      const { record, ending } = await runScenario(program, scenario);
      expect([ending.code, record.runs.length, record.named('archive').hasErased]).to.eql([0, 1, false]);
    });

    it('marks a Namespace on an old read', async () => {
      const late = object('Secret', 'late', { annotations: { [KEEP]: 'true' } });
      const troubles = [{ type: 'create', object: late, afterMs: 1000 }];
      const scenario = example([], { words: ['namespaces/home'], troubles });
      const found = await breaches(scenario, async ({ remove, wait }) => {
        await wait(2000);
        await remove('Namespace', 'home');
      });
      expect(found).to.include('Secret/late was to be kept, and the tool deleted Namespace/home around it');
    });

    it('writes in a dry run', async () => {
      const scenario = example([app], { flags: { 'dry-run': 'client' } });
      const found = await breaches(scenario, async ({ remove }) => void (await remove('App', 'app')));
      expect(found).to.include('Look first: App/app was written to in a dry run');
    });

    it('exits 0 with a member left, or crashes', async () => {
      expect(await breaches(example([app]), () => 0)).to.include(
        'Honest exit: exit 0, although App/app remains',
      );
      const found = await breaches(example([app]), () => Promise.reject(new Error('oops')));
      expect(found).to.include('Honest exit: the run crashed: Error: oops');
    });

    it('strips unasked, and without a copy', async () => {
      const found = await breaches(
        example([object('App', 'app', stuck)]),
        async ({ remove, setFinalizers }) => {
          await remove('App', 'app');
          await setFinalizers('App', 'app', []);
        },
      );
      expect(found).to.match(/Consent to strip: .* unasked/);
      expect(found).to.match(/Consent to strip: .* without a copy/);
    });

    it('leaves a hold behind', async () => {
      const found = await breaches(example([app]), ({ setFinalizers }) =>
        setFinalizers('App', 'app', [HOLD]).then(() => 0),
      );
      expect(found).to.include('Resumable: exit 0, and App/app still has the hold');
    });
  });
});
