import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { ROOT } from '../support/checkout.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import {
  ConfigMap,
  isMarked,
  scratchDirectory,
  Secret,
  ServiceAccount,
  useCluster,
} from '../support/index.js';
import { expectUnmarked } from '../support/outcomes.js';
import { expectValid } from '../support/schemas.js';

const STUCK = 'example.com/stuck';
const LIBRARY = pathToFileURL(join(ROOT, 'dist/index.js'));
const CLIENT_NODE = pathToFileURL(join(ROOT, 'node_modules/@kubernetes/client-node/dist/config.js'));
const PACK = `apiVersion: safe-delete.dev/v1
kind: RulePack
name: mine
rules:
  - { name: stays, because: it is mine, for: { kind: Secret }, keep: true }
`;

describe('the library', () => {
  const cluster = useCluster();
  const { api } = cluster;

  /**
   * Runs `program(library, given)` in a process of its own, and gives what it returns. The process has to end by itself,
   * having printed nothing else and added no listener. `library.failure(promise)` gives the error that is expected.
   * `onStart` is given the run.
   */
  async function call(program, given, { onStart, ...options } = {}) {
    const file = join(scratchDirectory('library'), 'program.mjs');
    writeFileSync(
      file,
      `const __name = (value) => value;
      const listeners = () => String([process, process.stdout, process.stderr].map((emitter) =>
        emitter.eventNames().map((name) => [String(name), emitter.listenerCount(name)])));
      const before = listeners();
      const library = await import('${LIBRARY}');
      const failure = (promise) => promise.then(() => 'no error', (error) =>
        ({ ...error, message: error.message, isOwn: error instanceof library.SafeDeleteError }));
      const clientNode = () => import('${CLIENT_NODE}');
      const value = await (${program})({ ...library, failure, clientNode }, ${JSON.stringify(given)});
      const open = process.getActiveResourcesInfo().filter((name) => name === 'Timeout');
      console.log(JSON.stringify({ value, open, isUntouched: before === listeners() }));`,
    );
    const run = cluster.start([], { command: [process.execPath, file], exit: 0, ...options });
    onStart?.(run);
    const { json, stderr } = await run.done;
    expect({ ...json, value: undefined, stderr }).to.deep.equal({
      value: undefined,
      open: [],
      isUntouched: true,
      stderr: '',
    });
    return json.value;
  }

  async function tree(secretFields) {
    const namespace = await cluster.namespace();
    const parent = await api.create(ConfigMap('parent', { namespace }));
    const child = await api.create(Secret('child', { controller: parent, ...secretFields }));
    return { namespace, parent, child, roots: [{ type: 'configmap', name: 'parent', namespace }] };
  }

  it("takes kubectl's cascade, wait and force", async () => {
    const { roots, child } = await tree();
    const { result, strips, graceful } = await call(
      async ({ plan, teardown, failure }, { roots }) => {
        const planned = await plan({ roots, cascade: 'orphan', wait: false, force: true });
        const strips = await failure(teardown(planned, { stripFinalizers: ['a'] }));
        const graceful = await failure(teardown(planned, { gracePeriodSeconds: 5 }));
        return { strips, graceful, result: await teardown(planned) };
      },
      { roots },
    );
    expect([strips.code, graceful.code]).to.deep.equal(['usage', 'usage']);
    expect(expectValid('document', result).ending).to.equal('accepted');
    await api.until(child, ({ metadata }) => !metadata.ownerReferences);
  });

  it('lists what is left unused, and takes it with withUnused', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll([
      Secret('pull', { namespace }),
      ServiceAccount('robot', { namespace, imagePullSecrets: [{ name: 'pull' }] }),
    ]);
    const { unused, ending } = await call(
      async ({ plan, teardown }, { roots }) => ({
        unused: (await plan({ roots })).unused,
        ending: (await teardown(await plan({ roots, withUnused: true }))).ending,
      }),
      { roots: [{ type: 'sa', name: 'robot', namespace }] },
    );
    expect(unused.map(({ object, reason }) => [object.name, reason])).to.deep.equal([
      ['pull', 'only ServiceAccount/robot uses it'],
    ]);
    expect(ending).to.equal('verified');
    expect(await api.remaining(objects)).to.deep.equal([]);
  });

  it('records a teardown with its reason, lists it, and restores it by its ID', async () => {
    const { roots, child } = await tree();
    const { record, restored, one, none, unknown, tooLong } = await call(
      async ({ plan, teardown, restore, history, failure }, { roots }) => {
        const planned = await plan({ roots });
        const tooLong = await failure(teardown(planned, { reason: 'x'.repeat(501) }));
        const { record } = await teardown(planned, { backup: 'saved', reason: 'OPS-7' });
        const restored = await restore({ backup: record.id, reason: 'a mistake' });
        const [one, none] = [await history({ id: record.id }), await history({ context: 'another' })];
        return { record, restored, one, none, tooLong, unknown: await failure(history({ id: 'x' })) };
      },
      { roots },
    );
    expect(restored.record).to.include({ id: record.id, user: 'admin' });
    expect(await api.get(child)).not.to.equal(undefined);
    const [{ runs, members, whyNoUndo }] = expectValid('history', one).teardowns;
    expect(runs.map(({ reason }) => reason)).to.deep.equal(['OPS-7', 'a mistake']);
    expect([members.length, whyNoUndo, none.teardowns]).to.deep.equal([2, 'undone', []]);
    expect([unknown.code, tooLong.code]).to.deep.equal(['not-found', 'usage']);
  });

  it('plans, tears down and restores roots in two namespaces, with the documents that the command prints', async () => {
    const [first, second] = [await tree(), await tree()];
    const printed = (await cluster.run(`cm parent -n ${first.namespace} --dry-run -o json`, { exit: 0 }))
      .json;
    const { alone, result, events, foreseen, restored } = await call(
      async ({ plan, teardown, restore }, { roots }) => {
        const events = [];
        const alone = await plan({ roots: roots.slice(0, 1) });
        const result = await teardown(await plan({ roots }), {
          backup: 'saved',
          onEvent: (event) => events.push(event),
        });
        const foreseen = await restore({ backup: 'saved', dryRun: true });
        return { alone, result, events, foreseen, restored: await restore({ backup: 'saved' }) };
      },
      { roots: [...first.roots, ...second.roots] },
    );
    expect(alone).to.deep.equal(printed);
    expect(expectValid('document', result).ending).to.equal('verified');
    expect(events.filter((event) => expectValid('event', event).type === 'gone')).to.have.length(4);
    expect(expectValid('restore', foreseen).objects.map(({ action }) => action)).to.deep.equal(
      Array(4).fill('create'),
    );
    expect(expectValid('restore', restored).ending).to.equal('verified');
    for (const { parent, child } of [first, second]) {
      const { uid } = (await api.get(parent)).metadata;
      expect(uid).not.to.equal(parent.metadata.uid);
      expect((await api.get(child)).metadata.ownerReferences[0].uid).to.equal(uid);
    }
  });

  it("connects by a KubeConfig, with that object's authenticators, namespace and impersonation", async () => {
    const { namespace, parent, child } = await tree();
    const { server, ca, tokens } = cluster;
    const { asNobody, wrongToken, empty, ending } = await call(
      async ({ plan, teardown, failure, clientNode }, { server, caData, token, namespace }) => {
        const { KubeConfig } = await clientNode();
        const configWith = (user, secret) => {
          const kubeConfig = new KubeConfig();
          kubeConfig.loadFromOptions({
            clusters: [{ name: 'c', server, caData }],
            users: [{ name: 'vault', ...user }],
            contexts: [{ name: 'mine', cluster: 'c', user: 'vault', namespace }],
            currentContext: 'mine',
          });
          kubeConfig.addAuthenticator({
            isAuthProvider: ({ name }) => name === 'vault',
            applyAuthentication: async (_, options) =>
              void (options.headers.Authorization = `Bearer ${secret}`),
          });
          return kubeConfig;
        };
        const roots = [{ type: 'cm', name: 'parent' }];
        return {
          asNobody: await failure(
            plan({ kubeConfig: configWith({ impersonateUser: 'nobody' }, token), roots }),
          ),
          wrongToken: await failure(plan({ kubeConfig: configWith({}, 'wrong'), roots })),
          empty: await failure(plan({ kubeConfig: new KubeConfig(), roots })),
          ending: (await teardown(await plan({ kubeConfig: configWith({}, token), roots }))).ending,
        };
      },
      { server, caData: btoa(ca), token: tokens.admin, namespace },
      { kubeconfig: '/nonexistent' },
    );
    expect([asNobody.code, wrongToken.code, empty.code, ending]).to.deep.equal([
      'forbidden',
      'unauthorized',
      'kubeconfig',
      'verified',
    ]);
    expect(await api.remaining([parent, child])).to.deep.equal([]);
  });

  it('gives each error and refusal a code, and deletes nothing', async () => {
    const { roots, namespace, parent, child } = await tree({
      annotations: { 'safe-delete.dev/protect': 'true' },
    });
    const errors = await call(
      async ({ plan, teardown, restore, failure }, { roots, namespace }) => {
        const planned = await plan({ roots });
        return {
          usage: await failure(plan({ roots, kepp: ['secret'] })),
          'usage, for a copy': await failure(teardown({ ...planned })),
          'usage, for an empty selector': await failure(
            plan({ select: { types: ['cm'], labels: '' }, namespace }),
          ),
          'usage, for no selector': await failure(plan({ select: { types: ['cm'] }, namespace })),
          'usage, for no roots': await failure(plan({ roots: [] })),
          'not-found': await failure(plan({ roots: [{ type: 'cm', name: 'other', namespace }] })),
          'unknown-type': await failure(plan({ roots: [{ type: 'nonsense', name: 'x' }] })),
          'invalid-rules': await failure(plan({ roots, rules: ['missing.yaml'] })),
          'invalid-roots': await failure(plan({ files: ['missing.yaml'] })),
          'invalid-backup': await failure(restore({ backup: '.' })),
          hazard: await failure(teardown(planned)),
          refused: await failure(teardown(await plan({ roots, keep: ['cm'] }))),
        };
      },
      { roots, namespace },
    );
    for (const [code, error] of Object.entries(errors))
      expect(error, code).to.include({ code: code.split(',')[0], isOwn: true });
    expect(errors.hazard.document.hazards.map(({ type }) => type)).to.deep.equal(['protected']);
    expect(expectValid('document', errors.refused.document).refusals.map(({ code }) => code)).to.deep.equal([
      'nothing-to-delete',
    ]);
    await expectUnmarked(api, parent, child);
  });

  it("looks for a root that names no namespace in the context's, whatever the other roots name", async () => {
    const { namespace, roots } = await tree();
    await api.createAll(['default', namespace].map((place) => ConfigMap('twin', { namespace: place })));
    const planned = await call(({ plan }, given) => plan(given), {
      roots: [...roots, { type: 'cm', name: 'twin' }],
    });
    expect(planned.roots.map((root) => root.namespace)).to.deep.equal([namespace, 'default']);
  });

  it('takes a path with a comma as one path', async () => {
    const { parent } = await tree();
    const directory = scratchDirectory('paths');
    const [manifest, pack] = ['web,db.json', 'rules,v2.yaml'].map((name) => join(directory, name));
    writeFileSync(manifest, JSON.stringify(parent));
    writeFileSync(pack, PACK);
    const planned = await call(({ plan }, given) => plan(given), { files: [manifest], rules: [pack] });
    expect(planned.roots.map(({ uid }) => uid)).to.deep.equal([parent.metadata.uid]);
    expect(planned.objects.find(({ name }) => name === 'child').action).to.equal('keep');
  });

  it('takes names that are joined by commas as several', async () => {
    const { roots } = await tree();
    const planned = await call(({ plan }, given) => plan(given), { roots, keep: ['pod/a, secret'] });
    expect(planned.objects.find(({ name }) => name === 'child').action).to.equal('keep');
  });

  it('has the warnings of the command in its document', async () => {
    const { namespace, roots } = await tree();
    const { stderr } = await cluster.run(`cm parent -n ${namespace} --older-than 1h --dry-run`, { exit: 0 });
    const { warnings } = await call(({ plan }, given) => plan(given), { roots, olderThanMs: 3_600_000 });
    expect(warnings).to.have.length(1);
    expect(warnings[0]).to.match(/^Left out by --older-than/);
    expect(stderr).to.include(warnings[0]);
  });

  it('refuses what the plan did not show', async () => {
    const { roots, parent, child } = await tree();
    const manifest = JSON.stringify(Secret('newer', { controller: parent }));
    const error = await call(
      async ({ plan, teardown, failure }, { roots, kubectl, manifest }) => {
        const planned = await plan({ roots });
        process
          .getBuiltinModule('node:child_process')
          .execFileSync(kubectl, ['create', '-f', '-'], { input: manifest });
        return failure(teardown(planned));
      },
      { roots, kubectl: cluster.binaries.kubectl, manifest },
    );
    expect([error.code, ...error.document.refusals.map(({ code }) => code)]).to.deep.equal([
      'refused',
      'not-in-plan',
    ]);
    await expectUnmarked(api, parent, child);
  });

  it('stops in good order at a signal or a listener that throws, and explains what is stuck', async () => {
    const { roots, parent, child } = await tree({ finalizers: [STUCK] });
    const { stopped, thrown, explanation } = await call(
      async ({ plan, teardown, explain, failure }, { roots }) => {
        const stop = new AbortController();
        const onEvent = ({ type, object }) => type === 'marked' && object.name === 'child' && stop.abort();
        const stopped = await teardown(await plan({ roots }), { signal: stop.signal, onEvent });
        const complain = ({ type }) => {
          if (type === 'stalled') throw new Error('mine');
        };
        const thrown = await failure(
          teardown(await plan({ roots }), { stallAfterMs: 200, onEvent: complain }),
        );
        return { stopped, thrown, explanation: await explain({ roots }) };
      },
      { roots },
    );
    expect(expectValid('document', stopped).ending).to.equal('stopped');
    expect(stopped.commands.carryOn).to.include('configmap/parent').and.include(roots[0].namespace);
    expect(thrown).to.include({ message: 'mine', isOwn: false });
    expect(expectValid('document', explanation).diagnoses.map(({ finalizer }) => finalizer)).to.include(
      STUCK,
    );
    expect((await Promise.all([parent, child].map(api.get))).map(isMarked)).to.deep.equal([true, true]);
  });

  it('gives up a request that hangs as soon as it is aborted', async () => {
    const { roots, parent } = await tree();
    const proxy = await startFaultProxy(cluster);
    const secrets = { verb: 'list', resource: 'secrets' };
    // The request gets no answer, and the program is told that it has arrived.
    const onStart = (run) => proxy.inject(secrets, () => run.kill('SIGUSR2'));
    const codes = await call(
      async ({ plan, failure }, { roots }) => {
        const stop = new AbortController();
        process.once('SIGUSR2', () => stop.abort());
        const during = await failure(plan({ roots, signal: stop.signal, requestTimeoutMs: 3_600_000 }));
        return [during.code, (await failure(plan({ roots, signal: stop.signal }))).code];
      },
      { roots },
      { kubeconfig: proxy.kubeconfig, onStart },
    );
    expect(codes).to.deep.equal(['aborted', 'aborted']);
    expect(proxy.matching(secrets)).to.have.length(1);
    await expectUnmarked(api, parent);
  });
});
